//! Refusing an edit after which a file would hold itself. The editor, which has the files in its
//! cache, takes it without a word, and no game loads them again.

use std::collections::HashSet;

use gdpilot_project::ResPath;
use gdpilot_text::Document;

use super::Work;
use crate::codes::INVALID_PARAMS;
use crate::error::{Error, Result};

/// The scenes and resources that a file has among its external resources only after a change.
pub(super) fn newly_held(file: &ResPath, old: Option<&Document>, new: &Document) -> Vec<ResPath> {
    let held = |document: &Document| -> HashSet<String> {
        let external = document.sections().filter(|section| section.tag() == "ext_resource");
        external.filter_map(|section| section.text("path")).collect()
    };
    let (old, new) = (old.map(held).unwrap_or_default(), held(new));
    let added = new.difference(&old).filter_map(|path| file.parent().join(path).ok());
    added.filter(ResPath::can_hold_files).collect()
}

impl Work<'_> {
    pub(super) fn refuse_cycle(&mut self, file: &ResPath, held: &[ResPath]) -> Result<()> {
        let Some(other) = held.iter().find(|other| self.index().holds(other, file)) else {
            return Ok(());
        };
        let message = format!("{other} is or holds {file}, which would then never load.");
        Err(Error::new(INVALID_PARAMS, message)
            .suggest("Keep its path in an @export_file string, and load that while the game runs."))
    }
}
