extends RefCounted
## Boils a game's state down to a number, since sending the state takes far longer than a frame.
##
## It covers the tree, each node's place, and all script variables. Instance ids are left out, so
## two processes that went the same way get the same number.

const BridgePrimitives = preload("primitives.gd")

var _placement: PackedStringArray
# By the script's instance id, which does not keep it loaded.
var _variable_names: Dictionary = {}
var _values: Array = []
# The objects outside the tree that variables lead to, and each one's place among them.
var _held: Array[Object] = []
var _places: Dictionary = {}
# The containers that are being read, since one may hold itself.
var _open: Array = []


func _init(placement: PackedStringArray) -> void:
	_placement = placement


func take(root: Node) -> int:
	for node: Node in root.find_children("*", "", true, false):
		_values.append(node.name)
		_values.append(node.get_child_count())
		_read(node)
	var next: int = 0
	while next < _held.size():
		_read(_held[next])
		next += 1
	var fingerprint: int = _values.hash()
	_values.clear()
	_held.clear()
	_places.clear()
	return fingerprint


func _read(object: Object) -> void:
	_values.append(object.get_class())
	if object is Node2D or object is Node3D:
		_values.append(object.get(&"transform"))
		_values.append(object.get(&"visible"))
	else:
		for property: String in _placement:
			_values.append(object.get(property))
	var script: Script = object.get_script()
	if script != null:
		for property: StringName in _variables_of(script):
			_note(object.get(property))


func _variables_of(script: Script) -> Array:
	var id: int = script.get_instance_id()
	if not _variable_names.has(id):
		_variable_names[id] = BridgePrimitives.variable_names(script)
	return _variable_names[id]


func _note(value: Variant) -> void:
	match typeof(value):
		TYPE_RID, TYPE_CALLABLE, TYPE_SIGNAL:
			_values.append(typeof(value))
		TYPE_OBJECT:
			_values.append(_identify(value))
		TYPE_ARRAY:
			var array: Array = value
			_note_items(array, array)
		TYPE_DICTIONARY:
			var dictionary: Dictionary = value
			_note_items(dictionary, dictionary.keys() + dictionary.values())
		_:
			_values.append(value)


func _note_items(container: Variant, items: Array) -> void:
	_values.append(items.size())
	for outer: Variant in _open:
		if is_same(outer, container):
			return
	_open.append(container)
	for item: Variant in items:
		_note(item)
	_open.pop_back()


func _identify(value: Variant) -> Variant:
	if not is_instance_valid(value):
		return null
	if value is Node:
		var node: Node = value
		if node.is_inside_tree():
			return str(node.get_path())
	if not _places.has(value):
		_places[value] = _held.size()
		_held.append(value)
	return _places[value]
