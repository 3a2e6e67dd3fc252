//! Runs `hodo calibrate` and `cat_collect` as their users do.

mod files;
mod findings;
mod input;
#[path = "../support/mod.rs"]
mod support;

use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Completion, Trial};
use serde_json::Value;

use crate::support::{Sandbox, prefix, run, text};

/// A test's name, the event that it needs, and its body.
type Case = (&'static str, Option<&'static str>, fn(&Sandbox));

macro_rules! cases {
    ($($name:ident: $event:expr),* $(,)?) => { &[$((stringify!($name), $event, $name)),*] };
}
use cases;

const CLOCK: &str = "perf::TASK-CLOCK";
const FAULTS: &str = "perf::PAGE-FAULTS";

/// Caches so small that a sweep takes no time.
const SMALL_CACHES: &str = "\
L1_DCACHE_SIZE=16384
L2_UCACHE_SIZE=65536
L3_UCACHE_SIZE=262144
PTS_PER_L1=1
PTS_PER_L2=1
PTS_PER_L3=1
PTS_PER_MM=1
";

/// A sandbox with that configuration.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".cat_cfg", SMALL_CACHES);
    sandbox
}

fn cat_collect(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command(prefix().join("bin/cat_collect"));
    command.args(arguments.split_whitespace()).env_remove("OMP_NUM_THREADS");
    command
}

fn json(sandbox: &Sandbox, arguments: &[&str]) -> (Option<i32>, Value) {
    let output = run(sandbox.hodo(&["calibrate", "--format", "json"]).args(arguments));
    (
        output.status.code(),
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", text(&output.stderr))),
    )
}

fn trial(&(name, event, test): &Case) -> Trial {
    Trial::ignorable_test(name, move || {
        let sandbox = sandbox();
        let report = event.map(|event| json(&sandbox, &[event]).1);
        if let Some(reason) = report.as_ref().and_then(|report| report["events"][0]["reason"].as_str()) {
            assert!(!reason.starts_with("there is no event"), "{reason}");
            return Ok(Completion::ignored_with(reason));
        }
        test(&sandbox);
        Ok(Completion::Completed)
    })
}

fn main() -> ExitCode {
    let trials = [files::CASES, findings::CASES, input::CASES].concat().iter().map(trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
