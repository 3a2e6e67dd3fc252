//! Runs one cell of one job.

mod active;
mod analysis;
mod build;
mod cat;
mod limit;
mod spack;
mod steps;
mod testing;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use clap::builder::BoolishValueParser;

use self::steps::{Outcome, Steps};
use super::job::{self, Cell, Job, Suite, Task};
use super::tree::Tree;
use crate::shell::target;

#[derive(clap::Args)]
#[group(id = "job_arguments")]
pub struct Args {
    /// A job of `ci plan --all`, or a component
    job: String,
    /// Build for debugging, or else for release [default: yes]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    debug: Option<bool>,
    /// Link the tests to the shared library, or else to the static one [default: yes]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    shlib: Option<bool>,
    /// Fail, rather than skip, where the job's hardware is missing
    #[arg(long)]
    hardware: bool,
    /// Leave out `cargo xtask test`, `pmu` and `gpu`
    #[arg(long)]
    quick: bool,
    /// The time limit [default: the plan's]
    #[arg(long, value_name = "MINUTES", value_parser = minutes)]
    limit: Option<Duration>,
    #[command(flatten)]
    pmu: crate::pmu::Args,
}

fn minutes(text: &str) -> Result<Duration> {
    let limit = Duration::try_from_secs_f64(60.0 * text.parse::<f64>()?).ok();
    limit.filter(|limit| !limit.is_zero()).context("it must be a number above 0")
}

/// One cell of a job, under way.
struct Run<'a> {
    tree: &'a Tree,
    job: &'a Job,
    cell: Cell,
    /// Whether the job's hardware must be there.
    hardware: bool,
    /// Its own, and empty at the start. What cargo builds lies elsewhere, and serves all jobs.
    directory: PathBuf,
    steps: Steps,
}

fn find<'a>(jobs: &'a [Job], name: &str) -> Result<&'a Job> {
    let is_meant = |it: &String| it.eq_ignore_ascii_case(name);
    let holds = |job: &&Job| job.suite == Suite::Component && job.components.iter().any(is_meant);
    jobs.iter().find(|job| is_meant(&job.name) || holds(job)).with_context(|| {
        let names: Vec<_> = jobs.iter().map(|job| job.name.as_str()).collect();
        format!("there is no job {name:?}; the jobs are {}", names.join(", "))
    })
}

fn make_empty(directory: &Path) -> io::Result<()> {
    if directory.exists() {
        fs::remove_dir_all(directory)?;
    }
    fs::create_dir_all(directory)
}

pub fn run(tree: &Tree, args: &Args) -> Result<()> {
    let jobs = job::all(tree);
    let job = find(&jobs, &args.job)?;
    let usual = job.cells()[0];
    let cell = Cell { debug: args.debug.unwrap_or(usual.debug), shlib: args.shlib.unwrap_or(usual.shlib) };
    ensure!(job.cells().contains(&cell), "{} has no matrix: drop --debug and --shlib", job.name);
    let title = format!("{} ({})", job.name, cell.words().join(", "));
    let directory = target(&format!("ci/{}-{}", job.name, cell.words().join("-")));
    make_empty(&directory).with_context(|| format!("cannot prepare {directory:?}"))?;

    let run = Run { tree, job, cell, hardware: args.hardware, directory, steps: Steps::default() };
    let summarize = || eprint!("\n== {title}\n{}", run.steps.summary());
    let limit = args.limit.unwrap_or(Duration::from_secs(60 * job.minutes(cell) as u64));
    limit::within(limit, || run.perform(args), summarize);
    summarize();
    ensure!(run.steps.have_passed(), "{title} failed");
    Ok(())
}

impl Run<'_> {
    /// Goes on after a failure wherever it can, so that one run shows them all.
    fn perform(&self, args: &Args) {
        match self.job.suite {
            Suite::Spack => spack::check(self),
            Suite::Analysis => analysis::check(self),
            Suite::Component | Suite::Cat | Suite::Framework => {
                if !self.steps.run("build", || build::install(self)) {
                    return;
                }
                if self.job.suite == Suite::Cat {
                    cat::check(self)
                } else {
                    active::check(self)
                }
                testing::check(self);
            }
        }
        for task in self.job.tasks(self.cell) {
            self.steps.run(&task.command(), || match task {
                _ if args.quick => Ok(Outcome::Skipped("--quick".into())),
                Task::Test => crate::test::run().map(Outcome::from),
                Task::Pmu => crate::pmu::run(&args.pmu).map(Outcome::from),
                Task::Gpu if !self.hardware => Ok(Outcome::Skipped("it needs --hardware".into())),
                Task::Gpu => crate::gpu::run(&crate::gpu::Args::default()).map(Outcome::from),
            });
        }
    }
}
