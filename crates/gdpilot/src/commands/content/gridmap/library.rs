//! The items that a grid map is built of.

use std::collections::BTreeMap;

use gdpilot_engine::{Call, Object, Type, Variant, args};
use gdpilot_project::ResPath;
use plainspoken::AnyValue;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::commands::content::files::change_or_make_file;
use crate::commands::content::three_d::{Look, Primitive};
use crate::commands::content::{each, invalid};
use crate::error::Result;
use crate::host::Session;
use crate::live::LiveTree;

#[derive(Deserialize, JsonSchema)]
pub struct EditLibrary {
    /// A .tres path.
    file_path: String,
    items: Vec<NewItem>,
}

#[derive(Deserialize, JsonSchema)]
struct NewItem {
    /// An item of this name is replaced, and keeps its number.
    name: String,
    primitive: Option<Primitive>,
    #[serde(flatten)]
    look: Look,
    /// In place of a primitive, a mesh's path or a NewResource.
    mesh: Option<AnyValue>,
    /// [x, y, z] from the cell's centre.
    offset: Option<AnyValue>,
    /// Default: true.
    collision: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Library {
    path: ResPath,
    /// Each item's name by its number.
    items: BTreeMap<i64, String>,
}

pub fn edit_library(session: &mut Session, args: EditLibrary) -> Result<Library> {
    let (path, items) =
        change_or_make_file(session, &args.file_path, "MeshLibrary", |tree, library| {
            each("items", args.items, |item| item.put(tree, library))?;
            items_of(tree, library)
        })?;
    Ok(Library { path, items: items.into_iter().collect() })
}

impl NewItem {
    fn put(self, tree: &mut LiveTree, library: Object) -> Result<()> {
        let (mesh, fitted) = match (self.primitive, self.mesh) {
            (Some(primitive), None) => {
                (self.look.mesh(tree, primitive)?, self.look.shape(tree, primitive)?)
            }
            (None, Some(mesh)) if self.look.is_default() => (mesh.0, None),
            _ => {
                return Err(invalid(
                    "Give either a `primitive` with its size and material, or a `mesh`.",
                ));
            }
        };
        let mesh: Object = tree.resource_argument("mesh", &mesh, "Mesh")?.to()?;
        let offset = self
            .offset
            .map(|offset| tree.argument("offset", &offset, Type::Vector3))
            .transpose()?;
        let origin: [f64; 3] = offset.map_or(Ok([0.0; 3]), Variant::to)?;
        let transform =
            tree.argument("offset", &AnyValue(json!({ "origin": origin })), Type::Transform3D)?;
        let shapes = match fitted {
            _ if self.collision == Some(false) => args![],
            Some(shape) => {
                args![tree.resource_argument("size", &shape, "Shape3D")?, transform.clone()]
            }
            None => args![tree.order(mesh, "create_trimesh_shape", args![])?, transform.clone()],
        };
        let mut id: i64 = tree.ask(library, "find_item_by_name", args![&self.name])?;
        if id < 0 {
            id = tree.ask(library, "get_last_unused_item_id", args![])?;
            tree.order(library, "create_item", args![id])?;
        }
        let fields = [
            ("name", self.name.into()),
            ("mesh", mesh.into()),
            ("mesh_transform", transform),
            ("shapes", shapes.into()),
        ];
        tree.order_all(fields.map(|(field, value)| {
            Call::new(library, &format!("set_item_{field}"), args![id, value])
        }))
        .map(drop)
    }
}

pub fn items_of(tree: &mut LiveTree, library: Object) -> Result<Vec<(i64, String)>> {
    let ids: Vec<i64> = tree.ask(library, "get_item_list", args![])?;
    ids.into_iter().map(|id| Ok((id, tree.ask(library, "get_item_name", args![id])?))).collect()
}
