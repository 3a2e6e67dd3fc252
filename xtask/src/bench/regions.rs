//! What a begin/end pair costs, and what a trace takes.

use std::path::Path;

use anyhow::Result;

use super::{Bench, best, numbers, row};
use crate::shell::capture;

const PAIRS: usize = 5_000_000;
pub const RECORDING: &str = "pairs.hodo";

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Idle,
    Profile,
    Trace,
}

/// Runs `pairs.c`, which explains the arguments and the result.
pub fn pairs(bench: &Bench, program: &Path, mode: Mode, arguments: &str) -> Result<[f64; 3]> {
    bench.remove(RECORDING)?;
    let mut command = bench.command(program, arguments);
    if mode != Mode::Idle {
        command.env("HODO_OUTPUT", RECORDING).env("HODO_SAMPLE", "off");
        command.env("HODO_TRACE", if mode == Mode::Trace { "on" } else { "off" });
    }
    numbers(&capture(&mut command)?)
}

pub fn run(bench: &Bench) -> Result<()> {
    let program = bench.compile("pairs.c", "pairs", &bench.prefix(), "-lhodo")?;
    let cases = [
        ("idle", Mode::Idle, "1 in-turn", 0.6),
        ("profiling", Mode::Profile, "1 in-turn", 1.2),
        ("tracing", Mode::Trace, "1 in-turn", 1.4),
        ("10,000 siblings in turn", Mode::Profile, "10000 in-turn", 3.0),
        ("10,000 siblings at random", Mode::Profile, "10000 at-random", 3.0),
    ];
    for (threads, label) in [(1, ""), (2, ", 2 threads")] {
        for (what, mode, names, most) in cases {
            let [ours, floor, _] = best(3, || pairs(bench, &program, mode, &format!("{threads} {names} {PAIRS}")))?;
            row(&format!("begin/end, {what}{label}"), "ns", ours, ("two clock reads", floor), Some(most));
        }
    }

    let peak_mib =
        |visits| pairs(bench, &program, Mode::Trace, &format!("1 100 in-turn {visits}")).map(|[.., kib]| kib / 1024.0);
    let (short, long) = (peak_mib(PAIRS)?, peak_mib(20 * PAIRS)?);
    row("trace size per visit", "B", bench.size(RECORDING)? / (20 * PAIRS) as f64, ("budget", 6.0), Some(1.0));
    row("peak memory, tracing 100 million visits", "MiB", long, ("5 million", short), Some(1.25));
    bench.remove(RECORDING)
}
