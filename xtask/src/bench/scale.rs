//! A report over thousands of ranks, beside reading their files.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{Bench, best, numbers, row, timed};
use crate::shell::capture;

const FEW: usize = 1_000;
const MANY: usize = 10_000;
const REGIONS: usize = 1_000;
const ROUNDS: usize = 5;
const MOST_MEGABYTES: f64 = 500.0;
const RECORDING: &str = "scale.hodo";

/// Each rank runs by itself, in the environment that Open MPI would give it.
fn record(bench: &Bench, program: &Path, ranks: usize) -> Result<()> {
    bench.remove(RECORDING)?;
    for rank in 0..ranks {
        let mut command = bench.command(program, "");
        command.envs([("HODO_OUTPUT", RECORDING), ("HODO_SAMPLE", "off"), ("PMIX_NAMESPACE", "scale")]);
        capture(command.env("OMPI_COMM_WORLD_RANK", rank.to_string()).env("OMPI_COMM_WORLD_SIZE", ranks.to_string()))?;
    }
    let report = bench.report(RECORDING)?;
    let regions = report["regions"].as_array().map_or(0, Vec::len);
    let is_whole = report["run"]["ranks"] == ranks && regions == REGIONS && report["regions"][0]["calls"] == 2 * ranks;
    ensure!(is_whole, "the report of {ranks} ranks is incomplete: {}", report["warnings"]);
    // Writing the files back would disturb the timings.
    capture(&mut bench.command("sync", "--file-system .")).map(drop)
}

/// The seconds of the report and of `cat`, and the report's peak megabytes.
fn measure(bench: &Bench) -> Result<[f64; 3]> {
    best(ROUNDS, || {
        let mut report = bench.command("/usr/bin/time", "--format %M --output peak");
        let report_s = timed(report.arg(bench.prefix().join("bin/hodo")).args(["report", RECORDING]))?.1;
        let cat_s = timed(bench.command("sh", "-c").arg(format!("cd {RECORDING} && cat * > /dev/null")))?.1;
        let [kibibytes] = numbers(&std::fs::read_to_string(bench.directory.join("peak"))?)?;
        Ok([report_s, cat_s, kibibytes * 1024.0 / 1e6])
    })
}

pub fn run(bench: &Bench) -> Result<()> {
    crate::setup::packages("time")?;
    let program = bench.compile("rank.c", "rank", &bench.prefix(), "-lhodo")?;
    let figures = |ranks| record(bench, &program, ranks).and_then(|()| measure(bench));
    let ([few_s, ..], [many_s, cat_s, megabytes]) = (figures(FEW)?, figures(MANY)?);
    let files = format!("`cat` of its {:.0} MB", bench.size(RECORDING)? / 1e6);
    row("report of 10,000 ranks with 1,000 regions each", "s", many_s, (&files, cat_s), Some(10.0));
    row("its peak memory", "MB", megabytes, ("limit", MOST_MEGABYTES), Some(1.0));
    let per_rank_us = |seconds: f64, ranks: usize| 1e6 * seconds / ranks as f64;
    row("its time per rank", "µs", per_rank_us(many_s, MANY), ("with 1,000 ranks", per_rank_us(few_s, FEW)), Some(1.2));
    bench.remove(RECORDING)
}
