//! The JSON of the high-level interface, and its files.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Sandbox, prefix, stderr, stdout, succeed};
use crate::{command, program, source};

const FAULTS: &str = "perf::PAGE-FAULTS";

fn scenario(sandbox: &Sandbox, name: &str) -> Command {
    let mut command = command(sandbox, program("regions"));
    command.arg(name).env("PAPI_EVENTS", FAULTS).env("PMI_RANK", "0");
    command
}

fn output(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(&format!("papi_hl_output/{file}"))).unwrap()
}

fn rank_zero(sandbox: &Sandbox) -> Value {
    output(sandbox, "rank_000000.json")
}

/// The name, parent and page faults of each of a thread's records, which must be numbered from 0.
fn visits(output: &Value, thread: &str) -> Value {
    let regions = output["threads"][thread]["regions"].as_object().unwrap();
    let visit = |id: usize| {
        Value::from_iter(["name", "parent_region_id", FAULTS].map(|key| regions[&id.to_string()][key].clone()))
    };
    (0..regions.len()).map(visit).collect()
}

#[test]
fn regions_count_exactly_and_show_in_a_recording() {
    let sandbox = Sandbox::new();
    assert_eq!(stderr(scenario(&sandbox, "nested").env("HODO_OUTPUT", "run.hodo").env("HODO_SAMPLE", "off")), "");
    let output = rank_zero(&sandbox);
    assert_eq!(output["event_definitions"], json!({FAULTS: {"component": "perf_event", "type": "delta"}}));
    let outer = json!(["outer", "-1", {"region_value": "55", "read_1": "5"}]);
    assert_eq!(visits(&output, "0"), json!([outer, ["inner", "0", "20"], ["inner", "0", "30"], ["again", "-1", "7"]]));
    assert_eq!(visits(&output, "1"), json!([["worker", "-1", "10"]]));

    let report = sandbox.report("run.hodo");
    let inner = report["regions"].as_array().unwrap().iter().find(|region| region["path"] == json!(["outer", "inner"]));
    assert_eq!(inner.unwrap()["calls"], 2);
}

#[test]
fn regions_count_in_the_default_domain() {
    let sandbox = Sandbox::new();
    assert_eq!(stderr(&mut scenario(&sandbox, "elsewhere")), "");
    assert_eq!(visits(&rank_zero(&sandbox), "0"), json!([["elsewhere", "-1", "0"]]));
}

#[test]
fn papis_own_script_sums_the_ranks() {
    let sandbox = Sandbox::new();
    for rank in ["0", "1"] {
        succeed(scenario(&sandbox, "nested").env("PMI_RANK", rank));
    }
    let script = ["/usr/bin/papi_hl_output_writer", "--source=papi_hl_output", "--notation=raw"];
    let summary = stdout(sandbox.command("python3").args(script));
    let summary: Value = serde_json::from_str(&summary).unwrap();
    assert_eq!((&summary["inner"]["region_count"], &summary["inner"][FAULTS]["total"]), (&json!(4), &json!(100)));
}

#[test]
fn any_name_depth_or_order_gives_whole_output() {
    let sandbox = Sandbox::new();
    assert!(stderr(&mut scenario(&sandbox, "awkward")).contains("`unclosed` and 995 more"));
    let visits = visits(&rank_zero(&sandbox), "0");
    assert_eq!(visits[0][0], "a \"quoted\"\\\n\té\\xff name");
    assert_eq!(visits[2], json!(["second", "1", "0"]));
    assert_eq!((&visits[1002][1], &visits[1003]), (&json!("1001"), &Value::Null));
}

#[test]
fn variables_choose_events_and_places() {
    let sandbox = Sandbox::new();
    let events = " page-faults = Instant, perf::TASK-CLOK,,io:::wchar\r";
    let mut one = scenario(&sandbox, "one");
    let told = stderr(one.env("PAPI_EVENTS", events).env("PAPI_OUTPUT_DIRECTORY", "a/b").env("PAPI_MULTIPLEX", "1"));
    assert!(told.contains("do not count perf::TASK-CLOK") && told.contains("`perf::TASK-CLOCK`?"), "{told}");
    let saved: Value = serde_json::from_str(&sandbox.read("a/b/papi_hl_output/rank_000000.json")).unwrap();
    let wanted = json!({"page-faults": {"component": "perf_event", "type": "instant"}, "io:::wchar": {"component": "io", "type": "delta"}});
    assert_eq!(saved["event_definitions"], wanted);

    assert_eq!(stderr(scenario(&sandbox, "one").env("PAPI_EVENTS", "NONE")), "");
    assert_eq!(sandbox.files("", ""), ["a"]);

    let mut bare = scenario(&sandbox, "one");
    let printed =
        stdout(bare.env_remove("PAPI_EVENTS").env("PAPI_DISABLE_COMPONENTS", "perf_event").env("PAPI_REPORT", "1"));
    assert!(printed.ends_with(&sandbox.read("papi_hl_output/rank_000000.json")));
    let ns = &rank_zero(&sandbox)["threads"]["0"]["regions"]["0"]["real_time_nsec"];
    assert!(ns.as_str().unwrap().parse::<u64>().unwrap() > 0);
}

#[test]
fn ranks_keep_each_others_files_and_set_an_earlier_run_aside() {
    let sandbox = Sandbox::new();
    let files: Vec<_> = (0..8).map(|rank| format!("rank_{rank:06}.json")).collect();
    let start = |rank: usize| scenario(&sandbox, "one").env("PMI_RANK", rank.to_string()).spawn().unwrap();
    (0..8).for_each(|rank| assert!(start(rank).wait().unwrap().success()));
    for runs in 2..=4 {
        let ranks: Vec<_> = (0..8).map(start).collect();
        ranks.into_iter().for_each(|mut rank| assert!(rank.wait().unwrap().success()));
        let directories = sandbox.files("", "");
        assert_eq!(directories.len(), runs);
        directories.iter().for_each(|directory| assert_eq!(sandbox.files(directory, ""), files));
    }
}

#[test]
fn a_child_does_not_repeat_its_parent() {
    let sandbox = Sandbox::new();
    assert_eq!(stderr(&mut scenario(&sandbox, "forking")), "");
    let names = |file: &String| {
        visits(&output(&sandbox, file), "0").as_array().unwrap().iter().map(|visit| visit[0].clone()).collect()
    };
    let found: Vec<Value> = sandbox.files("papi_hl_output", "").iter().map(names).collect();
    assert_eq!(found, [json!(["before", "both"]), json!(["child"])]);
}

#[test]
fn many_visits_take_no_memory_and_outlast_closing_and_moving() {
    let sandbox = Sandbox::new();
    assert!(stderr(&mut scenario(&sandbox, "many")).contains("closed the descriptors"));
    assert_eq!(sandbox.files("", ""), ["papi_hl_output"]);
    let text = sandbox.read("papi_hl_output/rank_000000.json");
    let ids =
        text.lines().filter_map(|line| line.strip_prefix("        \"")?.strip_suffix("\":{")?.parse::<u32>().ok());
    assert!(ids.eq(0..100_101), "records come in the order of their begins");

    let visits = visits(&serde_json::from_str(&text).unwrap(), "0");
    assert_eq!(visits[0], json!(["all", "-1", null]), "its counters were closed, so its count is unknown");
    let faults = visits.as_array().unwrap()[1..].iter().map(|visit| visit[2].as_str().unwrap().parse::<u32>().unwrap());
    assert_eq!(faults.sum::<u32>(), 100 * 2 * 2);
}

#[test]
fn fortran_counts_exactly_with_any_number_of_underscores() {
    for underscores in ["-funderscoring", "-fno-underscoring", "-fsecond-underscore"] {
        let sandbox = Sandbox::new();
        succeed(sandbox.command("cc").arg("-c").arg(source("fault_pages.c")).arg("-I").arg(prefix().join("include")));
        let program = sandbox.compile(&source("faults.F90"), &["fault_pages.o", "-lpapi", underscores]);
        succeed(command(&sandbox, program).env("PAPI_EVENTS", FAULTS).env("PMI_RANK", "0"));
        assert_eq!(visits(&rank_zero(&sandbox), "0"), json!([["solve", "-1", "11"]]));
    }
}
