//! `cuda`, with the real PerfWorks of each release.

use serde_json::{Value, json};

use super::{Machine, client};
use crate::support::{keeps, run, succeed, text, vendor};

const BYTES: &str = "cuda:::dram__bytes_read.sum";

#[test]
fn each_release_counts_known_work_through_papi() {
    for release in 11..=13 {
        Machine::with_cuda(release).output(client(), "counting");
    }
}

#[test]
fn a_program_that_names_no_event_of_a_gpu_starts_no_driver() {
    let machine = Machine::with_cuda(12);
    machine.output(client(), "cpu_only");
    assert_eq!(machine.starts(), "");
}

#[test]
fn regions_and_the_whole_run_share_a_session_that_ends_before_the_driver() {
    let machine = Machine::with_cuda(12);
    succeed(
        machine.command("hodo", &format!("run -o r --no-sample --counters {BYTES} --")).arg(client()).arg("annotated"),
    );
    let report = machine.sandbox.report("r");
    let expected = json!({
        "run": {"counters": {BYTES: 131 * 32}},
        "counters": [{"event": "cuda:::dram__bytes_read:stat=sum:device=0", "unit": "bytes"}],
        "regions": [{"path": ["solve"], "counters": {BYTES: 30 * 32}}],
        "warnings": [],
    });
    assert!(keeps(&report, &expected), "{report:#}");
}

#[test]
fn avail_tells_the_metrics_that_take_several_passes() {
    let listing =
        Machine::with_cuda(13).output("hodo", "avail events -r ^cuda:::(sm__throughput|dram__bytes)[.:] --format json");
    let expected = json!({"events": [
        {"name": "cuda:::dram__bytes:stat=sum:device=0", "unit": "bytes", "kind": "sum", "available": true},
        {"name": "cuda:::sm__throughput.pct_of_peak_sustained_elapsed:stat=avg:device=0", "unit": "%", "available": false},
    ]});
    assert!(keeps(&serde_json::from_str::<Value>(&listing).unwrap(), &expected), "{listing}");
    assert!(listing.contains("several runs"));
}

#[test]
fn a_mistyped_metric_gets_the_nearest() {
    let said = text(&run(&mut Machine::with_cuda(11).command("hodo", "avail -e cuda:::dram__bytes_raed.sum")).stderr);
    assert!(said.contains(&format!("did you mean `{BYTES}`")), "{said}");
}

#[test]
fn a_refusal_comes_with_its_remedy() {
    let forbidden = Machine::with_cuda(12).with("DOUBLE_REFUSAL", "35");
    let said = text(&succeed(&mut forbidden.command(client(), "refused")).stderr);
    assert!(said.contains("ERR_NVGPUCTRPERM") && said.contains("NVreg_RestrictProfilingToAdminUsers=0"), "{said}");
    for (machine, cause) in [
        (forbidden, "ERR_NVGPUCTRPERM"),
        (Machine::with_cuda(12).with("DOUBLE_REFUSAL", "26"), "dcgmi profile --pause"),
        (Machine::with_cuda(12).with("DOUBLE_START", "100"), "finds no GPU"),
        (Machine::with_cuda(12).with("DOUBLE_VERSION", "140000"), "140000"),
        (Machine::with_cuda(12).with("HODO_CUPTI", "/nowhere"), "where no libcupti loads"),
        // The real one knows that the double is no driver.
        (Machine::with_cuda(11).with("HODO_CUPTI", vendor("cuda-11/lib")), "CUPTI"),
        (Machine::with_cuda(13).with("HODO_CUPTI", vendor("cuda-13/lib")), "libcupti"),
    ] {
        let reason = machine.reason("cuda");
        assert!(reason.contains(cause), "{reason}");
    }
}
