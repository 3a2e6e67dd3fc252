use anyhow::Result;

use crate::setup;
use crate::shell::{cargo, command, repository, show, target};

const PACKAGES: &str = "binutils bsdutils clang cmake dwz g++ gcc gfortran lammps libc6-dev libpfm4-dev make ninja-build pkg-config python3-venv util-linux";

pub fn run() -> Result<()> {
    setup::packages(PACKAGES)?;
    setup::rust_tools()?;
    let python = setup::python()?;

    show(&mut cargo("fmt --all --check"))?;
    show(&mut command(&python, "-m ruff check --no-cache ."))?;
    show(&mut command(&python, "-m ruff format --check --no-cache ."))?;
    show(command(&python, "-m mypy --cache-dir").arg(target("mypy")).current_dir(repository("python")))?;
    show(&mut cargo("clippy --locked --workspace --all-targets --all-features -- --deny warnings"))?;
    show(cargo("test --locked --workspace --no-fail-fast").env("HODO_TEST_PYTHON", &python))
}
