//! What the vendors' ranges cost when hodo receives them, and hodo's regions when it forwards them.

use anyhow::{Result, ensure};

use super::{Bench, best, numbers, row};
use crate::setup;
use crate::shell::capture;

const RECORDING: &str = "marks.hodo";

pub fn run(bench: &Bench) -> Result<()> {
    let (vendors, prefix) = (setup::vendors()?, bench.prefix());
    // Flags are split at blanks, which the path may have.
    std::os::unix::fs::symlink(vendors, bench.directory.join("marks-vendors"))?;
    let tool =
        bench.compile("silent_tool.c", "libroctx64.so", &prefix, "-shared -fPIC -Imarks-vendors/cuda-13/include")?;
    let flags = "-Imarks-vendors/cuda-13/include -Imarks-vendors/rocm/include -Imarks-vendors/itt/include \
                 marks-vendors/itt/ittnotify/ittnotify_static.c ./libroctx64.so -lhodo -ldl";
    let program = bench.compile("marks.c", "marks", &prefix, flags)?;

    for (what, case, most) in [
        ("NVTX range, received", "nvtx", Some(2.0)),
        ("NVTX range in a domain, registered name", "registered", Some(2.0)),
        ("NVTX range in a domain, registered name of 40 bytes", "long", Some(2.0)),
        ("NVTX range from start to end", "started", None),
        ("ITT task, received", "itt", None),
        ("ROCTx range, received", "roctx", None),
    ] {
        let [ours, floor] = best(3, || {
            bench.remove(RECORDING)?;
            let mut command = bench.command(&program, case);
            numbers(&capture(
                command.env("HODO_OUTPUT", RECORDING).env("HODO_SAMPLE", "off").env("HODO_WITH", "nvtx,itt"),
            )?)
        })?;
        ensure!(bench.report(RECORDING)?["regions"][1]["calls"] == 2_000_000, "{what}: the ranges did not arrive");
        row(what, "ns", ours, ("two clock reads", floor), most);
    }
    for target in ["nvtx", "roctx", "itt"] {
        let [ours, floor] = best(3, || {
            let mut command = bench.command(&program, "hodo");
            command.env("NVTX_INJECTION64_PATH", &tool).env("INTEL_LIBITTNOTIFY64", &tool);
            numbers(&capture(command.env("HODO_FORWARD", target))?)
        })?;
        row(
            &format!("begin/end, only forwarded to an empty {target} tool"),
            "ns",
            ours,
            ("two clock reads", floor),
            None,
        );
    }
    bench.remove(RECORDING)
}
