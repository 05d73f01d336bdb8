//! A preset is a description, in the JSON that users write, of a node or resource to create.

use gdpilot_engine::Object;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::unquoted;
use crate::commands::scene_nodes::{Added, add_node};
use crate::error::Result;
use crate::host::Session;
use crate::live::LiveTree;

pub type Properties = Map<String, Value>;

/// The properties of a JSON object, but for those whose argument was left out.
pub fn given(object: Value) -> Properties {
    let Value::Object(mut properties) = object else { return Map::new() };
    properties.retain(|_, value| !value.is_null());
    properties
}

/// A new embedded resource.
pub fn resource(class: &str, properties: Value) -> Value {
    json!({ "type": "NewResource", "class": class, "properties": given(properties) })
}

/// Reads `{"type": CLASS, PROPERTY: …}`, also as text. Any other spelling of a resource is kept.
pub fn spelt_flat(value: &Value, default_class: &str) -> Value {
    let Value::Object(fields) = unquoted(value) else { return value.clone() };
    let mut properties = fields.clone();
    let class = properties.shift_remove("type");
    match class.as_ref().and_then(Value::as_str).unwrap_or(default_class) {
        "Resource" | "ResourceRef" | "NewResource" => fields.into(),
        class => resource(class, properties.into()),
    }
}

impl LiveTree<'_> {
    pub(super) fn set_given(&mut self, object: Object, properties: Value) -> Result<()> {
        self.set_properties(object, &given(properties))
    }
}

/// Where a preset's node goes.
#[derive(Deserialize, JsonSchema)]
pub struct NewNode {
    pub scene: Option<String>,
    /// Default: the root.
    parent_path: Option<String>,
    /// Default: the class, numbered if that is taken. A node of this name is left as it is.
    pub name: Option<String>,
    /// Any other properties of the node.
    properties: Option<Properties>,
}

impl NewNode {
    pub fn add(self, session: &mut Session, class: &str, preset: Value) -> Result<Added> {
        let mut work = session.workspace()?;
        let mut scene = work.edit_scene(self.scene.as_deref())?;
        self.add_to(&mut scene, class, preset)
    }

    pub fn add_to(self, scene: &mut LiveTree, class: &str, preset: Value) -> Result<Added> {
        let mut properties = given(preset);
        properties.extend(self.properties.unwrap_or_default());
        let parent_path = self.parent_path.as_deref().unwrap_or(".");
        add_node(scene, parent_path, class, self.name.as_deref(), &properties)
    }
}
