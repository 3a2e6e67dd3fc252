//! Speed targets, each a ratio to a peer or a floor that is measured in the same run.

mod build;
mod caliper;
mod calls;
mod export;
mod gpu;
mod hooks;
mod instrument;
mod marks;
mod mpi;
mod page;
mod papi;
mod regions;
mod sampling;
mod scale;
mod start_up;
mod threads;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};

use crate::setup;
use crate::shell::{capture, cargo, command, repository, show, target};

type Suite = fn(&Bench) -> Result<()>;

const SUITES: [(&str, Suite); 16] = [
    ("regions", regions::run),
    ("sampling", sampling::run),
    ("start-up", start_up::run),
    ("caliper", caliper::run),
    ("build", build::run),
    ("papi", papi::run),
    ("mpi", mpi::run),
    ("threads", threads::run),
    ("scale", scale::run),
    ("page", page::run),
    ("hooks", hooks::run),
    ("instrument", instrument::run),
    ("calls", calls::run),
    ("export", export::run),
    ("marks", marks::run),
    ("gpu", gpu::run),
];

#[derive(clap::Args)]
pub struct Args {
    /// Which to run [default: all]
    #[arg(value_parser = SUITES.map(|(name, _)| name))]
    suites: Vec<String>,
    /// The prefix of an installed Caliper, to measure beside
    #[arg(long, value_name = "PREFIX")]
    caliper: Option<PathBuf>,
    /// The prefix of an installed PAPI 7.2, to measure beside
    #[arg(long, value_name = "PREFIX")]
    papi: Option<PathBuf>,
}

/// A release build of hodo, installed in an empty directory.
pub struct Bench {
    directory: PathBuf,
    caliper: Option<PathBuf>,
    papi: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    setup::packages("gcc lammps libc6-dev")?;
    show(&mut cargo("build --locked --release --package hodo"))?;
    let absolute = |prefix: &Option<PathBuf>| prefix.as_ref().map(fs::canonicalize).transpose();
    let bench = Bench { directory: target("bench"), caliper: absolute(&args.caliper)?, papi: absolute(&args.papi)? };
    bench.remove("")?;
    capture(command(target("release/hodo"), "install --prefix").arg(bench.prefix()))?;
    println!("| what | hodo | beside | ratio | target | met |\n|---|---|---|---|---|---|");
    let chosen =
        SUITES.iter().filter(|(name, _)| args.suites.is_empty() || args.suites.iter().any(|wanted| wanted == name));
    chosen.into_iter().try_for_each(|(_, suite)| suite(&bench))
}

impl Bench {
    fn prefix(&self) -> PathBuf {
        self.directory.join("prefix")
    }

    fn command(&self, program: impl AsRef<OsStr>, words: &str) -> Command {
        let mut command = command(program, words);
        // Cargo's long search path would slow every start.
        command.current_dir(&self.directory).env_remove("LD_LIBRARY_PATH");
        command
    }

    fn hodo(&self, words: &str) -> Command {
        self.command(self.prefix().join("bin/hodo"), words)
    }

    /// Compiles one of `xtask/programs` against the libraries in `prefix`.
    fn compile(&self, source: &str, name: &str, prefix: &Path, flags: &str) -> Result<PathBuf> {
        let (mut cc, lib) = (self.command("cc", &format!("-O2 -pthread -o {name}")), prefix.join("lib"));
        cc.arg(repository("xtask/programs").join(source)).arg("-I").arg(prefix.join("include"));
        capture(cc.arg("-L").arg(&lib).arg(format!("-Wl,-rpath,{}", lib.display())).args(flags.split_whitespace()))?;
        Ok(self.directory.join(name))
    }

    fn remove(&self, name: &str) -> Result<()> {
        capture(command("rm", "-rf").arg(self.directory.join(name))).map(drop)
    }

    /// The bytes in a file or a directory.
    fn size(&self, name: &str) -> Result<f64> {
        Ok(numbers::<1>(&capture(&mut self.command("du", &format!("--bytes --summarize {name}")))?)?[0])
    }

    fn report(&self, recording: &str) -> Result<serde_json::Value> {
        Ok(serde_json::from_str(&capture(&mut self.hodo(&format!("report {recording} --format json")))?)?)
    }
}

/// The first `N` words of the text, as numbers.
fn numbers<const N: usize>(text: &str) -> Result<[f64; N]> {
    let found: Vec<f64> = text.split_whitespace().take(N).map(str::parse).collect::<Result<_, _>>()?;
    found.try_into().ok().with_context(|| format!("expected {N} numbers in {text:?}"))
}

/// The command's stdout, and its wall time in seconds.
fn timed(command: &mut Command) -> Result<(String, f64)> {
    let start = Instant::now();
    Ok((capture(command)?, start.elapsed().as_secs_f64()))
}

/// The least of each figure over several rounds. Peers take turns within a round, and so meet the same noise.
fn best<const N: usize>(rounds: usize, mut round: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
    (0..rounds).try_fold([f64::INFINITY; N], |best, _| {
        round().map(|new| std::array::from_fn(|index| best[index].min(new[index])))
    })
}

/// Three significant digits, or all before the point.
fn figure(value: f64) -> String {
    if value.fract() == 0.0 {
        return value.to_string();
    }
    format!("{value:.*}", (2.0 - value.abs().log10().floor()).clamp(0.0, 5.0) as usize)
}

/// Prints a row: hodo's figure, that of the peer or floor, and the most that their ratio should be.
fn row(what: &str, unit: &str, ours: f64, (beside, theirs): (&str, f64), most: Option<f64>) {
    let ratio = ours / theirs;
    let (target, met) =
        most.map_or((String::new(), ""), |most| (format!("≤ {most}"), if ratio <= most { "yes" } else { "**no**" }));
    println!(
        "| {what} | {} {unit} | {beside}: {} {unit} | {} | {target} | {met} |",
        figure(ours),
        figure(theirs),
        figure(ratio)
    );
}
