//! However a program or its launcher ends, the counts are exact up to then.

use std::io::Read;

use serde_json::json;

use crate::support::{Sandbox, prefix, run, succeed};
use crate::*;

const CUT_SHORT: [&str; 3] = ["main=1 (open)", "main/step=12345", "main/last=1 (open)"];

#[test]
fn every_way_of_dying_keeps_the_counts_and_the_open_time() {
    let sandbox = Sandbox::with_scenarios();
    let ways = [
        ("kill", "signal", 9),
        ("segv", "signal", 11),
        ("abort", "signal", 6),
        ("_exit", "code", 3),
        ("exit", "code", 4),
    ];
    for (how, kind, value) in ways {
        for flags in [&[][..], &["--no-sample", "--trace"]] {
            let output = run(&mut sandbox.launcher(flags, &["die", how]));
            assert_eq!(output.status.code(), Some(if kind == "signal" { 128 + value } else { value }));
            assert!(text(&output.stderr).contains("last (open)"));
            let report = sandbox.report(RECORDING);
            assert_eq!(calls(&report), CUT_SHORT);
            assert_eq!(report["run"]["exit"], json!({kind: value}));
            assert!(number(&region(&report, "main/last")["inclusive_s"]) >= 0.0499, "{how}: {report:#}");
            let calql = "select sum(time.duration) as s where region=last group by region format json";
            let rows: Value = serde_json::from_str(&sandbox.show(&["query", "-q", calql, RECORDING])).unwrap();
            let reported = number(&region(&report, "main/last")["exclusive_s"]);
            assert!((number(&rows[0]["s"]) - reported).abs() < 1e-6, "{how}: {rows} and {reported}");
            assert_warns(&report, "left open, and count until their thread ended: \"last\"");
        }
    }
}

#[test]
fn a_kill_without_a_launcher_keeps_the_counts() {
    let sandbox = Sandbox::with_scenarios();
    run(&mut sandbox.linked(&["die", "kill"]));
    let report = sandbox.report(RECORDING);
    assert_eq!(calls(&report), CUT_SHORT);
    assert_eq!(report["run"]["exit"], Value::Null);
    assert_warns(&report, "did not exit normally");
}

#[test]
fn metadata_that_keeps_changing_takes_little_room_and_its_last_value_survives_a_kill() {
    let sandbox = Sandbox::with_scenarios();
    run(&mut sandbox.linked(&["changing"]));
    let expected = json!({"text": "g".repeat(200), "step": 20000, "shrunk": "short"});
    assert_eq!(sandbox.report(RECORDING)["run"]["metadata"], expected);
    let files = std::fs::read_dir(sandbox.path(RECORDING)).unwrap();
    assert!(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() < 200_000);
}

#[test]
fn exec_keeps_both_programs() {
    let report = profile(&[], &["die", "exec"]);
    assert_eq!(calls(&report), [&CUT_SHORT[..], &["step=2"]].concat());
    assert_eq!(report["run"]["processes"], 1);
}

#[test]
fn five_thousand_children_repeat_nothing_of_their_parent() {
    let report = profile(&[], &["children", "5000"]);
    assert_eq!(calls(&report), ["main=1", "main/before=3", "main/child=10000"]);
    assert_eq!(report["run"]["processes"], 5001);
}

#[test]
fn forking_while_another_thread_records_does_not_hang() {
    assert_eq!(region(&profile(&[], &["fork_beside_threads", "300"]), "main/child")["calls"], 600);
}

#[test]
fn twenty_thousand_threads_share_little_storage() {
    let sandbox = Sandbox::with_scenarios();
    succeed(&mut sandbox.launcher(&["--trace"], &["many_threads", "20000"]));
    assert_eq!(calls(&sandbox.report(RECORDING)), ["task=40000"]);
    let files = std::fs::read_dir(sandbox.path(RECORDING)).unwrap();
    assert!(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() < 20_000 * 400);
}

#[test]
fn a_recording_reads_while_the_program_runs() {
    let sandbox = Sandbox::with_scenarios();
    for mut command in [sandbox.launcher(&[], &["halfway"]), sandbox.linked(&["halfway"])] {
        let (mut child, _output) = start(&mut command);
        let report = sandbox.report(RECORDING);
        assert_eq!(calls(&report), ["main=1 (open)", "main/step=100"]);
        assert_eq!((&report["run"]["running"], &report["run"]["exit"]), (&json!(true), &Value::Null));
        assert!(child.wait().unwrap().success());
        assert_eq!(calls(&sandbox.report(RECORDING)), ["main=1", "main/step=200"]);
    }
}

#[test]
fn the_program_outlives_a_killed_launcher() {
    let sandbox = Sandbox::with_scenarios();
    let (mut launcher, mut output) = start(&mut sandbox.launcher(&[], &["halfway"]));
    launcher.kill().unwrap();
    launcher.wait().unwrap();
    let mut rest = String::new();
    output.read_to_string(&mut rest).unwrap();
    assert_eq!(rest, "done\n");
    let report = sandbox.report(RECORDING);
    assert_eq!(calls(&report), ["main=1", "main/step=200"]);
    assert_warns(&report, "hodo run was killed");
}

/// A limit on file size refuses growth just as a full disk does.
fn with_little_space(scenario: &str) -> Value {
    let sandbox = Sandbox::with_scenarios();
    let script = format!("ulimit -f 128; exec \"$0\" run -o {RECORDING} --trace ./scenarios {scenario}");
    succeed(sandbox.command("bash").args(["-c", &script]).arg(prefix().join("bin/hodo")));
    sandbox.report(RECORDING)
}

#[test]
fn a_full_disk_stops_the_trace_but_not_the_counts() {
    let report = with_little_space("visits 1000000");
    assert_eq!(calls(&report), ["step=1000000"]);
    assert_warns(&report, "could not grow: File too large");
    assert_warns(&report, "timeline events; region counts are exact");
    assert_eq!(report["run"]["exit"], json!({"code": 0}));
}

#[test]
fn visits_that_find_no_room_are_counted_as_lost() {
    let report = with_little_space("hostile");
    assert_warns(&report, &format!("lost {} region visits", 3000 - list(&report["regions"]).len()));
}

#[test]
fn recording_goes_on_after_a_passing_shortage() {
    let report = profile(&[], &["short_of_descriptors"]);
    let counted = |prefix: &str| {
        list(&report["regions"])
            .iter()
            .filter(|it| path(it).starts_with(prefix))
            .map(|it| number(&it["calls"]))
            .sum::<f64>()
    };
    assert_eq!(counted("later"), 1000.0);
    assert_eq!(report["run"]["metadata"].as_object().unwrap().values().collect::<Vec<_>>(), ["later"]);
    assert_warns(&report, &format!("lost {} region visits", 1007.0 - counted("starved") - counted("task")));
}

#[test]
fn a_hung_child_that_is_killed_keeps_its_time() {
    let sandbox = Sandbox::with_scenarios();
    let [unsampled, timed] =
        ["--no-sample", "--sampler=timer"].map(|flag| sandbox.launcher(&[flag], &["killed_child"]));
    for mut command in [unsampled, timed, sandbox.linked(&["killed_child"])] {
        succeed(&mut command);
        let report = sandbox.report(RECORDING);
        assert!(number(&region(&report, "hang")["inclusive_s"]) > 0.3, "{command:?}: {report:#}");
        assert_warns(&report, "was last seen, so their times are lower bounds: \"hang\"");
    }
}
