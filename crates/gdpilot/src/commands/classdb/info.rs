//! One class, with its members and their documentation.

use std::collections::{BTreeMap, HashSet};

use gdpilot_project::{Member, MemberKind, ResPath};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::catalogue::{Catalogue, Class, Source};
use super::prose;
use crate::codes::NOT_FOUND;
use crate::commands::paging::{Page, Window};
use crate::error::{Error, Result};
use crate::host::Session;

#[derive(Deserialize, JsonSchema)]
pub struct GetInfo {
    /// An engine class, a class_name or a script's path. Global functions are in @GlobalScope and @GDScript.
    class_name: String,
    /// Only this member or enum, inherited or not, with all its documentation.
    member: Option<String>,
    include_inherited: Option<bool>,
    /// Default: all.
    sections: Option<Vec<MemberKind>>,
    /// How much of each description. Default: brief, or full for one member.
    docs: Option<Docs>,
    #[serde(flatten)]
    window: Window,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Docs {
    None,
    Brief,
    Full,
}

impl Docs {
    fn of(self, bbcode: &str) -> Option<String> {
        let text = prose::markdown(bbcode);
        let shown = match self {
            Self::None => "",
            Self::Brief => prose::first_sentence(&text),
            Self::Full => &text,
        };
        (!shown.is_empty()).then(|| shown.to_owned())
    }
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Info {
    class_name: String,
    source: Source,
    parent: Option<String>,
    /// Its bases, nearest first.
    inheritance_chain: Vec<String>,
    script_path: Option<ResPath>,
    description: Option<String>,
    deprecated: Option<String>,
    /// Sections with no members are left out.
    #[serde(flatten)]
    sections: BTreeMap<MemberKind, Vec<Member>>,
    /// The names of each enum's values, which are among the constants.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    enums: BTreeMap<String, Vec<String>>,
    /// The whole length of each section.
    totals: BTreeMap<MemberKind, usize>,
    #[serde(flatten)]
    page: Page,
}

pub fn get_info(session: &mut Session, args: GetInfo) -> Result<Info> {
    let mut catalogue = Catalogue::new(session)?;
    let class = catalogue.find(&args.class_name)?;
    let lineage: Vec<_> = catalogue.lineage(class).collect();
    let own = catalogue.doc(class)?;
    let mut members = own.members;
    if args.include_inherited == Some(true) || args.member.is_some() {
        for base in &lineage[1..] {
            let defined_in = Some(catalogue.classes[*base].summary.name.clone());
            let overridden: HashSet<_> =
                members.iter().map(|(kind, member)| (*kind, member.name.clone())).collect();
            let inherited = catalogue.doc(*base)?.members.into_iter();
            // A member that is asked for is shown at each level, since the base has the prose.
            let kept = inherited.filter(|(kind, member)| {
                args.member.is_some() || !overridden.contains(&(*kind, member.name.clone()))
            });
            members.extend(
                kept.map(|(kind, member)| {
                    (kind, Member { defined_in: defined_in.clone(), ..member })
                }),
            );
        }
    }
    members.retain(|(kind, _)| args.sections.as_ref().is_none_or(|wanted| wanted.contains(kind)));
    if let Some(name) = &args.member {
        keep_only(&mut members, name.trim_end_matches("()"))
            .map_err(|error| error.at(&args.class_name))?;
    }

    let docs = args.docs.unwrap_or(if args.member.is_some() { Docs::Full } else { Docs::Brief });
    let mut sections: BTreeMap<_, Vec<_>> = BTreeMap::new();
    members.into_iter().for_each(|(kind, member)| sections.entry(kind).or_default().push(member));
    let (mut page, mut totals, mut enums) =
        (Page::default(), BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (kind, members) in &mut sections {
        totals.insert(*kind, args.window.cut(members, 200, &mut page));
        for member in members {
            member.description = member.description.as_deref().and_then(|text| docs.of(text));
            member.deprecated = member.deprecated.as_deref().map(prose::markdown);
            if let Some(name) = enum_of(*kind, member) {
                enums.entry(name.to_owned()).or_default().push(member.name.clone());
            }
        }
    }
    let inheritance_chain =
        lineage[1..].iter().map(|base| catalogue.classes[*base].summary.name.clone()).collect();
    let Class { summary, source, script } = catalogue.classes.swap_remove(class);
    Ok(Info {
        class_name: summary.name,
        source,
        parent: summary.parent,
        inheritance_chain,
        script_path: script,
        description: docs.of(&own.description).filter(|_| args.member.is_none()),
        deprecated: summary.deprecated,
        sections,
        enums,
        totals,
        page,
    })
}

fn enum_of(kind: MemberKind, member: &Member) -> Option<&str> {
    let is_whole = member.value.as_ref().is_none_or(|value| value.parse::<i64>().is_ok());
    let name = member.type_name.as_deref().filter(|_| kind == MemberKind::Constants && is_whole);
    name.filter(|name| gdpilot_engine::Type::from_name(name).is_none())
}

fn keep_only(members: &mut Vec<(MemberKind, Member)>, name: &str) -> Result<()> {
    let is_wanted = |(kind, member): &(MemberKind, Member)| {
        member.name == name || enum_of(*kind, member) == Some(name)
    };
    if !members.iter().any(is_wanted) {
        let known: Vec<_> = members.iter().map(|(_, member)| &member.name).collect();
        return Err(Error::new(NOT_FOUND, format!("It has no member {name:?}.")).suggest_nearest(
            name,
            &known,
            "classdb_search with `text` finds the classes that have one.",
        ));
    }
    members.retain(is_wanted);
    Ok(())
}
