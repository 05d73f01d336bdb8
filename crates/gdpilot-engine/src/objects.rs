//! Reading, making and walking remote objects, on top of plain calls.

use crate::{Call, Engine, Error, Object, Result, Variant, args};

#[derive(Debug)]
pub struct NodeRow {
    pub node: Object,
    pub depth: usize,
    pub name: String,
    pub class: String,
    /// Empty without a script.
    pub script: String,
    /// Empty unless the node is the root of a scene.
    pub scene_file: String,
    pub child_count: usize,
}

impl Engine {
    pub fn get(&mut self, object: Object, property: &str) -> Result<Variant> {
        self.call(object, "get", args![property])
    }

    /// Sets a property, giving an array or dictionary the element type of the one it replaces.
    pub fn set(&mut self, object: Object, property: &str, value: impl Into<Variant>) -> Result<()> {
        self.primitive("assign", args![object, property, value.into()]).map(drop)
    }

    /// Asks `ClassDB` once. Only a no can change, when an extension is loaded.
    pub fn class_fact(&mut self, question: &str, names: &[&str]) -> Result<Variant> {
        let key = format!("{question} {names:?}");
        if let Some(fact) = self.class_facts.get(&key) {
            return Ok(fact.clone());
        }
        let fact =
            self.call("ClassDB", question, names.iter().copied().map(Into::into).collect())?;
        if fact != false.into() && fact != "".into() {
            self.class_facts.insert(key, fact.clone());
        }
        Ok(fact)
    }

    pub fn create(&mut self, class: &str) -> Result<Object> {
        self.call("ClassDB", "instantiate", args![class])?.to()
    }

    /// Evaluates an `Expression` of ours, for maths and for values that cannot cross the wire.
    pub fn evaluate(&mut self, expression: &str, inputs: &[(&str, Variant)]) -> Result<Variant> {
        let evaluator = self.create("Expression")?;
        let names = Variant::strings(inputs.iter().map(|(name, _)| *name));
        let values: Vec<_> = inputs.iter().map(|(_, value)| value.clone()).collect();
        let [_, result, failed, cause] = self.call_each([
            Call::new(evaluator, "parse", args![expression, names]),
            Call::new(evaluator, "execute", args![values, Variant::Nil, false]),
            Call::new(evaluator, "has_execute_failed", args![]),
            Call::new(evaluator, "get_error_text", args![]),
        ])?;
        if failed.to()? {
            return Err(Error::Call { method: expression.to_owned(), cause: cause.to()? });
        }
        Ok(result)
    }

    /// Calls one of the bridge's own loops.
    pub fn primitive(&mut self, name: &str, arguments: Vec<Variant>) -> Result<Variant> {
        self.call(self.primitives, name, arguments)
    }

    /// The first entry of this name in what a method such as `get_signal_list` returns, or null.
    pub fn entry(&mut self, object: Object, list: &str, name: &str) -> Result<Variant> {
        self.primitive("entry", args![object, list, name])
    }

    /// The property's entry in `get_property_list`, or null.
    pub fn declaration(&mut self, object: Object, property: &str) -> Result<Variant> {
        self.entry(object, "get_property_list", property)
    }

    /// The same of an engine class, before any object has adapted it to its own state.
    pub fn class_declaration(&mut self, class: &str, property: &str) -> Result<Option<&Variant>> {
        if !self.class_properties.contains_key(class) {
            let [list, _] = self.call_each([
                Call::new("ClassDB", "class_get_property_list", args![class]),
                // The engine learns a class's defaults when first asked. A write to a property
                // that is global, such as an XR origin's scale, would by then have become one.
                Call::new("ClassDB", "class_get_property_default_value", args![class, property]),
            ])?;
            let named = list.into_items()?.into_iter().map(|e| Ok((e.field("name")?, e)));
            self.class_properties.insert(class.to_owned(), named.collect::<Result<_>>()?);
        }
        Ok(self.class_properties[class].get(property))
    }

    /// The colour with this name or hex code, or null.
    pub fn color(&mut self, text: &str) -> Result<Variant> {
        self.primitive("color", args![text])
    }

    /// The node and its descendants, parents first. A negative `max_depth` has no limit.
    pub fn walk(&mut self, root: Object, max_depth: i64) -> Result<Vec<NodeRow>> {
        let [numbers, words] = self.primitive("walk", args![root, max_depth])?.into_tuple()?;
        let (numbers, mut words) = (numbers.to::<Vec<i64>>()?, words.into_items()?.into_iter());
        let mut word = || words.next().unwrap_or_default().to();
        let rows = numbers.as_chunks().0.iter().map(|&[id, depth, child_count]| {
            Ok(NodeRow {
                node: Object(id as u64),
                depth: depth as usize,
                name: word()?,
                class: word()?,
                script: word()?,
                scene_file: word()?,
                child_count: child_count as usize,
            })
        });
        rows.collect()
    }

    /// For each object, a dictionary of the properties with a `usage` bit or one of the `names`.
    pub fn values(
        &mut self,
        objects: impl IntoIterator<Item = Object>,
        usage: i64,
        names: &[&str],
        skip_defaults: bool,
    ) -> Result<Vec<Variant>> {
        let objects: Vec<_> = objects.into_iter().map(Variant::from).collect();
        let names: Vec<_> = names.iter().copied().map(Variant::from).collect();
        self.primitive("values", args![objects, usage, names, skip_defaults])?.into_items()
    }
}
