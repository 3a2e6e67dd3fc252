//! Threads' regions and samples appear under the region that started them, but not in Caliper's outputs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::source;
use crate::support::{Sandbox, succeed, text};

/// A run's report, with its regions by path.
pub struct Run {
    pub stdout: String,
    pub report: Value,
    pub regions: BTreeMap<String, Value>,
}

pub fn by_path(regions: &Value) -> BTreeMap<String, Value> {
    let names = |region: &Value| {
        region["path"].as_array().unwrap().iter().flat_map(Value::as_str).map(String::from).collect::<Vec<_>>()
    };
    regions.as_array().unwrap().iter().map(|region| (names(region).join("/"), region.clone())).collect()
}

impl Run {
    pub fn launch(sandbox: &Sandbox, options: &str, program: &Path, argument: &str) -> Self {
        let mut command = sandbox.hodo(&["run", "-o", "run.hodo"]);
        Self::of(sandbox, command.args(options.split_whitespace()).arg("--").arg(program).arg(argument))
    }

    /// The command must write `run.hodo`. OpenMP's threads do not spin, since other tests need the processors.
    pub fn of(sandbox: &Sandbox, command: &mut Command) -> Self {
        let stdout = text(&succeed(command.env("OMP_WAIT_POLICY", "passive")).stdout);
        let report = succeed(&mut sandbox.hodo(&["report", "run.hodo", "--format", "json", "--per-thread"])).stdout;
        let report: Value = serde_json::from_slice(&report).unwrap();
        Self { stdout, regions: by_path(&report["regions"]), report }
    }

    #[track_caller]
    pub fn number(&self, path: &str, key: &str) -> f64 {
        let region = self.regions.get(path).unwrap_or_else(|| panic!("no {path} among {:#?}", self.regions.keys()));
        region[key].as_f64().unwrap()
    }

    #[track_caller]
    pub fn assert_has(&self, calls: &[(&str, u32)]) {
        calls.iter().for_each(|&(path, calls)| assert_eq!(self.number(path, "calls"), f64::from(calls), "{path}"));
    }

    #[track_caller]
    pub fn assert_is(&self, calls: &[(&str, u32)]) {
        self.assert_has(calls);
        assert_eq!(self.regions.len(), calls.len(), "{:#?}", self.regions.keys());
    }

    #[track_caller]
    pub fn assert_is_clean(&self) {
        assert_eq!(self.report["warnings"], json!([]));
        for (path, region) in &self.regions {
            assert!(region["open"] == 0 || region["open"] == false, "{path} is open");
        }
    }
}

fn build() -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::new();
    let program = sandbox.compile(&source("workers.c"), &["-lhodo", "-lcaliper"]);
    (sandbox, program)
}

const FAMILY: &[(&str, u32)] = &[
    ("after", 1),
    ("before", 1),
    ("main", 1),
    ("main/solve", 1),
    ("main/solve/cancelled", 1),
    ("main/solve/lead", 1),
    ("main/solve/lead/led", 1),
    ("main/solve/left", 1),
    ("main/solve/work", 3),
];

#[test]
fn regions_continue_the_path_of_their_spawner() {
    let (sandbox, program) = build();
    let run = Run::launch(&sandbox, "--no-sample", &program, "family");
    run.assert_is(FAMILY);
    run.assert_is_clean();

    let run = Run::launch(&sandbox, "--no-sample --with no-workers", &program, "family");
    run.assert_has(&[("work", 3), ("led", 1)]);

    Run::launch(&sandbox, "--no-sample", &program, "many").assert_has(&[("main/solve/work", 2000)]);
}

#[test]
fn calipers_outputs_start_each_thread_at_the_root() {
    let (sandbox, program) = build();
    let query = "select path, sum(region.count) where path group by path format expand";
    for options in ["--no-sample", "--no-sample --trace"] {
        Run::launch(&sandbox, options, &program, "family").assert_is(FAMILY);
        let rows = text(&succeed(&mut sandbox.hodo(&["query", "-q", query, "run.hodo"])).stdout);
        assert!(rows.lines().count() == FAMILY.len() && !rows.contains("solve/"), "{rows}");
        assert!(rows.lines().any(|row| row.contains("=work,") && row.ends_with("=3")), "{rows}");
        succeed(&mut sandbox.hodo(&["export", "run.hodo", "--format", "cali", "-o", "all.cali"]));
        assert!(!sandbox.read("all.cali").contains("spawner"));
    }
    let mut command = sandbox.command(&program);
    command.env("HODO_OUTPUT", "run.hodo").env("CALI_CONFIG", "runtime-report(output=tree),event-trace(output=trace)");
    Run::of(&sandbox, command.arg("family")).assert_is(FAMILY);
    assert!(sandbox.read("tree").contains("\nwork "), "{}", sandbox.read("tree"));
    assert!(!sandbox.read("trace").contains("spawner"));
}

#[test]
fn a_worker_neither_sees_nor_ends_its_spawners_region() {
    let (sandbox, program) = build();
    let run = Run::launch(&sandbox, "--no-sample", &program, "look");
    assert_eq!(run.stdout, "none\n");
    run.assert_has(&[("main/solve", 1), ("main/solve/looked", 1)]);
    let warnings = run.report["warnings"].to_string();
    assert!(warnings.contains("ended without a begin") && !warnings.contains("spawner"), "{warnings}");
}

#[test]
fn a_workers_forked_child_keeps_the_path() {
    let (sandbox, program) = build();
    let run = Run::launch(&sandbox, "--no-sample", &program, "fork");
    run.assert_has(&[("main/solve", 1), ("main/solve/forked", 1)]);
    assert_eq!(run.report["warnings"], json!([]));
}

#[test]
fn a_worker_without_regions_is_sampled_under_its_spawner() {
    let (sandbox, program) = build();
    let run = Run::launch(&sandbox, "", &program, "burn");
    assert!(run.number("main/solve", "sampled_s") > run.report["run"]["sampling"]["sampled_s"].as_f64().unwrap() / 2.0);
    assert!(run.report["threads"].as_array().unwrap().iter().any(|thread| thread["name"] == "burner"));
}

#[test]
fn a_process_without_regions_gets_no_part() {
    let (sandbox, program) = build();
    Run::launch(&sandbox, "--no-sample", &program, "bare").assert_is(&[]);
    let mut parts = std::fs::read_dir(sandbox.path("run.hodo")).unwrap().map(|entry| entry.unwrap().path());
    assert!(parts.all(|path| path.extension().is_none_or(|role| role != "regions")));
}

#[test]
fn threads_with_the_least_stack_survive() {
    let sandbox = Sandbox::new();
    // Lazy binding would take much of the stack, with or without hodo.
    let program = sandbox.compile(&source("small_stacks.c"), &["-lhodo", "-Wl,-z,now"]);
    succeed(&mut sandbox.command(&program));
    let run = Run::launch(&sandbox, "--no-sample --with io,malloc", &program, "");
    run.assert_is(&[("main", 1), ("main/fopen", 1), ("main/fclose", 1)]);
    run.assert_is_clean();
}
