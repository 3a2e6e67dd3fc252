//! What the tests of the adapters for I/O, the heap, Kokkos and Adiak share.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Sandbox, succeed, text};

/// `hodo run` with these adapters, into `run.hodo`.
pub fn with(sandbox: &Sandbox, adapters: &str, program: &Path) -> Command {
    let mut command = sandbox.hodo(&["run", "-o", "run.hodo", "--no-sample", "--with", adapters, "--"]);
    command.arg(program);
    command
}

fn regions(report: &Value) -> impl Iterator<Item = &Value> {
    report["regions"].as_array().unwrap().iter()
}

/// The region whose path ends like this.
pub fn region<'a>(report: &'a Value, end: &[&str]) -> &'a Value {
    let end = json!(end);
    let found = regions(report).find(|it| it["path"].as_array().unwrap().ends_with(end.as_array().unwrap()));
    found.unwrap_or_else(|| panic!("no {end} in {report:#}"))
}

/// The children of an outermost region, sorted: each with its calls, and the bytes that it read or wrote.
pub fn children(report: &Value, parent: &str) -> String {
    let describe = |child: &Value| {
        let bytes =
            ["read", "written"].map(|key| child["amounts"][key]["bytes"].as_u64().map(|it| format!(" {key} {it}")));
        format!(
            "{} {}{}",
            child["path"][1].as_str().unwrap(),
            child["calls"],
            String::from_iter(bytes.into_iter().flatten())
        )
    };
    let is_child = |it: &&Value| it["path"][0] == parent && it["path"].as_array().unwrap().len() == 2;
    let mut found: Vec<_> = regions(report).filter(is_child).map(describe).collect();
    found.sort();
    found.join(", ")
}

/// What a program that is linked to Caliper's interface prints with these variables, in single spaces and without `CALI_`.
pub fn caliper(command: &mut Command, variables: &[(&str, &str)]) -> Vec<String> {
    let output = succeed(command.envs(variables.iter().map(|(name, value)| (format!("CALI_{name}"), value))));
    assert_eq!(text(&output.stderr), "");
    text(&output.stdout).lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

/// The rows of a `runtime-profile` with these options.
pub fn profile(command: &mut Command, options: &str) -> Vec<Value> {
    let config = format!("runtime-profile(output=stdout,output.format=json,{options})");
    serde_json::from_str(&caliper(command, &[("CONFIG", &config)]).concat()).unwrap()
}
