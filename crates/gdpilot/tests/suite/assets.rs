//! A new project, and assets brought into it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::support::{Sandbox, data};

fn svg(size: u32) -> String {
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{size}" height="{size}"><rect width="4" height="4"/></svg>"#
    )
}

#[test]
fn a_new_project_runs_and_imports_assets() {
    let mut project = Sandbox::new(&[(".gitignore", "mine\n")]);
    assert_eq!(project.cli(&["project", "create"])["error"]["code"], "ALREADY_EXISTS");
    std::fs::remove_file(project.root.join("project.godot")).unwrap();
    data(project.cli(&["project", "create", "--dry-run"]));
    assert_eq!(project.files().len(), 1);
    data(project.cli(&["project", "create", "--template", "3d", "--width", "320"]));
    let made = project.files();
    assert_eq!(project.read(".gitignore"), "mine\n");
    assert_eq!(project.ok("game_start", json!({ "display": "none" }))["errors"], json!([]));
    assert_eq!(project.ok("check", json!({}))["diagnostics"], json!([]));
    assert!(project.files() == made);
    let question = "return [ProjectSettings.get('application/config/name'), load(ProjectSettings.get('application/run/main_scene')).instantiate().get_child_count()]";
    assert_eq!(project.fresh_engine(question), json!(["Zoë's game", 3]));

    let outside = project.dir.path().join("dot.svg");
    std::fs::write(&outside, svg(8)).unwrap();
    let import = json!({ "source_path": outside, "dest_path": "art/dot.svg", "options": { "svg/scale": 2 } });
    assert_eq!(project.ok("asset_import", import.clone())["class"], "CompressedTexture2D");
    assert_eq!(project.ok("asset_import", import)["status"], "returned");
    assert_eq!(project.fresh_engine("return load('res://art/dot.svg').get_width()"), 16);
    options_change_their_own_lines(&mut project);
    let misspelt = |dest: &str| json!({ "source_path": outside, "dest_path": dest, "options": { "scale": 2 }, "dry_run": true });
    project.fails("asset_import", misspelt("second.svg"), "PROPERTY_NOT_FOUND");
    let first = project.call("asset_import", misspelt("first.webp"));
    assert_eq!(first["warnings"][0]["code"], "OPTIONS_NOT_CHECKED");

    let replacement = |text: &str| json!({ "base64_data": BASE64_STANDARD.encode(text), "dest_path": "art/dot.svg", "if_exists": "replace" });
    project.ok("asset_import", replacement(&svg(10)));
    for (args, code) in [
        (replacement("not a picture"), "LOAD_FAILED"),
        (json!({ "base64_data": "AAAA", "dest_path": "new.png" }), "LOAD_FAILED"),
        (json!({ "base64_data": "!", "dest_path": "new.png" }), "INVALID_PARAMS"),
        (json!({ "source_path": outside, "dest_path": "new.gd" }), "INVALID_PATH"),
        (json!({ "source_path": "gone.png", "dest_path": "new.png" }), "NOT_FOUND"),
        (
            json!({ "source_path": outside, "dest_path": "new.svg", "options": { "scale": 2 } }),
            "PROPERTY_NOT_FOUND",
        ),
    ] {
        project.fails("asset_import", args, code);
    }
    assert!(!project.files().keys().any(|file| file.starts_with("new")));
    assert_eq!(
        project.ok("resource_load", json!({ "file_path": "art/dot.svg" }))["metadata"]["width"],
        20
    );
    a_model_brings_its_other_files(&mut project);
    a_stale_editor_variant_is_not_kept(&mut project);
}

const TRIANGLE: &str = r#"{
    "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
    "bufferViews": [{"buffer": 0, "byteLength": 36}],
    "buffers": [{"uri": "my%20points.bin", "byteLength": 36}],
    "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
    "textures": [{"source": 0}], "images": [{"uri": "skins/red.png"}]
}"#;

fn a_model_brings_its_other_files(project: &mut Sandbox) {
    let download = project.dir.path().join("download");
    std::fs::create_dir_all(download.join("skins")).unwrap();
    let write = |name: &str, bytes: &[u8]| std::fs::write(download.join(name), bytes).unwrap();
    let points = [0_f32, 0., 0., 1., 0., 0., 0., 1., 0.].map(f32::to_le_bytes).concat();
    write("my points.bin", &points);
    write("a.gltf", TRIANGLE.as_bytes());
    write("b.obj", b"mtllib b.mtl\r\nv 0 0 0\r\nv 1 0 0\r\nv 0 1 0\r\nusemtl red\r\nf 1 2 3\r\n");
    write("b.mtl", b"newmtl red\r\nmap_Kd skins/red.png\r\nmap_d ../dot.svg\r\nmap_Ka run.gd\r\n");
    write("run.gd", b"");
    image::RgbImage::new(8, 8).save(download.join("skins/red.png")).unwrap();

    let import = |name: &str, folder: &str| json!({ "source_path": download.join(name), "dest_path": format!("{folder}/{name}") });
    project.write("taken/my points.bin", "another model's");
    project.fails("asset_import", import("a.gltf", "taken"), "ALREADY_EXISTS");
    project.ok("asset_import", import("a.gltf", "a"));
    let wavefront = project.call("asset_import", import("b.obj", "b"));
    assert_eq!(wavefront["data"]["companions"], json!(["res://b/b.mtl", "res://b/skins/red.png"]));
    assert!(wavefront["warnings"].to_string().contains("run.gd, ../dot.svg"), "{wavefront:#}");
    let skins = project.fresh_engine(
        "var meshes = [load('res://a/a.gltf').instantiate().get_child(0).mesh, load('res://b/b.obj')]\n\
         return meshes.map(func(mesh): return mesh.surface_get_material(0).albedo_texture.resource_path)",
    );
    assert_eq!(skins, json!(["res://a/skins/red.png", "res://b/skins/red.png"]));

    // The same JSON in a binary file, with nothing beside it.
    let length = |more: usize| u32::try_from(TRIANGLE.len() + more).unwrap().to_le_bytes();
    let glb =
        [b"glTF\x02\0\0\0", &length(20)[..], &length(0), b"JSON", TRIANGLE.as_bytes()].concat();
    let alone = json!({ "base64_data": BASE64_STANDARD.encode(glb), "dest_path": "c/c.glb" });
    let refusal = project.fails("asset_import", alone, "LOAD_FAILED");
    assert!(refusal["warnings"].to_string().contains("my points.bin"), "{refusal:#}");
}

fn options_change_their_own_lines(project: &mut Sandbox) {
    let (sidecar, mine) = ("art/dot.svg.import", "; mine\nfrom_the_future=1\n");
    let before = project.read(sidecar) + mine;
    project.write(sidecar, &before);
    let set = |options| json!({ "file_path": "art/dot.svg", "options": options });
    project.ok("asset_set_import_options", set(json!({ "mipmaps/generate": true })));
    assert_eq!(project.read(sidecar), before.replace("generate=false", "generate=true"));
    // This one also changes where the imported data goes.
    project.ok("asset_set_import_options", set(json!({ "compress/mode": 2 })));
    assert!(project.read(sidecar).contains("path.s3tc") && project.read(sidecar).ends_with(mine));
    let read = project.ok("asset_get_import_options", json!({ "file_path": "art/dot.svg" }));
    assert_eq!(
        (&read["importer"], &read["options"]["compress/mode"]),
        (&json!("texture"), &json!(2))
    );
    project.ok("undo", json!({}));
    project.ok("resource_load", json!({ "file_path": "art/dot.svg" }));
    assert_eq!(
        project.fresh_engine("return load('res://art/dot.svg').get_image().has_mipmaps()"),
        true
    );
    project.fails(
        "asset_set_import_options",
        set(json!({ "mipmaps/generate": "yes" })),
        "INVALID_VALUE",
    );
    project.fails("asset_get_import_options", json!({ "file_path": "main.tscn" }), "INVALID_PATH");
}

/// An add-on's `.import` file may tell of a picture for the editor that no option asks for.
fn a_stale_editor_variant_is_not_kept(project: &mut Sandbox) {
    let sidecar = "a/skins/red.png.import";
    let marked = "metadata={\n\"has_editor_variant\": true,";
    project.write(sidecar, project.read(sidecar).replace("metadata={", marked));
    project.ok("file_move", json!({ "source_path": "a/skins/red.png", "dest_path": "red.png" }));
    let loaded = project.ok("resource_load", json!({ "file_path": "red.png" }));
    assert_eq!(loaded["metadata"]["width"], 8);
}
