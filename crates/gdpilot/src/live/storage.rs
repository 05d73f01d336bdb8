//! Seeing what a save would keep of an object.
//!
//! Listing a node's properties costs several times as much as packing it, and most of a batch's
//! time. So a node that can be packed alone is, and its class gives the types.

use gdpilot_engine::{Object, Type, Variant, args};

use super::{LiveTree, Place};
use crate::error::Result;
use crate::values::{Declaration, Expected};

impl LiveTree<'_> {
    /// Something that differs whenever what is saved of the object does.
    pub(super) fn stored(&mut self, object: Object) -> Result<Variant> {
        match self.ask_of_leaf("packed_leaf", object)? {
            Variant::Nil => {
                Ok(self.engine.values([object], Declaration::STORAGE, &[], false)?.into())
            }
            packed => Ok(packed),
        }
    }

    /// It has no usage, which only the node itself knows, and so a change must show in `stored`.
    pub(super) fn declared_by_class(
        &mut self,
        object: Object,
        property: &str,
    ) -> Result<Option<Declaration>> {
        let class = self.ask_of_leaf("leaf_class", object)?;
        let Some(class) = class.as_str().filter(|class| !class.is_empty()) else { return Ok(None) };
        let entry = self.engine.class_declaration(class, property)?;
        let expected = entry.map(Declaration::new).transpose()?.flatten().map(|d| d.expected);
        // The names of a number's values can depend on the node's state.
        let is_fixed = |expected: &Expected| {
            !matches!(expected, Expected::Enum(_) | Expected::Flags(_) | Expected::Plain(Type::Int))
        };
        Ok(expected.filter(is_fixed).map(|expected| Declaration { expected, usage: 0 }))
    }

    fn ask_of_leaf(&mut self, primitive: &str, object: Object) -> Result<Variant> {
        match self.place {
            // Packing gives a node an id, which is not for this scene to give an inherited one.
            Place::Scene { inherited, .. } if !inherited.contains(&object) => {
                Ok(self.engine.primitive(primitive, args![object, self.root])?)
            }
            _ => Ok(Variant::Nil),
        }
    }
}
