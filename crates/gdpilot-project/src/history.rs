//! The record of transactions, kept outside the project: the one under way, and those to undo.
//!
//! Each is a file of steps. It is called `pending` until it commits, and then by number and name.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use crate::write::UNFINISHED;
use crate::{Error, MAX_REMOVED_BYTES, Project, Result, Step, Transaction};

/// It carries the version of the files' format.
const FOLDER: &str = "history-1";
const PENDING: &str = "pending";
/// Another process holds the lock only while it takes back the work of a dead one.
const LOCK_PATIENCE: Duration = Duration::from_secs(10);

/// How many transactions can be undone.
pub const MAX_UNDO: usize = 50;

#[derive(Clone, Debug)]
pub struct History {
    folder: PathBuf,
}

/// A transaction that has committed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Record {
    number: u64,
    pub name: String,
    file: PathBuf,
}

/// The record of the transaction under way.
pub(crate) struct Journal {
    history: History,
    file: File,
    /// Where each step's note ends.
    ends: Vec<u64>,
    /// The system releases it when the process dies, which tells a dead writer from a slow one.
    _lock: File,
}

impl History {
    pub fn in_folder(state: &Path) -> Self {
        Self { folder: state.join(FOLDER) }
    }

    fn failed(&self, source: io::Error) -> Error {
        Error::History { folder: self.folder.clone(), source }
    }

    fn lock_file(&self) -> io::Result<File> {
        File::options().create(true).append(true).read(true).open(self.folder.join("lock"))
    }

    pub(crate) fn begin(&self, project: &Project) -> Result<Journal> {
        let open = || {
            fs::create_dir_all(&self.folder)?;
            let lock = self.lock_file()?;
            wait_for(&lock)?;
            self.roll_back_pending(project);
            let file = File::options().create(true).append(true).open(self.folder.join(PENDING))?;
            Ok(Journal { history: self.clone(), file, ends: Vec::new(), _lock: lock })
        };
        open().map_err(|source| self.failed(source))
    }

    /// Takes back the work of a process that died midway. `None` if there was none, and otherwise
    /// the causes for which any of it stays.
    pub fn recover(&self, project: &Project) -> Option<Vec<Error>> {
        self.folder.join(PENDING).metadata().ok()?;
        let lock = self.lock_file().ok()?;
        lock.try_lock().ok()?;
        self.roll_back_pending(project)
    }

    fn roll_back_pending(&self, project: &Project) -> Option<Vec<Error>> {
        let pending = self.folder.join(PENDING);
        let steps = read_steps(&pending).ok()?;
        if let Some(last) = steps.last() {
            let beside = fs::read_dir(project.os_path(&last.path().parent()));
            for file in beside.into_iter().flatten().flatten() {
                if file.file_name().to_string_lossy().starts_with(UNFINISHED) {
                    let _ = fs::remove_file(file.path());
                }
            }
        }
        let transaction = Transaction::interrupted(project, steps);
        let failures = (!transaction.is_empty()).then(|| transaction.roll_back());
        let _ = fs::remove_file(pending);
        failures
    }

    /// Newest first.
    pub fn records(&self) -> Vec<Record> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let records = files.filter_map(|file| {
            let name = file.file_name();
            let (number, name) = name.to_str()?.split_once('.')?;
            Some(Record { number: number.parse().ok()?, name: name.to_owned(), file: file.path() })
        });
        let mut records: Vec<_> = records.collect();
        records.sort_by(|a, b| b.cmp(a));
        records
    }

    pub fn steps(&self, record: &Record) -> Result<Vec<Step>> {
        read_steps(&record.file).map_err(|source| self.failed(source))
    }

    pub fn forget(&self, record: &Record) {
        let _ = fs::remove_file(&record.file);
    }
}

fn wait_for(lock: &File) -> io::Result<()> {
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                thread::sleep(Duration::from_millis(5));
            }
            Err(TryLockError::WouldBlock) => {
                return Err(io::Error::other("another process is holding its lock"));
            }
            outcome => return Ok(outcome?),
        }
    }
}

/// A note that was cut short ends the list: its step was never begun.
fn read_steps(file: &Path) -> io::Result<Vec<Step>> {
    let bytes = fs::read(file)?;
    let (mut steps, mut rest) = (Vec::new(), &bytes[..]);
    while let Ok((step, after)) = postcard::take_from_bytes(rest) {
        steps.push(step);
        rest = after;
    }
    Ok(steps)
}

impl Journal {
    pub fn note(&mut self, step: &Step) -> Result<()> {
        let bytes = postcard::to_stdvec(step).expect("a step holds only paths and bytes");
        if let Err(source) = self.file.write_all(&bytes) {
            self.truncate(self.ends.len());
            return Err(self.history.failed(source));
        }
        self.ends.push(self.ends.last().unwrap_or(&0) + bytes.len() as u64);
        Ok(())
    }

    /// Keeps only the first `count` notes.
    pub fn truncate(&mut self, count: usize) {
        self.ends.truncate(count);
        let file = File::options().write(true).open(self.history.folder.join(PENDING));
        let _ = file.and_then(|file| file.set_len(*self.ends.last().unwrap_or(&0)));
    }

    /// With a name, it joins the records, of which the oldest then go.
    pub fn finish(self, name: Option<&str>) {
        let Self { history, file, _lock, .. } = self;
        drop(file);
        let (pending, records) = (history.folder.join(PENDING), history.records());
        let number = records.first().map_or(1, |newest| newest.number + 1);
        let keep = |name| fs::rename(&pending, history.folder.join(format!("{number}.{name}")));
        if name.is_none_or(|name| keep(name).is_err()) {
            let _ = fs::remove_file(&pending);
            return;
        }
        let mut size = 0;
        for (newer, record) in records.iter().enumerate() {
            size += record.file.metadata().map_or(0, |file| file.len());
            if newer + 1 >= MAX_UNDO || size > MAX_REMOVED_BYTES {
                history.forget(record);
            }
        }
    }
}
