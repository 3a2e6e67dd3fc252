//! Hands arbitrary bytes to each of hodo's readers. A reader may refuse them, but must not panic, hang or grow.
//!
//! `cargo xtask fuzz` links this to libFuzzer. What it has found lies in `findings/TARGET/`, and the test replays it.

mod entry;
mod recording;
mod texts;

use std::fs;
use std::path::{Path, PathBuf};

/// One reader.
pub struct Target {
    /// Its name for `cargo xtask fuzz`.
    pub name: &'static str,
    /// Reads the bytes, and uses the result. Returns whether it took them.
    pub read: fn(&[u8]) -> bool,
    /// Good inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// All of them.
pub const TARGETS: &[Target] =
    &[recording::RECORDING, texts::CALI, texts::CALQL, texts::CONFIG, texts::EVENT, texts::BUILD_LOG];

/// The entries of a directory of the repository that have this extension, in order.
fn paths(directory: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(directory));
    let mut paths: Vec<_> = entries.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| extension.is_empty() || path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths
}

fn contents(directory: &str, extension: &str) -> Vec<Vec<u8>> {
    paths(directory, extension).into_iter().map(|path| fs::read(path).unwrap()).collect()
}

#[test]
fn seeds_are_taken_and_findings_do_no_harm() {
    for Target { name, read, seeds } in TARGETS {
        let taken: Vec<_> = seeds().iter().map(|seed| read(seed)).collect();
        assert!(!taken.is_empty() && !taken.contains(&false), "{name}: {taken:?}");
        contents(&format!("fuzz/findings/{name}"), "").iter().for_each(|finding| _ = read(finding));
    }
}
