//! What `hodo run` adds to a program that does nothing.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;

use super::{Bench, best, row, timed};

const ROUNDS: usize = 200;
/// About a second after the last perf_event closes, the kernel switches its hooks off.
const COOLING: Duration = Duration::from_secs(2);

pub fn run(bench: &Bench) -> Result<()> {
    let round = |flags: &str, pause| {
        bench.remove("true.hodo")?;
        sleep(pause);
        let ours = timed(&mut bench.hodo(&format!("run {flags} -- true")))?.1;
        sleep(pause);
        Ok([1e3 * ours, 1e3 * timed(&mut bench.command("env", "true"))?.1])
    };
    let cases = [
        ("`hodo run -- true`", "", Duration::ZERO, ROUNDS),
        ("the same with `--no-sample`", "--no-sample", Duration::ZERO, ROUNDS),
        ("`hodo run -- true` when no perf_event was open for 2 s", "", COOLING, 3),
    ];
    for (what, flags, pause, rounds) in cases {
        let [ours, plain] = best(rounds, || round(flags, pause))?;
        row(what, "ms", ours, ("`env true`", plain), Some(10.0));
    }
    Ok(())
}
