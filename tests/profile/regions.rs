//! Counts and times of annotated regions.

use serde_json::json;

use crate::support::{Sandbox, succeed};
use crate::*;

const TREE: [&str; 5] = ["main=1", "main/wait=2", "main/solve=1", "main/solve/wait=7", "main/task=10"];

#[test]
fn calls_and_times_follow_the_call_path() {
    for flags in [&[][..], &["--trace"], &["--no-sample"]] {
        let report = profile(flags, &["tree"]);
        assert_eq!(calls(&report), TREE);
        let seconds = |path, key| number(&region(&report, path)[key]);
        let (min, max) = (seconds("main/wait", "min_s"), seconds("main/wait", "max_s"));
        assert!(min >= 0.00999 && max >= 0.03999, "a sleep never ends early: {min} {max}");
        assert!((min + max - seconds("main/wait", "inclusive_s")).abs() < 1e-9);
        let parts =
            seconds("main", "exclusive_s") + seconds("main/wait", "inclusive_s") + seconds("main/solve", "inclusive_s");
        assert!((parts - seconds("main", "max_s")).abs() < 1e-9);
        assert!(seconds("main", "inclusive_s") <= number(&report["run"]["wall_s"]));
        assert_eq!(report["run"]["metadata"], json!({"mesh": "fine", "cells": -4096, "step": 0.1}));
        assert_eq!(report["run"]["exit"], json!({"code": 0}));
        assert_eq!(report["run"]["command"], json!(["./scenarios", "tree"]));
    }
}

#[test]
fn a_linked_program_records_without_a_launcher_and_only_when_asked() {
    let sandbox = Sandbox::with_scenarios();
    let idle = succeed(sandbox.command("./scenarios").arg("mismatch"));
    assert_eq!((idle.stdout.len(), idle.stderr.len()), (0, 0));
    assert_eq!(std::fs::read_dir(sandbox.path(".")).unwrap().count(), 1);

    succeed(&mut sandbox.linked(&["visits", "1"]));
    succeed(&mut sandbox.linked(&["tree"]));
    let report = sandbox.report(RECORDING);
    assert_eq!(calls(&report), TREE);
    assert_eq!(report["run"]["exit"], json!({"code": 0}));

    succeed(&mut sandbox.linked(&["children", "3"]));
    assert_eq!(calls(&sandbox.report(RECORDING)), ["main=1", "main/before=3", "main/child=6"]);

    succeed(&mut sandbox.linked(&["in_a_child"]));
    let run = &sandbox.report(RECORDING)["run"];
    assert_eq!((&run["exit"], &run["processes"]), (&json!({"code": 0}), &json!(2)));
    assert!(number(&run["wall_s"]) >= 0.3 && number(&run["usage"]["user_s"]) >= 0.2, "{run:#}");
}

#[test]
fn names_are_compared_by_content_and_may_be_any_text() {
    let long = "n".repeat(100_000);
    let names = ["größe", "grüße", "計算 🚀", "a\"b\\c\nd", "", "level", &long];
    let report = profile(&[], &[&["names"][..], &names].concat());
    let repeated = (0..3).map(|level| format!("level {level}=10000"));
    assert_eq!(calls(&report), repeated.chain(names.map(|name| format!("{name}=1"))).collect::<Vec<_>>());
}

#[test]
fn a_thousand_levels_are_kept_and_the_limit_is_told() {
    let report = profile(&[], &["deep", "1000"]);
    assert_eq!(list(&report["regions"]).len(), 1001);
    assert_eq!(list(&report["regions"][999]["path"]).len(), 1000);
    assert_eq!(report["warnings"], json!([]));

    let sandbox = Sandbox::with_scenarios();
    succeed(&mut sandbox.launcher(&[], &["deep", "5000"]));
    let shown = sandbox.show(&["report", "--view", "regions"]);
    assert!(shown.contains("[4095] level\n") && !shown.contains("[4096]") && shown.contains("  after\n"));
    assert!(shown.contains("nest deeper than 4096") && shown.contains("lost 904 region visits"));
}

#[test]
fn wrong_ends_are_told_once_and_recording_goes_on() {
    let report = profile(&[], &["mismatch"]);
    assert_eq!(calls(&report), ["main=1", "main/step=5", "after=2"]);
    assert_warns(&report, "\"never begun\" ended without a begin");
    assert_warns(&report, "\"stpe\" ended while region \"step\" was open");
    assert_warns(&report, "\"main\" ended while region \"step\" was open inside it");
}

#[test]
fn scope_guards_survive_exceptions() {
    let sandbox = Sandbox::new();
    sandbox.build("guards.cpp", &["-std=c++11", "-pedantic", "-lhodo"]);
    succeed(&mut sandbox.hodo(&["run", "./guards"]));
    assert_eq!(
        calls(&sandbox.report("guards.hodo")),
        ["main=1", "main/fail=3", "main/fail/level 2=3", "main/fail/level 2/never ended=3"]
    );
}

#[test]
fn regions_count_before_and_after_main() {
    assert_eq!(calls(&profile(&[], &["lifetime"])), ["before main=1", "(null)=1", "after main=1"]);
}

#[test]
fn the_program_keeps_its_errno_descriptors_and_directory() {
    assert_eq!(list(&profile(&[], &["hostile"])["regions"]).len(), 3000);
    let sandbox = Sandbox::with_scenarios();
    succeed(sandbox.linked(&["hostile"]).env("HODO_SAMPLE", "Off"));
    assert_eq!(list(&sandbox.report(RECORDING)["regions"]).len(), 3000);
}

#[test]
fn a_signal_handler_that_annotates_corrupts_nothing() {
    let report = profile(&[], &["reenter"]);
    assert_eq!(region(&report, "step")["calls"], 3_000_000);
    assert_warns(&report, "interrupted another");
}

#[test]
fn a_signal_handler_may_annotate_inside_malloc() {
    let sandbox = Sandbox::with_scenarios();
    succeed(sandbox.command("timeout").args(["60", "./scenarios", "handler_in_malloc"]).env("HODO_OUTPUT", RECORDING));
    assert!(sandbox.show(&["report", "--view=regions"]).contains("[499] handler (open)"));
}

#[test]
fn a_jump_out_of_an_annotation_is_told_even_after_a_kill() {
    let sandbox = Sandbox::with_scenarios();
    support::run(&mut sandbox.launcher(&[], &["jump"]));
    assert_warns(&sandbox.report(RECORDING), "a signal handler had jumped out of one");
}

#[test]
fn a_cancelled_thread_ends_at_its_own_cancellation_point() {
    assert_eq!(list(&profile(&["--trace"], &["cancel"])["regions"]).len(), 1000);
}

#[test]
fn an_outer_end_also_closes_what_is_too_deep_to_count() {
    let sandbox = Sandbox::with_scenarios();
    succeed(&mut sandbox.launcher(&[], &["leak"]));
    assert_eq!(
        calls(&serde_json::from_str(&sandbox.show(&["report", "--format=json", "--region=after"])).unwrap()),
        ["after=100"]
    );
}

#[test]
fn a_stray_end_does_not_disturb_later_recursion() {
    assert_eq!(calls(&profile(&[], &["stray"])), ["recurse=2", "recurse/recurse=1"]);
}

#[test]
fn a_name_is_neither_confused_with_its_prefix_nor_read_past_its_page() {
    let expected: Vec<_> = (0..20).map(|length| format!("{}=20", "x".repeat(length))).collect();
    assert_eq!(calls(&profile(&[], &["prefixes"])), expected);
}
