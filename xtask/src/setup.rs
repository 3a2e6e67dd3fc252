//! Installs the programs that tests and benchmarks run.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::shell::{capture, command, repository, show, target};

/// Installs those of these Debian packages that are missing. Elsewhere, it only names them.
pub fn packages(names: &str) -> Result<()> {
    let Ok(known) = capture(command("dpkg-query", "--show").arg("--showformat=${db:Status-Status} ${Package}\n"))
    else {
        eprintln!("This is not Debian or Ubuntu. Make sure that the equivalents of these are installed: {names}");
        return Ok(());
    };
    let installed: Vec<_> = known.lines().filter_map(|line| line.strip_prefix("installed ")).collect();
    let missing: Vec<_> = names.split_whitespace().filter(|name| !installed.contains(name)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let as_root = if capture(&mut command("id", "-u"))?.trim() == "0" { "env" } else { "sudo" };
    let apt = |words| command(as_root, &format!("DEBIAN_FRONTEND=noninteractive apt-get -qq {words}"));
    show(&mut apt("update"))
        .and_then(|()| show(apt("install --yes --no-install-recommends").args(&missing)))
        .with_context(|| format!("cannot install {}", missing.join(" ")))
}

/// Installs rustfmt and clippy where rustup manages the toolchain.
pub fn rust_tools() -> Result<()> {
    let present = |tool| capture(&mut crate::shell::cargo(&format!("{tool} --version"))).is_ok();
    if present("fmt") && present("clippy") {
        Ok(())
    } else {
        show(&mut command("rustup", "component add rustfmt clippy"))
    }
}

/// The `python` of a virtual environment that holds `tests/requirements.txt`.
pub fn python() -> Result<PathBuf> {
    let (environment, requirements) = (target("python"), repository("tests/requirements.txt"));
    let (python, installed) = (environment.join("bin/python"), environment.join("requirements.txt"));
    if fs::read(&installed).ok() != Some(fs::read(&requirements)?) || !python.exists() {
        show(command("python3", "-m venv --clear").arg(&environment))?;
        show(
            command(&python, "-m pip install --quiet --disable-pip-version-check --no-compile --requirement")
                .arg(&requirements),
        )?;
        fs::copy(requirements, installed)?;
    }
    Ok(python)
}
