//! Exports a recording, and asks Perfetto's trace processor or DuckDB about the result.

use std::process::Command;

use serde_json::Value;

use super::{Sandbox, python, repository, succeed, text, vendor};

/// Exports the recording `rec`, and returns the warnings.
pub fn export(sandbox: &Sandbox, words: &str) -> String {
    text(&succeed(sandbox.hodo(&["export", "rec", "--format"]).args(words.split(' '))).stderr)
}

pub fn answers<const N: usize>(reader: &mut Command, queries: [&str; N]) -> [Value; N] {
    serde_json::from_slice::<Vec<Value>>(&succeed(reader.args(queries)).stdout).unwrap().try_into().unwrap()
}

pub fn reader(sandbox: &Sandbox, script: &str) -> Command {
    let mut command = sandbox.command(python());
    command.arg(repository("tests/support/readers").join(script));
    command
}

pub fn trace_processor(sandbox: &Sandbox, trace: &str) -> Command {
    let mut command = reader(sandbox, "ask_perfetto.py");
    command.arg(vendor("perfetto/v52.0-6b9586def")).arg(trace);
    command
}

/// The rows of each query on its trace, exported with these further options.
pub fn ask_perfetto<const N: usize>(sandbox: &Sandbox, options: &str, queries: [&str; N]) -> [Value; N] {
    export(sandbox, format!("perfetto -o trace {options}").trim_end());
    answers(&mut trace_processor(sandbox, "trace"), queries)
}

/// The same on its tables.
pub fn ask_duckdb<const N: usize>(sandbox: &Sandbox, options: &str, queries: [&str; N]) -> [Value; N] {
    export(sandbox, format!("parquet -o tables {options}").trim_end());
    answers(reader(sandbox, "ask_duckdb.py").arg("tables"), queries)
}
