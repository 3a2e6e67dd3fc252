//! Instrumented programs give the results that they check themselves, and the calls that they are known to make.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Sandbox, repository, succeed, text};

const GCC: [&str; 3] = ["gcc", "g++", "gfortran"];
const CLANG: [&str; 3] = ["clang", "clang++", "gfortran"];
const ENTRIES: &str = "-fpatchable-function-entry=5";
const HOOKS: &str = "-finstrument-functions";
/// Only x86-64 patches functions that were not built for it.
const PLAIN: &str = if cfg!(target_arch = "x86_64") { "-O2" } else { ENTRIES };

fn source(name: &str) -> PathBuf {
    repository("tests/instrument/programs").join(format!("harmless_{name}"))
}

struct Run {
    stdout: String,
    report: Value,
}

impl Run {
    fn new(sandbox: &Sandbox, program: &Path, options: &[&str], arguments: &[&str]) -> Self {
        let mut hodo = sandbox.hodo(&["run", "-q", "-o", "r.hodo"]);
        let stdout = text(&succeed(hodo.args(options).arg("--").arg(program).args(arguments)).stdout);
        Self { stdout, report: sandbox.report("r.hodo") }
    }

    fn of(compilers: [&str; 3], name: &str, flags: &[&str]) -> Self {
        let sandbox = Sandbox::new();
        Self::new(&sandbox, &sandbox.compile_with(compilers, &source(name), flags), COUNT, &[])
    }

    /// The calls of each path, with slashes between its names.
    fn paths(&self) -> BTreeMap<String, u64> {
        let path = |region: &Value| {
            let names = region["path"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
            names.map(|name| name.rsplit("::").next().unwrap()).collect::<Vec<_>>().join("/")
        };
        let regions = self.report["regions"].as_array().unwrap().iter();
        regions.map(|region| (path(region), region["calls"].as_u64().unwrap())).filter(|path| path.1 > 0).collect()
    }

    fn calls(&self, name: &str) -> u64 {
        self.paths().iter().filter(|(path, _)| path.rsplit('/').next() == Some(name)).map(|(_, calls)| calls).sum()
    }

    /// Each name is a function's or, with a slash in it, a whole path.
    #[track_caller]
    fn assert_calls(&self, expected: &[(&str, u64)]) {
        let paths = self.paths();
        let calls = |name: &str| match name.contains('/') {
            true => paths.get(name.trim_start_matches('/')).copied().unwrap_or(0),
            false => self.calls(name),
        };
        let found: Vec<_> = expected.iter().map(|&(name, _)| (name, calls(name))).collect();
        let shallow: Vec<_> = paths.iter().filter(|path| path.0.len() < 80).collect();
        assert_eq!(found, expected, "{shallow:?} {}", self.warnings());
    }

    fn warnings(&self) -> String {
        self.report["warnings"].to_string()
    }
}

const COUNT: &[&str] = &["--no-sample", "--instrument", "(^|::)t_"];

#[test]
fn arguments_results_recursion_and_tail_calls() {
    let builds =
        [(GCC, &[PLAIN][..]), (GCC, &[ENTRIES, "-no-pie"]), (GCC, &[HOOKS]), (CLANG, &[PLAIN]), (CLANG, &[HOOKS])];
    for (compilers, flags) in builds {
        let run = Run::of(compilers, "values.c", &[flags, &["-lm", "-Wno-psabi"]].concat());
        run.assert_calls(&["t_integers", "t_doubles", "t_extended", "t_big", "t_variadic"].map(|name| (name, 100)));
        run.assert_calls(&[
            ("t_fibonacci", 1973),
            ("t_deep", 5001),
            ("t_even", 5000),
            ("t_odd", 5000),
            ("/t_even", 1 + 4999 * u64::from(flags != [HOOKS])),
        ]);
        assert!(run.warnings().contains("deeper than 512; the deeper calls are counted"), "{}", run.warnings());
        #[cfg(target_arch = "x86_64")]
        for (name, runs) in
            [("t_wide", is_x86_feature_detected!("avx")), ("t_widest", is_x86_feature_detected!("avx512f"))]
        {
            run.assert_calls(&[(name, 100 * u64::from(runs))]);
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn each_prologue_is_moved_or_refused_by_name() {
    let run = Run::of(GCC, "prologues.c", &[]);
    let moved = [
        "t_relative",
        "t_short_branch",
        "t_near_branch",
        "t_indirect_call",
        "t_jump/t_call",
        "t_red_zone",
        "t_nothing",
    ];
    run.assert_calls(&moved.map(|name| (name, 10)));
    for (reason, names) in [
        ("too short", &["t_short"][..]),
        ("a jump leads into", &["t_loop", "t_loop_to_entry", "t_entered", "t_table"]),
        ("cannot be moved", &["t_count_branch"]),
        ("its own return address", &["t_who_calls", "t_passes_caller_on"]),
    ] {
        let warnings = run.report["warnings"].as_array().unwrap().iter().filter_map(Value::as_str);
        let said: String = warnings.filter(|text| text.contains(reason)).collect();
        assert!(names.iter().all(|name| said.contains(name) && run.calls(name) == 0), "{reason}: {}", run.warnings());
    }
}

#[test]
fn jumps_signals_coroutines_cancellation_and_forks() {
    for (compilers, flag) in [(GCC, PLAIN), (CLANG, PLAIN), (GCC, HOOKS)] {
        let run = Run::of(compilers, "jumps.c", &[flag]);
        run.assert_calls(&[
            ("t_jumped_over/t_jumper", 10),
            ("t_signalled/t_handler/t_in_handler", 20),
            ("t_signalled/t_handler/t_jumper", 10),
            ("t_signalled/t_after", 10),
            ("t_traced/t_trace", 10),
            ("t_thread/t_end_thread", 2),
            ("/t_resume", 10),
            ("t_resume/t_coroutine", 1),
            ("t_yield", 9),
        ]);
        run.assert_calls(&["t_fork", "t_in_child", "t_vfork/t_leave_child", "/t_exit"].map(|name| (name, 1)));
        assert!(!run.warnings().contains("left open"), "{}", run.warnings());
    }
}

#[test]
fn signals_that_interrupt_a_hook_lose_no_call() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile(&source("signals.c"), &[PLAIN]);
    for arguments in [&[][..], &["jump"]] {
        let run = Run::new(&sandbox, &program, COUNT, arguments);
        let counts: Vec<u64> = run.stdout.split_whitespace().map(|word| word.parse().unwrap()).collect();
        run.assert_calls(&[("t_tick", counts[1]), ("/t_last", 1)]);
        // A jump may leave a call that has begun and done nothing yet.
        let cut_short = if arguments.is_empty() { 0 } else { counts[1] };
        assert!((counts[0]..=counts[0] + cut_short).contains(&run.calls("t_hot")), "{counts:?} {:?}", run.paths());
    }
}

#[test]
fn exceptions_run_their_destructors_and_end_the_visits() {
    let builds = [
        (GCC, &[PLAIN][..]),
        (GCC, &[PLAIN, "-static-libgcc", "-static-libstdc++"]),
        (CLANG, &[PLAIN]),
        (CLANG, &[HOOKS]),
    ];
    for (compilers, flags) in builds {
        Run::of(compilers, "exceptions.cpp", flags).assert_calls(&[
            ("t_catch/t_tail/t_throw", 10),
            ("t_catch/t_rethrow/t_guarded/t_tail/t_throw", 10),
            ("t_catch/t_rethrow/t_caught", 10),
            ("t_throw", 21),
            ("t_destroy", 12),
        ]);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn rust_panics_unwind() {
    let sandbox = Sandbox::new();
    succeed(sandbox.command("rustc").args(["-O", "--edition=2024", "-o", "panics"]).arg(source("panics.rs")));
    let run = Run::new(&sandbox, &sandbox.path("panics"), &["--no-sample", "--instrument", "panics::t_"], &[]);
    run.assert_calls(&[("/t_outer", 10), ("t_outer/t_inner", 10)]);
}

#[test]
fn fortran_keeps_its_host_variables() {
    let run = Run::of(GCC, "fortran.f90", &[PLAIN, "-fno-inline", "-Wno-compare-reals"]);
    run.assert_calls(&[("t_host/t_add", 10), ("t_square", 10)]);
}

#[test]
fn a_region_may_begin_in_one_function_and_end_in_another() {
    let run = Run::of(GCC, "regions.c", &[PLAIN, "-lhodo"]);
    let expected = ["t_start", "outer", "outer/t_work", "outer/t_work/inner", "outer/t_work/inner/t_leaf", "t_stop"];
    assert_eq!(run.paths(), expected.map(|path| (path.into(), 10)).into());
    assert_eq!(run.warnings(), "[]");
}

#[test]
fn sampled_stacks_stay_whole() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile(&source("regions.c"), &[PLAIN, "-lhodo"]);
    let outside = Run::new(&sandbox, &program, &COUNT[1..], &["burn"]).report;
    let settings = [("HODO_OUTPUT", "inside.hodo"), ("HODO_INSTRUMENT", "^t_")];
    succeed(sandbox.command(&program).arg("burn").envs(settings));
    for report in [outside, sandbox.report("inside.hodo")] {
        let functions = report["functions"].as_array().unwrap();
        let total = |name: &str| functions.iter().find(|it| it["name"] == name).unwrap()["total_s"].as_f64().unwrap();
        let outside_main: f64 =
            functions.iter().filter(|it| it["module"].is_null()).filter_map(|it| it["self_s"].as_f64()).sum();
        assert!(total("t_burn") > 0.0 && total("t_middle") >= total("t_burn") && total("main") >= total("t_middle"));
        assert!(total("t_middle") > 0.9 * total("main") && outside_main == 0.0, "{functions:#?}");
        assert!(!report["warnings"].to_string().contains("truncated"), "{}", report["warnings"]);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_library_is_patched_under_its_running_threads_and_so_is_the_c_library() {
    let sandbox = Sandbox::new();
    // Without optimisation, a jump replaces three instructions.
    let library = sandbox.compile(&source("plugin.c"), &["-O0", "-shared", "-fPIC", "-DLIBRARY"]);
    std::fs::rename(library, sandbox.path("plugin.so")).unwrap();
    let program = sandbox.compile(&source("plugin.c"), &["-ldl", "-fno-builtin"]);
    for options in [COUNT, &["--instrument", "^t_|.*", "--instrument-module", "libc.so|plugin"]] {
        let run = Run::new(&sandbox, &program, options, &[]);
        assert_eq!(run.calls("t_called"), 10, "{}", run.warnings());
        assert!(options == COUNT || run.calls("malloc") > 0, "{:?}", run.paths());
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_thread_that_waits_for_a_page_inside_a_prologue_is_moved() {
    let sandbox = Sandbox::new();
    let library = sandbox.compile(&source("stalled.c"), &["-shared", "-fPIC", "-DLIBRARY"]);
    std::fs::rename(library, sandbox.path("plugin.so")).unwrap();
    let run = Run::new(&sandbox, &sandbox.compile(&source("stalled.c"), &["-ldl"]), COUNT, &[]);
    assert!(run.calls("t_load") == 1 || run.stdout.contains("no userfaultfd"), "{}", run.warnings());
}

#[test]
#[cfg(target_arch = "x86_64")]
fn lammps_computes_the_same_with_every_function_patched() {
    const STEPS: u64 = 10;
    let sandbox = Sandbox::new();
    let melt = "units lj\nlattice fcc 0.8442\nregion box block 0 5 0 5 0 5\ncreate_box 1 box\ncreate_atoms 1 box\nmass 1 1.0\n\
        velocity all create 3.0 87287\npair_style lj/cut 2.5\npair_coeff 1 1 1.0 1.0\nfix 1 all nve\nthermo 1\n\
        thermo_modify format float %.17g";
    sandbox.write("melt", format!("{melt}\nrun {STEPS}\n"));
    let arguments = ["-in", "melt", "-log", "none"];
    let table = |output: &str| -> Vec<String> {
        let rows = output.lines().skip_while(|line| !line.trim_start().starts_with("Step"));
        rows.take_while(|line| !line.starts_with("Loop time")).map(Into::into).collect()
    };
    let plain = table(&text(&succeed(sandbox.command("lmp").args(arguments)).stdout));
    let run =
        Run::new(&sandbox, Path::new("lmp"), &["--instrument-module", "liblammps", "--instrument", ".*"], &arguments);
    assert_eq!((plain.len() as u64, table(&run.stdout)), (STEPS + 2, plain));
    let regions = run.report["regions"].as_array().unwrap();
    let is_compute =
        |region: &&Value| region["path"].as_array().unwrap().last().unwrap() == "LAMMPS_NS::PairLJCut::compute";
    assert_eq!(regions.iter().filter(is_compute).filter_map(|region| region["calls"].as_u64()).sum::<u64>(), STEPS + 1);
    assert!(regions.len() > 500, "{}", regions.len());
}
