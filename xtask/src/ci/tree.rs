//! The components and tests that a checkout holds.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{items, packages};

/// Each folder in it is a component.
pub const COMPONENTS: &str = "crates/hodo-counters/src/components";

pub struct Tree {
    pub root: PathBuf,
    pub components: BTreeSet<String>,
    pub test_programs: Vec<TestProgram>,
    packages: Vec<Value>,
}

/// What `cargo test --package PACKAGE --test NAME` runs.
pub struct TestProgram {
    pub package: String,
    pub name: String,
    /// Its file, or its folder if the file is a `main.rs`.
    pub source: PathBuf,
}

fn component_names(root: &Path) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(root.join(COMPONENTS)).with_context(|| format!("cannot list {COMPONENTS}"))? {
        let entry = entry?;
        if entry.path().join("mod.rs").exists() {
            // The name goes into a feature list, a CMake list and a regular expression.
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
            ensure!(is_plain, "the component {name:?} needs a name of small letters, digits and `_`");
            names.insert(name);
        }
    }
    Ok(names)
}

fn test_program(root: &Path, package: &Value, target: &Value) -> Option<TestProgram> {
    let file = Path::new(target["src_path"].as_str()?).canonicalize().ok()?;
    let source = if file.ends_with("main.rs") { file.parent()? } else { &file }.strip_prefix(root).ok()?.into();
    Some(TestProgram { package: package["name"].as_str()?.into(), name: target["name"].as_str()?.into(), source })
}

impl Tree {
    pub fn discover(root: &Path) -> Result<Self> {
        let root = root.canonicalize()?;
        let packages = packages(&root)?;
        let mut test_programs = Vec::new();
        for package in &packages {
            let targets = items(&package["targets"]).filter(|target| target["kind"][0] == "test");
            test_programs.extend(targets.filter_map(|target| test_program(&root, package, target)));
        }
        Ok(Self { components: component_names(&root)?, root, test_programs, packages })
    }

    /// The package's default features, with these components in the place of its usual ones.
    pub fn features(&self, package: &str, components: &[String]) -> String {
        let table = self.packages.iter().find(|it| it["name"] == package).map_or(&Value::Null, |it| &it["features"]);
        let others = items(&table["default"]).filter_map(Value::as_str).filter(|it| !self.components.contains(*it));
        let chosen = components.iter().map(String::as_str).filter(|name| table.get(name).is_some());
        others.chain(chosen).collect::<Vec<_>>().join(",")
    }
}
