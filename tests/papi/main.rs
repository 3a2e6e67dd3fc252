//! Programs written for PAPI, built and run against an installed hodo.
//!
//! `expected/numbers-7.2.txt` holds the constants, sizes and offsets of PAPI 7.2's own headers.

#[path = "../support/mod.rs"]
mod support;

mod high_level;
mod low_level;
mod packaging;
mod tools;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use support::{Sandbox, prefix, repository};

fn source(name: &str) -> PathBuf {
    repository("tests/papi/programs").join(name)
}

/// A C program of `programs/`, built once against hodo's headers.
fn program(name: &'static str) -> PathBuf {
    static BUILT: LazyLock<Mutex<HashMap<&str, PathBuf>>> = LazyLock::new(Mutex::default);
    let build = || {
        let (sandbox, kept) = (Sandbox::new(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("papi").join(name));
        std::fs::create_dir_all(kept.parent().unwrap()).unwrap();
        std::fs::copy(sandbox.compile(&source(&format!("{name}.c")), &["-lpapi"]), &kept).unwrap();
        kept
    };
    BUILT.lock().unwrap().entry(name).or_insert_with(build).clone()
}

/// A command without the caller's settings for PAPI, or a rank.
fn command(sandbox: &Sandbox, program: impl AsRef<Path>) -> Command {
    let mut command = sandbox.command(program.as_ref());
    let is_setting = |name: &String| ["PAPI_", "OMPI_", "PMI", "SLURM_", "ALPS_"].iter().any(|it| name.starts_with(it));
    std::env::vars().map(|(name, _)| name).filter(is_setting).for_each(|name| _ = command.env_remove(name));
    command
}

/// A command that finds hodo's libraries before the system's.
fn on_hodo(sandbox: &Sandbox, program: impl AsRef<Path>) -> Command {
    let mut command = command(sandbox, program);
    command.env("LD_LIBRARY_PATH", prefix().join("lib"));
    command
}

fn expected_numbers() -> String {
    std::fs::read_to_string(repository("tests/papi/expected/numbers-7.2.txt")).unwrap()
}
