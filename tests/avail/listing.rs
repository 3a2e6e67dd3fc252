//! `hodo avail`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Sandbox, repository, run, stdout, text};
use crate::{assert_has, command, json, on_node, small_node};

fn names(rows: &Value) -> Vec<&str> {
    rows.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect()
}

fn named<'a>(rows: &'a Value, name: &str) -> &'a Value {
    rows.as_array().unwrap().iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name} in {rows}"))
}

fn failure(line: &str) -> String {
    let output = run(&mut on_node(&small_node(), line));
    assert!(!output.status.success() && output.stdout.is_empty());
    text(&output.stderr)
}

#[test]
fn json_says_which_components_are_active_and_why_not() {
    let listing = json(&mut on_node(&small_node(), "hodo avail"));
    let components = &listing["components"];
    assert_eq!(names(components)[..3], ["perf_event", "perf_event_uncore", "sysdetect"]);
    assert_eq!([&named(components, "net")["active"], &named(components, "sysdetect")["active"]], [true, true]);
    for name in ["rapl", "powercap", "lustre", "perf_event_uncore"] {
        assert_eq!(named(components, name)["active"], false);
        assert!(named(components, name)["reason"].as_str().unwrap().len() > 20);
    }
    assert_eq!(names(&listing["presets"]).len(), 108);
    let event = named(&listing["events"], "net:::ib0:rx:bytes");
    assert_eq!(
        [&event["available"], &event["unit"], &event["scope"]],
        [&json!(true), &json!("bytes"), &json!("machine")]
    );
    assert_eq!([&listing["hardware"]["threads"], &listing["hardware"]["max_mhz"]], [&json!(2), &Value::Null]);
}

#[test]
fn what_is_listed_as_available_can_be_counted_and_the_rest_cannot() {
    let sandbox = Sandbox::new();
    let listing = json(&mut command(&sandbox, "hodo avail"));
    let rows = || ["presets", "events"].into_iter().flat_map(|section| listing[section].as_array().unwrap());
    for available in [true, false] {
        let chosen: Vec<_> = rows().filter(|row| row["available"] == available).collect();
        for row in chosen.iter().step_by(chosen.len() / 8 + 1) {
            let output = stdout(command(&sandbox, "papi_command_line").arg(row["name"].as_str().unwrap()));
            assert_eq!(output.contains("Successfully added"), available, "{output}");
            assert_eq!(row["reason"].is_null(), available);
        }
    }
}

#[test]
fn the_summary_fits_a_screen_and_says_what_to_type() {
    let summary = stdout(&mut on_node(&small_node(), "hodo avail"));
    assert!(summary.lines().count() <= 30, "{summary}");
    for part in ["1 socket, 1 core, 2 threads", "16 events  such as net:::ib0:rx:bytes", "hodo avail -e NAME"] {
        assert_has(&summary, part);
    }
}

#[test]
fn a_cause_is_given_once_for_all_its_events() {
    let node = small_node();
    let listing = json(&mut on_node(&node, "hodo avail presets"));
    let failed: Vec<_> = listing["presets"].as_array().unwrap().iter().filter(|it| it["available"] == false).collect();
    let shown = stdout(&mut on_node(&node, "hodo avail presets"));
    assert!(failed.len() > 50 && (1..=3).contains(&shown.matches("cause: ").count()), "{shown}");
    failed.iter().for_each(|preset| assert_has(&shown, preset["name"].as_str().unwrap()));
}

#[test]
fn filters_combine() {
    let node = small_node();
    let found = |line: &str, section: &str| names(&json(&mut on_node(&node, line))[section]).join(" ");
    assert_eq!(found("hodo avail -c NET BYTES", "events"), "net:::ib0:rx:bytes net:::ib0:tx:bytes");
    assert_eq!(
        found("hodo avail Events -r ^NET.*tx:(bytes|colls)$", "events"),
        "net:::ib0:tx:bytes net:::ib0:tx:colls"
    );
    assert_eq!(found("hodo avail presets tlb code -r _.M$", "presets"), "PAPI_TLB_IM");
    assert_eq!(found("hodo avail components -a -c net,rapl", "components"), "net");
    assert_eq!(json(&mut on_node(&node, "hodo avail settings")).as_object().unwrap().len(), 1);
    assert_has(&stdout(&mut on_node(&node, "hodo avail -c rapl")), "cause: ");
}

#[test]
fn one_preset_shows_its_definition() {
    let node = small_node();
    // No PMU has this type, so the preset opens on no machine.
    for (file, content) in [("type", "2000000"), ("format/event", "config:0-7"), ("format/umask", "config:8-15")] {
        node.write(&format!("sys/bus/event_source/devices/cpu/{file}"), content);
    }
    let shown = stdout(&mut on_node(&node, "hodo avail -e papi_br_ucn"));
    assert_has(&shown, "definition  BR_INST_RETIRED.ALL_BRANCHES - BR_INST_RETIRED.COND\n");
    assert_has(&shown, "BR_INST_RETIRED.COND is cpu/event=0xc4,umask=0x11/");
    assert_has(&shown, "available   no\n  cause  ");
    let terms = json(&mut on_node(&node, "hodo avail -e PAPI_DP_OPS"))["definition"].take();
    assert_eq!(terms.as_array().unwrap().iter().map(|term| &term["weight"]).collect::<Vec<_>>(), [1, 2, 4, 8]);
    assert_has(&stdout(&mut on_node(&node, "papi_avail -e PAPI_DP_OPS")), "|N0|N1|2|*|+|N2|4|*|+|N3|8|*|+||");
}

#[test]
fn mistakes_fail_with_the_nearest_word() {
    assert_has(&failure("hodo avail -e PAPI_TOT_INZ"), "did you mean `PAPI_TOT_INS`?");
    assert_has(&failure("hodo avail -c rapll"), "did you mean `rapl`?");
    assert_has(&failure("hodo avail hardwaer"), "did you mean `hardware`?");
    assert_has(&failure("hodo avail -r ("), "--regex");
}

#[test]
fn hardware_shows_what_is_known_and_no_more() {
    let shown = stdout(&mut on_node(&small_node(), "hodo avail hardware"));
    for part in ["family 6, model 143, stepping 8", "NUMA node 0  CPUs 0-1,5\n", "L2 cache     1.25 MiB\n"] {
        assert_has(&shown, part);
    }
    assert!(!shown.contains("Clock") && !shown.contains("Hypervisor"), "{shown}");
}

#[test]
fn hardware_agrees_with_lscpu() {
    let sandbox = Sandbox::new();
    let hardware = json(&mut command(&sandbox, "hodo avail hardware"))["hardware"].take();
    for (field, columns) in [("threads", "-p=CPU"), ("cores", "-p=SOCKET,CORE")] {
        let table = stdout(sandbox.command("lscpu").arg(columns));
        let distinct: BTreeSet<_> = table.lines().filter(|line| !line.starts_with('#')).collect();
        assert_eq!(hardware[field], distinct.len());
    }
}

#[test]
fn settings_show_values_defaults_and_misspellings() {
    let variables = [("HODO_TRACE", "on"), ("HODO_COUNTER", "x")];
    let settings = json(command(&Sandbox::new(), "hodo avail settings").envs(variables))["settings"].take();
    assert_eq!([&named(&settings, "HODO_TRACE")["value"], &named(&settings, "HODO_TRACE")["default"]], ["on", "off"]);
    assert_has(named(&settings, "HODO_COUNTER")["description"].as_str().unwrap(), "did you mean `HODO_COUNTERS`?");
}

#[test]
fn every_variable_that_the_code_names_is_listed() {
    let sandbox = Sandbox::new();
    let settings = json(&mut command(&sandbox, "hodo avail settings"))["settings"].take();
    let mut grep = sandbox.command("grep");
    let constants =
        stdout(grep.args(["-rhoE", "--include=*.rs", r#"&str = "HODO_[A-Z_]+""#]).arg(repository("crates")));
    let variables = constants.lines().filter_map(|line| line.split('"').nth(1));
    variables.filter(|name| !name.starts_with("HODO_TEST_")).for_each(|name| _ = named(&settings, name));
}
