//! `hodo run`, `report`, `export` and `install`, driven as a user drives them.

mod installing;
mod launching;
mod manual;
#[path = "../support/markdown.rs"]
mod markdown;
mod regions;
mod reporting;
mod sampling;
#[path = "../support/mod.rs"]
mod support;
mod surviving;
mod versions;

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Output, Stdio};

use serde_json::Value;
use support::{Sandbox, repository, text};

use crate::support::reports::{list, path, region};

const RECORDING: &str = "out.hodo";

impl Sandbox {
    fn build(&self, source: &str, flags: &[&str]) -> PathBuf {
        self.compile(&repository("tests/profile/programs").join(source), flags)
    }

    /// A sandbox that holds `./scenarios`.
    fn with_scenarios() -> Self {
        let sandbox = Self::new();
        sandbox.build("scenarios.c", &["-lhodo"]);
        sandbox
    }

    /// `hodo run` of a scenario, into [`RECORDING`].
    fn launcher(&self, flags: &[&str], scenario: &[&str]) -> Command {
        self.hodo(&[&["run", "-o", RECORDING], flags, &["--", "./scenarios"], scenario].concat())
    }

    /// A scenario that records into [`RECORDING`] with no launcher.
    fn linked(&self, scenario: &[&str]) -> Command {
        let mut command = self.command("./scenarios");
        command.args(scenario).env("HODO_OUTPUT", RECORDING);
        command
    }

    /// What `hodo` prints for these arguments.
    fn show(&self, arguments: &[&str]) -> String {
        text(&support::succeed(&mut self.hodo(arguments)).stdout)
    }
}

/// Runs a scenario that succeeds, and gives its JSON report.
fn profile(flags: &[&str], scenario: &[&str]) -> Value {
    let sandbox = Sandbox::with_scenarios();
    support::succeed(&mut sandbox.launcher(flags, scenario));
    sandbox.report(RECORDING)
}

/// Starts the command, and waits until its program says that it is ready.
fn start(command: &mut Command) -> (Child, BufReader<ChildStdout>) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut lines, mut line) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    lines.read_line(&mut line).unwrap();
    assert_eq!(line, "ready\n");
    (child, lines)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("not a number: {value}"))
}

/// Each region as `path=calls`, with `(open)` where it is.
fn calls(report: &Value) -> Vec<String> {
    let describe =
        |region| format!("{}={}{}", path(region), region["calls"], if region["open"] == true { " (open)" } else { "" });
    list(&report["regions"]).iter().map(describe).collect()
}

fn function<'a>(report: &'a Value, name: &str) -> Option<&'a Value> {
    list(&report["functions"]).iter().find(|function| function["name"] == name)
}

/// The function's part of the sampled time.
fn share(report: &Value, name: &str) -> f64 {
    function(report, name)
        .map_or(0.0, |function| number(&function["self_s"]) / number(&report["run"]["sampling"]["sampled_s"]))
}

#[track_caller]
fn assert_warns(report: &Value, words: &str) {
    let count = list(&report["warnings"]).iter().filter(|warning| warning.as_str().unwrap().contains(words)).count();
    assert_eq!(count, 1, "{words:?} in {}", report["warnings"]);
}

/// The command failed with this code and one line that has these words.
#[track_caller]
fn assert_refused(output: &Output, code: i32, words: &str) {
    let message = text(&output.stderr);
    assert_eq!((output.status.code(), message.lines().count()), (Some(code), 1), "{message}");
    assert!(message.starts_with("hodo: ") && message.contains(words), "{message}");
}
