//! OpenMP's teams, in GCC's runtime and in LLVM's.

use std::path::PathBuf;

use crate::source;
use crate::support::{self, Sandbox, succeed, text};
use crate::workers::{Run, by_path};

/// What `teams.c` prints: the sum of 0 to 99 and three times 11,000, and 1 to 13 as digits of base 3.
const RESULT: &str = "37950 1195735\n";

fn build(compiler: &str, name: &str, flags: &[&str]) -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::new();
    let program = sandbox.compile_with([compiler; 3], &source(name), &[&["-fopenmp"], flags].concat());
    (sandbox, program)
}

#[test]
fn pool_threads_serve_each_constructs_region() {
    for compiler in ["gcc", "clang"] {
        let (sandbox, program) = build(compiler, "teams.c", &["-lhodo"]);
        let run = Run::launch(&sandbox, "--no-sample", &program, "across");
        assert_eq!(run.stdout, RESULT);
        run.assert_is(&[
            ("first", 1),
            ("first/work", 3),
            ("second", 1),
            ("second/job", 12),
            ("second/outer", 2),
            ("second/outer/inner", 10),
            ("second/alone", 1),
            ("second/span", 3),
            ("outside", 3),
        ]);
        run.assert_is_clean();
    }
}

fn check_teams(run: &Run, shows_loops: bool) {
    assert_eq!(run.stdout, RESULT);
    run.assert_is_clean();
    let inner = "second/omp parallel nested/outer/omp parallel nested";
    run.assert_has(&[
        ("first/omp parallel uneven", 3),
        ("first/omp parallel uneven/work", 3),
        ("first/omp parallel uneven/omp barrier", 3),
        ("second/omp parallel shared_out/omp lock", 3),
        ("second/omp parallel wide", 3),
        ("second/omp parallel tasks/omp task/job", 12),
        (inner, 4),
        (&format!("{inner}/{}inner", if shows_loops { "omp loop/" } else { "" }), 10),
        ("second/omp parallel serial/alone", 1),
        ("omp parallel main/outside", 3),
    ]);
    assert!(run.number("second/omp parallel shared_out/omp critical", "calls") >= 3.0);
    assert!(run.number("second/omp parallel shared_out/omp barrier", "calls") >= 9.0);

    // Two threads wait for the third, and none longer than the region lasts: the pause after it is no wait.
    let seconds = |path: &str| -> Vec<f64> {
        let threads = run.report["threads"].as_array().unwrap().iter();
        threads.filter_map(|thread| by_path(&thread["regions"]).get(path)?["max_s"].as_f64()).collect()
    };
    let (waits, whole) = (seconds("first/omp parallel uneven/omp barrier"), run.number("first", "max_s"));
    assert!(waits.iter().filter(|&&wait| wait > 0.02).count() >= 2, "{waits:?}");
    assert!(waits.iter().all(|&wait| wait <= whole), "{waits:?} in {whole}");
    assert!(run.number("first/omp parallel uneven", "exclusive_s") > 0.099);
}

#[test]
fn gccs_constructs_and_waits_are_measured() {
    let (sandbox, program) = build("gcc", "teams.c", &["-lhodo"]);
    check_teams(&Run::launch(&sandbox, "--no-sample --with openmp", &program, ""), false);
    let run = Run::launch(&sandbox, "--no-sample --with openmp,libomp", &program, "");
    check_teams(&run, false);
    run.assert_has(&[("second/omp parallel shared_out/omp loop", 3)]);
}

#[test]
fn clangs_constructs_and_waits_are_measured() {
    let (sandbox, program) = build("clang", "teams.c", &["-lhodo"]);
    let run = Run::launch(&sandbox, "--no-sample --with openmp", &program, "");
    check_teams(&run, true);
    run.assert_has(&[("second/omp parallel shared_out/omp loop", 3), ("second/omp parallel tasks/omp single", 1)]);

    let mut linked = sandbox.command(&program);
    check_teams(
        &Run::of(&sandbox, linked.env("HODO_OUTPUT", "run.hodo").env("HODO_WITH", "openmp").env("HODO_SAMPLE", "off")),
        true,
    );

    let mut command = sandbox.hodo(&["run", "-o", "run.hodo", "--no-sample", "--with", "openmp"]);
    let run = Run::of(&sandbox, command.arg(&program).env("OMP_TOOL", "disabled"));
    run.assert_has(&[("first/omp parallel uneven/omp barrier", 3)]);
    assert!(run.report["warnings"].to_string().contains("OMP_TOOL"));
}

#[test]
fn every_team_of_a_league_works_for_its_region() {
    let (sandbox, program) = build("clang", "league.c", &["-lhodo"]);
    let launch = |options: &[&str]| {
        let mut command = sandbox.hodo(&[&["run", "-o", "run.hodo", "--no-sample"], options].concat());
        // Otherwise the runtime allows no more threads than there are processors.
        let run = Run::of(&sandbox, command.arg(&program).env("KMP_TEAMS_THREAD_LIMIT", "4"));
        assert_eq!(run.stdout, "2 teams, 28\n");
        run.assert_is_clean();
        run
    };
    launch(&[]).assert_is(&[("first", 1), ("first/work", 4), ("second", 1), ("second/work", 4)]);
    let run = launch(&["--with", "openmp"]);
    for region in ["first", "second"] {
        let league = format!("{region}/omp parallel main");
        run.assert_has(&[(&league, 2), (&format!("{league}/omp distribute/omp parallel main/omp loop/work"), 4)]);
    }
    let paths = by_path(&run.report["regions"]);
    assert!(paths.keys().all(|path| !path.starts_with("omp")), "{:?}", paths.keys());
}

#[test]
fn fortran_needs_no_annotations() {
    let (sandbox, program) = build("gfortran", "team.f90", &[]);
    let run = Run::launch(&sandbox, "--no-sample --with openmp", &program, "");
    assert_eq!(run.stdout, "8050\n");
    run.assert_is(&[
        ("omp parallel MAIN", 3),
        ("omp parallel MAIN/omp barrier", 6),
        ("omp parallel MAIN/omp critical", 3),
    ]);
}

#[test]
fn old_code_task_reductions_and_cancellation_work() {
    let (sandbox, program) = build("gcc", "old_teams.c", &["-lhodo"]);
    for cancellation in ["false", "true"] {
        let mut command = sandbox.hodo(&["run", "-o", "run.hodo", "--no-sample", "--with", "openmp"]);
        let run = Run::of(&sandbox, command.arg(&program).env("OMP_CANCELLATION", cancellation));
        assert_eq!(run.stdout, "15\n");
        run.assert_has(&[("main/omp parallel old_body/work", 3), ("main/omp parallel main", 6)]);
        run.assert_is_clean();
    }
}

#[test]
fn a_missing_libomp_is_an_error() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.hodo(&["run", "--with", "libomp", "--", "true"]);
    let output = support::run(command.env("HODO_LIBOMP", "absent.so"));
    assert_eq!(output.status.code(), Some(125));
    assert!(text(&output.stderr).contains("HODO_LIBOMP=\"absent.so\""), "{}", text(&output.stderr));
}

#[test]
fn calipers_report_has_work_and_barriers_beside_the_path() {
    for compiler in ["gcc", "clang"] {
        let (sandbox, program) = build(
            compiler,
            "teams.c",
            &["-lhodo", "-lcaliper", "-Dhodo_begin=cali_begin_region", "-Dhodo_end=cali_end_region"],
        );
        let mut command = sandbox.command(&program);
        let config = "openmp-report(output=report),runtime-report(output=threads,openmp.threads),\
            event-trace(output=trace.cali,trace.openmp)";
        let output = succeed(command.env("CALI_CONFIG", config).env("OMP_WAIT_POLICY", "passive"));
        assert_eq!((text(&output.stdout).as_str(), text(&output.stderr).as_str()), (RESULT, ""));
        let report = sandbox.read("report");
        for column in
            ["#Threads", "Time (thread)", "Time (total)", "Work %", "Barrier %", "Time (work)", "Time (barrier)"]
        {
            assert!(report.lines().next().unwrap().contains(column), "{report}");
        }
        assert!(report.contains("\nfirst ") && !report.contains("omp "), "{report}");
        assert!(sandbox.read("threads").contains("Thread"));

        // Under a recording, workers are inside their spawners. Their waits must count all the same.
        let mut command = sandbox.command(&program);
        let config = "openmp-report(output=types,show_regions=false,show_thread_type)";
        Run::of(&sandbox, command.env("CALI_CONFIG", config).env("HODO_OUTPUT", "run.hodo").env("HODO_SAMPLE", "off"));
        let types = sandbox.read("types");
        let waited = types.lines().find(|row| row.contains("worker")).and_then(|row| row.split_whitespace().last());
        assert!(waited.unwrap().parse::<f64>().unwrap() > 0.02, "{types}");

        let query = "select count(), omp.thread.id, omp.thread.type, omp.num.threads where event.end#omp.sync=barrier_implicit, \
            omp.num.threads=3 group by omp.thread.id, omp.thread.type, omp.num.threads format expand";
        let rows = text(&succeed(&mut sandbox.hodo(&["query", "-q", query, "trace.cali"])).stdout);
        assert_eq!((rows.lines().count(), rows.matches("=worker").count()), (3, 2), "{rows}");
    }
}
