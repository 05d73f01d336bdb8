//! Steps that all stay or all go.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use crate::history::Journal;
use crate::index::path_key;
use crate::{Error, History, Project, ResPath, Result, Step};

/// Its steps take effect at once, so that the engine sees them, and can be taken back.
pub struct Transaction {
    project: Project,
    steps: Vec<Step>,
    mode: Mode,
    /// The sidecars that the engine may give to the files that it creates.
    expected_sidecars: Vec<ResPath>,
}

enum Mode {
    /// Nothing is written, and reads see what would have been.
    DryRun(Places),
    Unrecorded,
    /// Each step is noted first, so that a killed process's work can be taken back.
    Recorded(Journal),
}

/// Where in the list of steps to look for what became of a path.
#[derive(Default)]
struct Places {
    by_path: HashMap<ResPath, Vec<usize>>,
    /// These concern all that lies in a folder.
    moves: Vec<usize>,
}

impl Places {
    fn list_for(&mut self, step: &Step) -> &mut Vec<usize> {
        match step {
            Step::Move { .. } => &mut self.moves,
            _ => self.by_path.entry(step.path().clone()).or_default(),
        }
    }
}

/// Where the contents of a path are to be found.
enum Origin<'a> {
    Disk(ResPath),
    File(&'a [u8]),
    Folder,
    Nowhere,
}

impl Transaction {
    pub fn dry_run(project: &Project) -> Self {
        let (steps, expected_sidecars) = Default::default();
        Self {
            project: project.clone(),
            steps,
            mode: Mode::DryRun(Places::default()),
            expected_sidecars,
        }
    }

    pub fn unrecorded(project: &Project) -> Self {
        Self { mode: Mode::Unrecorded, ..Self::dry_run(project) }
    }

    pub fn recorded(project: &Project, history: &History) -> Result<Self> {
        Ok(Self { mode: Mode::Recorded(history.begin(project)?), ..Self::dry_run(project) })
    }

    /// One that was cut short after these steps, the last of which may not have been taken.
    pub(crate) fn interrupted(project: &Project, mut steps: Vec<Step>) -> Self {
        let transaction = Self::unrecorded(project);
        steps.pop_if(|last| transaction.is_due(last).is_ok_and(|is_due| is_due));
        Self { steps, ..transaction }
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The files and folders that rolling back would take away.
    pub fn new_paths(&self) -> Vec<&ResPath> {
        let is_new =
            |step: &&Step| matches!(step, Step::Move { .. } | Step::Write { before: None, .. });
        self.steps.iter().filter(is_new).map(Step::path).collect()
    }

    pub fn read(&self, path: &ResPath) -> Result<Option<Vec<u8>>> {
        match self.origin(path) {
            Origin::Disk(path) => self.project.read_bytes(&path),
            Origin::File(bytes) => Ok(Some(bytes.to_vec())),
            Origin::Folder | Origin::Nowhere => Ok(None),
        }
    }

    pub fn exists(&self, path: &ResPath) -> bool {
        match self.origin(path) {
            Origin::Disk(path) => self.project.os_path(&path).symlink_metadata().is_ok(),
            Origin::File(_) | Origin::Folder => true,
            Origin::Nowhere => false,
        }
    }

    fn origin(&self, path: &ResPath) -> Origin<'_> {
        let Mode::DryRun(places) = &self.mode else { return Origin::Disk(path.clone()) };
        let (mut path, mut end) = (path.clone(), self.steps.len());
        let last_before = |end, list: &[usize]| list.iter().copied().rfind(|at| *at < end);
        loop {
            let own = places.by_path.get(&path).and_then(|list| last_before(end, list));
            let Some(at) = own.max(last_before(end, &places.moves)) else {
                return Origin::Disk(path);
            };
            end = at;
            match &self.steps[at] {
                Step::Move { from, to } => match path.moved(to, from) {
                    Some(earlier) => path = earlier,
                    None if path.is_within(from) => return Origin::Nowhere,
                    None => {}
                },
                Step::KeepMode { .. } => {}
                Step::Write { after: Some(bytes), .. } => return Origin::File(bytes),
                Step::MakeFolder(_) => return Origin::Folder,
                Step::Write { .. } | Step::RemoveFolder(_) => return Origin::Nowhere,
            }
        }
    }

    fn is_dry_run(&self) -> bool {
        matches!(self.mode, Mode::DryRun(_))
    }

    /// Takes all of these steps or none, and makes the folders that they need.
    pub fn perform(&mut self, steps: Vec<Step>) -> Result<()> {
        for step in &steps {
            self.project.ensure_writable(step.path())?;
            if let Step::Move { from, .. } = step {
                self.project.ensure_writable(from)?;
            }
        }
        let start = self.steps.len();
        let outcome = steps.into_iter().try_for_each(|step| self.take(step));
        if outcome.is_err() {
            self.take_back(start);
        }
        outcome
    }

    fn take(&mut self, step: Step) -> Result<()> {
        if !self.is_due(&step)? {
            return Ok(());
        }
        let parent = step.path().parent();
        if step.needs_parent() && !self.exists(&parent) {
            self.take(Step::MakeFolder(parent))?;
        }
        match &mut self.mode {
            Mode::DryRun(places) => places.list_for(&step).push(self.steps.len()),
            Mode::Recorded(journal) => journal.note(&step)?,
            Mode::Unrecorded => {}
        }
        if !self.is_dry_run()
            && let Err(error) = self.project.take(&step)
        {
            self.forget(self.steps.len());
            return Err(error);
        }
        if let Step::Write { path, before: None, .. } = &step {
            let absent = path.sidecars().into_iter().filter(|file| !self.project.exists(file));
            self.expected_sidecars.extend(absent);
        }
        self.steps.push(step);
        Ok(())
    }

    /// Whether there is anything to do. It fails where the step would overwrite something.
    fn is_due(&self, step: &Step) -> Result<bool> {
        match step {
            Step::Write { path, before, .. } if self.read(path)? != *before => {
                Err(Error::ChangedOnDisk(path.clone()))
            }
            Step::Write { before, after, .. } => Ok(before != after),
            Step::Move { from, .. } if !self.exists(from) => Err(Error::NotFound(from.clone())),
            Step::Move { from, to } if to.is_within(from) => {
                Err(Error::InvalidPath { path: to.to_string(), cause: "it lies within the source" })
            }
            Step::Move { from, to } if self.exists(to) && !self.is_alias(from, to) => {
                Err(Error::Exists(to.clone()))
            }
            Step::Move { .. } => Ok(true),
            Step::KeepMode { path, .. } => Ok(self.exists(path)),
            Step::MakeFolder(path) => Ok(!self.exists(path)),
            Step::RemoveFolder(path) if self.is_dry_run() => Ok(self.exists(path)),
            Step::RemoveFolder(path) => {
                Ok(fs::read_dir(self.project.os_path(path)).is_ok_and(|mut f| f.next().is_none()))
            }
        }
    }

    /// Whether `to` only seems to exist, because the file system ignores letter case.
    fn is_alias(&self, from: &ResPath, to: &ResPath) -> bool {
        let siblings = || fs::read_dir(self.project.os_path(&to.parent())).into_iter().flatten();
        path_key(from) == path_key(to)
            && !siblings().flatten().any(|f| f.file_name() == to.file_name())
    }

    fn forget(&mut self, from: usize) {
        if let Mode::Recorded(journal) = &mut self.mode {
            journal.truncate(from);
        }
    }

    /// Reverses the steps from this one on. Returns why any had to stay.
    fn take_back(&mut self, from: usize) -> Vec<Error> {
        let steps = self.steps.split_off(from);
        if let Mode::DryRun(places) = &mut self.mode {
            steps.iter().for_each(|step| _ = places.list_for(step).pop());
            return Vec::new();
        }
        let mut reversal = Self::unrecorded(&self.project);
        let mut failures = Vec::new();
        for (offset, step) in steps.into_iter().enumerate().rev() {
            failures.extend(reversal.take(step.reversed()).err());
            self.forget(from + offset);
        }
        failures
    }

    /// Takes back every step. A file that someone else has changed since stays, with the cause.
    pub fn roll_back(mut self) -> Vec<Error> {
        if !self.is_dry_run() {
            let own = touched(&self.steps);
            for stray in self.expected_sidecars.iter().filter(|file| !own.contains(file)) {
                let _ = fs::remove_file(self.project.os_path(stray));
            }
        }
        self.take_back(0)
    }

    /// Makes the steps final and returns their net effect. With a name, they can be undone later.
    pub fn commit(self, name: Option<&str>) -> Vec<Step> {
        let steps = net(self.steps);
        if let Mode::Recorded(journal) = self.mode {
            journal.finish(name.filter(|_| !steps.is_empty()));
        }
        steps
    }
}

/// Joins the writes to one file, and drops those that cancel out.
fn net(steps: Vec<Step>) -> Vec<Step> {
    let mut joined: Vec<Step> = Vec::new();
    let mut written: HashMap<ResPath, usize> = HashMap::new();
    for step in steps {
        let earlier = written.get(step.path()).map(|at| &mut joined[*at]);
        match (step, earlier) {
            (Step::Write { after, .. }, Some(Step::Write { after: earlier, .. })) => {
                *earlier = after
            }
            (step, _) => {
                match &step {
                    Step::Write { path, .. } => drop(written.insert(path.clone(), joined.len())),
                    Step::Move { .. } => written.clear(),
                    // The file must be there for this step, in either direction.
                    Step::KeepMode { path, .. } => drop(written.remove(path)),
                    Step::MakeFolder(_) | Step::RemoveFolder(_) => {}
                }
                joined.push(step);
            }
        }
    }
    joined.retain(|step| !matches!(step, Step::Write { before, after, .. } if before == after));
    joined
}

/// Every path that the steps touch, sorted.
pub fn touched(steps: &[Step]) -> BTreeSet<&ResPath> {
    let sources = steps.iter().filter_map(|step| match step {
        Step::Move { from, .. } => Some(from),
        _ => None,
    });
    steps.iter().map(Step::path).chain(sources).collect()
}
