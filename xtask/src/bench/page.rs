//! The web page of a long trace: its size, the cost of writing it, and how soon a browser shows it.

use std::fs;

use anyhow::{Result, ensure};

use super::regions::{Mode, RECORDING, pairs};
use super::{Bench, best, numbers, row, timed};
use crate::setup;
use crate::shell::{capture, repository};

const VISITS: usize = 100_000_000;
const ROUNDS: usize = 3;

/// The seconds and the peak megabytes of writing the page of so many visits.
fn write(bench: &Bench, visits: usize) -> Result<[f64; 2]> {
    best(ROUNDS, || {
        let mut report = bench.command("/usr/bin/time", "--format %M --output peak");
        report.arg(bench.prefix().join("bin/hodo")).args(["report", RECORDING, "--format=html", "-o", "page.html"]);
        let seconds = timed(&mut report)?.1;
        let read = |name| fs::read_to_string(bench.directory.join(name));
        let is_whole = read("page.html")?.replace(',', "").contains(&format!("\"{} visits.\"", visits + 1));
        ensure!(is_whole, "the page's timeline lacks some of {visits} visits");
        Ok([seconds, numbers::<1>(&read("peak")?)?[0] * 1024.0 / 1e6])
    })
}

pub fn run(bench: &Bench) -> Result<()> {
    setup::packages("chromium python3-venv time")?;
    let program = bench.compile("pairs.c", "pairs", &bench.prefix(), "-lhodo")?;
    let measure = |visits| {
        pairs(bench, &program, Mode::Trace, &format!("1 100 in-turn {visits}")).and_then(|_| write(bench, visits))
    };
    let ([few_s, few_megabytes], [many_s, megabytes]) = (measure(VISITS / 10)?, measure(VISITS)?);
    row("page of 100 million visits", "MB", bench.size("page.html")? / 1e6, ("limit", 20.0), Some(1.0));
    row("writing it", "s", many_s, ("ten times that of 10 million", 10.0 * few_s), Some(1.2));
    row("peak memory of that", "MB", megabytes, ("10 million", few_megabytes), Some(1.25));

    let mut browser = bench.command(setup::python()?, "");
    let [paint_ms, zoom_ms] =
        numbers(&capture(browser.arg(repository("xtask/programs/page_times.py")).arg("page.html"))?)?;
    row("its first paint, with the timeline", "ms", paint_ms, ("limit", 1000.0), Some(1.0));
    row("its slowest step of zooming", "ms", zoom_ms, ("limit", 100.0), Some(1.0));
    bench.remove(RECORDING)
}
