//! Installs the programs that tests and benchmarks run.

use std::fs;
use std::path::{Path, PathBuf};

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
    let environment = target("python");
    let python = environment.join("bin/python");
    // The interpreter that it links to may be gone.
    if environment.exists() && !python.exists() {
        fs::remove_dir_all(&environment)?;
    }
    keep_up(&environment, "tests/requirements.txt", |requirements| {
        show(command("python3", "-m venv").arg(&environment))?;
        let install = "-m pip install --quiet --disable-pip-version-check --no-compile --requirement";
        show(command(&python, install).arg(requirements))
    })?;
    Ok(python)
}

/// The directory that holds the headers and libraries of `tests/vendors.txt`.
pub fn vendors() -> Result<PathBuf> {
    let (python, directory) = (python()?, target("vendors"));
    keep_up(&directory, "tests/vendors.txt", |list| {
        show(command(python, "xtask/src/unpack_wheels.py").arg(list).arg(&directory))
    })?;
    Ok(directory)
}

/// The `bin` of a prefix that holds conda-forge's packages, each given as `PROGRAM=VERSION`.
pub fn conda(python: &Path, packages: &[&str]) -> Result<PathBuf> {
    let prefix = target(&packages.join("-").replace('=', "-"));
    let programs = packages.iter().filter_map(|package| package.split('=').next());
    if programs.map(|program| prefix.join("bin").join(program)).any(|path| !path.exists()) {
        show(command(python, "xtask/src/ci/conda_install.py").arg(&prefix).args(packages))?;
    }
    Ok(prefix.join("bin"))
}

/// Fills `directory` anew, unless it was filled from the same `list`.
fn keep_up(directory: &Path, list: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let (wanted, installed) = (repository(list), directory.join(Path::new(list).file_name().unwrap_or_default()));
    if fs::read(&installed).ok() != Some(fs::read(&wanted)?) {
        _ = fs::remove_dir_all(directory);
        fill(&wanted)?;
        fs::copy(wanted, installed)?;
    }
    Ok(())
}
