@tool
extends "bridge.gd"
## The bridge in a person's editor, whose frames go on whatever a host does.
##
## A host finds it through a private file in .godot. It is served in short slices between frames.

const BridgeDock = preload("dock.gd")
const BridgeFiles = preload("files.gd")
const BridgeTabs = preload("tabs.gd")
const ResidentLink = preload("resident_link.gd")
const ADDRESS_FILE: String = "res://.godot/gdpilot_editor.json"
# How long to wait for a host's next message, and to serve before a frame is due.
const LINGER_MSEC: int = 10
const SLICE_MSEC: int = 50
# An edit is the difference between two snapshots, and a frame should not come between them.
const EDIT_FACTOR: int = 10
# An editor without the focus draws ten frames a second, and each call would wait for one.
const HURRIED_SLEEP_USEC: int = 2001
const HURRY_MSEC: int = 1000

var is_editing: bool = false
var dock: BridgeDock = BridgeDock.new()

var _socket: ResidentLink = ResidentLink.new()
var _secret: String = Crypto.new().generate_random_bytes(32).hex_encode()
var _tabs: BridgeTabs = BridgeTabs.new()
var _filesystem: EditorFileSystem = EditorInterface.get_resource_filesystem()
var _version: String
var _progress: CanvasItem
# The parent of the host's own copies of scenes, while there is a host.
var _stage: SubViewport
var _is_serving: bool = false
var _usual_sleep_usec: int = 0
var _calm_at_msec: int = 0


func _init(tree: SceneTree) -> void:
	_tree = tree
	_link = _socket
	_running = false
	_progress = BridgeTabs.find(tree.root, "ProgressDialog")
	var manifest: ConfigFile = ConfigFile.new()
	if manifest.load(_folder().path_join("plugin.cfg")) == OK:
		_version = manifest.get_value("plugin", "version")
	_tap_log()
	_listen(tree.process_frame, _on_frame, 0)
	_listen(dock.read_only.toggled, _publish.unbind(1), 0)
	_publish()


func close() -> void:
	_tree.process_frame.disconnect(_on_frame)
	if _tap != null:
		OS.call("remove_logger", _tap)
	_socket.close()
	_see_off()
	_calm()
	if DirAccess.remove_absolute(ADDRESS_FILE) != OK:
		print_verbose("gdpilot's address was gone already.")


func show_call(summary: String, failure: String) -> void:
	dock.show_call(summary, failure)


func _publish() -> void:
	var address: Dictionary = {
		"version": _version,
		"project": ProjectSettings.globalize_path("res://"),
		"pid": OS.get_process_id(),
		"port": _socket.port(),
		"host_secret": _socket.host_secret,
		"editor_secret": _secret,
		"read_only": dock.read_only.button_pressed,
	}
	if not BridgeFiles.replace(ADDRESS_FILE, JSON.stringify(address).to_utf8_buffer(), true):
		print_verbose("gdpilot cannot write its address.")


func _on_frame() -> void:
	_socket.take_callers()
	if _is_serving or _is_busy():
		return
	if not _running and _socket.admit():
		_welcome()
	elif not _socket.is_open():
		_see_off()
	if _running:
		super()
	elif _socket.has_message():
		_serve()
	elif Time.get_ticks_msec() > _calm_at_msec:
		_calm()
		if not FileAccess.file_exists(ADDRESS_FILE):
			_publish()


func _is_busy() -> bool:
	# An import or a save runs frames of its own, and a drag holds on to the scene's nodes.
	var is_in_progress: bool = is_instance_valid(_progress) and _progress.visible
	if is_in_progress or Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT):
		return true
	# What it is told of files during a scan, it ignores or puts off.
	return _tabs.is_changing() or is_editing and _filesystem.is_scanning()


func _welcome() -> void:
	_see_off()
	# Whatever shares a parent with the edited scene behaves as in a tab. It is never drawn.
	_stage = SubViewport.new()
	_stage.own_world_3d = true
	_stage.gui_embed_subwindows = true
	_stage.render_target_update_mode = SubViewport.UPDATE_DISABLED
	_stage.add_child(Node.new())
	EditorInterface.get_editor_viewport_2d().add_child(_stage, false, Node.INTERNAL_MODE_BACK)
	dock.show_connection(true)
	_link.send(_hello(_secret) + [_folder(), self, _stage, _tabs])
	_start_run(1, 0, null, [])


func _see_off() -> void:
	if is_instance_valid(_stage):
		_stage.free()
		_held.clear()
		_running = false
		is_editing = false
		dock.show_connection(false)


func _serve() -> void:
	_is_serving = true
	_hurry()
	var marker: Node = _stage.get_child(0)
	if _tree.edited_scene_root == null:
		_tree.edited_scene_root = marker
	# A Control at the top of a scene anchors to this.
	var width: int = ProjectSettings.get_setting("display/window/size/viewport_width")
	var height: int = ProjectSettings.get_setting("display/window/size/viewport_height")
	_stage.size_2d_override = Vector2i(width, height)
	var began_at: int = Time.get_ticks_msec()
	var factor: int = EDIT_FACTOR if is_editing else 1
	while not _is_busy() and _socket.awaits_message(LINGER_MSEC * factor):
		var goes_on: bool = _answer(_link.receive())
		factor = EDIT_FACTOR if is_editing else 1
		if not goes_on or Time.get_ticks_msec() > began_at + SLICE_MSEC * factor:
			break
	if _tree.edited_scene_root == marker:
		_tree.edited_scene_root = null
	_is_serving = false


func _hurry() -> void:
	_calm_at_msec = Time.get_ticks_msec() + HURRY_MSEC
	if OS.low_processor_usage_mode_sleep_usec != HURRIED_SLEEP_USEC:
		_usual_sleep_usec = OS.low_processor_usage_mode_sleep_usec
		OS.low_processor_usage_mode_sleep_usec = HURRIED_SLEEP_USEC


func _calm() -> void:
	_calm_at_msec = Time.get_ticks_msec() + HURRY_MSEC
	# Any other value is one that the editor has chosen since.
	if OS.low_processor_usage_mode_sleep_usec == HURRIED_SLEEP_USEC:
		OS.low_processor_usage_mode_sleep_usec = _usual_sleep_usec
