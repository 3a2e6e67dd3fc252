//! Which functions `hodo run --instrument` takes, and what it says about the others.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Sandbox, repository, run, succeed, text};

/// Only x86-64 patches functions that were not built for it.
const PATCHABLE: &[&str] = if cfg!(target_arch = "x86_64") { &[] } else { &["-fpatchable-function-entry=4"] };

pub fn source(name: &str) -> PathBuf {
    repository("tests/instrument/programs").join(name)
}

/// Builds a library with one function.
pub fn library(sandbox: &Sandbox, file: &str, function: &str, flags: &[&str]) {
    let mut cc = sandbox.command("cc");
    cc.args(["-O2", "-shared", "-fPIC", "-o", file, &format!("-DWORK={function}")]).args(PATCHABLE).args(flags);
    succeed(cc.arg(source("chosen_library.c")));
}

/// A sandbox with `chosen`, which finds `libwork.so` beside it, and with `plugin.so`.
pub fn built(flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    library(&sandbox, "libwork.so", "library_work", &["-Wl,-soname,libwork.so"]);
    library(&sandbox, "plugin.so", "plugin_work", &[]);
    let mut cc = sandbox.command("cc");
    cc.args(["-O2", "-o", "chosen"]).args(PATCHABLE).arg(source("chosen.c"));
    succeed(cc.args(["-L.", "-lwork", "-ldl", "-Wl,-rpath,$ORIGIN"]).args(flags));
    sandbox
}

/// The calls of each function, wherever it ran.
pub fn calls(report: &Value) -> BTreeMap<&str, u64> {
    let mut calls = BTreeMap::new();
    for region in report["regions"].as_array().unwrap() {
        let name = region["path"].as_array().unwrap().last().unwrap().as_str().unwrap();
        *calls.entry(name).or_default() += region["calls"].as_u64().unwrap();
    }
    calls
}

#[track_caller]
pub fn assert_calls(report: &Value, expected: &[(&str, u64)]) {
    assert_eq!(calls(report), expected.iter().copied().collect(), "{}", report["warnings"]);
}

#[track_caller]
pub fn assert_warns(report: &Value, part: &str) {
    let warnings = report["warnings"].as_array().unwrap();
    assert!(warnings.iter().any(|text| text.as_str().unwrap().contains(part)), "{part:?} in {warnings:#?}");
}

fn record(sandbox: &Sandbox, words: &str) -> Value {
    let mut hodo = sandbox.hodo(&["run", "-q", "--no-sample", "-o", "r.hodo"]);
    succeed(hodo.args(words.split(' ')));
    sandbox.report("r.hodo")
}

#[test]
fn patterns_reach_constructors_libraries_plugins_and_children() {
    let sandbox = built(&[]);
    sandbox.write("twice.sh", "./chosen\n./chosen ./plugin.so ./plugin.so ./plugin.so\n");
    let report = record(&sandbox, "--instrument solve|halo --instrument _work$|^early$ -- sh twice.sh");
    assert_calls(&report, &[("solve", 6), ("halo", 6), ("early", 2), ("library_work", 4), ("plugin_work", 3)]);
    assert_eq!(report["warnings"], serde_json::json!([]));
}

#[test]
fn aliases_and_clones_count_once_under_the_name_that_was_asked_for() {
    let report = record(&built(&[]), "--instrument ^(other_name|cloned|split)$ -- ./chosen");
    assert_calls(&report, &[("other_name", 1), ("cloned", 2), ("split", 1), ("split [part]", 1)]);
}

#[test]
fn names_are_demangled_and_the_standard_library_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.compile(&source("chosen_names.cpp"), &[PATCHABLE, &["-fno-inline"]].concat());
    let report = record(&sandbox, "--instrument Grid::refine|push_back -- ./chosen_names");
    assert_calls(&report, &[("mesh::Grid::refine", 5)]);
    let report = record(&sandbox, "--instrument push_back -- ./chosen_names");
    assert_warns(&report, "::push_back is skipped: it belongs to a standard library");
    let report = record(&sandbox, "--instrument std::vector.*::push_back -- ./chosen_names");
    assert_calls(&report, &[("std::vector<int, std::allocator<int> >::push_back", 5)]);

    sandbox.compile(&source("chosen_module.f90"), &[PATCHABLE, &["-fno-inline"]].concat());
    assert_calls(&record(&sandbox, "--instrument heat::step -- ./chosen_module"), &[("heat::step", 4)]);
}

#[test]
fn functions_and_modules_are_included_and_excluded() {
    let sandbox = built(&[]);
    let check = |options: &str, expected: &[(&str, u64)]| {
        assert_calls(&record(&sandbox, &format!("{options} -- ./chosen ./plugin.so")), expected);
    };
    check("--instrument solve|halo --instrument-exclude halo", &[("solve", 3)]);
    check("--instrument _work --instrument-exclude-module plugin", &[("library_work", 2)]);
    check("--instrument . --instrument-only-in ^plugin", &[("plugin_work", 1)]);
    check("--instrument halo --instrument-module libwork", &[("halo", 3), ("library_work", 2)]);
    check("--instrument-default", &[("main", 1), ("solve", 3)]);
    check("--instrument tiny|. --instrument-min-size 200 --instrument-exclude main", &[("solve", 3), ("tiny", 1)]);
    assert_warns(&sandbox.report("r.hodo"), "in chosen: it is smaller than 200 bytes");
}

#[test]
fn only_swept_functions_are_throttled() {
    const CALLS: u64 = 150_000;
    let sandbox = built(&[]);
    let record = |options: &[&str]| {
        let mut hodo = sandbox.hodo(&["run", "-q", "--no-sample", "-o", "r.hodo"]);
        succeed(hodo.args(options).arg("./chosen").env("TINY", CALLS.to_string()));
        sandbox.report("r.hodo")
    };
    for options in [&["--instrument", "^tiny$"][..], &["--instrument", "tiny|.*"], &["--instrument-all"]] {
        assert_eq!(calls(&record(options))["tiny"], CALLS, "{options:?}");
    }
    let swept = record(&["--instrument", ".*"]);
    assert_eq!(calls(&swept)["solve"], 3);
    assert!(!calls(&swept).contains_key("printf"));
    // Whether it proves tiny depends on the build and on the machine's load.
    if calls(&swept)["tiny"] != CALLS {
        assert_warns(&swept, "tiny");
    }
}

#[test]
fn the_report_names_what_was_not_found_or_skipped() {
    let sandbox = built(&[]);
    let report = record(&sandbox, "--instrument slove --instrument ^stub$ --instrument-module libnone -- ./chosen");
    assert_warns(&report, "no function matches `slove`; the nearest name is `solve`");
    assert_warns(&report, "skipped stub in chosen: it ");
    assert_warns(&report, "no module matches `libnone`");

    let report = record(&built(&["-s"]), "--instrument ^halo -- ./chosen");
    assert_warns(&report, "no function matches `^halo`; chosen is stripped");
    let report = record(&built(&["-s", "-Wl,--export-dynamic-symbol=main"]), "--instrument-all -- ./chosen");
    assert_eq!(calls(&report)["main"], 1);
    assert_warns(&report, "chosen is stripped, so only the functions that it exports have names");

    sandbox.write("alone.c", "int main(void) { return 0; }\n");
    succeed(sandbox.command("cc").args(["-static", "alone.c", "-o", "alone"]));
    assert_warns(&record(&sandbox, "--instrument main -- ./alone"), "no process loaded libhodo");

    let refused = run(&mut sandbox.hodo(&["run", "--instrument", "(", "--", "./chosen"]));
    assert!(refused.status.code() == Some(2) && refused.stdout.is_empty(), "{}", text(&refused.stderr));
}

#[test]
fn a_separate_debug_file_gives_the_names() {
    let sandbox = built(&[]);
    succeed(sandbox.command("objcopy").args(["--only-keep-debug", "chosen", "chosen.debug"]));
    succeed(sandbox.command("objcopy").args(["--strip-all", "--add-gnu-debuglink=chosen.debug", "chosen"]));
    assert_calls(&record(&sandbox, "--instrument ^solve -- ./chosen"), &[("solve", 3)]);
}

#[test]
fn an_earlier_run_tells_which_functions_matter() {
    let sandbox = built(&[]);
    succeed(sandbox.hodo(&["run", "-q", "-o", "first.hodo", "./chosen"]).env("ROUNDS", "5000000"));
    let report = record(&sandbox, "--instrument-from first.hodo -- ./chosen");
    assert_calls(&report, &[("main", 1), ("solve", 3)]);

    let refused = run(&mut sandbox.hodo(&["run", "--instrument-from", "r.hodo", "./chosen"]));
    assert!(!refused.status.success() && text(&refused.stderr).contains("has no samples"));
}

#[test]
fn a_linked_program_follows_the_variables() {
    let library = crate::support::prefix().join("lib");
    let sandbox = built(&[&format!("-Wl,--no-as-needed,-L{0},-rpath,{0},-lhodo", library.display())]);
    let mut program = sandbox.command("./chosen");
    program.env("HODO_INSTRUMENT", "solve|halo\nnothing_at_all").env("HODO_INSTRUMENT_EXCLUDE", "halo");
    let said = text(&succeed(program.env("HODO_OUTPUT", "v.hodo")).stderr);
    assert!(said.contains("no function matches `nothing_at_all`"), "{said}");
    assert_calls(&sandbox.report("v.hodo"), &[("solve", 3)]);

    let output = succeed(program.env("HODO_INSTRUMENT_MIN_SIZE", "big"));
    assert!(
        text(&output.stdout) == "7\n" && text(&output.stderr).contains("HODO_INSTRUMENT_MIN_SIZE=\"big\" is wrong")
    );
}
