//! Gathering what the files, the engine and `dotnet` say, and keeping each cause once.

use std::collections::{BTreeSet, HashMap, HashSet};

use gdpilot_project::{Diagnostic, Project, ResPath, Severity};

use super::{Finding, Report, Unchecked, csharp};
use crate::error::{Error, Result};
use crate::host::Session;
use crate::workspace::Work;

/// Faults in a reference. The message names the file at its other end, which is the one cause.
const OF_THE_TARGET: [&str; 3] = ["MISSING_FILE", "BROKEN_UID", "CASE_MISMATCH"];
const MAX_SOURCE_BYTES: usize = 200;
const MAX_ALSO_AT: usize = 20;

pub fn examine(session: &mut Session, paths: &[String]) -> Result<Report> {
    let (project, launcher, caller) = (session.project(), &session.host.launcher, session.caller);
    let mut work = session.workspace()?;
    let mut report = Report::default();
    let damaged_settings = work.index().lint(project, &[ResPath::project_file()]);
    if let Some(fault) = damaged_settings.into_iter().find(|fault| fault.code == "PARSE_ERROR") {
        let all = files(&mut work, paths)?;
        report
            .not_checked
            .push(Unchecked::new("The engine cannot start until project.godot parses.", &all));
        return Ok(report.with(project, vec![fault]));
    }
    // An import writes files, and tells which assets are broken.
    work.prepare_verdicts()?;
    let files = files(&mut work, paths)?;
    let mut found = faults(&mut work, project, &files)?;

    // The cause of a fault may lie outside the files that were asked for.
    let echoing: Vec<_> =
        found.iter().filter(|f| f.may_be_echo()).map(|f| f.file.clone()).collect();
    let mut beyond = work.index().needed_by(project, &echoing);
    beyond.retain(|path| files.binary_search(path).is_err() && project.exists(path));
    found.extend(
        faults(&mut work, project, &Vec::from_iter(beyond))?
            .into_iter()
            .filter(Diagnostic::is_fatal),
    );
    if work.files().any(|file| file.has_extension(&["cs"])) && !work.runs_csharp()? {
        report.not_checked.extend(excuse_csharp(&mut work, project, &mut found));
    }
    work.index().keep_causes(project, &mut found);
    report.not_checked.extend(never_imported(&work, &files));

    let sources: Vec<_> =
        files.iter().filter(|file| file.has_extension(&["cs"])).cloned().collect();
    if !sources.is_empty() {
        session.release_workspace();
        match csharp::build(launcher, caller)? {
            Ok(faults) => found.extend(faults),
            Err(reason) => report.not_checked.push(Unchecked::new(reason, &sources)),
        }
    }
    report.files_checked = files.len();
    Ok(report.with(project, found))
}

/// The files at these paths, sorted.
fn files(work: &mut Work, paths: &[String]) -> Result<Vec<ResPath>> {
    let mut files = BTreeSet::new();
    for given in paths.iter().map(String::as_str).chain(paths.is_empty().then_some("res://")) {
        let path = work.existing(given)?;
        let path = path.sidecar_owner().unwrap_or(path);
        let index = work.index();
        let mut within: Vec<_> = index.assets(&path).cloned().collect();
        if within.is_empty() {
            return Err(Error::new(
                crate::codes::INVALID_PATH,
                format!("Godot sees no file at {path}, so nothing would be checked."),
            )
            .suggest("It is empty, hidden or under a .gdignore. Name another path."));
        }
        if path.has_extension(&["gdshaderinc"]) {
            within.extend(
                index
                    .affected_by(&within)
                    .into_iter()
                    .filter(|user| user.has_extension(&["gdshader"])),
            );
        }
        files.extend(within);
    }
    Ok(Vec::from_iter(files))
}

fn faults(work: &mut Work, project: &Project, files: &[ResPath]) -> Result<Vec<Diagnostic>> {
    let mut found = work.index().lint(project, files);
    let unloadable: HashSet<_> =
        found.iter().filter(|f| f.is_fatal()).map(|f| f.file.clone()).collect();
    let rest: Vec<_> = files
        .iter()
        .filter(|file| file.has_extension(&["gd"]) || !unloadable.contains(file))
        .cloned()
        .collect();
    found.extend(work.verdicts(&rest)?);
    Ok(found)
}

/// The engine leaves Blender's files alone unless it has Blender. Whatever uses one fails to load.
fn never_imported(work: &Work, files: &[ResPath]) -> Option<Unchecked> {
    work.project().settings().ok().filter(|settings| settings.imports_blend_files())?;
    let is_left =
        |file: &&ResPath| file.has_extension(&["blend"]) && !work.exists(&file.sidecar("import"));
    let left = Vec::from_iter(files.iter().filter(is_left).cloned());
    let reason = "Godot has not imported them, for which it needs Blender; see `gdpilot doctor`.";
    (!left.is_empty()).then(|| Unchecked::new(reason, &left))
}

/// Drops the errors that only show that this engine has no .NET, and says which files had them.
fn excuse_csharp(
    work: &mut Work,
    project: &Project,
    found: &mut Vec<Diagnostic>,
) -> Option<Unchecked> {
    let index = work.index();
    let names_csharp = |fault: &Diagnostic| {
        let mut quoted = fault.message.split('"').skip(1).step_by(2);
        quoted.any(|name| {
            name.ends_with(".cs")
                || index.named(name).is_some_and(|file| file.has_extension(&["cs"]))
        })
    };
    let is_excused = |fault: &&Diagnostic| {
        fault.is_fatal()
            && (fault.may_be_echo() || names_csharp(fault))
            && index.needs_csharp(project, &fault.file)
    };
    let places: BTreeSet<_> =
        found.iter().filter(is_excused).map(|fault| (fault.file.clone(), fault.line)).collect();
    found.retain(|fault| {
        !places.contains(&(fault.file.clone(), fault.line)) || OF_THE_TARGET.contains(&&*fault.code)
    });
    let mut files: Vec<_> = places.into_iter().map(|(file, _)| file).collect();
    files.dedup();
    let reason = "They need C#, and this Godot has no .NET, so only their text was checked.";
    (!files.is_empty()).then(|| Unchecked::new(reason, &files))
}

impl Report {
    fn with(mut self, project: &Project, mut found: Vec<Diagnostic>) -> Self {
        found.sort_by(|a, b| (a.severity, a).cmp(&(b.severity, b)));
        found.dedup();
        let mut causes: HashMap<String, usize> = HashMap::new();
        // The lines of the file that was last needed; the faults are sorted by file.
        let mut text: (Option<ResPath>, Vec<String>) = Default::default();
        for diagnostic in found {
            let Diagnostic { file, line, code, message, severity } = &diagnostic;
            if OF_THE_TARGET.contains(&code.as_str()) {
                let first = *causes.entry(message.clone()).or_insert(self.diagnostics.len());
                if let Some(Finding { also_at, .. }) = self.diagnostics.get_mut(first) {
                    let place = line.map_or(file.to_string(), |line| format!("{file}:{line}"));
                    also_at.extend((also_at.len() < MAX_ALSO_AT).then_some(place));
                    continue;
                }
            }
            if line.is_some() && text.0.as_ref() != Some(file) {
                let whole = project.read(file).unwrap_or_default();
                let cut =
                    |line: &str| line[..line.floor_char_boundary(MAX_SOURCE_BYTES)].to_owned();
                text = (
                    Some(file.clone()),
                    whole.trim_start_matches('\u{feff}').lines().map(cut).collect(),
                );
            }
            let source = line.and_then(|line| text.1.get(line.checked_sub(1)?)).cloned();
            *if *severity == Severity::Error { &mut self.errors } else { &mut self.warnings } += 1;
            self.diagnostics.push(Finding { diagnostic, source, also_at: Vec::new() });
        }
        self
    }
}
