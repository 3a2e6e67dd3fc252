//! The `rocm` component. `counting.cpp` says what the double counts.

use serde_json::{Value, json};

use super::double::{Rocm, built};
use super::{launched, linked};
use crate::support::{Sandbox, keeps, prefix, run, succeed, text};

fn count(release: &str, events: &str) -> String {
    let sandbox = Sandbox::new();
    let mut command = Rocm::Full.command(&sandbox, built("papi"));
    text(&succeed(command.args(events.split(' ')).env("DOUBLE_SDK", release)).stdout)
}

#[test]
fn papi_counts_instances_sums_and_levels_from_each_start() {
    let events = "rocm:::SQ_WAVES:device=0 rocp_sdk:::sq_waves:instance=2:device=0 rocm:::SQ_WAVES_sum \
                  rocm:::GRBM_COUNT:device=0 rocm:::GRBM_COUNT:device=1 rocm:::MeanWaves rocm:::simd_count";
    for release in ["5", "102", "104"] {
        assert_eq!(count(release, events), "20 6 20 1000 0 5 440\n40 12 40 1000 0 10 440\n");
    }
}

#[test]
fn papi_refuses_what_is_not_there_or_does_not_fit_and_counts_the_rest() {
    let events = "rocm:::SQ_WAVES rocm:::SQ_WAVES:instance=4 rocm:::SQ_WAVES:device=2 rocm:::GRBM_COUNT rocm:::TCC_HIT";
    let refused = "rocm:::SQ_WAVES:instance=4: -7\nrocm:::SQ_WAVES:device=2: -7\nrocm:::TCC_HIT: -8\n";
    assert_eq!(count("102", events), format!("{refused}20 1000\n40 1000\n"));
}

#[test]
fn papi_and_tracing_share_the_sdk() {
    let sandbox = Sandbox::new();
    for mut command in [linked(&sandbox, Rocm::Full, "papi"), launched(&sandbox, Rocm::Full, &[], "papi")] {
        assert_eq!(text(&succeed(command.arg("rocm:::SQ_WAVES")).stdout), "20\n40\n");
        let regions = sandbox.report("r")["regions"].clone();
        let is_launch = |it: &Value| keeps(it, &json!({"path": ["hipModuleLaunchKernel"], "calls": 5}));
        assert!(regions.as_array().unwrap().iter().any(is_launch), "{regions}");
    }
}

#[test]
fn a_program_that_counts_only_the_cpu_leaves_the_gpus_alone() {
    let sandbox = Sandbox::new();
    let said = text(&succeed(Rocm::Full.command(&sandbox, built("papi")).env("LD_DEBUG", "files")).stderr);
    assert!(said.contains("libamdhip64") && !said.contains("rocprofiler-sdk"));
    for mut command in [linked(&sandbox, Rocm::Full, "papi"), launched(&sandbox, Rocm::Full, &[], "papi")] {
        assert!(!text(&succeed(command.env("DOUBLE_TELL", "1")).stderr).contains("device locked"));
    }
}

#[test]
fn an_event_without_a_prefix_needs_the_variable_or_an_early_look_up() {
    let sandbox = Sandbox::new();
    for (variable, value, expected) in [
        ("PAPI_ROCP_SDK_ROOT", "/rocm", "20\n40\n"),
        ("EARLY", "SQ_WAVES", "20\n40\n"),
        ("OTHER", "", "SQ_WAVES: -8\n"),
    ] {
        let mut command = Rocm::Full.command(&sandbox, built("papi"));
        assert_eq!(text(&succeed(command.arg("SQ_WAVES").env(variable, value)).stdout), expected, "{variable}");
    }
}

#[test]
fn a_run_counts_for_regions_and_only_the_program_takes_the_devices() {
    let (sandbox, event) = (Sandbox::new(), "rocm:::SQ_WAVES:device=0");
    let mut command = launched(&sandbox, Rocm::Full, &["--counters", event], "workload");
    let said = text(&succeed(command.args(["burst", "7"]).env("DOUBLE_TELL", "1")).stderr);
    assert_eq!(said.matches("device locked").count(), 2, "{said}");
    let report = sandbox.report("r");
    let is_burst = |it: &Value| keeps(it, &json!({"path": ["burst"], "counters": {event: 70}}));
    assert!(report["regions"].as_array().unwrap().iter().any(is_burst), "{report}");
    assert!(keeps(&report, &json!({"run": {"counters": {event: 70}}, "warnings": []})), "{report}");

    let said = text(&succeed(launched(&sandbox, Rocm::Full, &[], "workload").env("DOUBLE_TELL", "1")).stderr);
    assert!(!said.contains("device locked"), "{said}");
    let said = text(&run(&mut launched(&sandbox, Rocm::Full, &["--counters", "rocm:::SQ_WAVE"], "workload")).stderr);
    assert!(said.contains("did you mean `rocm:::SQ_WAVES"), "{said}");
}

#[test]
fn avail_says_what_is_missing() {
    let sandbox = Sandbox::new();
    let component = |rocm: Rocm, variable: &str, value: &str| {
        let mut command = rocm.command(&sandbox, prefix().join("bin/hodo"));
        let output = succeed(command.args(["avail", "--format", "json"]).env(variable, value));
        assert_eq!(text(&output.stderr), "");
        let listing: Value = serde_json::from_slice(&output.stdout).unwrap();
        listing["components"].as_array().unwrap().iter().find(|it| it["name"] == "rocm").unwrap().clone()
    };
    assert_eq!(component(Rocm::Full, "DOUBLE_SDK", "6")["active"], true);
    for (variable, value, reason) in [
        ("HODO_SYSROOT", sandbox.path("").to_str().unwrap(), "there is no AMD GPU driver (/dev/kfd)"),
        ("DOUBLE_SDK", "4", "rocprofiler-sdk 0.4 cannot count for a device"),
        ("DOUBLE_SDK", "109", "is rocprofiler-sdk 1.9, and hodo knows only"),
    ] {
        let component = component(Rocm::Full, variable, value);
        assert!(component["active"] == false && component["reason"].as_str().unwrap().contains(reason), "{component}");
    }
}
