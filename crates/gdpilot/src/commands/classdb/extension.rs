//! The classes of GDExtensions. Only a running editor knows them, and it tells no prose.

use gdpilot_engine::{Call, Engine, Variant, args};
use gdpilot_project::{ClassDoc, Member, MemberKind};

use super::reference::Summary;
use crate::error::Result;
use crate::values::{Declaration, items, type_name};

/// `ClassDB.API_EXTENSION` and `API_EDITOR_EXTENSION`.
const APIS: [Variant; 2] = [Variant::Int(2), Variant::Int(3)];
const METHOD_FLAGS: [(i64, &str); 4] =
    [(8, "virtual"), (16, "vararg"), (4, "const"), (32, "static")];
const USAGE_CLASS_IS_ENUM: i64 = 1 << 16;
const USAGE_NIL_IS_VARIANT: i64 = 1 << 17;

pub fn classes(engine: &mut Engine) -> Result<Vec<Summary>> {
    let ask = |question: &str, name: &String| Call::new("ClassDB", question, args![name]);
    let names: Vec<String> = engine.call("ClassDB", "get_class_list", args![])?.to()?;
    let apis = engine.call_all(names.iter().map(|name| ask("class_get_api_type", name)))?;
    let names = names.into_iter().zip(apis).filter(|(_, api)| APIS.contains(api));
    let summaries = names.map(|(name, _)| {
        let [parent, instantiable] =
            engine.call_each(["get_parent_class", "can_instantiate"].map(|it| ask(it, &name)))?;
        let (parent, instantiable) = (Some(parent.to()?), instantiable.to()?);
        Ok(Summary { name, parent, instantiable, ..Summary::default() })
    });
    summaries.collect()
}

pub fn doc(engine: &mut Engine, class: &str) -> Result<ClassDoc> {
    let list = |what| Call::new("ClassDB", &format!("class_get_{what}_list"), args![class, true]);
    let [properties, methods, signals, constants] =
        engine.call_each(["property", "method", "signal", "integer_constant"].map(list))?;
    let mut members = Vec::new();
    for entry in properties.into_items()? {
        if Declaration::new(&entry)?.is_some() {
            members.push((MemberKind::Properties, variable(&entry)?));
        }
    }
    for entry in methods.into_items()? {
        members.push((MemberKind::Methods, method(&entry)?));
    }
    for entry in signals.into_items()? {
        members.push((MemberKind::Signals, Member { return_type: None, ..method(&entry)? }));
    }
    for name in constants.to::<Vec<String>>()? {
        let ask = |question| Call::new("ClassDB", question, args![class, &name]);
        let [value, group] = engine.call_each(
            ["class_get_integer_constant", "class_get_integer_constant_enum"].map(ask),
        )?;
        let value = Some(value.to::<i64>()?.to_string());
        let type_name = Some(group.to::<String>()?).filter(|group| !group.is_empty());
        members
            .push((MemberKind::Constants, Member { name, value, type_name, ..Member::default() }));
    }
    Ok(ClassDoc { description: String::new(), members })
}

fn variable(entry: &Variant) -> Result<Member> {
    let is_enum = entry.field::<i64>("usage")? & USAGE_CLASS_IS_ENUM != 0;
    let type_name = Some(if is_enum { entry.field("class_name")? } else { type_name(entry)? });
    Ok(Member { name: entry.field("name")?, type_name, ..Member::default() })
}

fn method(entry: &Variant) -> Result<Member> {
    let Variant::Dictionary(fields) = entry else { return Ok(Member::default()) };
    let mut return_type = Some("void".to_owned());
    if let Some((_, result)) = fields.iter().find(|(key, _)| key.as_str() == Some("return"))
        && (result.field::<i64>("type")? != 0
            || result.field::<i64>("usage")? & USAGE_NIL_IS_VARIANT != 0)
    {
        return_type = variable(result)?.type_name;
    }
    let bits: i64 = entry.field("flags")?;
    let flags = METHOD_FLAGS.iter().filter(|(bit, _)| bits & bit != 0);
    Ok(Member {
        name: entry.field("name")?,
        args: Some(items(entry, "args").iter().map(variable).collect::<Result<_>>()?),
        return_type,
        flags: flags.map(|(_, name)| name.to_string()).collect(),
        ..Member::default()
    })
}
