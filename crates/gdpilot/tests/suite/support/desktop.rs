//! A screen on which a person's editor can be opened, and that person's hands.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use gdpilot_engine::VirtualDisplay;
use plainspoken::testing::Program;
use serde_json::{Value, json};

use super::{Sandbox, is_running, wait_until};

const HAND_SCRIPT: &str = r#"@tool
extends Node

func act(text: String):
	var expression := Expression.new()
	assert(expression.parse(text, ["editor", "scene"]) == OK)
	var result = expression.execute([EditorInterface, EditorInterface.get_edited_scene_root()], self)
	assert(not expression.has_execute_failed(), expression.get_error_text())
	return result

func change(node: Node, property: String, value):
	var history := EditorInterface.get_editor_undo_redo()
	history.create_action("By hand", UndoRedo.MERGE_DISABLE, node)
	history.add_do_property(node, property, value)
	history.add_undo_property(node, property, node.get(property))
	history.commit_action()

func press_undo(is_redo := false):
	for is_down in [true, false]:
		var key := InputEventKey.new()
		key.keycode = KEY_Z
		key.command_or_control_autoremap = true
		key.shift_pressed = is_redo
		key.pressed = is_down
		get_tree().root.push_input(key)

func steps(object: Object):
	var manager := EditorInterface.get_editor_undo_redo()
	var history := manager.get_history_undo_redo(manager.get_object_history_id(object))
	return range(history.get_history_count()).map(history.get_action_name)

func frame_after(msec: int):
	OS.delay_msec(msec)
	return Engine.get_process_frames()

func refocus():
	get_tree().root.propagate_notification(NOTIFICATION_APPLICATION_FOCUS_IN)

func announce_files_each_frame(is_on: bool):
	var announce := EditorInterface.get_resource_filesystem().emit_signal.bind("filesystem_changed")
	get_tree().call("connect" if is_on else "disconnect", "process_frame", announce)

## A scan that lasts for some frames, whatever the machine's speed.
class Drag extends ResourceFormatLoader:
	var until := Engine.get_process_frames() + 10
	func _get_recognized_extensions():
		return ["drag"]
	func _get_resource_type(path):
		var is_scan: bool = path.ends_with(".drag") and OS.get_thread_caller_id() != OS.get_main_thread_id()
		while is_scan and Engine.get_process_frames() < until:
			OS.delay_msec(1)
		return ""

func scan_slowly():
	var drag := Drag.new()
	var files := EditorInterface.get_resource_filesystem()
	ResourceLoader.add_resource_format_loader(drag)
	FileAccess.open("res://slow.drag", FileAccess.WRITE).close()
	files.scan()
	var remove := ResourceLoader.remove_resource_format_loader.bind(drag)
	files.sources_changed.connect(remove.unbind(1), CONNECT_ONE_SHOT)

func open(path: String):
	return load(path)

func add_line(path: String, line: String):
	var script: Script = load(path)
	script.source_code += line + "\n"
	FileAccess.open(path, FileAccess.WRITE).store_string(script.source_code)
	script.reload(true)

func classes():
	return ProjectSettings.get_global_class_list().map(func(entry): return entry["class"])

func dialogs():
	var all := get_tree().root.find_children("*", "AcceptDialog", true, false)
	return all.filter(func(dialog): return dialog.visible).map(func(dialog): return dialog.title)

func in_dock(type: String):
	return get_tree().root.find_child("gdpilot", true, false).find_children("*", type, true, false)[0]

func code():
	return EditorInterface.get_script_editor().get_current_editor().get_base_editor()
"#;
const HAND_SCENE: &str = "[gd_scene format=3]\n\n\
    [ext_resource type=\"Script\" path=\"res://hand.gd\" id=\"1\"]\n\n\
    [node name=\"Hand\" type=\"Node\"]\nscript = ExtResource(\"1\")\n";

/// Dropping it ends the screen and the editor on it.
pub struct Desktop {
    server: Child,
    display: String,
    pub editor: Value,
}

impl Desktop {
    pub fn new() -> Self {
        let mut server = Command::new(VirtualDisplay::find_server().unwrap());
        server.args([
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-noreset",
            "-screen",
            "0",
            "1280x800x24",
        ]);
        let mut server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut number = String::new();
        BufReader::new(server.stdout.take().unwrap()).read_line(&mut number).unwrap();
        Self { server, display: format!(":{}", number.trim()), editor: Value::Null }
    }

    /// The program on this screen, with settings of its own in place of the user's.
    pub fn show(&self, program: &Program, sandbox: &Sandbox) -> Program {
        let homes = ["XDG_CONFIG_HOME", "XDG_DATA_HOME"].into_iter();
        let program = program.env("DISPLAY", &self.display).env("XDG_CACHE_HOME", super::cache());
        homes.fold(program, |program, name| program.env(name, sandbox.dir.path().join("home")))
    }

    /// Without this cache an editor loads every script on a thread, and on a busy machine can crash.
    pub fn skip_script_help(sandbox: &Sandbox) {
        let file = "res://.godot/editor/editor_script_doc_cache.res";
        std::fs::create_dir_all(sandbox.root.join(".godot/editor")).unwrap();
        assert_eq!(
            sandbox.fresh_engine(&format!("return ResourceSaver.save(Resource.new(), '{file}')")),
            0
        );
    }

    pub fn close_editor(&mut self) {
        let pid = self.editor.take();
        if is_running(&pid) {
            let _ = Command::new("kill").args(["-KILL", &pid.to_string()]).status();
            wait_until("the editor ends", || !is_running(&pid));
        }
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        if self.editor.is_number() {
            self.close_editor();
        }
        // It removes its socket only when it is asked politely.
        let _ = Command::new("kill").arg(self.server.id().to_string()).status();
        let _ = self.server.wait();
    }
}

impl Sandbox {
    /// Adds what `by_hand` needs.
    pub fn with_hand(self) -> Self {
        self.write("hand.gd", HAND_SCRIPT);
        self.write("hand.tscn", HAND_SCENE);
        self
    }

    /// Evaluates an expression in the editor, with `editor`, `scene` and the methods above. A frame
    /// runs first.
    #[track_caller]
    pub fn by_hand(&mut self, code: &str) -> Value {
        self.ok("editor_wait_for_idle", json!({}));
        let call =
            json!({ "scene": "hand.tscn", "node_path": ".", "method_name": "act", "args": [code] });
        self.ok("node_call_method", call)["result"].take()
    }
}
