//! Links the crate in `fuzz/` to libFuzzer, and runs its targets.

use std::fs;

use anyhow::{Context, Result};

use crate::setup;
use crate::shell::{capture, cargo, command, show, target};

const TARGETS: [&str; 6] = ["recording", "cali", "calql", "config", "event", "build-log"];
const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";
/// No input of this size should need more.
const CAPS: &str = "-max_len=65536 -timeout=10 -rss_limit_mb=1024 -print_final_stats=1 -verbosity=0";

#[derive(clap::Args)]
pub struct Args {
    /// Which readers [default: all]
    #[arg(value_parser = TARGETS)]
    targets: Vec<String>,
    /// For how long to feed each
    #[arg(long, default_value_t = 60)]
    seconds: u32,
}

pub fn run(args: &Args) -> Result<()> {
    setup::packages("clang libclang-rt-dev")?;
    // With a target, the flags leave build scripts alone.
    let (host, directory) = (capture(&mut command("rustc", "--print host-tuple"))?, target("fuzz"));
    let mut build = cargo(&format!("rustc --locked --package hodo-fuzz --crate-type staticlib --target {host}"));
    show(build.arg("--target-dir").arg(&directory).env("RUSTFLAGS", COVERAGE))?;
    let (library, fuzzer) = (directory.join(host.trim()).join("debug/libhodo_fuzz.a"), directory.join("fuzzer"));
    show(command("clang", "-fsanitize=fuzzer -Wl,-u,LLVMFuzzerTestOneInput -o").arg(&fuzzer).arg(library))?;

    // A recording is written for each input.
    let scratch = [("TMPDIR", "/dev/shm")];
    for name in TARGETS.into_iter().filter(|name| args.targets.is_empty() || args.targets.iter().any(|it| it == name)) {
        let place = directory.join(name);
        fs::create_dir_all(&place)?;
        show(
            command(&fuzzer, &format!("{CAPS} -max_total_time={} corpus", args.seconds))
                .current_dir(&place)
                .envs(scratch),
        )
        .with_context(|| format!("the input lies in {}; keep it in fuzz/findings/{name}/", place.display()))?;
    }
    Ok(())
}
