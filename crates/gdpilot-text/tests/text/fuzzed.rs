//! What `cargo xtask fuzz text` has found, cut down.

use gdpilot_text::{Conflict, Document, Literal, apply};

#[test]
fn no_change_changes_nothing() {
    let scene = |lines| Document::parse(&format!("[gd_scene]\n{lines}\n")).unwrap();
    for file in [
        Document::parse_config("[a] b=1 c=2\n").unwrap(),
        scene("[node name=\"A\"]\n[connection signal=\"ready\" to=\".\" method=\"go\"]"),
        scene("[node name=\"A\"]\n[editable]"),
        scene(
            "[node name=\"A\"]\n[connection from=\".\" to=\".\"]\n[connection from=\".\" to=\".\" flags=3]",
        ),
        scene("[ext_resource type=\"A\"]\n[ext_resource type=\"B\"]"),
        scene(
            "[ext_resource type=\"A\" path=\"a\" id=1]\n[ext_resource type=\"B\" path=\"a\" id=2]",
        ),
        scene("[ext_resource id=\"1\"]\n[node name=\"A\" instance=ExtResource(\"1\")]"),
    ] {
        assert_eq!(apply(&file, &file, &file).unwrap().to_string(), file.to_string());
    }
}

#[test]
fn a_change_between_versions_with_twin_nodes_is_refused() {
    let twin = "[node name=\"B\" type=\"Node\" parent=\".\" unique_id=2]\n";
    let text =
        format!("[gd_scene]\n{twin}[node name=\"A\"]\n{twin}[node name=\"C\" parent=\"B\"]\n");
    let file = Document::parse(&text).unwrap();
    assert_eq!(apply(&file, &file, &file).err(), Some(Conflict::Repeated("B".into())));
}

#[test]
fn a_typed_array_has_a_type() {
    assert_eq!(Literal::parse("Array[]([])").unwrap_err().message, "`Array[]` names no type");
}
