//! `hodo run --repeat`.

use std::fs::File;
use std::process::Stdio;

use serde_json::json;

use crate::service::{eventually, signal};
use crate::support::{Mpi, Sandbox, keeps, prefix, run, succeed, text};

#[test]
fn each_run_gets_the_same_input_output_and_limits() {
    let sandbox = Sandbox::new();
    let input = File::open(sandbox.write("input", "cells\n")).unwrap();
    let line = r#"ulimit -S -n 200; exec "$0" run --repeat 3 -- sh -c 'cat; ulimit -n'"#;
    let output = succeed(sandbox.command("sh").args(["-c", line]).arg(prefix().join("bin/hodo")).stdin(input));
    assert_eq!(text(&output.stdout), "cells\n200\n".repeat(3));
    let summary = text(&output.stderr);
    assert!(summary.contains("3 of 3 runs") && summary.matches("wall time").count() == 1, "{summary}");
    assert!(keeps(&sandbox.report("sh.hodo")["run"], &json!({"number": 3, "series": {"round": 3, "rounds": 3}})));
}

#[test]
fn later_runs_do_not_inherit_the_memory_that_naming_samples_took() {
    let sandbox = Sandbox::new();
    let work = "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done";
    succeed(&mut sandbox.hodo(&["run", "-q", "--repeat", "2", "--", "sh", "-c", work]));
    let output = succeed(&mut sandbox.hodo(&["diff", "sh.hodo@1", "sh.hodo@2", "--format", "json"]));
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(report["run"]["peak_resident_bytes"]["percent"].as_f64().unwrap() < 50.0, "{report:#}");
}

#[test]
fn a_failure_ends_the_series_and_is_left_out_of_comparisons() {
    let sandbox = Sandbox::new();
    let output =
        run(&mut sandbox.hodo(&["run", "--repeat", "5", "--", "sh", "-c", "test -e once && exit 3; touch once"]));
    assert!(output.status.code() == Some(3) && text(&output.stderr).contains("run 2 of 5 failed"), "{output:?}");
    let shown = text(&succeed(&mut sandbox.hodo(&["diff", "sh.hodo", "sh.hodo"])).stdout);
    assert!(shown.contains("A: sh.hodo, run 1 of 2") && shown.contains("(exit code 3); it is left out"), "{shown}");

    // A build that crashes at once must not pass for a fast one.
    for (sides, code) in [(["sh.hodo", "sh.hodo"], 0), (["sh.hodo@1", "sh.hodo@2"], 2), (["sh.hodo@2", "sh.hodo@1"], 2)]
    {
        let output = run(sandbox.hodo(&["diff", "--fail-above", "5"]).args(sides));
        assert_eq!((output.status.code(), text(&output.stderr).contains("(exit code 3)")), (Some(code), code == 2));
    }
}

#[test]
fn an_interruption_ends_the_series_even_if_the_program_handles_it() {
    let sandbox = Sandbox::new();
    let script = "trap 'exit 0' TERM; echo began >>log; while :; do sleep 0.05; done";
    sandbox.write("log", "");
    let hodo =
        sandbox.hodo(&["run", "--repeat", "2", "--", "sh", "-c", script]).stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| sandbox.read("log"), |log| !log.is_empty());
    signal("TERM", hodo.id());
    let output = hodo.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(143) && text(&output.stderr).contains("run 1 of 2 was interrupted"),
        "{output:?}"
    );
    assert_eq!(sandbox.read("log"), "began\n");
}

#[test]
fn a_job_is_repeated_from_outside() {
    let sandbox = Sandbox::new();
    let paced = crate::diff::build(&sandbox);
    let mut inside = sandbox.mpirun(Mpi::Mpich, 2);
    let refusal = run(inside.arg(prefix().join("bin/hodo")).args(["run", "--repeat", "2", "--"]).arg(&paced));
    assert!(!refusal.status.success() && text(&refusal.stderr).contains("--repeat 5 -- mpirun"), "{refusal:?}");

    for (recording, ranks) in [("two.hodo", 2), ("three.hodo", 3)] {
        succeed(
            sandbox.hodo(&["run", "--repeat", "2", "-o", recording, "--"]).args(Mpi::Mpich.launcher(ranks)).arg(&paced),
        );
    }
    let shown = text(&succeed(&mut sandbox.hodo(&["diff", "two.hodo", "three.hodo"])).stdout);
    assert!(shown.contains("2 runs against 2 runs") && shown.contains("numbers of ranks: 2 in A, 3 in B"), "{shown}");
}
