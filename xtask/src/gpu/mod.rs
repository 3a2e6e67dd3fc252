//! `cargo xtask gpu`: checks real GPUs against known answers.

mod check;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use self::check::{Check, Outcome, PARTS, VENDORS};
use crate::shell::{cargo, repository, show, target};

#[derive(clap::Args, Default)]
pub struct Args {
    /// Check this `hodo` rather than a new release build
    #[arg(long, value_name = "FILE")]
    hodo: Option<PathBuf>,
    /// Check nothing, but put all that a machine without Rust or a compiler needs into this directory
    #[arg(long, value_name = "DIRECTORY")]
    pack: Option<PathBuf>,
    /// Build nothing, and check what --pack has put there
    #[arg(long, value_name = "DIRECTORY", conflicts_with_all = ["hodo", "pack"])]
    packed: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let directory = std::path::absolute(args.packed.clone().or(args.pack.clone()).unwrap_or(target("gpu")))?;
    if args.packed.is_none() {
        build(args.hodo.as_deref(), &directory)?;
    }
    if args.pack.is_some() {
        fs::copy(std::env::current_exe()?, directory.join("xtask"))?;
        println!("Copy {} to the machine, and run `./xtask gpu --packed .` in it.", directory.display());
        return Ok(());
    }

    let mut outcomes = Vec::new();
    for vendor in VENDORS {
        let check = Check { vendor, hodo: &directory.join("hodo"), directory: &directory, variables: Vec::new() };
        for (part, run) in PARTS {
            let (what, outcome) = (format!("{} {part}", vendor.adapter), run(&check));
            match &outcome {
                Ok(Outcome::Passed(facts)) => println!("passed   {what}\n    {}", facts.join("\n    ")),
                Ok(Outcome::Skipped(reason)) => println!("skipped  {what}: {reason}"),
                Err(error) => println!("FAILED   {what}\n    {}", format!("{error:#}").replace('\n', "\n    ")),
            }
            outcomes.push(outcome);
        }
    }
    ensure!(outcomes.iter().all(Result::is_ok), "a check failed; its recording is in {}", directory.display());
    let has_checked = outcomes.iter().any(|outcome| matches!(outcome, Ok(Outcome::Passed(_))));
    ensure!(has_checked, "nothing was checked: this machine has no GPU that hodo can use");
    Ok(())
}

fn build(hodo: Option<&Path>, directory: &Path) -> Result<()> {
    if hodo.is_none() {
        show(&mut cargo("build --locked --release --package hodo"))?;
    }
    fs::create_dir_all(directory)?;
    // Copying a file onto itself would empty it.
    let (fresh, kept) = (directory.join("hodo.new"), directory.join("hodo"));
    fs::copy(hodo.unwrap_or(&target("release/hodo")), &fresh)?;
    fs::rename(fresh, kept)?;
    VENDORS.iter().try_for_each(|vendor| vendor.compile(&repository("xtask/programs"), directory))
}
