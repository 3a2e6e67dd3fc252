//! What a call of an instrumented function costs, and what it costs to patch a large library.

use anyhow::{Result, ensure};

use super::{Bench, best, numbers, row};
use crate::setup;
use crate::shell::capture;

const CALLS: u64 = 3_000_000;
const RECORDING: &str = "calls.hodo";
const TRACE: &str = "uftrace.data";

pub fn run(bench: &Bench) -> Result<()> {
    setup::packages("uftrace")?;
    let prologue = if cfg!(target_arch = "x86_64") { "" } else { "-fpatchable-function-entry=2" };
    for (what, flags, patch) in
        [("a patched call", prologue, "-P measured"), ("a call with compiled hooks", "-finstrument-functions", "")]
    {
        let program = bench.compile("function_calls.c", "function_calls", &bench.prefix(), flags)?;
        let time =
            |mut command: std::process::Command| numbers::<2>(&capture(command.arg(&program).arg(CALLS.to_string()))?);
        let [ours, traced, floor, peer] = best(5, || {
            bench.remove(TRACE)?;
            let [peer, _] =
                time(bench.command("uftrace", &format!("record --no-libcall --no-event -d {TRACE} {patch}")))?;
            let record = |options: &str| {
                bench.remove(RECORDING)?;
                time(bench.hodo(&format!("run -q -o {RECORDING} --instrument ^measured$ {options} --")))
            };
            let ([traced, _], [ours, floor]) = (record("--trace")?, record("")?);
            Ok([ours, traced, floor, peer])
        })?;
        let report = bench.report(RECORDING)?;
        ensure!(report["regions"][0]["calls"] == CALLS + 1, "the calls were not all counted: {}", report["warnings"]);
        row(what, "ns", ours, ("two clock reads", floor), Some(2.0));
        row(&format!("{what}, traced"), "ns", traced, ("uftrace", peer), Some(1.0));
    }
    bench.remove(TRACE)?;
    bench.remove(RECORDING)
}
