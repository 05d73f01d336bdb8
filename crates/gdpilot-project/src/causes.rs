//! Telling the faults that cause others from those that only follow.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::{Diagnostic, Index, LinkKind, Project, ResPath, Severity};

/// How the engine's complaints start when they may only be about another file.
const ECHOES: [&str; 6] = [
    "Could not resolve",
    "Could not parse",
    "Could not preload",
    "Could not find script",
    "Failed to compile depended",
    "The referenced autoload",
];

/// Faults after which the file still loads.
const CONTAINED: [&str; 4] =
    ["SCRIPT_MISMATCH", "MISSING_METHOD", "MISSING_SIGNAL", "DUPLICATE_UID"];

impl Diagnostic {
    /// Whether it keeps the file from loading or compiling.
    pub fn is_fatal(&self) -> bool {
        self.severity == Severity::Error && !CONTAINED.contains(&self.code.as_str())
    }

    /// Whether a fault in another file could be all that is behind it.
    pub fn may_be_echo(&self) -> bool {
        let is_echo = ECHOES.iter().any(|start| self.message.starts_with(start));
        self.is_fatal() && (is_echo || self.code == "LOAD_FAILED")
    }
}

impl Index {
    /// All that these files need in order to load, however indirectly.
    pub fn needed_by(&self, project: &Project, files: &[ResPath]) -> BTreeSet<ResPath> {
        let mut needed = BTreeSet::new();
        self.any_need(project, files, |path| {
            needed.insert(path.clone());
            false
        });
        needed
    }

    /// Whether anything that these files need is wanted. It asks of the nearest first.
    fn any_need(
        &self,
        project: &Project,
        files: &[ResPath],
        mut is_wanted: impl FnMut(&ResPath) -> bool,
    ) -> bool {
        let (mut seen, mut queue): (HashSet<_>, _) =
            (files.iter().cloned().collect(), files.to_vec());
        let mut next = 0;
        while let Some(file) = queue.get(next) {
            let direct = self.dependencies(project, file, false).into_iter();
            let needs =
                direct.filter(|need| !matches!(need.kind, LinkKind::String | LinkKind::Load));
            for path in needs.filter_map(|need| need.path).filter(|path| seen.insert(path.clone()))
            {
                if is_wanted(&path) {
                    return true;
                }
                queue.push(path);
            }
            next += 1;
        }
        false
    }

    /// Whether the file needs C# that an engine without .NET cannot give it.
    pub fn needs_csharp(&self, project: &Project, file: &ResPath) -> bool {
        self.any_need(project, std::slice::from_ref(file), |path| path.has_extension(&["cs"]))
    }

    /// Keeps the first error of each line, and drops those that echo another file's.
    pub fn keep_causes(&self, project: &Project, found: &mut Vec<Diagnostic>) {
        let mut lines = HashSet::new();
        found.retain(|fault| !fault.is_fatal() || lines.insert((fault.file.clone(), fault.line)));
        let mut failing: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for fault in found.iter().filter(|fault| fault.is_fatal()) {
            failing.entry(fault.file.clone()).or_default().push(fault.may_be_echo());
        }
        let suspects = failing.iter().filter(|(_, echoes)| echoes.contains(&true));
        let mut explained = HashSet::new();
        // One at a time, so that the last of a cycle finds no other and stays.
        for file in suspects.map(|(file, _)| file.clone()).collect::<Vec<_>>() {
            let has_cause = self
                .any_need(project, std::slice::from_ref(&file), |path| failing.contains_key(path));
            if has_cause {
                if !failing[&file].contains(&false) {
                    failing.remove(&file);
                }
                explained.insert(file);
            }
        }
        found.retain(|fault| !(fault.may_be_echo() && explained.contains(&fault.file)));
    }
}
