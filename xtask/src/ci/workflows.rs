//! Checks GitHub's workflows.

use std::path::Path;

use anyhow::Result;

use crate::setup;
use crate::shell::{command, repository, show};

/// Runs actionlint, with ShellCheck for the shell lines. Neither Debian nor a wheel has actionlint; conda-forge does.
pub fn lint(python: &Path) -> Result<()> {
    let bin = setup::conda(python, &["actionlint=1.7.12", "shellcheck=0.11"])?;
    // Left to itself, it finds its files only in a git checkout.
    let mut actionlint = command(bin.join("actionlint"), "-shellcheck");
    actionlint.arg(bin.join("shellcheck"));
    for entry in repository(".github/workflows").read_dir()? {
        actionlint.arg(entry?.path());
    }
    show(&mut actionlint)
}
