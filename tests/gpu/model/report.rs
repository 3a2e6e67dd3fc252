//! What the views and queries make of it.

use std::time::Duration;

use hodo_record::gpu::{Direction, Kind, Operation};
use serde_json::{Value, json};

use super::*;
use crate::support::{keeps, succeed, text};

/// 10 s from the first start to the last end. The copy back overlaps the second stencil by 0.5 s, so 7 s are busy.
fn solver() {
    let mut work = Vec::new();
    let copy = |direction, start, length, bytes, launch| Operation {
        kind: Kind::Copy(direction),
        stream: 2,
        bytes,
        launch,
        ..kernel("", start * MS, length * MS)
    };
    region("main", || {
        region("load", || work.push(copy(Direction::HostToDevice, 0, 500, 4 << 30, call("cudaMemcpy", || {}))));
        region("solve", || {
            for (start, length) in [(1000, 1000), (3000, 3000)] {
                let launch = call("cudaLaunchKernel", || {});
                work.push(Operation { launch, ..kernel("_Z7stencilIdEvPT_i", start * MS, length * MS) });
            }
            work.push(copy(Direction::DeviceToHost, 5500, 1000, 1 << 30, call("cudaMemcpy", || {})));
            let spawner = hodo_record::spawner().unwrap();
            let worker = move || {
                hodo_record::work_for(spawner);
                Operation { launch: call("cudaLaunchKernel", || {}), ..kernel("reduce", 7000 * MS, 1500 * MS) }
            };
            work.push(std::thread::Builder::new().name("helper".into()).spawn(worker).unwrap().join().unwrap());
        });
        region("idle", || std::thread::sleep(Duration::from_millis(5)));
    });
    work.push(kernel("reduce", 9500 * MS, 500 * MS));
    deliver(work.into_iter().rev());
}

fn hodo(sandbox: &Sandbox, arguments: &[&str]) -> String {
    text(&succeed(&mut sandbox.hodo(arguments)).stdout)
}

fn report(sandbox: &Sandbox, flags: &[&str]) -> String {
    hodo(sandbox, &[&["report", RECORDING], flags].concat())
}

fn json_report(sandbox: &Sandbox, flags: &[&str]) -> Value {
    serde_json::from_str(&report(sandbox, &[&["--format", "json"], flags].concat())).unwrap()
}

/// Whether some line has these words, in this order.
#[track_caller]
fn assert_line(page: &str, words: &[&str]) {
    let has_all = |line: &str| words.iter().try_fold(line, |rest, word| Some(rest.split_once(word)?.1)).is_some();
    assert!(page.lines().any(has_all), "no line has {words:?}:\n{page}");
}

#[test]
fn json_has_the_known_times_under_their_regions() {
    let sandbox = play("report::json_has_the_known_times_under_their_regions", solver);
    let report = json_report(&sandbox, &[]);
    let expected = json!({
        "time_s": 7.5, "operations": 6, "dropped": [], "unknown_launch": {"count": 1, "time_s": 0.5},
        "devices": [{
            "vendor": "nvidia", "number": 0, "model": "Model X", "busy_s": 7, "busy_doubt_s": 0, "idle_s": 3, "span_s": 10,
            "streams": [{"number": 1, "time_s": 6}, {"number": 2, "time_s": 1.5}],
        }],
        "kernels": [
            {"name": "stencil<double>", "count": 2, "time_s": 4, "min_s": 1, "max_s": 3, "bytes": null},
            {"name": "reduce", "regions": [{"path": null, "time_s": 0.5}, {"path": ["main", "solve"], "time_s": 1.5}]},
        ],
        "copies": [
            {"direction": "device_to_host", "bytes": 1 << 30, "bytes_per_s": 1 << 30},
            {"direction": "host_to_device", "bytes": 4u64 << 30, "bytes_per_s": 8u64 << 30},
        ],
    });
    assert!(keeps(&report["gpu"], &expected), "{:#}", report["gpu"]);
    let region = |path: Value| report["regions"].as_array().unwrap().iter().find(|it| it["path"] == path).unwrap();
    assert_eq!(region(json!(["main"]))["gpu"], json!({"inclusive_s": 7.0, "exclusive_s": 0.0, "operations": 5}));
    assert_eq!(region(json!(["main", "solve", "cudaLaunchKernel"]))["gpu"]["exclusive_s"], 5.5);
    assert_eq!(region(json!(["main", "idle"]))["gpu"], Value::Null);
    assert_eq!(report["warnings"], json!(["no region has 1 of the GPU operations: their launch is unknown"]));
    assert_eq!(report["findings"].as_array().unwrap().iter().find(|it| it["kind"].to_string().contains("gpu")), None);

    for (filter, seconds) in [(["--region", "load"], 0.5), (["--thread", "helper"], 1.5), (["--region", "idle"], 0.0)] {
        assert_eq!(json_report(&sandbox, &filter)["gpu"]["time_s"], seconds, "{filter:?}");
    }
}

#[test]
fn the_summary_and_the_view_show_devices_kernels_and_copies() {
    let sandbox = play("report::the_summary_and_the_view_show_devices_kernels_and_copies", solver);
    let (summary, view) = (report(&sandbox, &[]), report(&sandbox, &["--view", "gpu"]));
    for page in [&summary, &view] {
        assert_line(page, &["70.0%", "30.0%", "7.00 s", "0: Model X"]);
        assert_line(page, &["53.3%", "4.00 s", "2", "2.00 s", "1.00 s", "3.00 s", "stencil<double>", "in solve"]);
        assert_line(page, &["500 ms", "4.00 GiB", "8.00 GiB/s", "copy host to device", "in load"]);
    }
    assert_line(&summary, &["exclusive", "GPU", "calls"]);
    assert_line(&summary, &["6.50 s", "solve"]);
    assert_line(&view, &["1.50 s", "    » reduce"]);
    assert_line(&view, &["500 ms", "[launch unknown]"]);
    assert_line(&view, &["1.50 s", "15.0%", "2 of GPU 0"]);
    // Its CPU time alone would not keep it.
    assert_line(&report(&sandbox, &["--view", "regions", "--min-percent", "70"]), &["5.50 s", "cudaLaunchKernel"]);
    assert_line(&report(&sandbox, &["--view", "gpu", "--region", "load"]), &["include the work that is not selected"]);
    assert_line(&report(&sandbox, &["--view", "gpu", "--region", "idle"]), &["Nothing passes the filters."]);
}

#[test]
fn a_run_without_gpu_work_says_nothing_of_it() {
    let sandbox = play("report::a_run_without_gpu_work_says_nothing_of_it", || region("main", || {}));
    assert!(!report(&sandbox, &[]).contains("GPU"));
    assert_eq!(json_report(&sandbox, &[])["gpu"], Value::Null);
    assert_line(&report(&sandbox, &["--view", "gpu"]), &["No GPU work was measured."]);
}

#[test]
fn totals_traces_and_exports_give_queries_the_same_sums() {
    const QUERY: &str = "select gpu.name, sum(gpu.count), sum(gpu.duration.ns), sum(gpu.bytes) where region=solve, gpu.kind \
                         group by gpu.name order by gpu.name format expand";
    for trace in ["0", "1"] {
        let sandbox = Sandbox::new();
        let mut command = player(&sandbox, "report::totals_traces_and_exports_give_queries_the_same_sums", solver);
        succeed(command.env("HODO_TRACE", trace));
        hodo(&sandbox, &["export", RECORDING, "--format", "cali", "-o", "run.cali"]);
        for input in [RECORDING, "run.cali"] {
            assert_eq!(
                hodo(&sandbox, &["query", "-q", QUERY, input]),
                "gpu.name=copy device to host,sum#gpu.count=1,sum#gpu.duration.ns=1000000000,sum#gpu.bytes=1073741824\n\
                 gpu.name=stencil<double>,sum#gpu.count=2,sum#gpu.duration.ns=4000000000\n"
            );
        }
        let starts =
            hodo(&sandbox, &["query", "-q", "select gpu.start.ns where gpu.start.ns format expand", RECORDING]);
        assert_eq!(starts.lines().count(), if trace == "1" { 6 } else { 0 });
    }
}

#[test]
fn ranks_are_merged_by_kernel_and_many_devices_by_model() {
    let workload = || {
        let rank: u64 = std::env::var("PMIX_RANK").unwrap().parse().unwrap();
        region("step", || {
            let first = Operation { launch: call("cudaLaunchKernel", || {}), ..kernel("k", 0, (rank + 1) * 1000 * MS) };
            deliver([first, kernel("last", 10_000 * MS, 0)]);
        });
    };
    let sandbox = Sandbox::new();
    for rank in 0..9 {
        let mut command = player(&sandbox, "report::ranks_are_merged_by_kernel_and_many_devices_by_model", workload);
        succeed(command.env("PMIX_NAMESPACE", "job").env("PMIX_RANK", rank.to_string()));
    }
    let spread = json!({"min_s": 1, "mean_s": 5, "max_s": 9, "min_rank": 0, "max_rank": 8});
    assert!(keeps(&json_report(&sandbox, &[])["gpu"]["kernels"][0], &json!({"time_s": 45, "ranks": spread})));
    assert!(keeps(&json_report(&sandbox, &["--rank", "2"])["gpu"], &json!({"time_s": 3, "devices": [{"rank": 2}]})));
    let summary = report(&sandbox, &[]);
    assert_line(&summary, &["50.0%", "9 × Model X", "10.0% in rank 0 to 90.0% in rank 8"]);
    assert_line(&summary, &["5.00 s", "step"]);
    // The ranks may share the device.
    assert!(!report(&sandbox, &["--rank", "0"]).contains("mostly idle"));
}

fn findings(sandbox: &Sandbox) -> Vec<(String, Value)> {
    let report = json_report(sandbox, &[]);
    let all = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it["kind"].as_str().unwrap().to_owned(), it["path"].clone()));
    let mut found: Vec<_> = all.filter(|(kind, _)| kind.starts_with("gpu")).collect();
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found
}

#[test]
fn idleness_and_copies_are_found() {
    let sandbox = play("report::idleness_and_copies_are_found", || {
        region("halo", || {
            let (kind, launch) = (Kind::Copy(Direction::HostToDevice), call("cudaMemcpy", || {}));
            deliver([Operation { kind, launch, bytes: 1 << 30, ..kernel("", 0, 20_000 * MS) }]);
        });
        deliver([kernel("k", 99_000 * MS, 1000 * MS)]);
    });
    assert_eq!(findings(&sandbox), [("gpu-copies".into(), json!(["halo"])), ("gpu-idle".into(), json!([]))]);
    assert_line(&report(&sandbox, &[]), &["It works for 21.0 s (21.0%) of the 100 s"]);
}

#[test]
fn tiny_kernels_are_found_unless_a_graph_launches_them() {
    let sandbox = play("report::tiny_kernels_are_found_unless_a_graph_launches_them", || {
        let pause = |micros| move || std::thread::sleep(Duration::from_micros(micros));
        let tiny = |step: u64, launch| Operation { launch, ..kernel("axpy", 2000 * step, 2000) };
        region("plain", || (0..2000).for_each(|step| deliver([tiny(step, call("cudaLaunchKernel", pause(100)))])));
        region("graph", || {
            let launch = call("cudaGraphLaunch", pause(100_000));
            deliver((2000..4000).map(|step| tiny(step, launch)));
        });
    });
    assert_eq!(findings(&sandbox), [("gpu-tiny-kernels".into(), json!(["plain"]))]);
}
