//! Known work on the doubles, which end a client that breaks one of CUPTI's rules.

use super::double::{Double, RELEASES, source};
use super::{kernels, launched, linked, work};
use crate::support::{Sandbox, run, succeed, text};
use crate::{assert_warns, profile};

const KNOWN: [&str; 10] = [
    "finish/cuLaunchKernel: direct 1 900 0",
    "finish/cudaMemcpy: copy device to host 1 1024 1024",
    "finish/cudaMemcpyPeer: copy peer to peer 1 2048 2048",
    "setup/cudaMemcpy: copy host to device 1 4096 4096",
    "setup/cudaMemset: fill 1 512 512",
    "solve/cudaGraphLaunch: first 2 600 0",
    "solve/cudaGraphLaunch: second 2 1400 0",
    "solve/step/cudaLaunchKernel: axpy 3 6000 0",
    "solve/step/cudaLaunchKernel: reduce 3 1500 0",
    "solve/worker/cudaLaunchKernel: work 2000 1199000 0",
];

#[test]
fn each_release_gives_the_known_times_under_the_right_regions() {
    for release in RELEASES {
        let sandbox = Sandbox::new();
        succeed(&mut launched(&sandbox, release, "init known"));
        let profile = profile(&sandbox);
        assert_eq!(work(&profile), KNOWN, "{release}");
        let mut devices: Vec<_> = profile.gpu.devices.iter().map(|it| (it.index, &*it.name)).collect();
        devices.sort_unstable();
        assert_eq!(devices, [(0, "Double A100"), (1, "Double B100")]);
        assert_eq!(profile.gpu.streams.len(), 4);
        let dropped: Vec<_> = profile.gpu.dropped.iter().map(|(cause, &count)| (&**cause, count)).collect();
        assert_eq!(dropped, [("CUPTI had no room for them", 2), ("the vendor's library gave them no times", 1)]);
        assert_eq!(profile.warnings.len(), 2, "{:?}", profile.warnings);
    }
}

#[test]
fn only_outermost_calls_that_matter_are_nodes() {
    let sandbox = Sandbox::new();
    succeed(launched(&sandbox, 13, "init known").env("DOUBLE_OWN_IDS", "1"));
    assert_eq!(work(&profile(&sandbox)), KNOWN);
    let report = sandbox.report("r");
    let regions = report["regions"].as_array().unwrap().iter();
    let in_finish = regions.filter(|it| it["path"][0] == "finish").map(|it| format!("{} {}", it["path"], it["calls"]));
    let mut in_finish: Vec<_> = in_finish.map(|line| line.replace(['[', ']', '"'], "")).collect();
    in_finish.sort();
    let calls =
        ["cuLaunchKernel 1", "cudaDeviceSynchronize 1", "cudaLaunchKernel 3", "cudaMemcpy 1", "cudaMemcpyPeer 1"];
    assert_eq!(in_finish[1..], calls.map(|call| format!("finish,{call}")));
}

#[test]
fn a_linked_program_gets_cupti_only_when_it_starts_the_driver() {
    let sandbox = Sandbox::new();
    let output = succeed(&mut linked(&sandbox, "loaded init loaded known"));
    assert_eq!(text(&output.stdout), "without CUPTI\nwith CUPTI\n");
    assert_eq!(work(&profile(&sandbox)), KNOWN);
}

#[test]
fn a_caliper_channel_starts_tracing_before_or_after_the_driver() {
    let sandbox = Sandbox::new();
    let program = Double::of(12).compile(&sandbox, &source("channel.c"), &["-lcaliper"]);
    for order in ["before", "after"] {
        let output = succeed(sandbox.command(&program).arg(order));
        assert_eq!(text(&output.stderr), "");
        let report = text(&output.stdout);
        let row = report.lines().find(|line| line.contains("cudaLaunchKernel"));
        assert!(row.is_some_and(|row| row.contains(" 0.012345")), "{order}: {report}");
    }
}

#[test]
fn nothing_is_loaded_unless_it_is_wanted() {
    let sandbox = Sandbox::new();
    let (mut refused, mut unmeasured) = (launched(&sandbox, 12, "init a loaded"), linked(&sandbox, "init a loaded"));
    for command in [refused.env("HODO_WITH", "no-cuda"), unmeasured.env_remove("HODO_OUTPUT")] {
        assert_eq!(text(&succeed(command).stdout), "without CUPTI\n");
    }
}

#[test]
fn a_program_that_knows_nothing_of_hodo_is_traced() {
    let sandbox = Sandbox::new();
    let code = "#include <cuda_runtime_api.h>\nint main(void) { return cudaSetDevice(0) || cudaMemset(0, 0, 64); }";
    let program = Double::of(12).compile(&sandbox, &sandbox.write("plain.c", code), &[]);
    assert!(!text(&succeed(sandbox.command("ldd").arg(&program)).stdout).contains("libhodo"));
    succeed(sandbox.hodo(&["run", "-o", "r", "--"]).arg(program));
    assert_eq!(work(&profile(&sandbox)), ["cudaMemset: fill 1 64 64"]);
}

#[test]
fn a_kill_loses_only_what_came_after_the_latest_flush() {
    for (steps, kept) in [("init a b await-flush kill", "a b"), ("init a reset kill", "a")] {
        let sandbox = Sandbox::new();
        assert_eq!(run(&mut launched(&sandbox, 12, steps)).status.code(), Some(137));
        let profile = profile(&sandbox);
        assert_eq!(work(&profile), kernels(kept));
        assert_warns(&profile, "the latest GPU work may be missing");
    }
}

#[test]
fn exit_counts_what_still_runs_and_keeps_what_exit_handlers_launch() {
    let sandbox = Sandbox::new();
    succeed(&mut launched(&sandbox, 12, "init a endless"));
    assert_eq!(work(&profile(&sandbox)), kernels("a"));
    assert_warns(&profile(&sandbox), "1 GPU record was dropped: the vendor's library gave them no times");

    succeed(&mut launched(&sandbox, 12, "cuInit atexit a"));
    assert_eq!(work(&profile(&sandbox)), kernels("a late"));

    succeed(&mut launched(&sandbox, 12, "cuInit unload a"));
    assert_eq!(work(&profile(&sandbox)), kernels("a"));
}

#[test]
fn a_forked_child_leaves_cupti_and_its_records_to_the_parent() {
    let sandbox = Sandbox::new();
    succeed(&mut launched(&sandbox, 12, "init a fork b"));
    assert_eq!(work(&profile(&sandbox)), kernels("a b"));
}

#[test]
fn a_failure_inside_cupti_is_reported() {
    let sandbox = Sandbox::new();
    succeed(&mut launched(&sandbox, 13, "init a await-flush fail b"));
    assert_eq!(work(&profile(&sandbox)), kernels("a"));
    assert_warns(&profile(&sandbox), "cuda was measured only until CUPTI failed: no memory on the device");
}

#[test]
fn another_client_gets_cupti_whether_it_comes_first_or_later() {
    let sandbox = Sandbox::new();
    let rival = Double::of(12).compile(&sandbox, &source("rival.c"), &["-shared", "-fPIC", "-lcupti"]);
    for (steps, ours, warning) in [
        ("rival_start init b rival_stop", "", "cuda is not measured: another tool uses CUPTI"),
        ("init a rival_start b rival_stop", "a", "cuda was measured only until another tool asked for CUPTI"),
        ("init a rival_look_up b rival_stop", "a", "cuda was measured only until another tool asked for CUPTI"),
    ] {
        assert_eq!(text(&succeed(&mut launched(&sandbox, 12, steps)).stdout), "rival: b\n");
        assert_eq!(work(&profile(&sandbox)), kernels(ours));
        assert_warns(&profile(&sandbox), warning);
    }

    // One that the program starts with is seen even if it never subscribes.
    let output = succeed(linked(&sandbox, "rival_record init b rival_stop").env("LD_PRELOAD", rival));
    assert_eq!(text(&output.stdout), "rival: b\n");
    assert_warns(&profile(&sandbox), "cuda is not measured: another tool uses CUPTI");
}

#[test]
fn another_injected_tool_is_kept_and_named() {
    let sandbox = Sandbox::new();
    let code = "#include <stdio.h>\nint InitializeInjection(void) { return puts(\"injected\") >= 0; }";
    let tool = sandbox.compile(&sandbox.write("tool.c", code), &["-shared", "-fPIC"]);
    for mut command in [launched(&sandbox, 12, "init a loaded"), linked(&sandbox, "init a loaded")] {
        let output = succeed(command.env("CUDA_INJECTION64_PATH", &tool));
        assert_eq!(text(&output.stdout), "injected\nwithout CUPTI\n");
        assert_eq!(text(&output.stderr).matches("CUDA_INJECTION64_PATH names another tool").count(), 1);
    }
}
