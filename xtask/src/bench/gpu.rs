//! What GPU tracing costs on hodo's side. The vendors' libraries are the tests' doubles, so their cost is left out.

use anyhow::{Result, ensure};

use super::{Bench, best, numbers, row, timed};
use crate::setup;
use crate::shell::{capture, repository};

const ROUNDS: u64 = 250;
/// As in `cuda_calls.c`.
const LAUNCHES: u64 = 4000;
const STARTS: usize = 200;
const RECORDING: &str = "gpu.hodo";
/// 5 million a second.
const RECORD_NS: f64 = 200.0;
const WITHOUT: &str = "no-cuda,no-rocm,no-nvtx,no-roctx";

pub fn run(bench: &Bench) -> Result<()> {
    let (include, double) = (setup::vendors()?.join("cuda-13/include"), bench.directory.join("cuda"));
    let mut build = bench.command("sh", "");
    capture(build.arg(repository("tests/gpu/programs/cuda/build.sh")).arg("13").arg(&include).arg(&double).arg("-O2"))?;
    let flags = format!("-isystem {} -Lcuda/driver -Wl,-rpath,$ORIGIN/cuda/driver -lcuda -lhodo", include.display());
    let program = bench.compile("cuda_calls.c", "cuda_calls", &bench.prefix(), &flags)?;
    for (flags, label) in [("", ""), ("--trace", ", traced")] {
        let [call, clocks, record, walk] = best(3, || {
            bench.remove(RECORDING)?;
            let mut hodo = bench.hodo(&format!("run --no-sample {flags} -o {RECORDING} --"));
            numbers(&capture(hodo.arg(&program).arg(ROUNDS.to_string()).env("HODO_CUPTI", double.join("toolkit")))?)
        })?;
        let operations = &bench.report(RECORDING)?["gpu"]["operations"];
        ensure!(*operations == ROUNDS * LAUNCHES, "the report has {operations} operations");
        row(&format!("a CUDA launch's two callbacks{label}"), "ns", call, ("two clock reads", clocks), None);
        row(&format!("decoding a GPU record{label}"), "ns", record, ("5 million a second", RECORD_NS), Some(1.0));
        row("the same", "ns", record, ("a plain walk over the records", walk), None);
    }
    amd(bench)?;
    start_up(bench)?;
    bench.remove(RECORDING)
}

fn amd(bench: &Bench) -> Result<()> {
    let (include, double) = (setup::vendors()?.join("rocm/include"), bench.directory.join("rocm"));
    let (sources, mut build) = (repository("tests/gpu/programs/rocm"), bench.command("sh", ""));
    capture(build.arg(sources.join("build.sh")).arg(&include).arg(&double).arg("-O2"))?;
    let flags =
        format!("-isystem {} -Wl,-Lrocm/full,-rpath-link,rocm/full -l:libamdhip64.so.6 -lhodo", include.display());
    let program = bench.compile(&sources.join("workload.c").to_string_lossy(), "hip_calls", &bench.prefix(), &flags)?;
    for (libraries, tracer) in [("full", "rocprofiler-sdk"), ("wheel", "roctracer")] {
        for (flags, label) in [("", ""), ("--trace", ", traced")] {
            let [record] = best(3, || {
                bench.remove(RECORDING)?;
                let mut hodo = bench.hodo(&format!("run --no-sample {flags} -o {RECORDING} --"));
                hodo.arg(&program).args(["burst", &(ROUNDS * LAUNCHES).to_string()]).env("DOUBLE_TIME", "1");
                hodo.env("LD_LIBRARY_PATH", double.join(libraries)).env("HODO_SYSROOT", double.join("root"));
                // A line for each buffer: its records, and their nanoseconds.
                let buffers = capture(&mut hodo)?.lines().map(numbers).collect::<Result<Vec<[f64; 2]>>>()?;
                let [records, ns] = [0, 1].map(|column| buffers.iter().map(|buffer| buffer[column]).sum::<f64>());
                Ok([ns / records])
            })?;
            let operations = &bench.report(RECORDING)?["gpu"]["operations"];
            ensure!(*operations == ROUNDS * LAUNCHES, "the report has {operations} operations");
            row(
                &format!("decoding a record of {tracer}{label}"),
                "ns",
                record,
                ("5 million a second", RECORD_NS),
                Some(1.0),
            );
        }
    }
    Ok(())
}

fn start_up(bench: &Bench) -> Result<()> {
    let time = |with: &str, is_linked: bool| -> Result<f64> {
        bench.remove(RECORDING)?;
        let mut command = bench.hodo(&format!("run --no-sample -o {RECORDING} -- true"));
        if is_linked {
            command = bench.command("true", "");
            command.env("LD_PRELOAD", bench.prefix().join("lib/libhodo.so.1"));
            command.envs([("HODO_OUTPUT", RECORDING), ("HODO_SAMPLE", "off")]);
        }
        Ok(1e3 * timed(command.env("HODO_WITH", with))?.1)
    };
    for (what, is_linked) in [("`hodo run -- true` with no GPU", false), ("a linked program with no GPU", true)] {
        let [with, without] = best(STARTS, || Ok([time("", is_linked)?, time(WITHOUT, is_linked)?]))?;
        row(what, "ms", with, ("without the GPU adapters", without), Some(1.05));
    }
    Ok(())
}
