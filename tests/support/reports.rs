//! Looks things up in a JSON report. What is missing fails the test.

use serde_json::Value;

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

/// A region's path, as `main/solve`.
pub fn path(region: &Value) -> String {
    list(&region["path"]).iter().map(|name| name.as_str().unwrap()).collect::<Vec<_>>().join("/")
}

/// Each with its path.
pub fn regions(report: &Value) -> impl Iterator<Item = (String, &Value)> {
    list(&report["regions"]).iter().map(|region| (path(region), region))
}

/// The one with this whole path.
pub fn region<'a>(report: &'a Value, path: &str) -> &'a Value {
    regions(report).find(|(known, _)| known == path).unwrap_or_else(|| panic!("no {path} in {report:#}")).1
}

/// The first one with this name, at any depth.
pub fn region_named<'a>(report: &'a Value, name: &str) -> &'a Value {
    let is_it = |region: &&Value| list(&region["path"]).last().unwrap() == name;
    list(&report["regions"]).iter().find(is_it).unwrap_or_else(|| panic!("no {name} in {report:#}"))
}

/// Whether a warning has these words.
pub fn warns(report: &Value, words: &str) -> bool {
    list(&report["warnings"]).iter().any(|warning| warning.as_str().unwrap().contains(words))
}
