//! The programs check their own answers; most tests only name the scenario.

use std::path::PathBuf;

use crate::support::{Sandbox, prefix, run, stderr, stdout, succeed, text};
use crate::{command, expected_numbers, on_hodo, program, source};

macro_rules! counting {
    ($($test:ident: $scenario:literal,)*) => {$(
        #[test]
        fn $test() {
            assert_eq!(stderr(command(&Sandbox::new(), program("counting")).arg($scenario)), "");
        }
    )*};
}

counting! {
    known_page_faults_are_counted_exactly: "exactly",
    each_thread_counts_itself_and_sets_have_no_limit: "threads",
    a_child_counts_itself_and_leaves_its_parent_alone: "forking",
    sets_inherit_and_attach: "targets",
    the_kernel_and_whole_cpus_are_counted_or_refused: "privileges",
    overflow_handlers_run_and_may_read: "overflow",
    handlers_are_not_counted_and_short_runs_add_up: "handlers",
    inheritance_outlasts_changes_and_excludes_overflow: "inheriting",
    a_profile_finds_the_faulting_function: "profile",
    counting_goes_on_after_all_descriptors_were_closed: "closing",
    rates_count_or_are_refused: "rates",
}

#[test]
fn a_stopped_set_gives_way_to_other_counters() {
    for counters in [None, Some("page-faults")] {
        let sandbox = Sandbox::new();
        // It has the type and a number of the kernel's software events.
        for (file, content) in [("type", "1"), ("format/event", "config:0-63"), ("events/faults", "event=2")] {
            let path = sandbox.path("sys/bus/event_source/devices/mock").join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        let mut yielding = command(&sandbox, program("counting"));
        yielding.env("HODO_SYSROOT", sandbox.path(""));
        yielding.arg("yielding").env("PAPI_EVENTS", "page-faults").env_remove("HODO_COUNTERS");
        assert_eq!(stderr(yielding.envs(counters.map(|list| ("HODO_COUNTERS", list)))), "");
    }
}

#[test]
fn scaling_that_nobody_asked_for_is_told_once() {
    let sandbox = Sandbox::new();
    let mut scaling = command(&sandbox, program("counting"));
    let told = stderr(scaling.arg("scaling").env_remove("MULTIPLEX"));
    assert!(told.starts_with("hodo: perf::PAGE-FAULTS is an estimate, scaled up from 25.0% of the time"), "{told}");
    assert_eq!(told.lines().count(), 1);
    assert_eq!(stderr(scaling.env("MULTIPLEX", "1")), "");
}

/// The program as it is when built with Debian's PAPI 7.0.
fn built_for_debian(sandbox: &Sandbox, name: &str) -> PathBuf {
    let mut cc = sandbox.command("cc");
    succeed(cc.env_remove("CPATH").arg(source(&format!("{name}.c"))).args([
        "-pthread",
        "-l:libpapi.so.7.0",
        "-o",
        name,
    ]));
    sandbox.path(name)
}

#[test]
fn sets_go_through_papis_states_in_both_versions() {
    let sandbox = Sandbox::new();
    assert_eq!(stderr(&mut command(&sandbox, program("states"))), "");
    assert_eq!(stderr(&mut on_hodo(&sandbox, built_for_debian(&sandbox, "states"))), "");
}

#[test]
fn each_version_gets_its_own_structures_and_enumerators() {
    let sandbox = Sandbox::new();
    for (program, library) in
        [(program("asking"), "libpapi.so.7.2"), (built_for_debian(&sandbox, "asking"), "libpapi.so.7.0")]
    {
        let ask = |scenario| stdout(on_hodo(&sandbox, &program).arg(scenario));
        assert!(ask("program").contains(prefix().join("lib").join(library).to_str().unwrap()));
        assert_eq!(ask("components"), "12345\n");
        let (presets, numbers) = (ask("events"), expected_numbers());
        let unknown: Vec<_> = presets.lines().filter(|preset| !numbers.lines().any(|line| line == *preset)).collect();
        assert_eq!(unknown, [""; 0]);
        assert_eq!(presets.lines().count(), 108);
    }
}

#[test]
fn errors_come_with_cause_and_cure() {
    let told = |variables: &[(&str, &str)]| {
        let output = run(command(&Sandbox::new(), program("asking")).arg("mistakes").envs(variables.iter().copied()));
        assert_eq!(output.status.code(), Some(9), "{}", text(&output.stderr));
        text(&output.stderr)
    };
    let cause = "Event does not exist: there is no event `perf::PAGE-FALTS`; did you mean `perf::PAGE-FAULTS`?";
    assert_eq!(told(&[]), format!("adding: {cause}\nhodo: PAPI error -9: Event set is not running\n"));
    assert!(told(&[("PAPI_VERBOSE", "1")]).contains(&format!("hodo: PAPI error -7: {cause}")));
    assert!(told(&[("PAPI_USER_EVENTS_FILE", "mine.csv")]).contains("PAPI_USER_EVENTS_FILE is ignored"));
}
