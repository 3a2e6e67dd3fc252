//! Programs annotated for Caliper, built and run against an installed hodo.
//!
//! The files under `expected/` are what the same programs give with Caliper 2.15.

#[path = "../support/mod.rs"]
mod support;

mod examples;
mod interfaces;
mod packaging;
mod python;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{Sandbox, prefix, repository, succeed, text};

fn program(name: &str) -> PathBuf {
    repository("tests/caliper_annotate/programs").join(name)
}

fn expected(name: &str) -> String {
    text(&std::fs::read(repository("tests/caliper_annotate/expected").join(name)).unwrap())
}

/// Makes the command record its regions in `run.hodo`, with no launcher.
fn recording(command: &mut Command) -> &mut Command {
    command.env("HODO_OUTPUT", "run.hodo").env("HODO_SAMPLE", "off")
}

/// Checks the paths in `run.hodo` and how often each was visited, and that all were closed without a warning.
#[track_caller]
fn assert_calls(sandbox: &Sandbox, wanted: &[(&str, u64)]) {
    let report = sandbox.report("run.hodo");
    let entry = |region: &serde_json::Value| {
        assert_eq!(region["open"], false, "{region}");
        let steps: Vec<_> = region["path"].as_array().unwrap().iter().map(|step| step.as_str().unwrap()).collect();
        (steps.join("/"), region["calls"].as_u64().unwrap())
    };
    let found: BTreeMap<_, _> = report["regions"].as_array().unwrap().iter().map(entry).collect();
    assert_eq!(found, wanted.iter().map(|&(path, calls)| (path.to_owned(), calls)).collect());
    assert_eq!(report["warnings"], serde_json::json!([]));
}

/// Configures and builds a CMake project in `build`, with `caliper_DIR` set to this directory of the prefix.
fn build_project(sandbox: &Sandbox, source: &Path, caliper_dir: &str, options: &[&str]) {
    let caliper_dir = format!("-Dcaliper_DIR={}", prefix().join(caliper_dir).display());
    succeed(sandbox.command("cmake").arg("-S").arg(source).args(["-B", "build", &caliper_dir]).args(options));
    succeed(sandbox.command("cmake").args(["--build", "build", "--parallel", "2"]));
}
