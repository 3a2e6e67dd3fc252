//! Paths in the checkout, and running commands there.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// A path from the root of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// A path under cargo's build directory.
pub fn target(path: &str) -> PathBuf {
    repository("").join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join(path)
}

/// A command that runs in the root of the repository. `words` are split at blanks.
pub fn command(program: impl AsRef<OsStr>, words: &str) -> Command {
    let mut command = Command::new(program);
    command.args(words.split_whitespace()).current_dir(repository(""));
    command
}

pub fn cargo(words: &str) -> Command {
    let mut cargo = command(env!("CARGO"), words);
    // Some build scripts watch these; inheriting this crate's would rebuild what a plain `cargo` has just built.
    let inherited = std::env::vars_os().map(|(name, _)| name);
    let ours =
        |name: &OsStr| ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start));
    inherited.filter(|name| ours(name)).for_each(|name| _ = cargo.env_remove(name));
    cargo
}

/// The command as a person would type it.
pub fn line(command: &Command) -> String {
    let words: Vec<_> =
        [command.get_program()].into_iter().chain(command.get_args()).map(OsStr::to_string_lossy).collect();
    words.join(" ")
}

/// Runs the command with its output in view.
pub fn show(command: &mut Command) -> Result<()> {
    let line = line(command);
    eprintln!("$ {line}");
    let status = command.status().with_context(|| format!("cannot start {line}"))?;
    ensure!(status.success(), "{line}: {status}");
    Ok(())
}

/// Runs the command, and gives its stdout.
pub fn capture(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// What cargo knows of each package in the workspace at `root`.
pub fn packages(root: &Path) -> Result<Vec<Value>> {
    let metadata = capture(cargo("metadata --format-version 1 --no-deps --offline").current_dir(root))?;
    Ok(serde_json::from_value(serde_json::from_str::<Value>(&metadata)?["packages"].take())?)
}

/// The items of a JSON list. Anything else has none.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
