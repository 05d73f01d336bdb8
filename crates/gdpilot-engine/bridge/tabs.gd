@tool
extends RefCounted
## What a person has open, and the steps that a host's edits add to their undo history.
##
## An edit appears in a tab as a new root, loaded from the file. Its step keeps the old root, so the
## person's earlier steps still find their nodes once it has been undone.
##
## The person can act between any two messages. So whatever changes a tab finds it by its path, and
## gives up unless it is as the host last saw it.

const BridgeFiles = preload("files.gd")
const STEP_PREFIX: String = "gdpilot: "

var _files: BridgeFiles = BridgeFiles.new()
var _editor: Node = EditorInterface.get_base_control().get_parent()
var _bar: TabBar = find(find(EditorInterface.get_base_control(), "EditorSceneTabs"), "TabBar")
# The frame in which another scene last came to the front.
var _changed_in: int = -1


## The version of a scene that is not in its tab just now.
class Parked:
	var root: Node
	# Stands in for a root that none of the person's steps refers to, in far less memory.
	var packed: PackedScene

	func _notification(what: int) -> void:
		if what == NOTIFICATION_PREDELETE and is_instance_valid(root):
			root.queue_free()


static func find(below: Node, type: String) -> Node:
	return below.find_children("*", type, true, false).pop_front()


func _init() -> void:
	if EditorInterface.get_editor_viewport_2d().child_order_changed.connect(_note_change) != OK:
		push_error("gdpilot cannot follow the editor's tabs.")


## The editor finishes a change of tab as the frame ends. Until then it opens no scene, and if the
## root is replaced it never finishes.
func is_changing() -> bool:
	return _changed_in == Engine.get_process_frames()


## One row per scene tab: its path, root and index, and whether it is unsaved and is in front.
func scenes() -> Array:
	# Only its title says that a tab is unsaved, and titles are otherwise a frame behind.
	_editor.notification(Node.NOTIFICATION_PROCESS)
	var roots: Array[Node] = EditorInterface.get_open_scene_roots()
	var rows: Array = []
	for tab: int in _bar.tab_count:
		# A tab without a root has no icon.
		if _bar.get_tab_icon(tab) != null and not roots.is_empty():
			var root: Node = roots.pop_front()
			var is_unsaved: bool = _bar.get_tab_title(tab).ends_with("(*)")
			rows.append([root.scene_file_path, root, tab, is_unsaved, tab == _bar.current_tab])
	return rows


func open_scripts() -> Array:
	return _script_editors().keys()


func unsaved_scripts() -> Array:
	var editors: Dictionary[String, TextEdit] = _script_editors()
	return editors.keys().filter(func(path: String) -> bool: return _is_unsaved(editors[path]))


## Brings a tab to the front. Returns the index of the one that was there, or else -1.
func select(path: String, is_unsaved: bool) -> int:
	var tab: int = _index_of(path, is_unsaved)
	var previous: int = _bar.current_tab
	if tab >= 0 and tab != previous:
		_select(tab)
	return previous if tab >= 0 else -1


## Calls one of these methods with the tab in front, and puts back the one that was there.
func in_tab(path: String, is_unsaved: bool, method: String, arguments: Array) -> bool:
	var previous: int = select(path, is_unsaved)
	if previous >= 0:
		callv(method, arguments)
		if previous != _bar.current_tab:
			_select(previous)
	return previous >= 0


## Closes the tab if it is in front, and goes back to `previous`.
func close(path: String, is_unsaved: bool, previous: int) -> bool:
	var tab: int = _index_of(path, is_unsaved)
	if tab != _bar.current_tab:
		return false
	var neighbour: int = tab - 1 if tab > 0 else mini(1, _bar.tab_count - 1)
	var keeps_mark: bool = neighbour != tab and _bar.get_tab_title(neighbour).ends_with("(*)")
	var is_closed: bool = EditorInterface.close_scene() == OK
	if keeps_mark:
		EditorInterface.mark_scene_as_unsaved()
	if previous != tab:
		_select(mini(previous - int(previous > tab), _bar.tab_count - 1))
	return is_closed


## Adds a step that is already taken. With a `root`, it also puts that in the front tab.
func add_step(title: String, steps: Array, reversal: Array, root: Node) -> void:
	var manager: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	var parked: Parked = null
	if root != null:
		parked = Parked.new()
		parked.root = root
		_swap(parked)
		var history: UndoRedo = manager.get_history_undo_redo(manager.get_object_history_id(root))
		if history.has_undo() and history.get_current_action_name().begins_with(STEP_PREFIX):
			parked.packed = PackedScene.new()
			if parked.packed.pack(parked.root) == OK:
				parked.root.queue_free()
				parked.root = null
	var context: Object = self
	if root != null:
		context = root
	manager.create_action(STEP_PREFIX + title, UndoRedo.MERGE_DISABLE, context, false, false)
	manager.force_fixed_history()
	manager.add_do_method(self, "_replay", steps, reversal, parked)
	manager.add_undo_method(self, "_replay", reversal, steps, parked)
	manager.commit_action(false)


## Makes `root` the front tab's, as of the file's present time.
func put(root: Node) -> void:
	var old: Node = EditorInterface.get_edited_scene_root()
	var selection: EditorSelection = EditorInterface.get_selection()
	var selected: Array = selection.get_selected_nodes().map(old.get_path_to)
	selection.clear()
	for node: Node in old.find_children("*"):
		if node.is_displayed_folded() and root.has_node(old.get_path_to(node)):
			root.get_node(old.get_path_to(node)).set_display_folded(true)
	if EditorInterface.get_inspector().get_edited_object() is Node:
		EditorInterface.inspect_object(null)
	root.scene_file_path = old.scene_file_path
	var changed_in: int = _changed_in
	_editor.call("set_edited_scene", root)
	_changed_in = changed_in
	for path: NodePath in selected:
		if root.has_node(path):
			selection.add_node(root.get_node(path))


## Has the editor take the front tab's file, as it is now, for its own.
func put_again() -> void:
	put(EditorInterface.get_edited_scene_root())


## The same for project.godot.
func keep_settings() -> void:
	BridgeFiles.keep_settings(FileAccess.get_file_as_bytes(BridgeFiles.SETTINGS))


func save(path: String) -> void:
	EditorInterface.save_scene_as(path, false)


## Shows a script's text as it is on disk, unless the person has changed it.
func show_text(path: String) -> void:
	var editor: TextEdit = _script_editors().get(path)
	if editor == null or _is_unsaved(editor) or not FileAccess.file_exists(path):
		return
	# This also notes the file's time, but misses a second change within one second.
	EditorInterface.get_script_editor().notification(Node.NOTIFICATION_APPLICATION_FOCUS_IN)
	var text: String = FileAccess.get_file_as_string(path).replace("\r\n", "\n")
	if editor.text != text:
		var line: int = editor.get_caret_line()
		editor.text = text
		editor.set_caret_line(line)
		editor.tag_saved_version()


## Takes a scene out of the cache. To reload it there would change what its instances in other tabs
## are compared with, and the person would save the old values as their own.
func evict(path: String) -> void:
	var cached: Resource = ResourceLoader.get_cached_ref(path)
	if cached is PackedScene:
		cached.resource_path = ""
		cached.set_path_cache(path)


func _note_change() -> void:
	_changed_in = Engine.get_process_frames()


func _index_of(path: String, is_unsaved: bool) -> int:
	for row: Array in scenes():
		if row[0] == path and row[3] == is_unsaved:
			return row[2]
	return -1


func _select(tab: int) -> void:
	var was_unsaved: bool = _bar.get_tab_title(tab).ends_with("(*)")
	_bar.current_tab = tab
	# If one of its instances has changed, the editor rebuilds it and takes it for saved.
	if was_unsaved:
		EditorInterface.mark_scene_as_unsaved()


func _swap(parked: Parked) -> void:
	var root: Node = parked.root
	if root == null:
		root = parked.packed.instantiate(PackedScene.GEN_EDIT_STATE_MAIN)
	parked.root = EditorInterface.get_edited_scene_root()
	put(root)


func _replay(steps: Array, reversal: Array, parked: Parked) -> void:
	var is_taken: bool = _files.take(steps, reversal)
	var own: String = EditorInterface.get_edited_scene_root().scene_file_path if parked else ""
	var is_on_disk: bool = parked != null or is_taken
	for step: Array in steps:
		var path: String = step[1][0]
		if path == own and step[0] == "write":
			is_on_disk = BridgeFiles.holds(path, step[1][2])
		if is_taken and step[0] == "write":
			_reload(path, parked == null)
	EditorInterface.get_resource_filesystem().scan_sources()
	if parked != null:
		_swap(parked)
		if not is_on_disk:
			EditorInterface.mark_scene_as_unsaved()
	elif not is_on_disk:
		var message: String = "Files have changed since that step, so gdpilot left them as they are."
		EditorInterface.get_editor_toaster().push_toast(message, EditorToaster.SEVERITY_WARNING)


func _reload(path: String, with_tab: bool) -> void:
	EditorInterface.get_resource_filesystem().update_file(path)
	var tabs: Array = scenes().filter(func(row: Array) -> bool: return row[0] == path)
	if not FileAccess.file_exists(path) or tabs and tabs[0][3]:
		return
	if path == BridgeFiles.SETTINGS:
		# The editor then offers to read it again.
		_editor.notification(Node.NOTIFICATION_APPLICATION_FOCUS_IN)
	elif ResourceLoader.has_cached(path) and path.get_extension() == "gd":
		var script: Script = load(path)
		script.source_code = FileAccess.get_file_as_string(path)
		EditorInterface.set_object_edited(script, false)
		if script.reload(true) != OK:
			print_verbose("%s does not compile." % path)
		show_text(path)
	elif ResourceLoader.has_cached(path) or path.get_extension() == "tscn":
		evict(path)
		if ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_REPLACE) == null:
			print_verbose("%s does not load." % path)
	if tabs and with_tab:
		EditorInterface.reload_scene_from_path.call_deferred(path)


func _script_editors() -> Dictionary[String, TextEdit]:
	var scripts: Array[Script] = EditorInterface.get_script_editor().get_open_scripts()
	var editors: Dictionary[String, TextEdit] = {}
	for editor: ScriptEditorBase in EditorInterface.get_script_editor().get_open_script_editors():
		if editor.is_class("ScriptTextEditor") and not scripts.is_empty():
			var script: Script = scripts.pop_front()
			editors[script.resource_path] = editor.get_base_editor()
	return editors


func _is_unsaved(editor: TextEdit) -> bool:
	return editor.get_version() != editor.get_saved_version()
