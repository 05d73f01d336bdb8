//! Arguments of the Godot MCP Toolkit's tools that mean nothing here, but must not fail a call.

pub const IGNORED: &[(&str, &[&str])] = &[
    ("asset_import", &["wait_for_scan_ms"]),
    ("editor_screenshot", &["force_foreground_editor"]),
    ("game_start", &["wait_for_runtime", "runtime_poll"]),
    ("input_simulate", &["summary"]),
    ("runtime_screenshot", &["force_foreground_game"]),
    ("sound_generate", &["wait_for_scan_ms"]),
    ("texture_generate", &["wait_for_scan_ms"]),
];
