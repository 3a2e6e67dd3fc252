//! The doubles' known work in Perfetto and in DuckDB.

use serde_json::json;

use super::workload;
use crate::support::exports::{ask_duckdb, ask_perfetto};
use crate::support::{Sandbox, succeed};

#[test]
fn each_operation_is_exported_with_its_launch() {
    let sandbox = Sandbox::new();
    succeed(
        sandbox.hodo(&["run", "--trace", "--no-sample", "-o", "rec", "--"]).arg(workload(12)).args(["init", "known"]),
    );
    let expected = json!([
        ["axpy", "cudaLaunchKernel", 3, 6000, null],
        ["copy device to host", "cudaMemcpy", 1, 1024, 1024],
        ["copy host to device", "cudaMemcpy", 1, 4096, 4096],
        ["copy peer to peer", "cudaMemcpyPeer", 1, 2048, 2048],
        ["direct", "cuLaunchKernel", 1, 900, null],
        ["fill", "cudaMemset", 1, 512, 512],
        ["first", "cudaGraphLaunch", 2, 600, null],
        ["reduce", "cudaLaunchKernel", 3, 1500, null],
        ["second", "cudaGraphLaunch", 2, 1400, null],
        ["work", "cudaLaunchKernel", 2000, 1_199_000, null],
    ]);
    let [flows, streams] = ask_perfetto(
        &sandbox,
        "",
        [
            "select work.name, coalesce(call.name, launch.name), count(*), sum(work.dur), sum(extract_arg(work.arg_set_id, 'debug.bytes'))
             from flow join slice work on slice_in = work.id join slice launch on slice_out = launch.id
             left join slice call on launch.parent_id = call.id group by 1, 2 order by 1",
            "select substr(track.name, 1, 12), count(distinct track.name), count(*), max(depth) from slice
             join track on track_id = track.id where category in ('kernel', 'copy', 'fill') group by 1 order by 1",
        ],
    );
    let mut in_turn = expected.clone();
    in_turn[8][1] = json!("first");
    assert_eq!(flows, in_turn);
    assert_eq!(streams, json!([["GPU 0 stream", 2, 15, 0], ["GPU 1 stream", 2, 2000, 0]]));

    let operations = "select work.name, call.name, count(*), sum(duration_ns), sum(bytes)
        from gpu_operations work join regions call using (region) group by all order by 1";
    let totals = "select work.name, call.name, sum(count), round(sum(time_s) * 1e9)::bigint, sum(bytes)
        from gpu_work work join regions call using (region) group by all order by 1";
    let devices =
        "select vendor, model, count(*) from gpu_streams join gpu_devices using (device) group by all order by 2";
    let [all_operations, all_totals, devices] = ask_duckdb(&sandbox, "", [operations, totals, devices]);
    assert_eq!((&all_operations, &all_totals), (&expected, &expected));
    assert_eq!(devices, json!([["nvidia", "Double A100", 2], ["nvidia", "Double B100", 2]]));
    let of_workers = json!([expected[9]]);
    assert_eq!(ask_duckdb(&sandbox, "--region ^worker$", [operations, totals]), [of_workers.clone(), of_workers]);
}
