//! Deadlines, signals, cleanup, steps and child processes.
//!
//! A handler has one second of grace, and a busy machine may give it no turn in that time. So
//! what needs the handler to act within its grace is tried until it does.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::{assert_has, data, eventually, failure, rig};

#[test]
fn a_stuck_handler_times_out_and_is_cleaned_up() {
    let steps = json!({
        "partial": true,
        "completed_steps": ["first"],
        "failed_step": "second",
        "skipped_steps": ["third"],
    });
    let rig = eventually("a timeout in the second step", || {
        let rig = rig();
        let envelope = rig.envelope(&["stuck", "--timeout", "0.5"]);
        failure(&envelope, "TIMEOUT", 10);
        assert_eq!(envelope["meta"]["timeout_ms"], 500);
        (envelope["data"] == steps).then_some(rig)
    });
    assert!(rig.read("cleaned").is_some());
}

#[test]
fn a_handler_may_answer_its_own_deadline() {
    let envelope = eventually("the handler's own answer", || {
        let envelope = rig().envelope(&["patient", "--timeout", "0.05"]);
        (envelope["error"]["code"] != "TIMEOUT").then_some(envelope)
    });
    assert_eq!(failure(&envelope, "BROKEN", 10), "The file never came.");
}

#[test]
fn there_is_a_deadline_unless_it_is_lifted() {
    let rig = rig();
    assert_eq!(rig.envelope(&["context"])["meta"]["timeout_ms"], 120_000);
    assert_eq!(data(rig.envelope(&["context", "--timeout", "0"]))["has_deadline"], false);
    data(rig.envelope(&["context", "--timeout", "1e300"]));
    data(rig.envelope(&["context", "--timeout", "1e18"]));
    failure(&rig.envelope(&["context", "--timeout", "-1"]), "INVALID_PARAMS", 2);
}

#[test]
fn a_signal_gives_one_envelope_after_cleanup() {
    for (signal, exit) in [("SIGINT", 130), ("SIGTERM", 143)] {
        let rig = rig();
        let running = rig.start(&["stuck", "--verbose"]);
        while running.stderr_line() != "stuck\n" {}
        if exit == 130 {
            running.interrupt()
        } else {
            running.terminate()
        }
        let envelope = running.finish().envelope();
        failure(&envelope, "CANCELLED", exit);
        assert_eq!(envelope["error"]["context"]["signal"], signal);
        assert_eq!(envelope["data"]["partial"], true);
        assert!(rig.read("cleaned").is_some());
    }
}

#[test]
fn a_handler_sees_the_cancellation() {
    let log = eventually("the handler's note", || {
        let rig = rig();
        let running = rig.start(&["patient", "--verbose"]);
        running.stderr_line();
        running.interrupt();
        failure(&running.finish().envelope(), "CANCELLED", 130);
        rig.read("log").filter(|log| log.ends_with('\n'))
    });
    assert_eq!(log, "CANCELLED\n");
}

#[test]
fn a_second_signal_ends_the_process_at_once() {
    let rig = rig();
    let run = eventually("an end with no envelope", || {
        let running = rig.start(&["stuck", "--verbose"]);
        while running.stderr_line() != "stuck\n" {}
        // Signals that come while a busy machine keeps the process waiting count as one.
        for _ in 0..25 {
            running.interrupt();
            running.terminate();
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        Some(running.finish()).filter(|run| run.stdout.is_empty())
    });
    assert!(matches!(run.exit, 130 | 143), "{run:?}");
}

#[test]
fn a_broken_cleanup_stops_neither_the_others_nor_the_reply() {
    let rig = rig();
    assert_eq!(rig.envelope(&["untidy"])["warnings"][0]["code"], "CLEANUP_FAILED");
    assert!(rig.read("cleaned").is_some());
}

#[test]
fn a_failure_after_a_completed_step_is_partial() {
    let envelope = rig().envelope(&["halfway"]);
    failure(&envelope, "BROKEN", 3);
    assert_eq!(envelope["data"]["completed_steps"], json!(["first"]));
    assert_eq!(envelope["data"]["failed_step"], "second");
}

#[test]
fn a_panic_is_an_envelope_with_its_trace_on_stderr() {
    let run = rig().run(&["panic"]);
    failure(&run.envelope(), "INTERNAL", 1);
    assert!(!run.stdout.contains("secret trace"));
    assert_has(run.stderr, "a secret trace");
}

#[test]
fn heartbeats_come_only_on_request() {
    let rig = rig();
    let running = rig.start(&["patient", "--heartbeat-ms", "1"]);
    let beat: Value = serde_json::from_str(&running.stdout_line()).unwrap();
    assert_eq!((&beat["status"], &beat["heartbeat"]), (&json!("running"), &json!(true)));
    rig.write("go", "");
    assert_has(running.finish().stdout.lines().last().unwrap(), r#""ok":true"#);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let rig = rig();
    let mut command = rig.command(&["essay", "--count", "200000"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_failure() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let rig = rig();
    assert_eq!(rig.command(&["context"]).stdout(full).output().unwrap().status.code(), Some(1));
}

#[test]
fn a_subprocess_cannot_page_prompt_or_colour() {
    let script =
        r#"cat; echo "$NO_COLOR $PAGER $GIT_PAGER $MANPAGER $EDITOR $LC_ALL $RIG_TRACE_ID""#;
    let rig = rig();
    let run = rig.env("RIG_TRACE_ID", "t1").start(&["shell", "--script", script]).finish();
    assert_eq!(data(run.envelope())["stdout"], "1 cat cat cat true C t1\n");
}

#[test]
fn a_subprocess_and_its_children_end_with_the_call() {
    let rig = rig();
    let script = "trap '' TERM; sleep 600 & echo $! > pid; wait";
    let running = rig.start(&["shell", "--script", script]);
    let pid = rig.await_file("pid", |pid| pid.ends_with('\n'));
    running.terminate();
    failure(&running.finish().envelope(), "CANCELLED", 143);
    eventually("the grandchild's end", || {
        let state =
            std::process::Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output();
        matches!(state.unwrap().stdout.trim_ascii().first(), None | Some(b'Z')).then_some(())
    });
}
