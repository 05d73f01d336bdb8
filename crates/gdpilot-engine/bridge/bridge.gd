@tool
extends RefCounted
## Lets the host call any method of any object, and decide when frames run.
##
## The host sends `call` (answered with the results), `tell` (a call with no answer), `run`
## (answered when the frames have run) and `done` (it has finished a command). Unless the clock is
## free, no frame runs between messages.

const BridgeLink = preload("link.gd")
const BridgeOnScreen = preload("on_screen.gd")
const BridgePrimitives = preload("primitives.gd")
const SETTINGS_VARIABLE: String = "GDPILOT_BRIDGE"
const EDITOR_PREFIX: String = "editor_overrides/"
# Layout and redraws are chains of deferred calls. Deferring this often puts us behind them.
const SETTLE_ROUNDS: int = 64

var _tree: SceneTree
var _link: BridgeLink
var _primitives: BridgePrimitives = BridgePrimitives.new()
var _on_screen: BridgeOnScreen
var _clock_is_free: bool
var _tap: Object
# Keeps alive what the host has been handed, until it is done.
var _held: Array = []

# Starting up counts as a run of one frame, whose answer tells the host that we are ready.
var _running: bool = true
var _frames_wanted: int = 1
var _frames_run: int = 0
var _stop_at_msec: int = 0
var _condition: Expression
var _condition_inputs: Array = []
var _condition_held: bool = false


func _init(tree: SceneTree) -> void:
	var settings: Dictionary = JSON.parse_string(OS.get_environment(SETTINGS_VARIABLE))
	OS.unset_environment(SETTINGS_VARIABLE)
	var port: int = settings["port"]
	_tree = tree
	_clock_is_free = settings["clock_is_free"]
	_link = BridgeLink.new(port)
	_link.send(_hello(settings["secret"]))
	_tap_log()
	var overrides: Dictionary = settings.get("overrides", {})
	override(tree, overrides)
	if settings.has("first_calls"):
		var encoded: String = settings["first_calls"]
		for request: Array in bytes_to_var(encoded.hex_decode()):
			_invoke.callv(request)
	if settings.has("seed"):
		var digits: String = settings["seed"]
		seed(digits.to_int())
	if settings.get("is_undrawn", false):
		_on_screen = BridgeOnScreen.new()
		_listen(tree.node_added, _on_screen.on_node_added, 0)
		_listen(tree.physics_frame, _on_screen.on_frame, 0)
	if DisplayServer.get_name() == "headless" and settings.has("window"):
		# With no display the root is 64 by 64 from the moment that it enters the tree.
		var width: int = settings["window"][0]
		var height: int = settings["window"][1]
		_listen(tree.root.tree_entered, tree.root.set_size.bind(Vector2i(width, height)), 0)
	_listen(tree.process_frame, _on_frame, 0)
	_listen(tree.root.tree_exiting, _on_quit, 0)


## Changes project settings until the editor or the autoloads have been made. An editor's own
## settings are then handed to it, so that they can never be saved in the project.
static func override(tree: SceneTree, overrides: Dictionary) -> void:
	var originals: Array = overrides.keys().map(ProjectSettings.get)
	var restore: Callable = func() -> void:
		for setting: String in overrides:
			var original: Variant = originals.pop_front()
			if setting.begins_with(EDITOR_PREFIX):
				var own: Object = Engine.get_singleton("EditorInterface").call("get_editor_settings")
				own.set(setting.trim_prefix(EDITOR_PREFIX), overrides[setting])
				original = null
			ProjectSettings.set_setting(setting, original)
	for setting: String in overrides:
		ProjectSettings.set_setting(setting, overrides[setting])
	_listen(tree.root.tree_entered, restore, CONNECT_ONE_SHOT)


func _hello(secret: Variant) -> Array:
	var headless: bool = DisplayServer.get_name() == "headless"
	var can_log: bool = ClassDB.class_exists("Logger")
	return ["hello", secret, Engine.get_version_info(), headless, can_log, _tree, _primitives]


func _folder() -> String:
	var own_script: Script = get_script()
	return own_script.resource_path.get_base_dir()


func _tap_log() -> void:
	if ClassDB.class_exists("Logger"):
		var tap: GDScript = load(_folder().path_join("log_tap.gd"))
		_tap = tap.new(_link, _folder())
		OS.call("add_logger", _tap)


static func _listen(event: Signal, handler: Callable, flags: int) -> void:
	if event.connect(handler, flags) != OK:
		OS.crash("The gdpilot bridge cannot follow the main loop.")


func _on_frame() -> void:
	if not _running:
		if _link.has_message():
			_at_frame_end(_serve)
		return
	_frames_run += 1
	if _condition != null or _is_run_over():
		_at_frame_end(_end_frame)


func _on_quit() -> void:
	_link.send(["quit", _frames_run if _running else 0])


func _at_frame_end(action: Callable) -> void:
	if Engine.is_editor_hint():
		# The editor cannot import from inside a deferred call.
		action.call()
	else:
		# What a timer defers is the last script code of a frame: after tweens and queued frees.
		_listen(_tree.create_timer(0.0, true, false, true).timeout, action, CONNECT_DEFERRED)


func _is_run_over() -> bool:
	return _frames_run >= _frames_wanted or Time.get_ticks_msec() >= _stop_at_msec


func _end_frame() -> void:
	if _condition != null:
		var result: Variant = _condition.execute(_condition_inputs, _tree.current_scene, false)
		_condition_held = true if result and not _condition.has_execute_failed() else false
	if _condition_held or _is_run_over():
		_finish_run(0 if Engine.is_editor_hint() else SETTLE_ROUNDS)


func _finish_run(rounds: int) -> void:
	if rounds > 0:
		_finish_run.call_deferred(rounds - 1)
		return
	_running = false
	_link.send(["reply", _frames_run, _condition_held])
	_serve()


func _serve() -> void:
	while _answer(_link.receive()):
		if not _held.is_empty():
			_link.linger()


# Returns false when frames are to run.
func _answer(received: Array) -> bool:
	var message: Array = _with_objects(received)
	match message.pop_front():
		"call":
			var results: Array = ["reply"]
			for request: Array in message:
				results.append(_invoke.callv(request))
			_held.append(results)
			_link.send(results)
		"tell":
			_invoke.callv(message)
		"run":
			_start_run.callv(message)
			return false
		"done":
			_held.clear()
			return not _clock_is_free
	return true


func _invoke(target: Variant, method: String, arguments: Array) -> Variant:
	if target is String:
		var singleton: String = target
		return Engine.get_singleton(singleton).callv(method, arguments)
	var object: Object = target
	return object.callv(method, arguments)


func _start_run(frames: int, budget_msec: int, condition: Expression, inputs: Array) -> void:
	_running = true
	_frames_wanted = frames
	_frames_run = 0
	_stop_at_msec = Time.get_ticks_msec() + budget_msec
	_condition = condition
	_condition_inputs = inputs
	_condition_held = false


# Objects cross the wire as their ids.
func _with_objects(value: Variant) -> Variant:
	match typeof(value):
		TYPE_OBJECT:
			var encoded: EncodedObjectAsID = value
			return instance_from_id(encoded.object_id)
		TYPE_ARRAY:
			var array: Array = value
			for i: int in array.size():
				if typeof(array[i]) >= TYPE_OBJECT:
					array[i] = _with_objects(array[i])
		TYPE_DICTIONARY:
			var dictionary: Dictionary = value
			var resolved: Dictionary = {}
			for key: Variant in dictionary:
				resolved[_with_objects(key)] = _with_objects(dictionary[key])
			return resolved
	return value
