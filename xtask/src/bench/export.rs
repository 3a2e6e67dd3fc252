//! Exporting a long trace, beside copying the result.

use anyhow::{Result, ensure};

use super::{Bench, best, numbers, row, timed};
use crate::shell::capture;

const FEW: usize = 2_000_000;
const MANY: usize = 20_000_000;
const ROUNDS: usize = 3;
/// Five million visits a second.
const MOST_NS: f64 = 200.0;

fn record(bench: &Bench, visits: usize) -> Result<()> {
    bench.remove("export.hodo")?;
    capture(&mut bench.hodo(&format!("run -q --trace --no-sample -o export.hodo -- ./visits 1 8 in-turn {visits}")))?;
    let report = bench.report("export.hodo")?;
    let calls: u64 = report["regions"].as_array().into_iter().flatten().filter_map(|it| it["calls"].as_u64()).sum();
    let is_whole = calls == visits as u64 + 1 && report["warnings"].as_array().is_some_and(Vec::is_empty);
    ensure!(is_whole, "the trace of {visits} visits is incomplete: {}", report["warnings"]);
    Ok(())
}

/// The nanoseconds per visit of the export and of `cp`, the export's peak megabytes, and its bytes per visit.
fn measure(bench: &Bench, format: &str, visits: usize) -> Result<[f64; 4]> {
    best(ROUNDS, || {
        let mut export = bench.command("/usr/bin/time", "--format %M --output peak");
        export.arg(bench.prefix().join("bin/hodo")).args([
            "export",
            "export.hodo",
            "--format",
            format,
            "-o",
            "exported",
        ]);
        let export_s = timed(&mut export)?.1;
        let copy_s = timed(&mut bench.command("cp", "--recursive --reflink=never exported copied"))?.1;
        let ([kibibytes], bytes) =
            (numbers(&std::fs::read_to_string(bench.directory.join("peak"))?)?, bench.size("exported")?);
        bench.remove("exported").and(bench.remove("copied"))?;
        let visits = visits as f64;
        Ok([1e9 * export_s / visits, 1e9 * copy_s / visits, kibibytes * 1024.0 / 1e6, bytes / visits])
    })
}

pub fn run(bench: &Bench) -> Result<()> {
    crate::setup::packages("time")?;
    bench.compile("pairs.c", "visits", &bench.prefix(), "-lhodo")?;
    let figures = |visits| {
        record(bench, visits)?;
        anyhow::Ok([measure(bench, "perfetto", visits)?, measure(bench, "parquet", visits)?])
    };
    let (few, many) = (figures(FEW)?, figures(MANY)?);
    for (index, (name, most)) in [("Perfetto", Some(1.0)), ("Parquet", None)].into_iter().enumerate() {
        let [ns, copy_ns, megabytes, bytes] = many[index];
        let what = format!("{name} export of 20 million visits ({:.1} million a second), per visit", 1e3 / ns);
        row(&what, "ns", ns, ("5 million a second", MOST_NS), most);
        row("the same", "ns", ns, (&format!("`cp` of its {bytes:.1} bytes"), copy_ns), None);
        row("its peak memory", "MB", megabytes, ("with 2 million visits", few[index][2]), Some(1.2));
    }
    bench.remove("export.hodo")
}
