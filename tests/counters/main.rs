//! `hodo run --counters` and Caliper's papi service, against known counts.

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use support::{Sandbox, repository, run, succeed, text};

use crate::support::reports::region_named;

const FAULTS: &str = "perf::PAGE-FAULTS";
const ENERGY: &str = "powercap:::ENERGY_UJ:ZONE0";

fn faults(sandbox: &Sandbox) -> PathBuf {
    sandbox.compile(&repository("tests/counters/programs/faults.c"), &["-lhodo", "-Wl,-z,now"])
}

/// The text and the JSON report of one scenario.
fn counted(sandbox: &Sandbox, flags: &[&str], scenario: &str) -> (String, Value) {
    let mut hodo = sandbox.hodo(&[&["run", "-o", "rec"], flags].concat());
    let output = run(hodo.arg(faults(sandbox)).arg(scenario).env("HODO_SYSROOT", sysroot(sandbox)));
    assert!(output.status.success() || scenario == "kill", "{}: {}", output.status, text(&output.stderr));
    (text(&output.stderr), sandbox.report("rec"))
}

fn sysroot(sandbox: &Sandbox) -> PathBuf {
    Some(sandbox.path("root")).filter(|root| root.exists()).unwrap_or("/".into())
}

fn add_zone(sandbox: &Sandbox) {
    let zone = sandbox.path("root/sys/class/powercap/intel-rapl:0");
    fs::create_dir_all(&zone).unwrap();
    let files = [
        ("name", "package-0"),
        ("energy_uj", "262140000000"),
        ("max_energy_range_uj", "262143000000"),
        ("constraint_0_power_limit_uw", "95000000"),
    ];
    files.iter().for_each(|(name, value)| fs::write(zone.join(name), format!("{value}\n")).unwrap());
}

fn count(report: &Value, name: &str, event: &str) -> u64 {
    region_named(report, name)["counters"][event].as_u64().unwrap_or_else(|| panic!("{report:#}"))
}

fn query(sandbox: &Sandbox, calql: &str, input: &str) -> String {
    text(&succeed(&mut sandbox.hodo(&["query", "-q", calql, input])).stdout)
}

/// The recorder's own faults are kept out where it can foresee them; a few, such as its heap's, remain.
fn assert_near(found: u64, known: u64) {
    assert!((known..known + 12).contains(&found), "{found} is not {known}");
}

#[test]
fn regions_and_the_run_get_their_page_faults() {
    let sandbox = Sandbox::new();
    let (shown, report) = counted(&sandbox, &["--counters", "perf::PAGE-FAULTS, task-clock,"], "tree");
    [("outer", 2000), ("inner", 1000), ("idle", 0), ("task", 600)]
        .into_iter()
        .for_each(|(name, known)| assert_near(count(&report, name, FAULTS), known));
    let (whole, by_kernel) =
        (report["run"]["counters"][FAULTS].as_u64().unwrap(), &report["run"]["usage"]["minor_faults"]);
    assert!((2600..=by_kernel.as_u64().unwrap()).contains(&whole), "{report:#}");
    assert_eq!(report["run"]["coverage"][FAULTS], 1.0);
    assert_eq!(report["run"]["derived"]["task-clock"]["unit"], "CPUs busy");
    assert_eq!((&report["counters"][1]["name"], &report["counters"][1]["unit"]), (&"task-clock".into(), &"ns".into()));
    assert!(
        ["whole run", FAULTS, "CPUs busy", "region (inclusive)"].iter().all(|word| shown.contains(word)),
        "{shown}"
    );
    assert_eq!(report["warnings"], serde_json::json!([]));
}

#[test]
fn queries_give_the_reports_counts_from_totals_and_from_a_trace() {
    for flags in [&["--counters", FAULTS][..], &["--counters", FAULTS, "--trace"]] {
        let sandbox = Sandbox::new();
        let report = counted(&sandbox, flags, "tree").1;
        let calql = format!("select sum(\"{FAULTS}\") as n where region=inner format expand");
        assert_eq!(query(&sandbox, &calql, "rec").trim(), format!("n={}", count(&report, "inner", FAULTS)));
    }
}

#[test]
fn a_program_without_regions_gets_totals_with_its_children() {
    let sandbox = Sandbox::new();
    let twice = format!("{0} tree; {0} tree", faults(&sandbox).display());
    succeed(&mut sandbox.hodo(&["run", "--counters", FAULTS, "--count-only", "run", "-o", "rec", "sh", "-c", &twice]));
    let report = sandbox.report("rec");
    assert!((5200..7000).contains(&report["run"]["counters"][FAULTS].as_u64().unwrap()), "{report:#}");
    assert_eq!(region_named(&report, "inner")["counters"], serde_json::json!({}));
}

#[test]
fn a_linked_program_counts_without_a_launcher() {
    let sandbox = Sandbox::new();
    let mut program = sandbox.command(faults(&sandbox));
    let output = succeed(program.arg("fork").env("HODO_OUTPUT", "rec").env("HODO_COUNTERS", "page-faults,page-fault"));
    assert!(text(&output.stderr).contains("did you mean"));
    let report = sandbox.report("rec");
    assert_near(count(&report, "child", "page-faults"), 500);
    assert_near(count(&report, "parent", "page-faults"), 100);
    assert!((600..1100).contains(&report["run"]["counters"]["page-faults"].as_u64().unwrap()), "{report:#}");
}

#[test]
fn counts_survive_exit_inside_a_region_and_a_kill() {
    let report = counted(&Sandbox::new(), &["--counters", FAULTS], "exit").1;
    assert!((2000..2100).contains(&count(&report, "open", FAULTS)), "{report:#}");
    let (shown, report) = counted(&Sandbox::new(), &["--counters", FAULTS], "kill");
    assert_near(count(&report, "done", FAULTS), 100);
    assert!(report["run"]["counters"][FAULTS].as_u64() > Some(2100));
    assert!(
        region_named(&report, "open")["counters"].get(FAULTS).is_none() && shown.contains("counters of an open region"),
        "{shown}"
    );
}

#[test]
fn a_program_that_closes_all_descriptors_is_unharmed_and_counted_again() {
    let (shown, report) = counted(&Sandbox::new(), &["--counters", FAULTS], "descriptors");
    assert_near(count(&report, "after", FAULTS), 100);
    assert!(shown.contains("some intervals lack perf::PAGE-FAULTS"), "{shown}");
}

#[test]
fn energy_counts_once_for_threads_side_by_side_and_gives_watts() {
    let sandbox = Sandbox::new();
    add_zone(&sandbox);
    let limit = "powercap:::POWER_LIMIT_A_UW:ZONE0";
    let (shown, report) = counted(&sandbox, &["--counters", ENERGY, "--counters", limit], "energy");
    for counters in [&report["run"]["counters"], &region_named(&report, "heat")["counters"]] {
        assert!(counters[ENERGY].as_u64().unwrap().abs_diff(5_000_000) <= 1, "{report:#}");
        assert_eq!(counters[limit], 95_000_000);
    }
    assert_eq!(count(&report, "rest", ENERGY), 0);
    let joules =
        report["run"]["derived"][ENERGY]["value"].as_f64().unwrap() * report["run"]["wall_s"].as_f64().unwrap();
    assert!((2.5..10.0).contains(&joules) && shown.contains("5.00 J") && shown.contains("95.0 W"), "{joules} {shown}");
}

#[test]
fn a_component_that_fails_is_unknown_and_the_others_go_on() {
    let sandbox = Sandbox::new();
    add_zone(&sandbox);
    let (shown, report) = counted(&sandbox, &["--counters", FAULTS, "--counters", ENERGY], "vanish");
    assert_near(count(&report, "blind", FAULTS), 400);
    assert!(report["run"]["counters"][FAULTS].as_u64() > Some(400) && shown.contains("energy_uj"), "{shown}");
    assert_eq!(region_named(&report, "blind")["counters"].get(ENERGY), Some(&Value::Null));
    assert!(report["run"]["coverage"][ENERGY].as_f64() < Some(1.0), "{report:#}");
}

#[test]
fn many_threads_leave_the_program_descriptors_and_show_what_went_uncounted() {
    let (shown, report) = counted(&Sandbox::new(), &["--counters", "page-faults,task-clock"], "crowd");
    assert!(region_named(&report, "crowd")["coverage"]["page-faults"].as_f64() < Some(1.0), "{report:#}");
    assert!(shown.contains("ulimit -n"), "{shown}");
}

#[test]
fn totals_that_a_program_could_not_give_are_not_zero() {
    let event = "appio:::WRITE_BYTES";
    let (shown, report) = counted(&Sandbox::new(), &["--counters", event], "kill");
    assert!(report["run"]["counters"].get(event) == Some(&Value::Null) && shown.contains("were killed"), "{shown}");
    let sandbox = Sandbox::new();
    succeed(&mut sandbox.hodo(&["run", "--counters", event, "-o", "rec", "sh", "-c", "echo text; exec true"]));
    assert_eq!(sandbox.report("rec")["run"]["lower_bounds"][0], event);
}

#[test]
fn bytes_written_are_counted_from_outside_and_from_inside() {
    let events = ["io:::wchar", "appio:::WRITE_BYTES"];
    let report = counted(&Sandbox::new(), &["--counters", &events.join(",")], "write").1;
    assert_eq!(events.map(|event| count(&report, "write", event)), [7000; 2]);
    assert_eq!(report["run"]["counters"][events[1]], 7000);
    assert!((7000..8000).contains(&report["run"]["counters"][events[0]].as_u64().unwrap()), "{report:#}");

    let sandbox = Sandbox::new();
    let mut hodo = sandbox.hodo(&["run", "--counters", events[1], "-o", "rec"]);
    succeed(hodo.args("dd if=/dev/zero of=zeros bs=1000 count=9 status=none".split(' ')));
    assert_eq!(sandbox.report("rec")["run"]["counters"][events[1]], 9000);
}

#[test]
fn samples_on_an_event_name_the_code_and_the_region_that_cause_it() {
    let sandbox = Sandbox::new();
    let (shown, report) = counted(&sandbox, &["--sample-on", "page-faults", "--every", "50"], "tree");
    let function = &report["functions"][0];
    assert_eq!((&report["run"]["sampling"]["event"], &function["name"]), (&FAULTS.into(), &"fault".into()));
    // Each thread leaves up to one period unsampled on each CPU that it visits.
    assert!((2200.0..2900.0).contains(&function["self_events"].as_f64().unwrap()), "{report:#}");
    assert!(
        (850.0..1150.0).contains(&region_named(&report, "inner")["sampled_events"].as_f64().unwrap()),
        "{report:#}"
    );
    assert!(function.get("self_s").is_none() && shown.contains("function by perf::PAGE-FAULTS"), "{shown}");
    let events = query(&sandbox, "select sum(sample.events) as n group by process.host format expand", "rec");
    assert_eq!(events.trim(), format!("n={}", report["run"]["sampling"]["sampled_events"].as_f64().unwrap()));

    for event in ["io:::rchar", "task-clock"] {
        let refused = run(&mut sandbox.hodo(&["run", "--sample-on", event, "--every", "1000", "true"]));
        assert!(refused.status.code() == Some(125) && text(&refused.stderr).contains("cannot be sampled"));
    }
}

#[test]
fn an_event_that_cannot_be_counted_is_refused_before_the_program_starts() {
    let sandbox = Sandbox::new();
    let cases = [
        ("perf::PAGE-FALTS", "`perf::PAGE-FAULTS`"),
        ("PAPI_TOT_INZ", "`PAPI_TOT_INS`"),
        ("powercup:::X", "`powercap`"),
        (ENERGY, "powercap"),
        ("a\u{1b}[2J", "\\u{1b}"),
    ];
    for (event, advice) in cases {
        let output =
            run(sandbox.hodo(&["run", "--counters", event, "touch", "ran"]).env("HODO_SYSROOT", sandbox.path("")));
        assert_eq!(output.status.code(), Some(125));
        assert!(text(&output.stderr).contains(advice), "{}", text(&output.stderr));
        assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 0);
    }
}

#[test]
fn calipers_papi_service_counts_in_totals_and_in_a_trace() {
    let sandbox = Sandbox::new();
    let as_caliper = ["-Dhodo_begin=cali_begin_region", "-Dhodo_end=cali_end_region", "-lcaliper", "-Wl,-z,now"];
    let program = sandbox.compile(&repository("tests/counters/programs/faults.c"), &as_caliper);
    let by_services = [
        ("CALI_SERVICES_ENABLE", "event,aggregate,papi,recorder"),
        ("CALI_PAPI_COUNTERS", "perf::PAGE-FAULTS,nonsense"),
        ("CALI_RECORDER_FILENAME", "totals.cali"),
        ("CALI_CONFIG", "event-trace(output=trace.cali,papi.counters=\"perf::PAGE-FAULTS,perf::TASK-CLOCK\")"),
    ];
    let output = succeed(sandbox.command(program).arg("tree").envs(by_services));
    assert!(text(&output.stderr).contains("papi: there is no event `nonsense`"), "{}", text(&output.stderr));
    for (file, metric) in [("totals.cali", "sum#papi.perf::PAGE-FAULTS"), ("trace.cali", "papi.perf::PAGE-FAULTS")] {
        let sum = query(&sandbox, &format!("select sum(\"{metric}\") as n where region=inner format expand"), file);
        assert_near(sum.trim().trim_start_matches("n=").parse().expect(&sum), 1000);
    }
    assert!(!sandbox.read("totals.cali").contains("TASK-CLOCK") && sandbox.read("trace.cali").contains("TASK-CLOCK"));
}

#[test]
fn counts_in_format_version_1_read_whole() {
    let sandbox = Sandbox::new();
    let sample = repository("tests/data/recordings/version-1-counters.hodo");
    let (sample, promised) = (sample.to_str().unwrap(), fs::read(sample.with_extension("json")).unwrap());
    let (report, promised) = (sandbox.report(sample), serde_json::from_slice(&promised).unwrap());
    assert!(support::keeps(&report, &promised), "{report:#}");
    let traced = query(&sandbox, "select sum(\"page-faults\") as n where region=inner format expand", sample);
    assert_eq!(traced.trim(), format!("n={}", count(&report, "inner", "page-faults")));
}
