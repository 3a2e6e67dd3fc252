//! Runs `cargo xtask ci` on this repository.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

const COMPONENTS: &str = "crates/hodo-counters/src/components";

fn ci(words: &str) -> Command {
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    xtask.arg("ci").args(words.split_whitespace());
    xtask
}

fn plan(words: &str, stdin: &str) -> Vec<Value> {
    let mut xtask = ci(&format!("plan --format json {words}"));
    let mut child = xtask.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    let plan: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    plan["jobs"].as_array().unwrap().clone()
}

fn complaint(output: &Output) -> String {
    assert!(!output.status.success());
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn a_component_has_four_cells() {
    let cells = [(true, true), (true, false), (false, true), (false, false)].map(|(debug, shlib)| {
        json!({"name": "lustre", "suite": "component", "components": ["lustre"], "debug": debug, "shlib": shlib,
            "runner": ["self-hosted", "linux", "lustre"], "minutes": 30, "also": []})
    });
    assert_eq!(plan(&format!("{COMPONENTS}/lustre/tests.rs"), ""), cells);
    for list in [
        format!("{COMPONENTS}/lustre/a.rs\ndocs/ci.md\n"),
        format!("\u{feff}{COMPONENTS}/lustre/a.rs\r\n\r\n  README.md \r\n"),
        format!("\"{COMPONENTS}/lustre/\\303\\251.rs\"\n"),
        format!("{COMPONENTS}/lustre/two\nlines.rs\0README.md\0"),
    ] {
        assert!(plan("", &list) == cells && plan("-", &list) == cells, "{list}");
    }
}

#[test]
fn calibration_owns_its_crate_its_command_and_its_tests() {
    let jobs = plan("crates/hodo-calibrate/src/lib.rs crates/hodo/src/calibrate.rs tests/calibrate/main.rs", "");
    assert_eq!(jobs.iter().map(|job| &job["suite"]).collect::<Vec<_>>(), ["cat"; 4]);
}

#[test]
fn the_full_suite_runs_the_other_tasks_once() {
    let jobs = plan("Cargo.lock", "");
    let tasks: Vec<_> = jobs.iter().flat_map(|job| job["also"].as_array().unwrap()).collect();
    assert_eq!(tasks, ["cargo xtask test", "cargo xtask pmu", "cargo xtask gpu", "cargo xtask gpu"]);
    let on_gpus = jobs.iter().filter(|job| job["also"][0] == "cargo xtask gpu");
    assert_eq!(on_gpus.map(|job| &job["runner"][2]).collect::<Vec<_>>(), ["amd", "nvidia"]);
    let mut suites: Vec<_> = jobs.iter().map(|job| &job["suite"]).collect();
    suites.dedup();
    assert_eq!(suites, ["framework", "spack", "analysis"]);
}

#[test]
fn a_mistake_is_named() {
    for (words, message) in [
        ("run nett", "the jobs are perf_event, "),
        ("run analysis --shlib no", "analysis has no matrix"),
        ("run net --limit 0", "above 0"),
        ("plan /etc/hosts", "is not in the repository"),
    ] {
        assert!(complaint(&ci(words).output().unwrap()).contains(message), "{words}");
    }
}

/// Runs the Spack job with this script in Spack's place.
fn with_spack(script: &str, words: &str) -> Output {
    let directory = tempfile::tempdir().unwrap();
    // Written by another process: a descriptor that one of ours inherited would keep the script from starting.
    let spack = directory.path().join("spack");
    Command::new("sh")
        .args(["-c", "printf '#!/bin/sh\\n%s\\n' \"$1\" > \"$0\""])
        .arg(&spack)
        .arg(script)
        .status()
        .unwrap();
    fs::set_permissions(&spack, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", directory.path().display(), std::env::var("PATH").unwrap());
    ci(words).env("PATH", path).env("CARGO_TARGET_DIR", directory.path()).output().unwrap()
}

#[test]
fn a_failed_step_fails_the_job() {
    let text = complaint(&with_spack("[ \"$3\" != test ]", "run spack"));
    assert!(text.contains("\npassed   spack install\nFAILED   spack test run"), "{text}");
    assert!(with_spack("true", "run spack").status.success());
}

#[test]
fn the_time_limit_ends_every_process_of_the_job() {
    // The output is whole only when the last holder of its pipe has gone, and a survivor would add to it.
    let output = with_spack("setsid sh -c 'sleep 100; echo survived' & wait", "run spack --limit 0.02");
    assert!(complaint(&output).contains("FAILED   spack environment: the time ran out"));
    assert_eq!((output.status.code(), output.stdout.len()), (Some(124), 0));
}
