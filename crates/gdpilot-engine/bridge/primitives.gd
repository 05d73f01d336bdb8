@tool
extends RefCounted
## What the host cannot do with single method calls, or not fast enough.


## Three numbers and four words for each node, parents first. A negative `max_depth` has no limit.
func walk(root: Node, max_depth: int) -> Array:
	var numbers: Array = []
	var words: Array = []
	_walk([root], 0, max_depth, numbers, words)
	return [PackedInt64Array(numbers), PackedStringArray(words)]


## For each object, the values of its properties that have a `usage` bit or one of the `names`.
func values(objects: Array, usage: int, names: Array, skip_defaults: bool) -> Array:
	var rows: Array = []
	for object: Object in objects:
		var row: Dictionary = {}
		for info: Dictionary in object.get_property_list():
			var property: String = info["name"]
			var bits: int = info["usage"]
			if bits & usage == 0 and not names.has(property):
				continue
			var value: Variant = object.get(property)
			if not (skip_defaults and _is_default(object, property, value)):
				row[property] = value
		rows.append(row)
	return rows


## For each object, the values of its script's variables and of those `names` that it has.
## Unlike `values`, it lists the properties of each script only once.
func variables(objects: Array, names: PackedStringArray) -> Array:
	var declared: Dictionary = {}
	var rows: Array = []
	for object: Object in objects:
		var row: Dictionary = {}
		for property: String in names:
			if property in object:
				row[property] = object.get(property)
		var script: Script = object.get_script()
		if script != null:
			if not declared.has(script):
				declared[script] = variable_names(script)
			for property: String in declared[script]:
				row[property] = object.get(property)
		rows.append(row)
	return rows


static func variable_names(script: Script) -> Array[StringName]:
	var names: Array[StringName] = []
	for info: Dictionary in script.get_script_property_list():
		if info["usage"] & PROPERTY_USAGE_SCRIPT_VARIABLE:
			names.append(info["name"])
	return names


## An object that notes the arguments of the signal's first emission, for as long as it lives.
func listen(source: Object, event: String, argument_count: int) -> Listener:
	var listener: Listener = Listener.new()
	listener.argument_count = argument_count
	return listener if source.connect(event, listener.hear) == OK else null


## The first entry with this name in what the object's method `list` returns, or null.
func entry(object: Object, list: String, title: String) -> Variant:
	for info: Dictionary in object.call(list):
		if info["name"] == title:
			return info
	return null


## What a scene of this node alone would hold. Null unless `root` owns it and it has no children.
func packed_leaf(object: Object, root: Node) -> Variant:
	var node: Node = object as Node
	if node == null or node.owner != root or node.get_child_count() > 0:
		return null
	var scene: PackedScene = PackedScene.new()
	return scene.get("_bundled") if scene.pack(node) == OK else null


## Sets a property. The wire loses a container's element type, so it is taken from the old value.
func assign(object: Object, property: String, value: Variant) -> void:
	var old: Variant = object.get(property)
	if old is Array and value is Array:
		var old_array: Array = old
		var items: Array = value
		var array: Array = old_array.duplicate()
		array.assign(items)
		value = array
	elif old is Dictionary and value is Dictionary:
		var old_dictionary: Dictionary = old
		var entries: Dictionary = value
		var dictionary: Dictionary = old_dictionary.duplicate()
		dictionary.clear()
		dictionary.merge(entries)
		value = dictionary
	object.set(property, value)


## Adds a node, or a new one of an engine class, for `root` to own. Returns it with its name, or
## nothing if that name is taken and it may not be numbered.
func adopt(parent: Node, what: Variant, title: String, root: Node, may_number: bool) -> Array:
	var node: Node
	if what is String:
		var engine_class: String = what
		node = ClassDB.instantiate(engine_class)
	else:
		node = what
	if not may_number and parent.has_node(title):
		node.free()
		return []
	node.name = title
	parent.add_child(node, true)
	node.owner = root
	return [node, node.name]


## The colour with this name or hex code, or null.
func color(text: String) -> Variant:
	var unknown: Color = Color(-1, -1, -1, -1)
	var found: Color = Color.from_string(text, unknown)
	if found == unknown:
		return null
	return found


# An Array for each node would take twice as long.
func _walk(nodes: Array[Node], depth: int, max_depth: int, numbers: Array, words: Array) -> void:
	for node: Node in nodes:
		var script: Script = node.get_script()
		var count: int = node.get_child_count()
		numbers.append(node.get_instance_id())
		numbers.append(depth)
		numbers.append(count)
		words.append(node.get_name())
		words.append(node.get_class())
		words.append(script.resource_path if script else "")
		words.append(node.get_scene_file_path())
		if count > 0 and depth != max_depth:
			_walk(node.get_children(), depth + 1, max_depth, numbers, words)


func _is_default(object: Object, property: String, value: Variant) -> bool:
	var initial: Variant = ClassDB.class_get_property_default_value(object.get_class(), property)
	if typeof(initial) != typeof(value):
		return typeof(initial) == TYPE_NIL and typeof(value) == TYPE_OBJECT and value == null
	return initial == value


class Listener:
	var argument_count: int
	var heard: Variant = null

	func hear(
		a: Variant = null,
		b: Variant = null,
		c: Variant = null,
		d: Variant = null,
		e: Variant = null,
		f: Variant = null,
		g: Variant = null,
		h: Variant = null,
		i: Variant = null,
		j: Variant = null
	) -> void:
		if heard == null:
			heard = [a, b, c, d, e, f, g, h, i, j].slice(0, argument_count)
