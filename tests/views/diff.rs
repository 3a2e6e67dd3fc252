//! `hodo diff`. Its error rates are tested on made-up runs, in `hodo-report`.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::service::Service;
use crate::support::reports::region_named;
use crate::support::{Sandbox, keeps, repository, run, succeed, text};

pub const HOSTILE: &str = "</script><img src=x>|[a](b)\x1b]0;title\x07\n# x";

pub fn build(sandbox: &Sandbox) -> PathBuf {
    sandbox.compile(&repository("tests/views/programs/paced.c"), &["-lhodo"])
}

fn record(sandbox: &Sandbox, recording: &str, runs: u32, sweep_ms: u32) -> Command {
    let mut command = sandbox.hodo(&["run", "-q", "--no-sample", "-o", recording]);
    command.args((runs > 1).then(|| format!("--repeat={runs}"))).args(["--", "./paced"]);
    command.env("SWEEP_MS", sweep_ms.to_string());
    command
}

/// The exit code, and what was written.
fn diff(sandbox: &Sandbox, arguments: &str) -> (i32, String) {
    let output = run(sandbox.hodo(&["diff"]).args(arguments.split_whitespace()));
    (output.status.code().unwrap(), text(if output.stdout.is_empty() { &output.stderr } else { &output.stdout }))
}

fn as_json(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&diff(sandbox, &format!("--format json {arguments}")).1).unwrap()
}

#[test]
fn a_planted_slowdown_of_a_tenth_fails_and_an_unchanged_program_passes() {
    let sandbox = Sandbox::new();
    build(&sandbox);
    // Side by side, the three meet the same load.
    let series = [("old", 300), ("same", 300), ("slow", 330)].map(|(name, ms)| record(&sandbox, name, 9, ms).spawn());
    series.into_iter().for_each(|series| assert!(series.unwrap().wait().unwrap().success()));

    let (code, shown) = diff(&sandbox, "old slow --fail-above 5");
    assert!(code == 1 && shown.contains("Slower regions: main/solve/sweep (+") && shown.contains("Failed"), "{shown}");
    let report = as_json(&sandbox, "old slow --fail-above 5");
    let sweep = &region_named(&report, "sweep")["wall_s"];
    assert!(keeps(sweep, &json!({"verdict": "slower", "origin": true, "fails": true})), "{shown}");
    assert!((5.0..15.0).contains(&sweep["percent"].as_f64().unwrap()) && sweep["interval"][0].as_f64() > Some(0.0));
    assert_eq!(region_named(&report, "solve")["wall_s"]["origin"], false, "{shown}");
    for arguments in ["old same --fail-above 5", "old slow", "old slow --fail-above 200", "slow slow --fail-above 0"] {
        let (code, shown) = diff(&sandbox, arguments);
        assert_eq!(code, 0, "{arguments}: {shown}");
    }
    assert!(diff(&sandbox, "slow old").1.contains("Faster regions: main/solve/sweep (-"));
}

#[test]
fn one_run_a_side_shows_what_is_plain_and_names_stay_text() {
    let sandbox = Sandbox::new();
    build(&sandbox);
    succeed(&mut record(&sandbox, "old", 1, 200));
    succeed(record(&sandbox, "new", 1, 400).env("EXTRA", HOSTILE));
    let (code, shown) = diff(&sandbox, "old new --fail-above 5%");
    assert!(code == 1 && shown.contains("noise is unknown") && shown.contains(r"\u{1b}]0;title"), "{shown}");
    assert!(!shown.contains(['\x1b', '\x07']) && !shown.contains("\n# x"), "{shown}");
    assert_eq!(diff(&sandbox, "old old --fail-above 5").0, 0);

    let report = as_json(&sandbox, "old new --fail-above 5");
    assert!(keeps(&report, &json!({"noise_known": false, "failed": true, "fail_above_percent": 5})), "{report:#}");
    assert!(keeps(
        &region_named(&report, HOSTILE)["wall_s"],
        &json!({"verdict": "new", "percent": null, "fails": false})
    ));
    assert!(keeps(
        &region_named(&report, "tiny")["calls"],
        &json!({"a": 1, "b": 4, "verdict": "more", "fails": false})
    ));
    assert_eq!(region_named(&as_json(&sandbox, "new old"), HOSTILE)["wall_s"]["verdict"], "vanished");

    let (code, complaint) = diff(&sandbox, "old new --fail-above 5 --format markdown -o diff.md");
    assert!(code == 1 && complaint.contains("more than 5% slower: "), "{complaint}");
    let page = sandbox.read("diff.md");
    assert!(page.contains("| main/solve/sweep | slower |") && page.contains(r"&lt;img src=x&gt;\|\[a\](b)"), "{page}");
    assert!(!page.contains(['<', '\x1b']) && !page.contains("\n#"), "{page}");
}

#[test]
fn functions_and_counters_are_compared_across_builds_with_other_names() {
    let sandbox = Sandbox::new();
    std::fs::copy(Service::build(&sandbox), sandbox.path("renamed")).unwrap();
    for (program, rounds) in [("./service", 0), ("./renamed", 3)] {
        let mut service =
            Service::start(&mut sandbox.hodo(&["run", "-q", "--counters", "perf::PAGE-FAULTS", "--", program]));
        (0..=rounds).for_each(|_| service.do_late_work());
        service.finish();
    }
    let report = as_json(&sandbox, "service.hodo renamed.hodo");
    let late: Vec<_> = report["functions"].as_array().unwrap().iter().filter(|it| it["name"] == "late_work").collect();
    assert!(late.len() == 1 && keeps(&late[0]["self_s"], &json!({"verdict": "slower"})), "{report:#}");
    assert!(late[0]["self_s"]["interval"].is_array());
    let faults = &region_named(&report, "late")["counters"]["perf::PAGE-FAULTS"];
    assert!(
        faults["verdict"] == "more" && (2900.0..3200.0).contains(&faults["difference"].as_f64().unwrap()),
        "{faults}"
    );

    succeed(&mut sandbox.hodo(&["run", "-q", "--no-sample", "--", "true"]));
    let report = as_json(&sandbox, "service.hodo true.hodo");
    assert!(report["functions"] == json!([]) && report["run"]["counters"] == json!({}), "{report:#}");
    for cause in ["functions are not compared", "counters: perf::PAGE-FAULTS in A, none in B", "(exit code 7)"] {
        assert!(report["warnings"].to_string().contains(cause), "{report:#}");
    }
}

#[test]
fn a_side_is_the_newest_series_unless_runs_are_named() {
    let sandbox = Sandbox::new();
    build(&sandbox);
    for (recording, runs) in [("app", 1), ("app", 2), ("app", 3), ("b@2", 1)] {
        succeed(&mut record(&sandbox, recording, runs, 1));
    }
    let cases: [(_, [&[u64]; 2]); 5] = [
        ("app b@2", [&[4, 5, 6], &[1]]),
        ("app", [&[2, 3], &[4, 5, 6]]),
        ("app@1,3-4 app@previous", [&[1, 3, 4], &[2, 3]]),
        ("app@ALL b@2@1", [&[1, 2, 3, 4, 5, 6], &[1]]),
        ("app@2 b@2 --vs app app@6", [&[2, 1], &[4, 5, 6]]),
    ];
    for (arguments, expected) in cases {
        let report = as_json(&sandbox, arguments);
        let numbers =
            |side| Vec::from_iter(report[side].as_array().unwrap().iter().map(|it| it["number"].as_u64().unwrap()));
        assert_eq!(["a", "b"].map(numbers), expected, "{arguments}");
    }
    assert!(diff(&sandbox, "app@all app").1.contains("A mixes 2 series"));

    for (arguments, cause) in [
        ("", "required"),
        ("app missing", "missing"),
        ("app paced", "is not a hodo recording"),
        ("b@2", "no earlier run"),
        ("app@1", "the other side"),
        ("app app@0", "has no run 0"),
        ("app app@5-99999", "its runs are 1 to 6"),
        ("app app@last", "names no runs"),
        ("app app app", "--vs"),
        ("app app --fail-above nan", "percentage"),
        ("app app --fail-above=-1", "percentage"),
        ("app app -o missing/diff.txt", "cannot write"),
    ] {
        let (code, complaint) = diff(&sandbox, arguments);
        assert!(code == 2 && complaint.contains(cause), "{arguments}: {code}, {complaint}");
    }
}
