//! Regions reach the vendors' tools.

use std::fs;

use super::*;
use crate::support::{prefix, python, run, text};

const NATIVE: &str = "+main +step - +step - +step - +thread - -";

/// Of the lines that the receivers print, those of one.
fn heard(stdout: &[u8], receiver: &str) -> String {
    let all = text(stdout);
    all.lines().filter_map(|line| line.strip_prefix(receiver)?.strip_prefix(' ')).collect::<Vec<_>>().join(" ")
}

/// `regions.c` with a receiver for NVTX and one for ROCTx.
struct Watched {
    bench: Bench,
    program: PathBuf,
}

impl Watched {
    fn new() -> Self {
        let bench = Bench::new();
        bench.library("nvtx_tool.c", "libtool.so");
        bench.library("roctx_double.c", "libroctx64.so.4");
        Self { program: bench.build("regions.c", &["-lhodo", "-lcaliper"]), bench }
    }

    fn watch(&self, command: &mut Command, variables: &[(&str, &str)]) -> Vec<u8> {
        command.env(NVTX_TOOL, self.bench.path("libtool.so")).env("ROCM_PATH", self.bench.path(""));
        succeed(command.envs(variables.iter().copied())).stdout
    }

    fn run(&self, scenario: &str, variables: &[(&str, &str)]) -> Vec<u8> {
        self.watch(self.bench.command(&self.program).arg(scenario), variables)
    }
}

#[test]
fn regions_are_forwarded_with_and_without_a_recording() {
    let watched = Watched::new();
    assert_eq!(watched.run("native", &[]), b"");
    let said = watched.run("native", &[("HODO_FORWARD", "roctx, NVTX")]);
    assert_eq!([heard(&said, "nvtx"), heard(&said, "roctx")], [NATIVE; 2]);

    let mut launched = watched.bench.run(&["--forward", "nvtx", "--with", "io,pthread"]);
    let said = watched.watch(launched.arg(&watched.program).arg("native"), &[]);
    assert_eq!([heard(&said, "nvtx"), heard(&said, "roctx")], [NATIVE, ""]);
    assert_eq!(region(&watched.bench.found(), "main/step")["calls"], 3);

    let mut script = watched.bench.command(python());
    script
        .args(["-B", "-c", "import hodo\nwith hodo.region('python'): pass"])
        .env("PYTHONPATH", repository("python/src"));
    script.env("HODO_LIBRARY", prefix().join("lib/libhodo.so.1"));
    assert_eq!(heard(&watched.watch(&mut script, &[("HODO_FORWARD", "nvtx")]), "nvtx"), "+python -");
}

#[test]
fn pushes_and_pops_stay_balanced() {
    let watched = Watched::new();
    assert_eq!(heard(&watched.run("switched", &[]), "nvtx"), "+on - +across - +again -");
    let said = watched.run("odd", &[("HODO_FORWARD", "nvtx")]);
    assert_eq!(heard(&said, "nvtx"), "+outer +forgotten - - +both +child - - +parent - -");
}

#[test]
fn calipers_recipes_and_variables_choose_what_is_forwarded() {
    const ALL: &str = "+main +setup - +solve - -";
    let watched = Watched::new();
    let hear = |variables: &[(&str, &str)]| {
        let said = watched.run("caliper", variables);
        [heard(&said, "nvtx"), heard(&said, "roctx")]
    };
    assert_eq!(hear(&[("CALI_CONFIG", "nvprof")]), [ALL, ""]);
    assert_eq!(hear(&[("CALI_CONFIG", "nvtx,roctx"), ("HODO_FORWARD", "nvtx")]), [ALL; 2]);
    let both = ("CALI_SERVICES_ENABLE", "nvprof,roctx");
    let patterns =
        [("CALI_NVTX_BINDING_INCLUDE_REGIONS", "startswith(s)"), ("CALI_ROCTX_BINDING_EXCLUDE_REGIONS", "solve")];
    assert_eq!(hear(&[both, patterns[0], patterns[1]]), ["+setup - +solve -", "+main +setup - -"]);
    let triggers = ["CALI_NVTX_BINDING_TRIGGER_ATTRIBUTES", "CALI_ROCTX_BINDING_TRIGGER_ATTRIBUTES"];
    let [nvtx, roctx] = triggers.map(|name| (name, "size,phase"));
    assert_eq!(hear(&[both, nvtx, roctx]), ["+42@size +setup -@size -", "<42 +setup >42 -"]);

    let colours = |cycle| {
        let said = watched.run("caliper", &[both, ("SHOW_COLOURS", "1"), ("CALI_NVTX_CYCLE_COLORS", cycle)]);
        heard(&said, "colour").split(' ').map(String::from).collect::<Vec<_>>()
    };
    let (by_name, by_attribute) = (colours("true"), colours("false"));
    assert!(by_name[0] != by_name[2] && by_attribute[0] == by_attribute[2], "{by_name:?} {by_attribute:?}");
}

#[test]
fn intels_reference_collector_gets_the_tasks() {
    let bench = Bench::new();
    let collector = bench.intel("itt/ittnotify_refcol/itt_refcol_impl.c", &["-shared"], "libcollector.so");
    let program = bench.build("regions.c", &["-lhodo", "-lcaliper"]);
    let collect = |scenario: &str, (name, value): (&str, &str)| {
        fs::create_dir(bench.path(scenario)).unwrap();
        let mut command = bench.command(&program);
        command.env(ITT_COLLECTOR, &collector).env("INTEL_LIBITTNOTIFY_LOG_DIR", scenario);
        assert_eq!(text(&succeed(command.arg(scenario).env(name, value)).stdout), "");
        let log = fs::read_to_string(fs::read_dir(bench.path(scenario)).unwrap().next().unwrap().unwrap().path());
        let task = |line: &str| {
            line.contains("__itt_task_").then(|| line.split_once("domain=").unwrap().1.replace(" handle=", "+"))
        };
        log.unwrap().lines().filter_map(task).collect::<Vec<_>>().join(" ")
    };
    // This collector closes at exit, and a region after that must not reach it.
    assert_eq!(collect("late", ("HODO_FORWARD", "itt")), NATIVE.replace('+', "region+").replace('-', "region"));
    let tasks = "region+main phase+setup phase region+solve region region";
    assert_eq!(collect("caliper", ("CALI_SERVICES_ENABLE", "vtune")), tasks);
}

#[test]
fn nothing_loops_back_or_counts_twice() {
    let bench = Bench::new();
    let roctx = bench.library("roctx_double.c", "libroctx64.so.4");
    let program = bench.build("mixed.c", &["-lhodo", roctx.to_str().unwrap()]);

    // hodo is NVTX's tool itself. It hears ROCTx, and speaks it too.
    let said = succeed(bench.run(&["--forward", "nvtx,roctx,itt", "--with", "itt"]).arg(&program)).stdout;
    assert_eq!(heard(&said, "roctx"), "+main +amd <nvidia +own - - >nvidia -");
    let report = bench.found();
    let all = "main/amd/nvidia/own:0 main/amd/nvidia:0 main/amd:1 main/nvidia/own:1 main/nvidia:1 main:1";
    assert_eq!(calls(&report), all);
    let refusals = warnings(&report);
    assert!(refusals.len() == 2 && refusals.iter().all(|text| text.contains("names no other tool")), "{report}");

    // Another tool has NVTX, and so gets the program's own range directly.
    let tool = bench.library("nvtx_tool.c", "libtool.so");
    let said = succeed(bench.run(&["--forward", "nvtx"]).arg(&program).env(NVTX_TOOL, tool)).stdout;
    assert_eq!(heard(&said, "nvtx"), "+main +amd@roctx.range +nvidia +own -@roctx.range - - -");
    assert_eq!(calls(&bench.found()), "main/amd/own:0 main/amd:1 main/own:1 main:1");
}

#[test]
fn a_missing_receiver_and_a_wrong_name_are_told_once() {
    let bench = Bench::new();
    let program = bench.build("regions.c", &["-lhodo", "-lcaliper"]);
    let mut command = bench.command(&program);
    command.arg("native").env("HODO_FORWARD", "nvtx,roctx,itt,nsight").env("HODO_ROCTX", "/nowhere");
    let said = text(&succeed(command.env_remove(NVTX_TOOL).env(ITT_COLLECTOR, "/nowhere/libitt.so")).stderr);
    let starts = [
        "hodo: HODO_FORWARD: regions cannot be forwarded to \"nsight\", only to nvtx, roctx, itt",
        "hodo: regions are not forwarded to nvtx: NVTX_INJECTION64_PATH names no other tool; run the program under one",
        "hodo: regions are not forwarded to roctx: HODO_ROCTX is `/nowhere`",
        "hodo: regions are not forwarded to itt: INTEL_LIBITTNOTIFY64: /nowhere/libitt.so",
    ];
    assert!(
        said.lines().count() == 4 && said.lines().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{said}"
    );
    assert_eq!(run(bench.run(&["--forward", "nsight"]).arg(&program)).status.code(), Some(2));
}
