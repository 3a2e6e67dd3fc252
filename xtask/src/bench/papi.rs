//! PAPI's interface, beside a raw read, and beside the real PAPI where its prefix is given.

use std::path::Path;

use anyhow::Result;

use super::{Bench, best, numbers, row};
use crate::shell::capture;

const EVENTS: &str = "perf::TASK-CLOCK,perf::PAGE-FAULTS,perf::MINOR-FAULTS,perf::MAJOR-FAULTS";

struct Costs {
    /// See `papi_calls.c` for the figures of each.
    init: [f64; 2],
    calls: [f64; 6],
    regions: [f64; 2],
}

fn measure<const N: usize>(bench: &Bench, program: &Path, words: &str) -> Result<[f64; N]> {
    let mut command = bench.command(program, words);
    let printed = capture(command.env("PAPI_EVENTS", EVENTS).env_remove("PAPI_OUTPUT_DIRECTORY"))?;
    bench.remove("papi_hl_output")?;
    numbers(&printed)
}

fn costs(bench: &Bench, program: &Path) -> Result<Costs> {
    Ok(Costs {
        init: best(15, || measure(bench, program, "init"))?,
        calls: best(5, || measure(bench, program, "calls"))?,
        regions: measure(bench, program, "regions 1000000")?,
    })
}

pub fn run(bench: &Bench) -> Result<()> {
    let compile = |name, prefix: &Path| bench.compile("papi_calls.c", name, prefix, "-lpapi");
    let program = compile("papi-calls", &bench.prefix())?;
    let ours = costs(bench, &program)?;
    let [raw, read, reset, accum, start_stop, clock] = ours.calls;
    row("`PAPI_read`, 4 software events", "ns", read, ("raw group `read`", raw), Some(1.05));
    row("`PAPI_reset`", "ns", reset, ("`PAPI_read`", read), Some(1.1));
    row("`PAPI_accum`", "ns", accum, ("`PAPI_read`", read), Some(1.1));
    let ([pair, many_kib], [_, few_kib]) = (ours.regions, measure(bench, &program, "regions 10000")?);
    row("memory after a million high-level regions", "KiB", many_kib, ("after 10,000", few_kib), Some(1.1));

    let pairs = bench.compile("pairs.c", "pairs", &bench.prefix(), "-lhodo")?;
    for (what, events) in [("those events", EVENTS), ("`net:::lo:rx:bytes`", "net:::lo:rx:bytes")] {
        let mut hodo = bench.hodo(&format!("run --quiet --no-sample --counters {events} -o counted.hodo --"));
        hodo.arg(&pairs).args(["1", "1", "in-turn", "20000"]);
        let [pair] = best(3, || numbers(&capture(&mut hodo)?))?;
        row(&format!("`hodo_begin/end`, counting {what}"), "ns", pair, ("two raw reads", 2.0 * raw), None);
    }

    let Some(prefix) = &bench.papi else {
        eprintln!("The rows beside PAPI are skipped: they need --papi PREFIX.");
        return Ok(());
    };
    let theirs = costs(bench, &compile("real-papi-calls", prefix)?)?;
    for (what, unit, ours, theirs, most) in [
        ("`PAPI_read`", "ns", read, theirs.calls[1], None),
        ("`PAPI_reset`", "ns", reset, theirs.calls[2], None),
        ("`PAPI_accum`", "ns", accum, theirs.calls[3], None),
        ("`PAPI_start` plus `PAPI_stop`", "ns", start_stop, theirs.calls[4], Some(0.33)),
        ("`PAPI_get_real_nsec`", "ns", clock, theirs.calls[5], Some(0.2)),
        ("`PAPI_library_init`", "µs", ours.init[0] / 1e3, theirs.init[0] / 1e3, Some(0.1)),
        ("from there to the first count", "µs", ours.init[1] / 1e3, theirs.init[1] / 1e3, None),
        ("high-level begin plus end", "ns", pair, theirs.regions[0], None),
        ("memory after a million of those", "KiB", many_kib, theirs.regions[1], None),
    ] {
        row(what, unit, ours, ("PAPI", theirs), most);
    }
    Ok(())
}
