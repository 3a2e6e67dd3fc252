//! The C, C++ and Fortran interfaces, call by call.

use crate::support::{Sandbox, prefix, stdout, succeed, text};
use crate::{assert_calls, expected, program, recording};

/// The answers must not depend on whether anything is measured.
#[track_caller]
fn assert_prints_like_caliper(source: &str) {
    let sandbox = Sandbox::new();
    let built = sandbox.compile(&program(source), &["-lcaliper"]);
    let wanted = expected(&format!("{}.out", built.file_name().unwrap().display()));
    assert_eq!(stdout(&mut sandbox.command(&built)), wanted);
    let recorded = succeed(recording(&mut sandbox.command(&built)));
    assert_eq!((text(&recorded.stdout), text(&recorded.stderr)), (wanted, String::new()));
}

#[test]
fn variants_and_types_answer_like_caliper() {
    assert_prints_like_caliper("variants.c");
}

#[test]
fn attributes_answer_like_caliper() {
    assert_prints_like_caliper("attributes.c");
}

#[test]
fn snapshots_unpack_like_caliper() {
    assert_prints_like_caliper("snapshots.c");
}

#[test]
fn cxx_classes_answer_like_caliper() {
    assert_prints_like_caliper("classes.cpp");
}

#[test]
fn fortran_procedures_answer_like_caliper() {
    let sandbox = Sandbox::new();
    let module = prefix().join("include/caliper/fortran/caliper_mod.f90");
    let strict = ["-std=f2003", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fcheck=all", "-c"];
    succeed(sandbox.command("gfortran").args(strict).arg(module));
    let built = sandbox.compile(&program("procedures.f90"), &["caliper_mod.o", "-lcaliper"]);
    assert_eq!(stdout(&mut sandbox.command(built)), expected("procedures.out"));
    assert_eq!(sandbox.read("paths.txt"), expected("procedures.paths"));
}

#[test]
fn the_idioms_of_real_codes_are_recorded() {
    let sandbox = Sandbox::new();
    succeed(recording(&mut sandbox.command(sandbox.compile(&program("idioms.cpp"), &["-std=c++11", "-lcaliper"]))));
    let calls = [
        ("before main", 1),
        ("level-0", 2),
        ("level-1", 2),
        ("comma", 1),
        ("wrapped", 1),
        ("a temporary name that needs the heap", 1),
        ("a temporary name that needs the heap/member", 1),
        ("fail", 1),
        ("fail/tries", 1),
        ("caught", 1),
        ("größe", 1),
        ("worker", 1000),
        ("after main", 1),
    ];
    assert_calls(&sandbox, &calls);
}

#[test]
fn wrong_calls_are_harmless_and_named_once_when_measuring() {
    let sandbox = Sandbox::new();
    let built = sandbox.compile(&program("misuse.c"), &["-lcaliper"]);
    let idle = succeed(&mut sandbox.command(&built));
    assert_eq!((text(&idle.stdout).as_str(), text(&idle.stderr).as_str()), ("done\n", ""));

    let warnings = text(&succeed(recording(&mut sandbox.command(&built))).stderr);
    let wanted = [
        "hodo: an annotation was ignored: its attribute id is invalid",
        r#"hodo: a "string" value was ignored: it does not fit "number", of type "int""#,
        r#"hodo: "never begun" ended without a begin; that end was ignored"#,
    ];
    assert_eq!(warnings.lines().collect::<Vec<_>>(), wanted);
    let report = sandbox.report("run.hodo");
    assert!(report["regions"].as_array().unwrap().iter().any(|region| region["path"][0] == "still counted"));
}

#[test]
fn a_program_with_its_own_copy_of_the_loop_id_runs() {
    let sandbox = Sandbox::new();
    let built = sandbox.compile(&program("prebuilt.c"), &["-fno-pie", "-no-pie", "-lcaliper"]);
    let relocations = stdout(sandbox.command("readelf").arg("-rW").arg(&built));
    assert!(relocations.lines().any(|line| line.contains("_COPY") && line.contains("cali_loop_attr_id")));
    succeed(recording(&mut sandbox.command(built)));
    assert_calls(&sandbox, &[("abc", 1)]);
}

#[test]
fn an_asynchronous_event_is_timed_across_threads() {
    let sandbox = Sandbox::new();
    let source = "#include <caliper/AsyncEvent.h>
        #include <thread>
        int main() {
            cali::TimedAsyncEvent never_begun, copy = cali::TimedAsyncEvent::begin(std::string(\"copy\").c_str());
            std::thread([&] { copy.end(); never_begun.end(); }).join();
        }";
    let mut command = sandbox.command(sandbox.compile(&sandbox.write("event.cpp", source), &["-lcaliper"]));
    let query = "select async.end,count() where event.duration.ns group by async.end format expand";
    command.env("CALI_SERVICES_ENABLE", "trace,report").env("CALI_REPORT_CONFIG", query);
    assert_eq!(stdout(&mut command), "async.end=copy,count=1\n");
}
