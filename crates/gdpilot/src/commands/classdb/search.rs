//! Finding classes by name, base, member or purpose.

use gdpilot_project::ResPath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::catalogue::{Catalogue, Class, Source};
use super::reference::Summary;
use crate::commands::paging::{Page, Window};
use crate::error::Result;
use crate::host::Session;

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// Part of the name, in any letter case.
    pattern: Option<String>,
    /// Only this class and those that extend it.
    base_class: Option<String>,
    /// Words that must all be in its name, summary or keywords, or be the name of a member.
    text: Option<String>,
    /// Default true, but false with `text`.
    instantiable_only: Option<bool>,
    /// Whether to search the project's named classes too. Default true.
    include_global: Option<bool>,
    #[serde(flatten)]
    window: Window,
}

#[derive(Serialize, JsonSchema)]
pub struct Found {
    classes: Vec<Match>,
    total_classes: usize,
    #[serde(flatten)]
    page: Page,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Match {
    name: String,
    parent: Option<String>,
    instantiable: bool,
    source: Source,
    script_path: Option<ResPath>,
    brief: String,
    deprecated: Option<String>,
}

pub fn search(session: &mut Session, args: Search) -> Result<Found> {
    let mut catalogue = Catalogue::new(session)?;
    let base = args.base_class.map(|base| catalogue.find(&base)).transpose()?;
    let pattern = args.pattern.unwrap_or_default().to_lowercase();
    let is_wanted = |at: &usize| {
        let Class { summary, source, .. } = &catalogue.classes[*at];
        (summary.instantiable || !args.instantiable_only.unwrap_or(args.text.is_none()))
            && (*source != Source::Script
                || args.include_global != Some(false) && !summary.name.contains('/'))
            && summary.name.to_lowercase().contains(&pattern)
            && base.is_none_or(|base| catalogue.lineage(*at).any(|class| class == base))
    };
    let candidates: Vec<_> = (0..catalogue.classes.len()).filter(is_wanted).collect();
    let text = args.text.unwrap_or_default().to_lowercase();
    let mut ranked = Vec::new();
    for at in candidates {
        let class =
            if text.is_empty() { &catalogue.classes[at] } else { catalogue.complete(at)? };
        let name = class.summary.name.to_lowercase();
        ranked.extend(remoteness(class, &text).map(|rank| (rank, name != pattern, name, at)));
    }
    ranked.sort();
    let mut page = Page::default();
    let total_classes = args.window.cut(&mut ranked, 200, &mut page);
    let describe = |at| {
        let Class { summary, source, script } = catalogue.complete(at)?;
        let Summary { name, parent, instantiable, brief, deprecated, .. } = summary.clone();
        Ok(Match {
            name,
            parent,
            instantiable,
            source: *source,
            script_path: script.clone(),
            brief,
            deprecated,
        })
    };
    Ok(Found {
        classes: ranked.into_iter().map(|(.., at)| at).map(describe).collect::<Result<_>>()?,
        total_classes,
        page,
    })
}

/// Lower where the words stand in more telling places. `None` if one of them is nowhere.
fn remoteness(Class { summary, .. }: &Class, text: &str) -> Option<usize> {
    let place = |word: &str| {
        let mut texts = [&summary.name, &summary.keywords, &summary.brief].into_iter();
        let is_member =
            || summary.members.split(' ').any(|member| member.eq_ignore_ascii_case(word));
        texts
            .position(|text| text.to_lowercase().contains(word))
            .or_else(|| is_member().then_some(3))
    };
    text.split_whitespace().map(place).sum()
}
