//! What is kept, and what is said, when things go wrong.

use hodo_format::directory::{Choice, Run};
use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process, setrlimit};
use serde_json::{Value, json};

use super::*;
use crate::support::keeps;

fn warns(report: &Value, text: &str) -> bool {
    report["warnings"].as_array().unwrap().iter().any(|warning| warning.as_str().unwrap().contains(text))
}

#[test]
fn a_kill_keeps_what_was_delivered_and_the_log_has_the_long_operations() {
    let sandbox = play("surviving::a_kill_keeps_what_was_delivered_and_the_log_has_the_long_operations", || {
        let (launch, mut batch) = (call("cudaLaunchKernel", || {}), Batch::open());
        for (start_ns, length_ns) in [(0, 99_999), (MS, 100_000)] {
            batch.add(&Operation { launch, ..kernel("k", start_ns, length_ns) });
        }
        kill_process(getpid(), Signal::KILL).unwrap();
    });
    let report = sandbox.report(RECORDING);
    assert!(keeps(&report["gpu"], &json!({"operations": 2, "devices": [{"busy_s": 199_999e-9}]})), "{report:#}");
    assert!(warns(&report, "the latest GPU work may be missing"));

    let run = Run::find(&sandbox.path(RECORDING), Choice::Newest).unwrap();
    let mut lengths = Vec::new();
    let note = |_: &_, logged: hodo_format::gpu::Logged| {
        lengths.push(logged.end_ns - logged.start_ns);
        Ok::<_, hodo_format::Error>(())
    };
    run.read(&run.parts[0]).unwrap().0.read_gpu_log(note).unwrap();
    assert_eq!(lengths, [100_000]);
}

#[test]
fn each_loss_has_its_cause_and_records_count_after_the_end() {
    let sandbox = play("surviving::each_loss_has_its_cause_and_records_count_after_the_end", || {
        let good = kernel("k", 0, MS);
        hodo_record::finish(0);
        gpu::dropped(7, "no buffer");
        deliver([Operation { start_ns: 0, ..good }, Operation { end_ns: 0, ..good }, Operation { end_ns: 1, ..good }]);
        deliver((0..3000).map(|stream| Operation { stream, ..good }));
    });
    let report = sandbox.report(RECORDING);
    let dropped = json!([
        {"cause": "no buffer", "count": 7},
        {"cause": "the vendor's library gave them no times", "count": 2},
        {"cause": "they ended before they began", "count": 1},
    ]);
    assert!(keeps(&report["gpu"], &json!({"operations": 3000, "dropped": dropped, "devices": [{"busy_s": 0.001}]})));
    let streams = report["gpu"]["devices"][0]["streams"].as_array().unwrap();
    assert!(streams.len() == 1025 && keeps(&streams[0], &json!({"id": null, "count": 3000 - 1024})));
    assert!(warns(&report, "7 GPU records were dropped: no buffer") && !warns(&report, "may be missing"));
}

#[test]
fn on_a_full_disk_the_log_stops_and_known_cells_go_on() {
    const MANY: u64 = 50_000;
    let sandbox = play("surviving::on_a_full_disk_the_log_stops_and_known_cells_go_on", || {
        setrlimit(Resource::Fsize, Rlimit { current: Some(64 << 10), maximum: Some(64 << 10) }).unwrap();
        deliver((0..MANY).map(|step| kernel("old", step * MS, MS)));
        (0..1000).for_each(|name| deliver([kernel(&format!("new {name}"), 0, MS), kernel("old", 0, MS)]));
    });
    let report = sandbox.report(RECORDING);
    let (gpu, dropped) = (&report["gpu"], &report["gpu"]["dropped"][0]);
    assert!(keeps(&gpu["kernels"][0], &json!({"name": "old", "count": MANY + 1000})));
    assert_eq!(dropped["cause"], "the recording had no room for them");
    assert_eq!(gpu["operations"].as_u64().unwrap() + dropped["count"].as_u64().unwrap(), MANY + 2000);
    assert!(warns(&report, "GPU operations had no room in the timeline"));
}
