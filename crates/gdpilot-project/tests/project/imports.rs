use std::fs::File;
use std::time::{Duration, SystemTime};

use gdpilot_project::Index;
use md5::{Digest, Md5};

use crate::support::Fixture;

const OPTIONS: &str = "[remap]\npath=\"res://.godot/imported/a.ctex\"\n[params]\nscale=1\n";

fn sum(text: &str) -> String {
    format!("{:x}", Md5::digest(text))
}

/// An asset that was imported an hour ago, with its files written since, as by a checkout.
fn checked_out() -> Fixture {
    let record = format!(".godot/imported/a.svg-{}.md5", sum("res://a.svg"));
    let listed = format!("a.svg::Texture2D::1::0::0::1::::<><><>0<>0<>{}<>::\n", sum(OPTIONS));
    let fixture = Fixture::new(&[
        ("a.svg", "picture"),
        ("a.svg.import", OPTIONS),
        (&record, &format!("source_md5=\"{}\"\n", sum("picture"))),
        (".godot/imported/a.ctex", ""),
        (".godot/editor/filesystem_cache10", &listed),
        (".godot/global_script_class_cache.cfg", "list=[]\n"),
    ]);
    let record = File::options().write(true).open(fixture.project.root().join(record)).unwrap();
    record.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    fixture
}

fn is_imported(fixture: &Fixture) -> bool {
    Index::build(&fixture.project).is_imported(&fixture.project)
}

#[test]
fn newer_files_with_the_same_contents_need_no_import() {
    assert!(is_imported(&checked_out()));
}

#[test]
fn a_changed_asset_or_changed_options_need_an_import() {
    for (file, text) in [("a.svg", "other"), ("a.svg.import", &OPTIONS.replace("=1", "=2"))] {
        let fixture = checked_out();
        fixture.write(file, text);
        assert!(!is_imported(&fixture), "{file}");
    }
}
