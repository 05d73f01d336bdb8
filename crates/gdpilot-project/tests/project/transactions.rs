use gdpilot_project::{Error, History, MAX_UNDO, Step, Transaction};

use crate::support::{Fixture, path};

fn write(name: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> Step {
    Step::Write { path: path(name), before: before.map(Into::into), after: after.map(Into::into) }
}

/// A project, and steps of every kind for it.
fn sample() -> (Fixture, Vec<Step>) {
    let fixture = Fixture::new(&[("a/one.gd", "1"), ("b/.hidden", "h"), ("b/c/two.gd", "2")]);
    let mut steps = vec![
        write("new/deep/image.png", None, Some(&[0xff, 0])),
        Step::Move { from: path("a"), to: path("moved/a") },
        write("moved/a/one.gd", Some(b"1"), Some(b"one")),
        Step::MakeFolder(path("empty")),
    ];
    steps.extend(fixture.project.removal(&path("b")).unwrap());
    (fixture, steps)
}

#[test]
fn a_failed_step_takes_back_the_others_and_their_folders() {
    let (fixture, mut steps) = sample();
    let before = fixture.contents();
    steps.push(write("project.godot", Some(b"stale"), Some(b"ours")));
    let outcome = Transaction::unrecorded(&fixture.project).perform(steps);
    assert!(matches!(outcome, Err(Error::ChangedOnDisk(_))));
    assert_eq!(fixture.contents(), before);
}

#[test]
fn a_dry_run_reads_as_the_real_one_does_and_writes_nothing() {
    let (fixture, steps) = sample();
    let before = fixture.contents();
    let mut dry = Transaction::dry_run(&fixture.project);
    dry.perform(steps.clone()).unwrap();
    let names = ["a/one.gd", "moved/a/one.gd", "new/deep/image.png", "b/c/two.gd"];
    let pretended = names.map(|name| dry.read(&path(name)).unwrap());
    assert_eq!(fixture.contents(), before);

    let mut real = Transaction::unrecorded(&fixture.project);
    real.perform(steps).unwrap();
    assert_eq!(names.map(|name| real.read(&path(name)).unwrap()), pretended);
    assert_eq!(fixture.read("moved/a/one.gd"), "one");
    assert!(!fixture.project.exists(&path("b")));
    assert_eq!(real.commit(None), dry.commit(None));
}

#[test]
fn work_that_is_cut_short_at_any_step_is_taken_back() {
    for count in 1..=sample().1.len() {
        let (fixture, steps) = sample();
        let (before, state) = (fixture.contents(), tempfile::tempdir().unwrap());
        let history = History::in_folder(state.path());
        let mut transaction = Transaction::recorded(&fixture.project, &history).unwrap();
        transaction.perform(steps[..count].to_vec()).unwrap();
        assert!(history.recover(&fixture.project).is_none(), "its writer is alive");
        drop(transaction);
        assert!(history.recover(&fixture.project).unwrap().is_empty());
        assert_eq!(fixture.contents(), before);
    }
}

#[test]
fn the_newest_records_are_kept_and_can_be_reversed() {
    let (fixture, steps) = sample();
    let state = tempfile::tempdir().unwrap();
    let history = History::in_folder(state.path());
    let commit = |name, steps| {
        let mut transaction = Transaction::recorded(&fixture.project, &history).unwrap();
        transaction.perform(steps).unwrap();
        transaction.commit(name);
    };
    for number in 0..MAX_UNDO {
        commit(Some("older"), vec![Step::MakeFolder(path(&number.to_string()))]);
    }
    let before = fixture.contents();
    commit(Some("newest"), steps);
    let records = history.records();
    assert_eq!((records.len(), records[0].name.as_str()), (MAX_UNDO, "newest"));
    let steps = history.steps(&records[0]).unwrap();
    commit(None, steps.into_iter().rev().map(Step::reversed).collect());
    assert_eq!(fixture.contents(), before);
}

#[test]
fn a_move_never_overwrites() {
    let fixture = Fixture::new(&[("a.gd", "a"), ("b.gd", "b")]);
    let step = Step::Move { from: path("a.gd"), to: path("b.gd") };
    let outcome = Transaction::unrecorded(&fixture.project).perform(vec![step]);
    assert!(matches!(outcome, Err(Error::Exists(_))));
    assert_eq!(fixture.read("b.gd"), "b");
}

/// The link stands in for a file system on which letter case does not count.
#[cfg(target_os = "linux")]
#[test]
fn a_path_takes_the_letter_case_that_it_has_on_disk() {
    let project = &Fixture::new(&[("art/hero.png", "")]).project;
    std::os::unix::fs::symlink("art", project.root().join("Art")).unwrap();
    assert_eq!(project.resolve("Art/hero.png").unwrap(), path("art/hero.png"));
    assert_eq!(project.resolve("Art/New.png").unwrap(), path("art/New.png"));
}

#[test]
fn the_wait_for_another_writer_ends() {
    let (fixture, state) = (Fixture::new(&[]), tempfile::tempdir().unwrap());
    let history = History::in_folder(state.path());
    let _first = Transaction::recorded(&fixture.project, &history).unwrap();
    let second = Transaction::recorded(&fixture.project, &history);
    assert!(matches!(second, Err(Error::History { .. })));
}

#[cfg(unix)]
#[test]
fn a_removed_file_comes_back_as_executable_or_private_as_it_was() {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::PermissionsExt;

    let fixture = Fixture::new(&[("b/gradlew", ""), ("b/release.keystore", "")]);
    let modes = [("b/gradlew", 0o755), ("b/release.keystore", 0o600)]
        .map(|(name, mode)| (fixture.project.os_path(&path(name)), mode));
    for (file, mode) in &modes {
        set_permissions(file, Permissions::from_mode(*mode)).unwrap();
    }
    let mut removal = Transaction::unrecorded(&fixture.project);
    removal.perform(fixture.project.removal(&path("b")).unwrap()).unwrap();
    let undo = removal.commit(None).into_iter().rev().map(Step::reversed);
    Transaction::unrecorded(&fixture.project).perform(undo.collect()).unwrap();
    for (file, mode) in modes {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
}
