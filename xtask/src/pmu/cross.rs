//! Builds the workspace for aarch64.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::shell::{capture, cargo, command, show, target};

pub const CC: &str = "aarch64-linux-gnu-gcc";
const TARGET: &str = "aarch64-unknown-linux-gnu";

pub struct Built {
    pub hodo: PathBuf,
    pub hardware_tests: PathBuf,
}

pub fn build(toolchain: Option<&Path>) -> Result<Built> {
    if toolchain.is_none() {
        show(command("rustup", "target add").arg(TARGET)).context("name a toolchain that has it with --toolchain")?;
    }
    let cargo = |words: &str| {
        let mut cargo = cargo(&format!("{words} --locked --workspace --target {TARGET}"));
        cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", CC).env("CARGO_TARGET_DIR", target("aarch64"));
        cargo.envs(toolchain.map(|prefix| ("RUSTC", prefix.join("bin/rustc"))));
        cargo
    };
    let what = "build --lib --bins --test hardware";
    show(&mut cargo(what))?;
    let messages = capture(&mut cargo(&format!("{what} --message-format=json")))?;
    let executable = |name: &str| {
        let artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let mut paths = artifacts.filter(|artifact| artifact["target"]["name"] == name);
        paths
            .find_map(|artifact| artifact["executable"].as_str().map(PathBuf::from))
            .with_context(|| format!("cargo built no {name}"))
    };
    Ok(Built { hodo: executable("hodo")?, hardware_tests: executable("hardware")? })
}
