//! Holds the crates to the table in `docs/architecture.md`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::shell::{items, packages, repository};

/// The row of each crate, from the top.
fn rows() -> Vec<Vec<String>> {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| crate |")).skip(2);
    let cells = table.map_while(|line| line.strip_prefix('|')?.split('|').next());
    cells.map(|cell| cell.split('`').skip(1).step_by(2).map(String::from).collect()).collect()
}

fn crates() -> Vec<Value> {
    let is_product = |package: &Value| repository("crates").join(name(package)).exists();
    packages(&repository("")).unwrap().into_iter().filter(is_product).collect()
}

fn name(package: &Value) -> &str {
    package["name"].as_str().unwrap()
}

#[test]
fn each_crate_is_listed_and_depends_only_on_those_above_it() {
    let (rows, crates) = (rows(), crates());
    let listed: BTreeSet<_> = rows.iter().flatten().map(String::as_str).collect();
    assert_eq!(listed, crates.iter().map(name).collect());

    let row = |package: &Value| rows.iter().position(|row| row.iter().any(|it| it == name(package)));
    for package in &crates {
        // A crate may name itself, to turn on its features for its tests.
        for used in items(&package["dependencies"]).filter(|used| name(used) != name(package)) {
            assert!(row(used) < row(package), "{} uses {}, which is not above it", name(package), name(used));
        }
    }
}

/// They ask for the docs of public items, and forbid `unsafe` where a file does not allow it.
#[test]
fn each_crate_has_the_workspaces_lints() {
    for package in crates() {
        let manifest = fs::read_to_string(package["manifest_path"].as_str().unwrap()).unwrap();
        assert!(manifest.contains("[lints]\nworkspace = true"), "{}", name(&package));
    }
}
