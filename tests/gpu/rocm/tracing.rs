//! Both tracers must give the workload's known times.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use hodo_format::directory::{Choice, Run};
use hodo_query::profile::Profile;
use hodo_query::profile::gpu::Totals;

use super::double::{Rocm, built};
use super::{launched, linked};
use crate::support::{Sandbox, prefix, succeed, text};
use crate::{assert_warns, profile};

/// Device, path, name, count, nanoseconds and bytes.
const KNOWN: [&str; 9] = [
    "0 setup/hipMemcpy: copy device to host 1 1004 64",
    "0 setup/hipMemcpy: copy host to device 1 66536 1048576",
    "0 setup/hipMemsetD32: fill 1 1256 4096",
    "0 solve/hipMemcpyAsync: copy device to host 1 9192 131072",
    "0 solve/hipModuleLaunchKernel: reduce 1 1000000 0",
    "0 solve/step/hipModuleLaunchKernel: axpy 5 1000000 0",
    "1 solve/hipMemcpyAsync: copy device to host 1 9192 131072",
    "1 solve/hipModuleLaunchKernel: reduce 1 1000000 0",
    "1 solve/step/hipModuleLaunchKernel: axpy 5 2000000 0",
];

fn record(sandbox: &Sandbox, command: &mut Command) -> Profile {
    succeed(command);
    profile(sandbox)
}

fn work(profile @ Profile { gpu, .. }: &Profile) -> Vec<String> {
    let mut rows = BTreeMap::<_, Totals>::new();
    for work in &gpu.work {
        let path = work.launch.map(|launch| profile.path_names(launch.path).join("/")).unwrap_or_default();
        rows.entry((gpu.device_of(work).index, path, &gpu.names[work.name])).or_default().add(&work.totals);
    }
    let line = |((device, path, name), it): (_, Totals)| {
        format!("{device} {path}: {name} {} {} {}", it.count, it.total_ns, it.bytes)
    };
    rows.into_iter().map(line).collect()
}

/// Only the SDK gives a copy engine a stream of its own.
fn tracer(profile: &Profile) -> Rocm {
    if profile.gpu.streams.iter().any(|stream| stream.id == Some(1001)) { Rocm::Full } else { Rocm::Wheel }
}

/// It would stand in for a tracer that the double lacks.
fn has_real_rocm() -> bool {
    std::path::Path::new("/opt/rocm").exists()
}

#[track_caller]
fn assert_known(profile: &Profile, by: Rocm) {
    assert_eq!(work(profile), KNOWN, "{:?}", profile.warnings);
    assert_eq!((tracer(profile), profile.gpu.dropped.len()), (by, 0));
}

#[test]
fn each_tracer_gives_the_known_times_under_the_launching_regions() {
    for (rocm, release) in
        [(Rocm::Full, "4"), (Rocm::Full, "6"), (Rocm::Full, "100"), (Rocm::Full, "104"), (Rocm::Wheel, "")]
    {
        let sandbox = Sandbox::new();
        let profile = record(&sandbox, launched(&sandbox, rocm, &[], "workload").env("DOUBLE_SDK", release));
        assert_known(&profile, rocm);
        assert!(profile.warnings.is_empty(), "{:?}", profile.warnings);
        let names: BTreeMap<_, _> = profile.gpu.devices.iter().map(|it| (it.index, &*it.name)).collect();
        assert_eq!(names, [(0, "AMD Double"), (1, "gfx90a")].into());
        let busy_s = profile.gpu.devices.iter().find(|it| it.index == 1).unwrap().busy_s;
        assert_eq!((busy_s * 1e9).round(), 3_009_192.0);

        let report = sandbox.report("r");
        let calls = |path: &[&str]| {
            let regions = report["regions"].as_array().unwrap().iter();
            regions
                .filter(|it| it["path"] == serde_json::json!(path))
                .map(|it| it["calls"].as_u64().unwrap())
                .sum::<u64>()
        };
        assert_eq!(calls(&["solve", "step", "hipModuleLaunchKernel"]), 10);
        assert_eq!(calls(&["wait", "hipStreamSynchronize"]), 2);
        assert_eq!([calls(&["setup", "hipMemcpy"]), calls(&["setup", "hipMemcpy", "hipStreamSynchronize"])], [2, 0]);
    }
}

#[test]
fn the_work_lies_within_the_life_of_its_process() {
    for rocm in Rocm::BOTH {
        let sandbox = Sandbox::new();
        succeed(&mut linked(&sandbox, rocm, "workload"));
        let run = Run::find(&sandbox.path("r"), Choice::Newest).unwrap();
        let part =
            run.parts.iter().map(|name| run.read(name).unwrap().0).find(|part| !part.gpu.devices.is_empty()).unwrap();
        let now_ns = hodo_record::clock::monotonic_ns();
        for (first_ns, last_ns) in part.gpu.devices.values().map(|busy| busy.span_ns.unwrap()) {
            assert!(part.writer.start_ns < first_ns && last_ns < now_ns, "{rocm:?}");
        }
    }
}

#[test]
fn looking_into_the_program_is_no_part_of_its_run() {
    let sandbox = Sandbox::new();
    let mut command = Rocm::Full.command(&sandbox, prefix().join("bin/hodo"));
    succeed(command.args(["run", "-o", "r", "--"]).arg(built("workload")));
    assert_eq!(sandbox.report("r")["run"]["processes"], 1);
}

#[test]
fn a_linked_program_needs_no_launcher() {
    for rocm in Rocm::BOTH {
        let sandbox = Sandbox::new();
        assert_eq!(text(&succeed(&mut linked(&sandbox, rocm, "workload")).stderr), "");
        assert_known(&profile(&sandbox), rocm);
    }
}

#[test]
fn a_caliper_channel_starts_the_tracer() {
    for rocm in Rocm::BOTH {
        let sandbox = Sandbox::new();
        let mut command = rocm.command(&sandbox, built("caliper"));
        succeed(command.env("CALI_CONFIG", "rocm-activity-profile,output=out.json,output.format=json"));
        let rows: Vec<serde_json::Value> = serde_json::from_str(&sandbox.read("out.json")).unwrap();
        let of_steps = rows.iter().filter(|row| row["path"] == "solve/step/hipModuleLaunchKernel");
        let seconds: f64 = of_steps.filter_map(|row| row["time (gpu)"].as_f64()).sum();
        assert_eq!((seconds * 1e6).round(), 3000.0, "{rows:?}");
    }
}

#[test]
fn hip_may_be_loaded_late_and_a_wheel_keeps_to_its_own_rocm() {
    for rocm in Rocm::BOTH {
        let sandbox = Sandbox::new();
        let mut command = launched(&sandbox, rocm, &[], "loader");
        assert_known(
            &record(&sandbox, command.arg(built("libworkload.so")).env("ROCM_PATH", Rocm::Full.libraries())),
            rocm,
        );
    }
}

#[test]
fn a_wheel_survives_what_a_traced_parent_has_set() {
    let tool = prefix().join("lib/libhodo-rocm.so.1");
    for (name, value) in [("ROCP_TOOL_LIBRARIES", tool.to_str().unwrap()), ("ROCPROFILER_REGISTER_FORCE_LOAD", "1")] {
        let sandbox = Sandbox::new();
        let mut command = launched(&sandbox, Rocm::Wheel, &[], "loader");
        assert_known(&record(&sandbox, command.arg(built("libworkload.so")).env(name, value)), Rocm::Wheel);
        let mut linked_to_it = launched(&sandbox, Rocm::Wheel, &[], "workload");
        assert_known(&record(&sandbox, linked_to_it.env(name, value)), Rocm::Wheel);
    }
}

#[test]
fn roctracer_stands_in_where_the_sdk_is_switched_off() {
    let sandbox = Sandbox::new();
    let mut command = linked(&sandbox, Rocm::Full, "workload");
    assert_known(&record(&sandbox, command.env("ROCPROFILER_REGISTER_ENABLED", "0")), Rocm::Wheel);
}

#[test]
fn naming_the_adapter_finds_a_tracer_without_the_driver() {
    for (release, by) in [("102", Rocm::Full), ("6", Rocm::Wheel)] {
        let sandbox = Sandbox::new();
        let mut command = launched(&sandbox, Rocm::Full, &["--with", "rocm"], "workload");
        let profile = record(&sandbox, command.env("HODO_SYSROOT", sandbox.path("")).env("DOUBLE_SDK", release));
        assert_eq!((work(&profile).len(), tracer(&profile)), (KNOWN.len(), by));
    }
}

#[test]
fn a_constructor_may_start_the_gpu_before_hodo() {
    let sandbox = Sandbox::new();
    assert_known(&record(&sandbox, &mut launched(&sandbox, Rocm::Full, &[], "early")), Rocm::Full);
    // Without the launcher it is too late for the SDK.
    assert_known(&record(&sandbox, &mut linked(&sandbox, Rocm::Full, "early")), Rocm::Wheel);
}

#[test]
fn a_fork_counts_nothing_twice_and_may_be_the_first_to_use_the_gpu() {
    for (rocm, scene) in Rocm::BOTH.into_iter().flat_map(|rocm| [(rocm, "fork-first"), (rocm, "fork-last")]) {
        let sandbox = Sandbox::new();
        assert_known(&record(&sandbox, linked(&sandbox, rocm, "workload").arg(scene)), rocm);
    }
}

#[test]
fn the_work_reaches_the_recording_while_the_program_runs_and_survives_a_kill() {
    for rocm in Rocm::BOTH {
        let sandbox = Sandbox::new();
        let mut child = linked(&sandbox, rocm, "workload").arg("linger").stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let start = Instant::now();
        while work(&profile(&sandbox)) != KNOWN && start.elapsed() < Duration::from_secs(60) {
            std::thread::sleep(Duration::from_millis(50));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        assert_known(&profile(&sandbox), rocm);
    }
}

#[test]
fn many_buffers_lose_nothing_and_dropped_records_count_once() {
    let sandbox = Sandbox::new();
    for rocm in Rocm::BOTH {
        let profile = record(&sandbox, linked(&sandbox, rocm, "workload").args(["burst", "50000"]));
        assert_eq!(work(&profile), ["0 burst/hipModuleLaunchKernel: tiny 50000 500000 0"]);
    }
    let mut command = linked(&sandbox, Rocm::Full, "workload");
    let profile = record(&sandbox, command.args(["burst", "50001"]).env("DOUBLE_DROP", "100"));
    assert_eq!(work(&profile), ["0 burst/hipModuleLaunchKernel: tiny 49501 495010 0"]);
    assert_eq!(profile.gpu.dropped, [("rocprofiler-sdk's buffer was full".into(), 500)].into());
}

#[test]
fn an_unknown_release_is_refused_by_name() {
    let sandbox = Sandbox::new();
    let mut command = launched(&sandbox, Rocm::Full, &[], "workload");
    let profile = record(&sandbox, command.env("DOUBLE_SDK", "200"));
    assert_known(&profile, Rocm::Wheel);
    assert_warns(&profile, "librocprofiler-sdk.so is rocprofiler-sdk 2.0, and hodo knows only 0.4");
    let profile = record(&sandbox, command.env("DOUBLE_ROCTRACER", "5"));
    assert!(work(&profile).is_empty());
    assert_warns(&profile, "libroctracer64.so.4 is roctracer 5.1, and hodo knows only 4.1");
}

#[test]
fn a_rocm_without_tracers_runs_as_before() {
    let sandbox = Sandbox::new();
    let profile = record(&sandbox, &mut launched(&sandbox, Rocm::Bare, &[], "workload"));
    if !has_real_rocm() {
        assert_warns(&profile, "librocprofiler-sdk.so.0 is not found; libroctracer64.so.4 or libroctracer64.so is not");
    }
    // Kokkos makes the names in this library global.
    let tools = prefix().join("lib/libhodo-tools.so.1");
    succeed(Rocm::Bare.command(&sandbox, built("workload")).env("LD_PRELOAD", tools));
}

#[test]
fn avail_names_the_tracer_or_what_is_missing() {
    let sandbox = Sandbox::new();
    let row = |rocm: Rocm, root| {
        let mut command = rocm.command(&sandbox, prefix().join("bin/hodo"));
        let output = succeed(command.args(["avail", "adapters", "rocm", "--format", "json"]).env("HODO_SYSROOT", root));
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["adapters"][0].take()
    };
    assert!(row(Rocm::Full, built("root"))["library"].as_str().unwrap().ends_with("full/librocprofiler-sdk.so"));
    assert_eq!(row(Rocm::Full, sandbox.path(""))["missing"], serde_json::json!(["gpu", "driver"]));
    if !has_real_rocm() {
        assert!(row(Rocm::Wheel, built("root"))["library"].as_str().unwrap().ends_with("wheel/libroctracer64.so.4"));
        assert_eq!(row(Rocm::Bare, built("root"))["missing"], serde_json::json!(["library"]));
    }
}

#[test]
fn nothing_is_loaded_or_said_without_a_gpu_or_when_it_is_off() {
    let sandbox = Sandbox::new();
    let mut without = launched(&sandbox, Rocm::Full, &[], "workload");
    without.env("HODO_SYSROOT", sandbox.path(""));
    for mut command in [without, launched(&sandbox, Rocm::Full, &["--with", "no-rocm"], "workload")] {
        let loaded = text(&succeed(command.env("LD_DEBUG", "files")).stderr);
        assert!(loaded.contains("libamdhip64") && !loaded.contains("rocprofiler-sdk") && !loaded.contains("roctracer"));
        let profile = profile(&sandbox);
        assert!(work(&profile).is_empty() && profile.warnings.is_empty(), "{:?}", profile.warnings);
    }
}
