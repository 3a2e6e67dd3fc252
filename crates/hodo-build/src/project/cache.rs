//! CMakeCache.txt.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

pub const FILE: &str = "CMakeCache.txt";

/// Each variable's type and value.
#[derive(Default)]
pub struct Cache(BTreeMap<String, (String, String)>);

impl Cache {
    pub fn read(folder: &Path) -> Option<Self> {
        let bytes = fs::read(folder.join(FILE)).ok()?;
        let entry = |line: &str| {
            let (key, value) = line.trim().split_once('=').filter(|_| !line.starts_with(['#', '/']))?;
            let (name, kind) = key.rsplit_once(':')?;
            Some((name.trim_matches('"').into(), (kind.into(), value.trim_matches('\'').into())))
        };
        Some(Self(String::from_utf8_lossy(&bytes).lines().filter_map(entry).collect()))
    }

    /// The value, unless it is empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|(_, value)| value.as_str()).filter(|value| !value.is_empty())
    }

    pub fn generator(&self) -> &str {
        self.get("CMAKE_GENERATOR").unwrap_or_default()
    }

    pub fn build_file(&self) -> &'static str {
        if self.generator().contains("Ninja") { "build.ninja" } else { "Makefile" }
    }

    /// The build types among which a multi-config generator lets the build choose; none for the others.
    pub fn configurations(&self) -> Vec<&str> {
        let types = self.get("CMAKE_CONFIGURATION_TYPES").filter(|_| self.generator().contains("Multi-Config"));
        types.map(|types| types.split(';').collect()).unwrap_or_default()
    }

    /// The variables that CMake or the project offers to be set.
    pub fn declared(&self) -> impl Iterator<Item = &str> {
        self.of_kinds(&["BOOL", "STRING", "PATH", "FILEPATH"])
    }

    /// The variables that only a command line has brought.
    pub fn undeclared(&self) -> impl Iterator<Item = &str> {
        self.of_kinds(&["UNINITIALIZED"])
    }

    /// The variables that a user is likely to have set.
    pub fn choices(&self) -> impl Iterator<Item = &str> {
        let is_for_a_language = |name: &str| name.matches('_').count() == 2 && name.ends_with("_FLAGS");
        let is_choice = move |name: &&str| self.is_own(name) || is_for_a_language(name) || name.ends_with("_COMPILER");
        self.declared().filter(is_choice).chain(self.undeclared())
    }

    fn of_kinds(&self, kinds: &'static [&str]) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, (kind, _))| kinds.contains(&kind.as_str())).map(|(name, _)| name.as_str())
    }

    fn is_own(&self, name: &str) -> bool {
        !name.starts_with("CMAKE_") && self.get(&format!("{name}-ADVANCED")) != Some("1")
    }

    /// The project's own options that are on.
    pub fn features(&self) -> Vec<String> {
        let is_on = |value: &str| ["ON", "YES", "TRUE", "Y", "1"].iter().any(|on| value.eq_ignore_ascii_case(on));
        let features =
            self.0.iter().filter(|(name, (kind, value))| kind == "BOOL" && is_on(value) && self.is_own(name));
        features.map(|(name, _)| name.clone()).collect()
    }
}
