//! CI by component: which jobs a change needs, and how each one runs. `docs/ci.md` describes them.

mod changes;
mod job;
mod plan;
mod print;
mod run;
#[cfg(test)]
mod tests;
mod tree;
pub mod workflows;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use self::print::Format;
use self::tree::Tree;
use crate::shell::repository;

#[derive(clap::Subcommand)]
pub enum Args {
    /// List the jobs that a change needs
    Plan(PlanArgs),
    /// Run one job on this machine
    Run(run::Args),
}

#[derive(clap::Args)]
pub struct PlanArgs {
    /// Changed files. `-`, or none, takes them from stdin
    #[arg(value_name = "CHANGED_PATH")]
    paths: Vec<PathBuf>,
    /// Take them from git: `main...HEAD`, or one commit to compare with the working tree
    #[arg(long, value_name = "RANGE")]
    diff: Option<String>,
    /// List every job
    #[arg(long, conflicts_with_all = ["paths", "diff"])]
    all: bool,
    /// How to print the plan
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// For `--format github`: the labels that have a self-hosted runner, between commas or blanks
    #[arg(long, value_name = "LABELS", default_value = "", hide_default_value = true)]
    runners: String,
}

pub fn run(args: &Args) -> Result<()> {
    let tree = Tree::discover(&repository(""))?;
    match args {
        Args::Plan(args) => show_plan(&tree, args),
        Args::Run(args) => run::run(&tree, args),
    }
}

fn show_plan(tree: &Tree, args: &PlanArgs) -> Result<()> {
    let jobs = if args.all {
        job::all(tree)
    } else {
        plan::select(tree, &changes::gather(&tree.root, &args.paths, args.diff.as_deref())?)
    };
    let text = match args.format {
        Format::Text => print::table(&jobs),
        Format::Json => print::json(&jobs),
        Format::Github => print::matrices(&jobs, &args.runners)?,
    };
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
