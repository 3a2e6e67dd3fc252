//! Caliper's interfaces, beside the real Caliper where its prefix is given.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::regions::{Mode, pairs};
use super::{Bench, best, numbers, row, timed};
use crate::shell::capture;

const PAIRS: usize = 2_000_000;
const TRACE: &str = "trace.cali";
const QUERIED_BYTES: f64 = 200e6;
const QUERY: &str = "select path, sum(time.duration.ns) group by path format table";

pub fn run(bench: &Bench) -> Result<()> {
    let compile = |name, prefix: &Path| bench.compile("pairs.c", name, prefix, "-DCALIPER -lcaliper");
    let (ours, native) =
        (compile("macros", &bench.prefix())?, bench.compile("pairs.c", "pairs", &bench.prefix(), "-lhodo")?);
    let theirs = bench.caliper.as_deref().map(|prefix| compile("real-macros", prefix)).transpose()?;

    for (what, mode) in [("idle", Mode::Idle), ("profiling", Mode::Profile)] {
        let pair_ns = |program| pairs(bench, program, mode, &format!("1 1 in-turn {PAIRS}")).map(|[ns, ..]| ns);
        let [macros, native] = best(15, || Ok([pair_ns(&ours)?, pair_ns(&native)?]))?;
        row(&format!("`CALI_MARK_BEGIN/END`, {what}"), "ns", macros, ("`hodo_begin/end`", native), Some(1.1));
    }
    match &theirs {
        Some(theirs) => beside_caliper(bench, &ours, theirs)?,
        None => eprintln!("The rows beside Caliper are skipped: they need --caliper PREFIX."),
    }
    query(bench, &ours)
}

/// Runs `pairs.c` under a config. Returns the nanoseconds of a pair, and the seconds outside its timed loops.
fn configured(bench: &Bench, program: &Path, config: &str, names: usize, count: usize) -> Result<[f64; 2]> {
    bench.remove(TRACE)?;
    let (printed, wall_s) =
        timed(bench.command(program, &format!("1 {names} in-turn {count}")).env("CALI_CONFIG", config))?;
    let [pair_ns, floor_ns] = numbers(&printed)?;
    Ok([pair_ns, wall_s - (pair_ns + floor_ns) * count as f64 / 1e9])
}

fn trace_config() -> String {
    format!("event-trace(output={TRACE})")
}

fn beside_caliper(bench: &Bench, ours: &Path, theirs: &Path) -> Result<()> {
    let both = |config: &str, names, count| {
        best(3, || {
            let (ours, theirs) =
                (configured(bench, ours, config, names, count)?, configured(bench, theirs, config, names, count)?);
            Ok([ours[0], theirs[0], ours[1], theirs[1]])
        })
    };
    for (what, config, names, count) in [
        ("no config", "", 1, PAIRS),
        ("`runtime-report`", "runtime-report", 1, PAIRS),
        ("`runtime-report`, 10,000 siblings", "runtime-report", 10_000, PAIRS / 10),
    ] {
        let [ours, theirs, ..] = both(config, names, count)?;
        row(&format!("`CALI_MARK_BEGIN/END`, {what}"), "ns", ours, ("Caliper", theirs), None);
    }
    let [our_pair, their_pair, our_s, their_s] = both(&trace_config(), 50, PAIRS)?;
    row("`CALI_MARK_BEGIN/END`, `event-trace`", "ns", our_pair, ("Caliper", their_pair), None);
    let millions = 2.0 * PAIRS as f64 / 1e6;
    row("writing a million events as `.cali`", "s", our_s / millions, ("Caliper", their_s / millions), Some(0.2));
    Ok(())
}

fn query(bench: &Bench, program: &Path) -> Result<()> {
    configured(bench, program, &trace_config(), 50, PAIRS / 10)?;
    let count = (PAIRS / 10) as f64 * QUERIED_BYTES / bench.size(TRACE)?;
    configured(bench, program, &trace_config(), 50, count as usize)?;
    let query = |mut command: Command| timed(command.args(["-q", QUERY, TRACE])).map(|(_, seconds)| seconds);
    let [ours, floor] = best(7, || Ok([query(bench.hodo("query"))?, timed(&mut bench.command("md5sum", TRACE))?.1]))?;
    let what = format!("grouped sum over a {:.0} MB `.cali` trace", bench.size(TRACE)? / 1e6);
    row(&what, "s", ours, ("`md5sum`", floor), Some(0.5));
    if let Some(prefix) = &bench.caliper {
        row("the same", "s", ours, ("Caliper", query(bench.command(prefix.join("bin/cali-query"), ""))?), None);
    }

    configured(bench, program, &trace_config(), 50, 10 * count as usize)?;
    let mut measured = bench.hodo("run --quiet --no-sample -o query.hodo --");
    capture(measured.arg(bench.prefix().join("bin/hodo")).args(["query", "-q", QUERY, TRACE]))?;
    let peak = bench.report("query.hodo")?["run"]["usage"]["peak_resident_bytes"]
        .as_f64()
        .context("the report has no peak")?;
    row(
        &format!("its peak memory over {:.1} GB", bench.size(TRACE)? / 1e9),
        "MB",
        peak / 1e6,
        ("budget", 100.0),
        Some(1.0),
    );
    bench.remove(TRACE)
}
