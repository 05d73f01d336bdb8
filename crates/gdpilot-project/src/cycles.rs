//! Scenes and resources that hold each other. The engine loads none of them.

use std::collections::HashSet;

use crate::facts::Link;
use crate::{Index, LinkKind, ResPath};

impl Index {
    /// Whether `outer` is `inner`, or has it among its external resources, however indirectly.
    pub fn holds(&self, outer: &ResPath, inner: &ResPath) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![outer]);
        while let Some(file) = pending.pop() {
            if file == inner {
                return true;
            }
            pending.extend(self.held_by(file).map(|(_, held)| held).filter(|h| seen.insert(*h)));
        }
        false
    }

    /// The line and the target of an external resource that leads back to this file.
    pub(crate) fn cycle(&self, file: &ResPath) -> Option<(Option<usize>, &ResPath)> {
        let (link, held) = self.held_by(file).find(|(_, held)| self.holds(held, file))?;
        Some((link.line, held))
    }

    fn held_by(&self, file: &ResPath) -> impl Iterator<Item = (&Link, &ResPath)> + use<'_> {
        let links = self.files.get(file).into_iter().flat_map(|facts| &facts.links);
        let external = links.filter(|link| link.kind == LinkKind::ExtResource);
        external.filter_map(|link| Some((link, self.target(link).filter(|t| t.can_hold_files())?)))
    }
}

impl ResPath {
    /// Whether it is a scene or resource file, which may have external resources.
    pub fn can_hold_files(&self) -> bool {
        self.has_extension(&["tscn", "scn", "tres", "res"])
    }
}
