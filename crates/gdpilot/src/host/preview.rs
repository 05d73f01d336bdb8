//! What a call's writes come to, in words and as a diff.

use gdpilot_project::{ResPath, Step};
use similar::TextDiff;

/// The envelope's `effect`, and its form in a dry run. There is at least one step.
pub fn effect(steps: &[Step]) -> (&'static str, &'static str) {
    let creates =
        |step: &Step| matches!(step, Step::Write { before: None, .. } | Step::MakeFolder(_));
    let deletes =
        |step: &Step| matches!(step, Step::Write { after: None, .. } | Step::RemoveFolder(_));
    let changes = || steps.iter().filter(|step| !matches!(step, Step::KeepMode { .. }));
    match steps {
        _ if changes().all(creates) => ("created", "would_create"),
        _ if changes().all(deletes) => ("deleted", "would_delete"),
        _ => ("updated", "would_update"),
    }
}

/// A unified diff, with git's words for what has no lines.
pub fn diff(step: &Step) -> String {
    match step {
        Step::Write { path, before, after } => file_diff(path, before.as_deref(), after.as_deref()),
        Step::Move { from, to } => {
            format!("rename from {}\nrename to {}\n", from.relative(), to.relative())
        }
        Step::MakeFolder(path) => format!("new folder {}\n", path.relative()),
        Step::RemoveFolder(path) => format!("deleted folder {}\n", path.relative()),
        Step::KeepMode { .. } => String::new(),
    }
}

fn file_diff(path: &ResPath, before: Option<&[u8]>, after: Option<&[u8]>) -> String {
    let name = |side, bytes: Option<_>| {
        bytes.map_or("/dev/null".into(), |_| format!("{side}/{}", path.relative()))
    };
    let (old, new) = (name("a", before), name("b", after));
    let text = |bytes| {
        str::from_utf8(Option::unwrap_or_default(bytes)).ok().filter(|text| !text.contains('\0'))
    };
    match text(before).zip(text(after)) {
        Some((before, after)) => {
            TextDiff::from_lines(before, after).unified_diff().header(&old, &new).to_string()
        }
        None => format!("Binary files {old} and {new} differ\n"),
    }
}
