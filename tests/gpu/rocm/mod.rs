//! The ROCm adapter and the `rocm` component, against doubles.

mod counters;
pub mod double;
mod tracing;

use std::process::Command;

use self::double::{Rocm, built};
use crate::support::{Sandbox, prefix};

/// Runs one of the double's programs under `hodo run`, into the recording `r`. Its arguments come next.
fn launched(sandbox: &Sandbox, rocm: Rocm, options: &[&str], program: &str) -> Command {
    let mut command = rocm.command(sandbox, prefix().join("bin/hodo"));
    command.args(["run", "--no-sample", "-o", "r"]).args(options).arg("--").arg(built(program));
    command
}

/// The same with no launcher.
fn linked(sandbox: &Sandbox, rocm: Rocm, program: &str) -> Command {
    let mut command = rocm.command(sandbox, built(program));
    command.env("HODO_OUTPUT", "r").env("HODO_SAMPLE", "off");
    command
}
