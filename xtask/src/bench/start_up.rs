//! What `hodo run` and the library add to a program that does nothing.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;

use super::{Bench, best, row, timed};
use crate::shell::capture;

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
    library(bench)
}

fn library(bench: &Bench) -> Result<()> {
    let ours = bench.prefix().join("lib/libhodo.so.1");
    let start = |library: &Path| timed(bench.command("true", "").env("LD_PRELOAD", library)).map(|(_, s)| 1e3 * s);
    let megabytes = |library: &Path| fs::metadata(library).map(|file| file.len() as f64 / 1e6);
    let standard = PathBuf::from(capture(&mut bench.command("cc", "-print-file-name=libstdc++.so.6"))?.trim());
    let caliper = bench.caliper.iter().map(|prefix| ("`libcaliper.so`", prefix.join("lib/libcaliper.so"), None));
    for (name, peer, most) in [("`libstdc++.so`", standard, Some(1.5))].into_iter().chain(caliper) {
        let [with_ours, with_peer] = best(ROUNDS, || Ok([start(&ours)?, start(&peer)?]))?;
        row("`true` with `libhodo.so` loaded", "ms", with_ours, (name, with_peer), most);
        row("size of `libhodo.so`", "MB", megabytes(&ours)?, (name, megabytes(&peer)?), most.map(|_| 4.0));
    }
    Ok(())
}
