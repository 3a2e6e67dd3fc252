//! Sampling LAMMPS at 1 kHz, beside `perf record --call-graph dwarf`.

use anyhow::{Context, Result};

use super::{Bench, best, numbers, row, timed};
use crate::setup;
use crate::shell::{capture, repository};

const ROUNDS: usize = 7;
const HOTTEST: &str = "LAMMPS_NS::PairLJCut::compute";
const PERF_RECORD: &str =
    "record --quiet --no-buildid-cache --event cpu-clock:u --freq 1000 --call-graph dwarf --output perf.data --";
const PERF_REPORT: &str = "report --input perf.data --stdio --no-children --call-graph none --sort symbol";
const HODO_RUN: &str = "run -o sampled.hodo --";

/// Runs the melt under `launcher`. Returns the seconds in its main loop, and all the others.
pub fn melt(mut launcher: std::process::Command) -> Result<(f64, f64)> {
    let (log, total) = timed(
        launcher.args(["lmp", "-log", "none", "-var", "steps", "2000", "-in"]).arg(repository("examples/melt.lmp")),
    )?;
    let [in_loop] = numbers(log.split_once("Loop time of ").context("LAMMPS did not finish")?.1)?;
    Ok((in_loop, total - in_loop))
}

pub fn run(bench: &Bench) -> Result<()> {
    if capture(&mut bench.command("perf", "--version")).is_err() {
        setup::packages("linux-perf")?;
    }
    let mut perf_table = String::new();
    let [alone, ours, theirs, our_rest, their_rest] = best(ROUNDS, || {
        bench.remove("sampled.hodo").and(bench.remove("perf.data"))?;
        let ((alone, _), ours, theirs) =
            (melt(bench.command("env", ""))?, melt(bench.hodo(HODO_RUN))?, melt(bench.command("perf", PERF_RECORD))?);
        let reporting;
        (perf_table, reporting) = timed(&mut bench.command("perf", PERF_REPORT))?;
        Ok([alone, ours.0, theirs.0, ours.1, theirs.1 + reporting])
    })?;
    row("LAMMPS's main loop, sampled", "s", ours, ("alone", alone), None);
    row("the same", "s", ours, ("under perf", theirs), Some(1.01));
    row("all other time up to a flat report", "s", our_rest, ("perf record and report", their_rest), Some(1.0));
    row(
        "size of the recording",
        "KiB",
        bench.size("sampled.hodo")? / 1024.0,
        ("perf.data", bench.size("perf.data")? / 1024.0),
        Some(0.02),
    );

    let report = bench.report("sampled.hodo")?;
    let number = |value: &serde_json::Value| value.as_f64().context("the report lacks a number");
    let (sampling, functions) =
        (&report["run"]["sampling"], report["functions"].as_array().context("the report has no functions")?);
    let hottest =
        functions.iter().find(|function| function["name"] == HOTTEST).context("hodo missed the pair force")?;
    let perf_line = perf_table.lines().find(|line| line.contains(HOTTEST)).context("perf missed the pair force")?;
    let share = 100.0 * number(&hottest["self_s"])? / number(&sampling["sampled_s"])?;
    row("share of `PairLJCut::compute`", "%", share, ("perf", numbers::<1>(&perf_line.replace('%', ""))?[0]), None);
    let (samples, whole) = (number(&sampling["samples"])?, number(&sampling["whole_stacks"])?);
    row("truncated stacks", "", samples - whole, ("all", samples), Some(0.01));

    let program = bench.compile("interruptions.c", "interruptions", &bench.prefix(), "")?;
    let [alone, ours, theirs] = best(ROUNDS, || {
        let lost =
            |mut launcher: std::process::Command| numbers::<1>(&capture(launcher.arg(&program))?).map(|[lost]| lost);
        Ok([lost(bench.command("env", ""))?, lost(bench.hodo(HODO_RUN))?, lost(bench.command("perf", PERF_RECORD))?])
    })?;
    row("interruption per sample", "µs", ours - alone, ("perf", theirs - alone), None);
    Ok(())
}
