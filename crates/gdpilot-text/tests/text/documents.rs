use gdpilot_text::{Conflict, Document, Literal, MAX_SIZE, apply};

const SCENE: &str = "\u{feff}[gd_scene format=3]\r\n\r\n[ext_resource path=\"a\" id=1]\r\n\r\n\
    ; note\r\n[node name=\"R\"]\r\ntext = \"a\r\n[b]\"\r\n\"a key\" = ExtResource( 1 )\r\n\r\n\
    [node name=\"B\" parent=\"./A\"]";

#[test]
fn a_scene_can_be_read() {
    let scene = Document::parse(SCENE).unwrap();
    assert_eq!(scene.to_string(), SCENE);
    let paths: Vec<_> = scene.sections().filter_map(|s| Some((s.node_path()?, s.line()))).collect();
    assert_eq!(paths, [(".".into(), 6), ("A/B".into(), 11)]);
    let root = scene.node(".").unwrap();
    assert_eq!(root.property("text").unwrap().value().as_str(), Some("a\r\n[b]"));
    let keyed = root.property("a key").unwrap();
    assert_eq!((keyed.raw(), keyed.line()), ("ExtResource( 1 )", 9));
    assert_eq!(keyed.references().next(), scene.section("ext_resource").unwrap().resource());
}

#[test]
fn edits_use_the_files_line_endings_and_keep_strings_exact() {
    let mut scene = Document::parse(SCENE).unwrap();
    let node = scene.sections_mut().next_back().unwrap();
    node.set_attribute("type", "Label");
    node.set_property("a=b", Literal::Dictionary(vec![("x\ny".into(), "x\r\ny".into())]));
    scene.insert_section(2, "ext_resource").set_attribute("id", "2");
    let expected = SCENE.replace("id=1]", "id=1]\r\n[ext_resource id=\"2\"]");
    let expected = expected.replace("\"B\"", "\"B\" type=\"Label\"");
    assert_eq!(scene.to_string(), expected + "\r\n\"a=b\" = {\r\n\"x\\ny\": \"x\r\ny\"\r\n}");

    let node = scene.sections_mut().next_back().unwrap();
    assert!(node.remove_attribute("type") && node.remove_property("a=b"));
    scene.retain_sections(|section| section.text("id").as_deref() != Some("2"));
    assert_eq!(scene.to_string(), SCENE);
}

#[test]
fn edits_part_words_that_would_meet() {
    let mut scene = Document::parse("[a x=\"1\"y=2]b=\"1\"c=2\n").unwrap();
    let section = scene.sections_mut().next().unwrap();
    section.set_attribute("x", true);
    section.set_property("b", true);
    assert_eq!(scene.to_string(), "[a x=true y=2]\nb=true\nc=2\n");
}

#[test]
fn config_keys_are_set_and_removed() {
    let text =
        "; header\n\nconfig_version=5\n\n[application]\n\nname=\"A\"\n\n[rendering]\n\nx=1\n";
    let mut config = Document::parse_config(text).unwrap();
    assert_eq!(config.get("", "config_version"), Some(Literal::Int(5)));
    config.set("autoload", "Game", "*res://game.gd");
    config.set("application", "icon", "a.png");
    let added = "icon=\"a.png\"\n\n[autoload]\n\nGame=\"*res://game.gd\"\n\n[rendering]";
    assert_eq!(config.to_string(), text.replace("\n[rendering]", added));
    assert!(config.remove("autoload", "Game") && config.remove("application", "icon"));
    assert!(!config.remove("application", "icon"));
    assert_eq!(config.to_string(), text);
}

#[test]
fn a_config_can_start_from_nothing() {
    let mut config = Document::parse_config("").unwrap();
    config.set("a]b", "x", 1);
    config.set("", "version", 5);
    assert_eq!(config.to_string(), "version=5\n\n[a\\]b]\n\nx=1\n");
    assert_eq!(
        Document::parse_config(&config.to_string()).unwrap().get("a]b", "x"),
        Some(1.into())
    );
}

#[test]
fn a_tolerant_parse_reads_around_damage() {
    let text = "[node name=\"A\"]\n# note\na = Vector2(1,,)\nb = 2\n<<<<<<< HEAD\n\
        [node name=]\nc = 3\n[node name=\"D\"]\n";
    let (scene, errors) = Document::parse_tolerant(text);
    assert_eq!(scene.to_string(), text);
    assert_eq!(errors.iter().map(|error| error.line).collect::<Vec<_>>(), [2, 3, 5, 6]);
    assert!(errors[0].message.contains("';'") && errors[2].message.contains("merge conflict"));
    let keys = |s: &gdpilot_text::Section| s.properties().map(|p| p.key()).collect::<String>();
    assert_eq!(scene.sections().map(keys).collect::<Vec<_>>(), ["b", ""]);
    assert_eq!(Document::parse(text).unwrap_err(), errors[0]);
}

#[test]
fn size_is_limited() {
    let text = String::from_utf8(vec![0; MAX_SIZE + 1]).unwrap();
    assert!(Document::parse(&text).unwrap_err().message.contains("limit of 512 MiB"));
}

#[test]
fn a_scenes_change_does_not_apply_to_a_resource() {
    let scene = Document::parse(SCENE).unwrap();
    let resource = Document::parse("[gd_resource format=3]\n\n[resource]\n").unwrap();
    assert_eq!(apply(&scene, &scene, &resource).unwrap_err(), Conflict::DifferentKinds);
}
