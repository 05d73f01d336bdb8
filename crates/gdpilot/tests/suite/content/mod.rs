//! The tools that author content. A fresh engine confirms each result from disk.

mod animation;
mod from_nothing;
mod renaming;
mod resources;
mod space;
mod tiles;

use serde_json::{Value, json};

use crate::support::Sandbox;

/// Calls of one tool that share some arguments.
struct Tool<'a> {
    sandbox: &'a mut Sandbox,
    name: &'a str,
    shared: Value,
}

impl Sandbox {
    fn tool<'a>(&'a mut self, name: &'a str, shared: Value) -> Tool<'a> {
        Tool { sandbox: self, name, shared }
    }

    /// Makes and opens `main.tscn`, with these nodes as path, class and properties.
    fn stage(&mut self, root_type: &str, nodes: &[(&str, &str, Value)]) {
        self.ok("scene_create", json!({ "file_path": "main.tscn", "root_type": root_type }));
        self.ok("scene_open", json!({ "file_path": "main.tscn" }));
        nodes.iter().for_each(|(path, class, properties)| self.node(path, class, properties));
    }

    #[track_caller]
    fn node(&mut self, path: &str, class: &str, properties: &Value) {
        let (parent, name) = path.rsplit_once('/').unwrap_or((".", path));
        let node = json!({ "parent_path": parent, "node_name": name, "class_name": class, "properties": properties });
        self.ok("scene_create_node", node);
    }

    /// Has a fresh engine run `set_up`, with `main.tscn` as `main` if there is one, and then find
    /// each line of `facts` true.
    #[track_caller]
    fn confirm(&self, set_up: &str, facts: &str) {
        let lines = |text: &str| -> Vec<String> {
            text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect()
        };
        let facts = lines(facts);
        let main = "var main = load('res://main.tscn').instantiate() if FileAccess.file_exists('res://main.tscn') else null";
        let body = format!("{main}\n{}\nreturn [{}]", lines(set_up).join("\n"), facts.join(",\n"));
        let answers = self.fresh_engine(&body);
        let untrue: Vec<_> =
            (0..facts.len()).filter(|at| answers[at] != true).map(|at| &facts[at]).collect();
        assert!(untrue.is_empty(), "not so: {untrue:#?}");
    }
}

impl Tool<'_> {
    fn with(&self, args: Value) -> Value {
        let mut all = self.shared.clone();
        all.as_object_mut().unwrap().extend(args.as_object().unwrap().clone());
        all
    }

    /// The data of a call that succeeds.
    #[track_caller]
    fn ok(&mut self, args: Value) -> Value {
        self.sandbox.ok(self.name, self.with(args))
    }

    #[track_caller]
    fn warns(&mut self, args: Value, code: &str) {
        let reply = self.sandbox.call(self.name, self.with(args));
        let has_it =
            reply["warnings"].as_array().unwrap().iter().any(|warning| warning["code"] == code);
        assert!(reply["ok"] == true && has_it, "in {reply:#}");
    }

    /// The error of a call that changes no byte.
    #[track_caller]
    fn fails(&mut self, args: Value, code: &str) -> Value {
        self.sandbox.fails(self.name, self.with(args), code)["error"].take()
    }
}
