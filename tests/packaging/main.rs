//! The CMake build, the installed tree and the packages.
//!
//! A script stands in for cargo: it notes how it was called, and runs the command under test. So these tests build no
//! Rust; `cargo xtask ci run` builds with the real cargo.

mod building;
mod options;
mod shells;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Output};

use support::{Sandbox, repository, run, succeed, text};

/// A build folder of hodo, `build dir`, in a sandbox.
struct Build(Sandbox);

impl Build {
    const FOLDER: &str = "build dir";

    fn new() -> Self {
        let build = Self(Sandbox::new());
        build.provide_cargo(env!("CARGO_PKG_RUST_VERSION"));
        build
    }

    fn provide_cargo(&self, version: &str) {
        self.0.write("cargo.sh", include_str!("cargo.sh"));
        self.0.write("version", version);
        // Another process makes the program: one that this process wrote could be busy in a forked child.
        succeed(self.0.command("install").args(["cargo.sh", "cargo"]));
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.0.command(program);
        command.env("HODO_UNDER_TEST", env!("CARGO_BIN_EXE_hodo")).env_remove("MAKEFLAGS").env_remove("DESTDIR");
        command.env_remove("CMAKE_GENERATOR").env_remove("CMAKE_BUILD_TYPE");
        command
    }

    fn configure(&self, settings: &[&str]) -> Command {
        let mut cmake = self.command("cmake");
        cmake.arg("-S").arg(repository("")).args(["-B", Self::FOLDER]);
        cmake.arg(format!("-DCARGO_EXECUTABLE={}", self.0.path("cargo").display())).args(settings);
        cmake
    }

    /// `cmake --build` or `cmake --install`.
    fn cmake(&self, action: &str, arguments: &[&str]) -> Command {
        let mut cmake = self.command("cmake");
        cmake.args([action, Self::FOLDER]).args(arguments);
        cmake
    }

    /// How cargo has been called to build, oldest first.
    fn calls(&self) -> Vec<String> {
        fs::read_to_string(self.0.path("calls")).unwrap_or_default().lines().map(String::from).collect()
    }
}

/// All that a command printed, without CMake's line breaks.
fn words(output: &Output) -> String {
    (text(&output.stdout) + &text(&output.stderr)).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn assert_fails(command: &mut Command, message: &str) {
    let output = run(command);
    assert!(!output.status.success() && words(&output).contains(message), "{}", words(&output));
}

/// The files and links under a directory.
fn files(directory: &Path) -> BTreeSet<String> {
    let found = succeed(Command::new("find").arg(directory).args(["!", "-type", "d", "-printf", "%P\n"]));
    text(&found.stdout).lines().map(String::from).collect()
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o7777
}
