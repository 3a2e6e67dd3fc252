//! `hodo build --explain` on a long log.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::{Result, ensure};

use super::{Bench, best, numbers, row, timed};
use crate::setup;
use crate::shell::capture;

const FAILURE: &str = "FAILED: CMakeFiles/app.dir/last.c.o\ncc -c last.c\n\
                       last.c:2:10: fatal error: gone.h: No such file or directory\n";

pub fn run(bench: &Bench) -> Result<()> {
    setup::packages("time")?;
    write_log(bench, "small.log", 1_000_000)?;
    write_log(bench, "large.log", 1_000_000_000)?;
    let [ours, grep] = best(3, || {
        let (diagnosis, ours) = timed(&mut bench.hodo("build --explain large.log"))?;
        ensure!(diagnosis.contains("last.c:2"), "wrong diagnosis: {diagnosis}");
        Ok([ours, timed(&mut bench.command("grep", "-c error large.log"))?.1])
    })?;
    row("`hodo build --explain` on a 1 GB log", "s", ours, ("`grep -c error`", grep), Some(4.0));
    let peak = |log: &str| -> Result<f64> {
        let mut time = bench.command("/usr/bin/time", "--format %M --output peak");
        capture(time.arg(bench.prefix().join("bin/hodo")).args(["build", "--explain", log]))?;
        Ok(numbers::<1>(&std::fs::read_to_string(bench.directory.join("peak"))?)?[0] / 1024.0)
    };
    row("its peak memory", "MiB", peak("large.log")?, ("on 1 MB", peak("small.log")?), Some(1.2));
    bench.remove("large.log")
}

/// A verbose build in which every fourth file has a warning, and the last fails.
fn write_log(bench: &Bench, name: &str, bytes: usize) -> Result<()> {
    let mut log = BufWriter::new(File::create(bench.directory.join(name))?);
    let (mut written, mut step) = (0, 0);
    while written < bytes {
        step += 1;
        let (source, object) =
            (format!("/home/dev/app/src/part{step}.cpp"), format!("CMakeFiles/app.dir/src/part{step}.cpp.o"));
        let mut text = format!(
            "[{step}/9999999] Building CXX object {object}\n\
             /usr/bin/c++ -DWITH_MPI -I/home/dev/app/include -O2 -Wall -MD -MT {object} -MF {object}.d -o {object} -c {source}\n"
        );
        if step % 4 == 0 {
            text += &format!(
                "{source}: In function ‘void solve()’:\n\
                 {source}:12:7: warning: unused variable ‘error_count’ [-Wunused-variable]\n   \
                 12 |   int error_count;\n      |       ^~~~~~~~~~~\n"
            );
        }
        log.write_all(text.as_bytes())?;
        written += text.len();
    }
    log.write_all(FAILURE.as_bytes())?;
    Ok(log.flush()?)
}
