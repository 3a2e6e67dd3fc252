//! Samples, from the launch to the report. The default sampler uses perf_event where the machine allows it.

use crate::support::{Sandbox, prefix, run, succeed};
use crate::*;

const SAMPLERS: [&str; 2] = ["--sampler=auto", "--sampler=timer"];

#[test]
fn samples_find_regions_that_last_microseconds() {
    let sandbox = Sandbox::with_scenarios();
    let [outside, inside] = SAMPLERS.map(|sampler| sandbox.launcher(&[sampler], &["alternate"]));
    for mut command in [outside, inside, sandbox.linked(&["alternate"])] {
        succeed(&mut command);
        let report = sandbox.report(RECORDING);
        for name in ["first", "second"] {
            let kernel = function(&report, &format!("{name}_kernel")).unwrap();
            let in_own_region = list(&kernel["regions"]).iter().find(|region| path(region) == name).unwrap();
            assert!(number(&in_own_region["self_s"]) > 0.95 * number(&kernel["self_s"]), "{command:?}: {kernel:#}");
        }
    }
}

#[test]
fn children_are_sampled() {
    for sampler in SAMPLERS {
        let report = profile(&[sampler], &["in_a_child"]);
        let sampled = number(&report["run"]["sampling"]["sampled_s"]);
        // On a busy machine, a timer's samples gather where the child reads its clock, beside the kernel.
        let in_child = number(&function(&report, "burn").unwrap()["total_s"]);
        assert!(in_child > 0.9 * sampled && share(&report, "second_kernel") > 0.5, "{sampler}: {report:#}");
        assert!((0.2..0.45).contains(&sampled), "{sampler}: {report:#}");
    }
}

#[test]
fn delay_and_duration_choose_the_phase() {
    for sampler in SAMPLERS {
        for (flag, seen, unseen) in
            [("--delay=1.5", "second_kernel", "first_kernel"), ("--duration=1.5", "first_kernel", "second_kernel")]
        {
            let report = profile(&[sampler, flag], &["phases"]);
            assert!(
                function(&report, seen).is_some() && function(&report, unseen).is_none(),
                "{sampler} {flag}: {report:#}"
            );
        }
    }
}

#[test]
fn the_rate_sets_the_number_of_samples() {
    let report = profile(&["--rate", "50"], &["in_a_child"]);
    assert!((10.0..=20.0).contains(&number(&report["run"]["sampling"]["samples"])), "{report:#}");
    let refused = run(&mut Sandbox::new().hodo(&["run", "--rate", "0", "true"]));
    assert!(refused.status.code() == Some(2) && text(&refused.stderr).contains("samples per second"));
}

#[test]
fn inlined_functions_and_lines_outlast_the_program_file() {
    for sampler in SAMPLERS {
        let sandbox = Sandbox::new();
        let program = sandbox.build("unannotated.c", &["-fomit-frame-pointer"]);
        succeed(&mut sandbox.hodo(&["run", sampler, "./unannotated"]));
        std::fs::remove_file(program).unwrap();
        let report = sandbox.report("unannotated.hodo");
        assert!(share(&report, "inlined_kernel") > 0.9, "{report:#}");
        assert_eq!(function(&report, "inlined_kernel").unwrap()["line"], 7);
        assert!(sandbox.show(&["report", "--view", "lines", "--top", "1"]).contains("unannotated.c:7  inlined_kernel"));
        assert!(sandbox.show(&["report", "--view", "tree"]).contains("  inlined_kernel  inlined\n"));
        let folded = sandbox.show(&["export", "unannotated.hodo", "--format", "folded"]);
        assert!(
            folded.lines().any(|line| line.starts_with("_start;") && line.contains(";main;caller;inlined_kernel "))
        );
    }
}

#[test]
fn where_perf_event_is_forbidden_timers_take_over_and_say_so() {
    let sandbox = Sandbox::new();
    sandbox.build("unannotated.c", &[]);
    let forbid = sandbox.build("forbid_perf.c", &[]);
    let hodo = |flag| run(sandbox.command(&forbid).arg(prefix().join("bin/hodo")).args(["run", flag, "./unannotated"]));
    assert!(hodo("--sampler=auto").status.success());
    let report = sandbox.report("unannotated.hodo");
    assert!(share(&report, "inlined_kernel") > 0.9);
    assert_warns(&report, "sampled with timers inside the program, because a seccomp filter");
    assert_refused(&hodo("--sampler=perf"), 125, "seccomp");
}

#[test]
fn a_program_that_timers_cannot_reach_is_not_reported_as_idle() {
    let sandbox = Sandbox::new();
    sandbox.build("unannotated.c", &["-static"]);
    succeed(&mut sandbox.hodo(&["run", "--sampler=timer", "./unannotated"]));
    assert_warns(&sandbox.report("unannotated.hodo"), "statically linked");
}

#[test]
fn lammps_spends_its_time_in_the_pair_force() {
    let sandbox = Sandbox::new();
    succeed(sandbox.hodo(&["run", "lmp", "-log", "none", "-in"]).arg(repository("examples/melt.lmp")));
    let report = sandbox.report("lmp.hodo");
    assert!((0.6..0.95).contains(&share(&report, "LAMMPS_NS::PairLJCut::compute")), "{report:#}");
    let sampling = &report["run"]["sampling"];
    assert!(number(&sampling["whole_stacks"]) >= 0.99 * number(&sampling["samples"]), "{sampling}");
}

#[test]
fn a_child_without_annotations_is_in_the_region_that_started_it() {
    let report = profile(&[], &["child_in_region"]);
    let expected = if report["run"]["sampling"]["method"] == "timer" { 0.0..0.05 } else { 0.2..0.45 };
    assert!(expected.contains(&number(&region(&report, "outer")["sampled_s"])), "{report:#}");
}
