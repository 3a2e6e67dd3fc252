//! Caliper's configuration, channels and outputs, end to end.
//!
//! The expected tables and records are those of Caliper 2.15, timings aside, wherever Caliper gives any. The advice in
//! messages, and the results in `faults` and `recordings`, are hodo's own.

#[path = "../support/mod.rs"]
mod support;

mod faults;
mod managers;
mod readers;
mod recipes;
mod recordings;
mod variables;

use std::path::PathBuf;
use std::process::{Command, Output};

use support::{Sandbox, repository, succeed, text};

/// A program from `programs/`, built in a directory of its own.
struct Program {
    sandbox: Sandbox,
    path: PathBuf,
}

impl Program {
    fn new(source: &str) -> Self {
        let sandbox = Sandbox::new();
        let standard = if source.ends_with(".cpp") { "-std=c++11" } else { "-std=gnu99" };
        let source = repository("tests/caliper_config/programs").join(source);
        let path = sandbox.compile(&source, &[standard, "-pedantic", "-lcaliper"]);
        Self { sandbox, path }
    }

    fn command(&self, config: &str) -> Command {
        let mut command = self.sandbox.command(&self.path);
        command.env("CALI_CONFIG", config);
        command
    }

    fn run(&self, config: &str) -> Output {
        succeed(&mut self.command(config))
    }

    /// The shape of what a run writes to stderr.
    fn report(&self, config: &str) -> String {
        shape(&self.run(config).stderr)
    }

    fn query(&self, file: &str, calql: &str) -> String {
        text(&succeed(&mut self.sandbox.hodo(&["query", "-q", calql, file])).stdout)
    }

    /// Each path with its calls, from a file whose rows have `metric`.
    fn calls(&self, file: &str, metric: &str) -> String {
        let calql = format!("select sum({metric}) where path,{metric} group by path");
        let rows = self.query(file, &format!("{calql} format format(\"%path%:%sum#{metric}%\")"));
        let mut rows: Vec<_> = rows.lines().filter_map(|row| row.rsplit_once(':')).collect();
        rows.sort_unstable();
        rows.iter().map(|(path, calls)| format!("{path}:{calls}")).collect::<Vec<_>>().join(" ")
    }

    fn global(&self, file: &str, name: &str) -> String {
        let calql = format!("format format(\"%{name}%\")");
        text(&succeed(&mut self.sandbox.hodo(&["query", "-G", "-q", &calql, file])).stdout).trim().into()
    }
}

/// Text without its timings and padding: `#` stands for a decimal fraction or a number of five digits or more.
fn shape(bytes: &[u8]) -> String {
    let is_timing = |word: &str| word.parse::<f64>().is_ok() && (word.contains('.') || word.len() > 4);
    let line = |line: &str| {
        let words: Vec<_> = line.split_whitespace().map(|word| if is_timing(word) { "#" } else { word }).collect();
        let indent =
            if line.trim_start().starts_with(char::is_alphabetic) { line.len() - line.trim_start().len() } else { 0 };
        format!("{}{}\n", " ".repeat(indent), words.join(" "))
    };
    text(bytes).lines().map(line).collect()
}

/// The first word of each row of a tree, with its indent.
fn regions(report: &str) -> Vec<&str> {
    report.lines().skip(1).map(|line| line.split(" #").next().unwrap()).collect()
}
