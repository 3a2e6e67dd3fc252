//! Builds the workspace for aarch64, and counts loops of known length on QEMU's emulated PMU.

mod cross;
mod guest;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::setup;
use crate::shell::{capture, command, repository};

const PACKAGES: &str = "cpio gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-system-arm qemu-user";
/// As in `tests/counters/programs/known_loop.c`.
const INSTRUCTIONS: f64 = 200e6;
/// As in the step `samples`. QEMU delivers overflows only at the kernel's ticks, so a shorter one would lose some.
const PERIOD: f64 = 10e6;
const TOLERANCE: f64 = 0.01;

/// Each step's name and its command in the guest. One that fails, fails the check.
const STEPS: [(&str, &str); 9] = [
    ("avail", "hodo avail"),
    ("tests", "hardware-tests --test-threads=1"),
    ("papi", "known_loop papi"),
    ("rates", "known_loop rates"),
    ("run", "hodo run --counters PAPI_TOT_INS,PAPI_TOT_CYC -o /tmp/loop.hodo -- known_loop regions"),
    ("report", "hodo report /tmp/loop.hodo --format json"),
    (
        "user",
        "su nobody -s /bin/sh -c 'hodo run -q --counters instructions -o /tmp/user.hodo -- known_loop regions && hodo report /tmp/user.hodo --format json'",
    ),
    (
        "samples",
        "hodo run -q --sample-on PAPI_TOT_INS --every 10000000 -o /tmp/samples.hodo -- known_loop regions && hodo report /tmp/samples.hodo --format json",
    ),
    ("calibrate", "hodo calibrate --quick"),
];

#[derive(clap::Args)]
pub struct Args {
    /// The prefix of a Rust toolchain that has the aarch64 standard library [default: this one, through rustup]
    #[arg(long, value_name = "PREFIX")]
    toolchain: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    setup::packages(PACKAGES)?;
    let built = cross::build(args.toolchain.as_deref())?;
    let guest = guest::Guest::new()?;
    let prefix = guest.path("usr");
    capture(
        command("qemu-aarch64", "-L /usr/aarch64-linux-gnu")
            .arg(&built.hodo)
            .args(["install", "--prefix"])
            .arg(&prefix),
    )?;
    fs::copy(&built.hardware_tests, prefix.join("bin/hardware-tests"))?;
    let mut cc = command(cross::CC, "-O2 -o");
    cc.arg(prefix.join("bin/known_loop")).arg(repository("tests/counters/programs/known_loop.c"));
    capture(cc.arg("-I").arg(prefix.join("include")).arg("-L").arg(prefix.join("lib")).args(["-lpapi", "-lhodo"]))?;

    let outputs = guest.run(&STEPS)?;
    let report = |step: &str| serde_json::from_str::<Value>(&outputs[step]).with_context(|| outputs[step].clone());
    ["avail", "tests", "run", "calibrate"].iter().for_each(|step| println!("{}\n", outputs[*step].trim()));
    ensure!(outputs["tests"].contains(" 0 ignored"), "the guest skipped tests of the hardware path");
    let sampled = report("samples")?["functions"][0]["self_events"].as_f64().unwrap_or_default();
    ensure!((sampled - INSTRUCTIONS).abs() <= PERIOD, "samples on instructions gave the loop {sampled}");
    let (root, user) = (report("report")?, report("user")?);
    let counts = [
        ("`PAPI_stop`", outputs["papi"].trim().parse().ok()),
        ("`PAPI_ipc`", outputs["rates"].trim().parse().ok()),
        ("`hodo run`, a region", root["regions"][0]["counters"]["PAPI_TOT_INS"].as_f64()),
        ("`hodo run`, a region, as an ordinary user", user["regions"][0]["counters"]["instructions"].as_f64()),
        ("`hodo run`, the whole run with its start-up", root["run"]["counters"]["PAPI_TOT_INS"].as_f64()),
    ];
    println!("| {INSTRUCTIONS} instructions, counted by | count | error |\n|---|---|---|");
    counts.into_iter().try_for_each(|(way, count)| {
        let count = count.with_context(|| format!("{way} gave no count"))?;
        let error = count / INSTRUCTIONS - 1.0;
        println!("| {way} | {count} | {:+.4}% |", 100.0 * error);
        ensure!(error.abs() <= TOLERANCE, "{way} is off by more than {}%", 100.0 * TOLERANCE);
        Ok(())
    })
}
