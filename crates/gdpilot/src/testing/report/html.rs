//! The report as one page, which needs no other file and runs no script.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Outcome, Report, Status, duration, printable};
use crate::output::MAKER;
use crate::testing::outcome::Failure;

const STYLE: &str = include_str!("report.css");
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

pub fn html(report: &Report, project_name: &str) -> String {
    let views = [
        ("all", "All", report.tests.len()),
        ("failed", "Failed", report.failed),
        ("skipped", "Skipped", report.skipped),
        ("passed", "Passed", report.passed),
    ];
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="generator" content=(MAKER);
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (project_name) ": " (report.summary()) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    h1 { (project_name) }
                    p.dim { (report.summary()) " in " (format!("{:.1} s", report.seconds)) }
                    nav {
                        @for (id, name, count) in views {
                            label {
                                input type="radio" name="view" id=(id) checked[id == "all"];
                                (name) " " b { (count) }
                            }
                        }
                    }
                }
                main {
                    @for outcome in &report.tests { (test(outcome)) }
                    @if report.tests.is_empty() { p { "No test ran." } }
                }
            }
        }
    };
    printable(&page.into_string())
}

fn test(test: &Outcome) -> Markup {
    let status = match test.status {
        Status::Failed => "failed",
        Status::Skipped => "skipped",
        Status::Passed => "passed",
    };
    html! {
        details.test.(status) open[test.status == Status::Failed] {
            summary {
                span.status { (status) }
                span.name { (test.name) }
                span.file.dim { (test.file.relative()) }
                span.time.dim { (duration(test)) }
            }
            @if let Some(reason) = &test.skip_reason { pre { (reason) } }
            @if let Some(cause) = &test.failure { (failure(cause)) }
            (pictures(test))
            (timeline(test))
            @if !test.trace.log.is_empty() {
                h2 { "Log" }
                pre.log { @for line in &test.trace.log { span.error[line.is_error] { (line.text) "\n" } } }
            }
        }
    }
}

fn failure(failure: &Failure) -> Markup {
    html! {
        div.failure {
            p.dim { b { (failure.code) } " at " (failure.whereabouts()) }
            pre { (failure.message) }
            @if let Some(next_step) = &failure.suggestion { p { (next_step) } }
            @if let Some(path) = &failure.playtest { p { "Saved as " code { (path) } } }
        }
    }
}

fn pictures(test: &Outcome) -> Markup {
    html! {
        @if !test.trace.pictures.is_empty() {
            div.pictures {
                @for (role, png) in &test.trace.pictures {
                    figure tabindex="0" title="Click to enlarge" {
                        figcaption { (role) }
                        img alt=(role) src={ "data:image/png;base64," (BASE64_STANDARD.encode(png)) };
                    }
                }
            }
        }
    }
}

/// Each step with a bar that spans its frames.
fn timeline(test: &Outcome) -> Markup {
    let failed_step = test.failure.as_ref().and_then(|failure| failure.step);
    let percent = |frames: u64| frames as f64 * 100.0 / test.frames.unwrap_or(0).max(1) as f64;
    html! {
        @if !test.trace.steps.is_empty() {
            h2 { "Steps" }
            div.steps { table {
                @for (number, step) in (1..).zip(&test.trace.steps) {
                    tr.error[failed_step == Some(number)].dim[step.frames.is_none()] {
                        td.number.dim { (number) }
                        td.step { code { (step.text) } }
                        @if let Some([from, to]) = step.frames {
                            td.frames.dim { (from) @if to > from { "–" (to) } }
                            td.track { i style=(format!(
                                "margin-left:{:.1}%;width:{:.1}%", percent(from), percent(to - from)
                            )) {} }
                        } @else {
                            td.frames { "not run" } td.track {}
                        }
                    }
                }
            } }
        }
    }
}
