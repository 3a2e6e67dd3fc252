//! Queries on recordings, and their exports.

use std::fs::File;
use std::process::Output;

use hodo_format::directory::Choice;
use hodo_query::recording::export_cali;

use crate::Program;
use crate::support::{run, succeed, text};

const MODES: [&[&str]; 2] = [&["--no-sample"], &["--no-sample", "--trace"]];

/// Runs the program under `hodo run`, into `r.hodo`.
pub fn record(program: &Program, options: &[&str], config: &str, argument: &str) -> Output {
    let mut command = program.sandbox.hodo(&["run", "-o", "r.hodo"]);
    run(command.args(options).arg("--").arg(&program.path).arg(argument).env("CALI_CONFIG", config))
}

pub fn export(program: &Program) {
    let file = File::create(program.sandbox.path("r.cali")).unwrap();
    assert_eq!(export_cali(&program.sandbox.path("r.hodo"), Choice::Newest, file).unwrap(), [""; 0]);
}

#[test]
fn a_query_gives_the_same_rows_on_a_recording_and_on_its_export() {
    let walk = Program::new("walk.c");
    let queries = [
        "select path,count(),sum(time.duration.ns),sum(region.count) group by path format table",
        "select *,sum(time.duration),max(time.inclusive.duration.ns) group by pthread.id,k,label,seed format json",
        "select event.end#region,avg(time.inclusive.duration.ns) where phase group by event.end#region format table",
        "select inclusive_sum(time.duration.ns) group by path format tree",
    ];
    for (seed, options) in (1..=6).zip(MODES.iter().cycle()) {
        let visits = text(&record(&walk, options, "", &seed.to_string()).stdout);
        export(&walk);
        for calql in queries {
            assert_eq!(walk.query("r.hodo", calql), walk.query("r.cali", calql), "seed {seed}: {calql}");
        }
        let rows = |file| {
            let sorted = |line: &str| line.split(',').map(String::from).collect::<std::collections::BTreeSet<_>>();
            walk.query(file, "format expand").lines().map(sorted).collect::<Vec<_>>()
        };
        assert_eq!(rows("r.hodo"), rows("r.cali"), "seed {seed}");
        // Caliper's own tools would count these twice, and need globals.
        let exported = walk.sandbox.read("r.cali");
        assert!(!exported.contains("sum#time.duration") && !exported.contains("sum#region.count"));
        assert!(exported.contains("hodo.command"));
        let total = walk.query("r.hodo", "select sum(region.count) as n group by seed format expand");
        assert_eq!(total, format!("n={visits}\n"), "seed {seed}");
    }
}

#[test]
fn totals_and_events_agree_under_every_filter() {
    let walk = Program::new("walk.c");
    let filters = ["level=0", "level=phase", "exclude_regions=a", "include_regions=b", "include_branches=b"];
    for (seed, filter) in (1..).zip(filters) {
        let config = format!("runtime-profile(output=p.cali,region.count),event-trace(output=t.cali),{filter}");
        succeed(
            walk.command(&config).arg(seed.to_string()).env("CALI_CALIPER_ATTRIBUTE_PROPERTIES", "label=skip_events"),
        );
        let calls = walk.calls("p.cali", "sum#rc.count");
        assert!(!calls.is_empty() && calls == walk.calls("t.cali", "region.count"), "{filter}: {calls}");
    }
}

#[test]
fn sums_match_the_report_and_count_nothing_twice() {
    let habits = Program::new("habits.c");
    for options in MODES {
        for (habit, calls) in
            [("fork", "main:1 main/after:1 main/before:1 main/child:1"), ("exit", "main:1 main/before:1 main/open:1")]
        {
            record(&habits, options, "", habit);
            assert_eq!(habits.calls("r.hodo", "region.count"), calls, "{options:?}");
        }
        let report = habits.sandbox.report("r.hodo");
        let main =
            report["regions"].as_array().unwrap().iter().find(|region| region["path"] == serde_json::json!(["main"]));
        let summed = habits.query(
            "r.hodo",
            "select sum(time.duration.ns) where path group by size format format(\"%sum#time.duration.ns%\")",
        );
        let (summed, reported) =
            (summed.trim().parse::<f64>().unwrap() / 1e9, main.unwrap()["inclusive_s"].as_f64().unwrap());
        assert!((summed - reported).abs() < 1e-4, "{options:?}: {summed} {reported}");
    }
}

#[test]
fn samples_have_metrics_of_their_own() {
    let busy = Program::new("busy.c");
    record(&busy, &[], "", "");
    export(&busy);
    let calql = "select sum(sample.count),sum(time.duration.ns),sum(region.count) \
        where region=hot,source.function#cali.sampler.pc=spin group by path format expand";
    let row = busy.query("r.hodo", calql);
    assert!(row.starts_with("sum#sample.count=") && !row.contains(','), "{row}");
    assert_eq!((busy.query("r.cali", calql), busy.calls("r.hodo", "region.count")), (row, "hot:1".into()));
}

#[test]
fn channels_and_the_recording_both_get_the_regions() {
    let nested = Program::new("nested.c");
    record(&nested, &[], "spot(output=s.cali),event-trace(output=t.cali)", "2");
    let calls = |steps| format!("main:1 main/setup:1 main/setup/init:1 main/steps:{steps} main/steps/work:2");
    assert_eq!(
        [nested.calls("s.cali", "sum#sum#rc.count"), nested.calls("t.cali", "region.count")],
        [calls(3), calls(3)]
    );
    assert_eq!(nested.calls("r.hodo", "region.count"), calls(1));
}

#[test]
fn a_directory_that_is_no_recording_fails_the_query() {
    let output = run(&mut crate::support::Sandbox::new().hodo(&["query", "-q", "select *", "."]));
    assert!(!output.status.success() && text(&output.stderr).contains("is not a hodo recording"));
}
