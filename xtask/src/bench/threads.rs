//! What the adapters `workers`, `openmp` and `pthread` add to the calls that they intercept.

use anyhow::Result;

use super::{Bench, best, numbers, row};
use crate::shell::capture;

const RECORDING: &str = "threads.hodo";

pub fn run(bench: &Bench) -> Result<()> {
    let program = bench.compile("threads.c", "threads", &bench.prefix(), "-fopenmp -lhodo")?;
    let measure = |adapters: &str| {
        best(3, || {
            bench.remove(RECORDING)?;
            let mut command = bench.command(&program, "");
            numbers(&capture(
                command.env("HODO_OUTPUT", RECORDING).env("HODO_SAMPLE", "off").env("HODO_WITH", adapters),
            )?)
        })
    };
    let [floor, lock, one, two, thread] = measure("no-workers")?;
    let [_, _, workers_one, workers_two, workers_thread] = measure("workers")?;
    let [_, pthread_lock, openmp_one, openmp_two, _] = measure("openmp,pthread")?;
    for (what, ours, plain) in [
        ("free lock, added by pthread", pthread_lock, lock),
        ("empty team of 1, added by workers", workers_one, one),
        ("empty team of 2, added by workers", workers_two, two),
        ("empty team of 1, added by openmp", openmp_one, one),
        ("empty team of 2, added by openmp", openmp_two, two),
    ] {
        row(what, "ns", (ours - plain).max(0.0), ("two clock reads", floor), Some(2.0));
    }
    row("thread started and joined, with workers", "ns", workers_thread, ("without", thread), None);
    bench.remove(RECORDING)
}
