//! Seeing what a save would keep of an object.

use gdpilot_engine::{Call, Object, Variant, args};

use super::{LiveTree, Place};
use crate::error::Result;
use crate::values::Declaration;

impl LiveTree<'_> {
    /// Something that differs whenever what is saved of the object does.
    pub(super) fn stored(&mut self, object: Object) -> Result<Variant> {
        match self.packed_alone(object)? {
            Variant::Nil => {
                Ok(self.engine.values([object], Declaration::STORAGE, &[], false)?.into())
            }
            packed => Ok(packed),
        }
    }

    /// What a node's property would hold after a save and a load, if that node would be there.
    pub fn once_reloaded(&mut self, node_path: &str, property: &str) -> Result<Option<Variant>> {
        let packed = self.engine.create("PackedScene")?;
        let [_, copy] = self.engine.call_each([
            Call::new(packed, "pack", args![self.root]),
            Call::new(packed, "instantiate", args![]),
        ])?;
        let Some(copy) = copy.to::<Option<Object>>()? else { return Ok(None) };
        let twin = self.child(copy, node_path)?;
        let value = twin.map(|twin| self.engine.get(twin, property)).transpose()?;
        self.engine.call(copy, "free", args![])?;
        Ok(value)
    }

    /// Null unless it is a node of this scene with no children. Packing such a node takes a
    /// fraction of the time that listing its properties does.
    pub(super) fn packed_alone(&mut self, object: Object) -> Result<Variant> {
        match self.place {
            // Packing gives a node an id, which is not for this scene to give an inherited one.
            Place::Scene { inherited, .. } if !inherited.contains(&object) => {
                Ok(self.engine.primitive("packed_leaf", args![object, self.root])?)
            }
            _ => Ok(Variant::Nil),
        }
    }
}
