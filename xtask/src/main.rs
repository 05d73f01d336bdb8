//! The repository's own tasks, run as `cargo xtask TASK`.

mod apt;
mod bench;
mod debian_godot;
mod demo;
mod docs;
mod family;
mod fuzz;
mod godot;
mod lint;
mod mcp;
mod pilot;
mod process;
mod python;
mod setup;
mod soak;
mod survey;
mod sweep;
mod test;
mod typecheck;
mod workload;
mod workspace;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Find or install Godot, a virtual display and the Python tools
    Setup,
    /// Set up, then run every test
    Test {
        /// Passed to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Edit, check, play and photograph a copy of the example game
    Demo,
    /// Write the pages that come from the command definitions
    Docs,
    /// Run rustfmt, gdlint, the engine's type check and clippy
    Lint,
    /// Fuzz a parser for ten minutes
    Fuzz {
        #[arg(value_parser = ["text", "variant"])]
        target: String,
        /// Passed to libFuzzer
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        options: Vec<OsString>,
    },
    /// Time gdpilot, its peers and the bare engine side by side
    Bench(bench::Options),
    /// Time every tool on a small and a large project
    Sweep {
        /// How many of the slowest to list
        #[arg(default_value_t = 10)]
        rows: usize,
    },
    /// Make 10,000 calls and start 200 games, and show whether anything grows
    Soak,
    /// Reprint, check and edit a copy of every project under a folder
    Survey { folder: PathBuf },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Setup => setup::run(),
        Task::Test { arguments } => test::run(&arguments),
        Task::Demo => demo::run(),
        Task::Docs => docs::run(),
        Task::Lint => lint::run(),
        Task::Fuzz { target, options } => fuzz::run(&target, &options),
        Task::Bench(options) => bench::run(options),
        Task::Sweep { rows } => sweep::run(rows),
        Task::Soak => soak::run(),
        Task::Survey { folder } => survey::run(&folder),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
