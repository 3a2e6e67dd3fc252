//! Checks GitHub's workflows.

use std::path::Path;

use anyhow::Result;

use crate::shell::{command, repository, show, target};

const ACTIONLINT: &str = "1.7.12";

/// Runs actionlint, with ShellCheck for the shell lines. Neither Debian nor a wheel has actionlint; conda-forge does.
pub fn lint(python: &Path) -> Result<()> {
    let prefix = target(&format!("actionlint-{ACTIONLINT}"));
    if !prefix.join("bin/actionlint").exists() || !prefix.join("bin/shellcheck").exists() {
        let mut install = command(python, "xtask/src/ci/conda_install.py");
        show(install.arg(&prefix).args([&format!("actionlint={ACTIONLINT}"), "shellcheck=0.11"]))?;
    }
    // Left to itself, it finds its files only in a git checkout.
    let mut actionlint = command(prefix.join("bin/actionlint"), "-shellcheck");
    actionlint.arg(prefix.join("bin/shellcheck"));
    for entry in repository(".github/workflows").read_dir()? {
        actionlint.arg(entry?.path());
    }
    show(&mut actionlint)
}
