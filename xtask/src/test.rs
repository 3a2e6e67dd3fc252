//! `cargo xtask test`: formatting, lints and every test.

use anyhow::Result;

use crate::shell::{cargo, command, repository, show, target};
use crate::{ci, setup};

const PACKAGES: &str = "bindfs binutils bsdutils chromium clang cmake dwz environment-modules g++ gcc gfortran lammps libc6-dev libjemalloc2 libmpich-dev libomp-dev libopenmpi-dev libpapi-dev libpfm4-dev librocm-smi-dev libtcmalloc-minimal4 libtrilinos-kokkos-dev lld make man-db mpich ninja-build papi-tools pkg-config python3-mpi4py python3-venv tmux util-linux zsh";

/// Installs the programs that building and testing need.
pub fn packages() -> Result<()> {
    setup::packages(PACKAGES)
}

pub fn clippy() -> Result<()> {
    show(&mut cargo("clippy --locked --workspace --all-targets --all-features -- --deny warnings"))
}

pub fn run() -> Result<()> {
    packages()?;
    setup::rust_tools()?;
    let (python, vendors) = (setup::python()?, setup::vendors()?);

    show(&mut cargo("fmt --all --check"))?;
    show(&mut command(&python, "-m ruff check --no-cache ."))?;
    show(&mut command(&python, "-m ruff format --check --no-cache ."))?;
    show(command(&python, "-m mypy --cache-dir").arg(target("mypy")).current_dir(repository("python")))?;
    let biome = setup::conda(&python, &["biome=2.4.10"])?.join("biome");
    show(&mut command(biome, "ci --error-on-warnings crates/hodo-report/src/html/page"))?;
    ci::workflows::lint(&python)?;
    clippy()?;
    show(
        cargo("test --locked --workspace --no-fail-fast")
            .env("HODO_TEST_PYTHON", python)
            .env("HODO_TEST_VENDORS", vendors),
    )
}
