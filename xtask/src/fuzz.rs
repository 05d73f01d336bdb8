//! Runs a target in `fuzz/` under libFuzzer. Coverage alone needs no nightly compiler.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::process;
use crate::workspace::{cargo, root, target_dir};

const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";
const LIMITS: [&str; 4] =
    ["-max_total_time=600", "-max_len=4096", "-timeout=25", "-rss_limit_mb=1024"];

/// `options` go to libFuzzer, and win over ours.
pub fn run(target: &str, options: &[OsString]) -> Result<()> {
    let folder = target_dir().join("fuzz");
    let corpus = folder.join("corpus").join(target);
    // With a named target, the flags leave build scripts alone.
    let host = process::read(Command::new("rustc").args(["--print", "host-tuple"]))?.stdout;
    process::run(
        cargo()
            .args(["build", "--manifest-path", "fuzz/Cargo.toml", "--profile", "fuzz"])
            .args(["--target", host.trim(), "--bin"])
            .arg(target)
            .arg("--target-dir")
            .arg(&folder)
            .env("RUSTFLAGS", COVERAGE),
    )?;
    fs::create_dir_all(&corpus)?;
    if target == "text" {
        seed_with_test_cases(&corpus)?;
    }
    let mut fuzzer = Command::new(folder.join(host.trim()).join("fuzz").join(target));
    fuzzer.args(LIMITS).arg("-print_final_stats=1").args(options).arg(corpus).current_dir(&folder);
    process::run(&mut fuzzer).with_context(|| format!("the input is in {}", folder.display()))
}

/// Each block of a case is two versions of a file, marked as the target expects.
fn seed_with_test_cases(corpus: &Path) -> Result<()> {
    for name in ["apply", "merge"] {
        let cases = root().join(format!("crates/gdpilot-text/tests/text/cases/{name}.txt"));
        let cases = fs::read_to_string(cases)?;
        let blocks = cases.split("\n=== ").flat_map(|case| case.split("\n--- ").skip(1));
        for (number, (_, block)) in blocks.filter_map(|block| block.split_once('\n')).enumerate() {
            fs::write(corpus.join(format!("{name}-{number}")), block)?;
        }
    }
    Ok(())
}
