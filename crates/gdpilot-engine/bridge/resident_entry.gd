@tool
extends SceneTree
## The main loop of an editor that gdpilot opens. It brings the add-on from outside the project.

const Bridge = preload("bridge.gd")
const BridgeFiles = preload("files.gd")
const BridgePlugin = preload("plugin.gd")

var gdpilot_bridge: BridgePlugin


# For an editor the engine makes a tree before it loads this script, and then abandons it. The first
# tree is the one that the editor's own code asks for, so that one must go before ours is made.
static func _static_init() -> void:
	if Engine.get_main_loop() != null:
		return
	for window: Object in _listeners(ProjectSettings.settings_changed):
		if window is Window:
			_listeners(Signal(window, "close_requested"))[0].free()
			return


static func _listeners(event: Signal) -> Array[Object]:
	var listeners: Array[Object] = []
	for connection: Dictionary in event.get_connections():
		var callable: Callable = connection["callable"]
		listeners.append(callable.get_object())
	return listeners


func _init() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	if "--unwatched" in arguments:
		var overrides: Dictionary = JSON.parse_string(arguments[1])
		Bridge.override(self, overrides)


func _initialize() -> void:
	# An editor with a window saves project.godot as it starts, in its own spelling.
	var settings: PackedByteArray = FileAccess.get_file_as_bytes(BridgeFiles.SETTINGS)
	if "--unwatched" in OS.get_cmdline_user_args():
		_skip_script_help()
	await root.ready
	BridgeFiles.keep_settings(settings)
	gdpilot_bridge = BridgePlugin.new()
	root.add_child(gdpilot_bridge)


# Without this cache the editor loads every script on a thread, and on a busy machine can crash.
func _skip_script_help() -> void:
	if ResourceSaver.save(Resource.new(), "res://.godot/editor/editor_script_doc_cache.res") != OK:
		print_verbose("The editor will write help for the project's scripts.")
