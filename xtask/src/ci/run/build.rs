//! Builds and installs hodo as a site does, through CMake.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::Run;
use crate::shell::{command, show, target};
use crate::test;

pub fn folder(run: &Run) -> PathBuf {
    run.directory.join("build")
}

/// An installed program, which runs in the job's directory on this machine's own `/proc` and `/sys`.
pub fn program(run: &Run, name: &str, words: &str) -> Command {
    let mut program = command(run.directory.join("prefix/bin").join(name), words);
    program.current_dir(&run.directory).env_remove("HODO_SYSROOT");
    program
}

pub fn install(run: &Run) -> Result<()> {
    test::packages()?;
    let options = [
        format!("CMAKE_BUILD_TYPE={}", if run.cell.debug { "Debug" } else { "Release" }),
        format!("BUILD_SHARED_LIBS={}", if run.cell.shlib { "ON" } else { "OFF" }),
        format!("HODO_COMPONENTS={}", run.job.components.join(";")),
        format!("HODO_CARGO_TARGET_DIR={}", target("").display()),
        format!("CMAKE_INSTALL_PREFIX={}", run.directory.join("prefix").display()),
    ];
    show(command("cmake", "-G Ninja -S . -B").arg(folder(run)).args(options.map(|option| format!("-D{option}"))))?;
    show(command("cmake", "--build").arg(folder(run)))?;
    show(command("cmake", "--install").arg(folder(run)))
}
