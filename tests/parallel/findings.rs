//! Planted faults get their findings, and balanced runs none.

use serde_json::{Value, json};

use crate::support::{Mpi, Sandbox, prefix, repository, succeed, text};

fn findings(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.report("run.hodo")["findings"].as_array().unwrap().clone()
}

#[track_caller]
fn the(kind: &str, findings: &[Value]) -> Value {
    let found: Vec<_> = findings.iter().filter(|finding| finding["kind"] == kind).collect();
    assert_eq!(found.len(), 1, "{kind} in {findings:#?}");
    assert!(found[0]["at_stake_s"].as_f64() > Some(0.0) && found[0]["next_step"].as_str() > Some(""));
    found[0].clone()
}

/// The findings and the printed report.
fn of_ranks(mpi: Mpi, ranks: usize, fault: &str) -> (Vec<Value>, String) {
    let sandbox = Sandbox::new();
    let program = sandbox.compile_for(mpi, &repository("tests/parallel/programs/planted_ranks.c"), &["-lhodo"]);
    let mut job = sandbox.mpirun(mpi, ranks);
    let output =
        succeed(job.arg(prefix().join("bin/hodo")).args(["run", "-o", "run.hodo", "--"]).arg(program).arg(fault));
    (findings(&sandbox), text(&output.stderr))
}

fn of_threads(launcher: &[&str], with: &str, fault: &str) -> Vec<Value> {
    let sandbox = Sandbox::new();
    let program = sandbox.compile(&repository("tests/parallel/programs/planted_threads.c"), &["-fopenmp", "-lhodo"]);
    let mut command = sandbox.command("env");
    command.arg("OMP_WAIT_POLICY=passive").args(launcher).arg(prefix().join("bin/hodo"));
    succeed(command.args(["run", "--no-sample", "-o", "run.hodo", "--with", with, "--"]).arg(program).arg(fault));
    findings(&sandbox)
}

#[test]
fn the_slow_rank_and_its_region_are_named() {
    for mpi in Mpi::BOTH {
        let (findings, report) = of_ranks(mpi, 4, "imbalance");
        let imbalance = the("imbalance", &findings);
        assert_eq!((&imbalance["rank"], &imbalance["path"]), (&json!(2), &json!(["main", "solve", "smooth"])));
        let waiting = the("mpi-wait", &findings);
        assert_eq!((&waiting["rank"], &waiting["path"]), (&json!(2), &json!(["main", "solve", "MPI_Barrier"])));
        assert_eq!(report.matches("Rank 2 holds the others up in main/solve/smooth: ").count(), 1, "{report}");
    }
}

#[test]
fn ranks_that_take_equally_long_get_no_finding() {
    for (mpi, fault) in Mpi::BOTH.into_iter().zip(["none", "different jobs"]) {
        assert_eq!(of_ranks(mpi, 2, fault).0, [] as [Value; 0], "{fault}");
    }
}

#[test]
fn tiny_messages_are_counted() {
    let finding = the("tiny-messages", &of_ranks(Mpi::OpenMpi, 2, "tiny").0);
    assert_eq!(finding["path"], json!(["main", "halo"]));
    assert!(finding["text"].as_str().unwrap().contains("40,000 messages hold 1 B"), "{finding}");
}

#[test]
fn the_slow_thread_and_its_region_are_named() {
    for with in ["workers", "openmp"] {
        let finding = the("imbalance", &of_threads(&[], with, "imbalance"));
        let path = finding["path"].as_array().unwrap();
        assert_eq!([&path[1], path.last().unwrap()], ["solve", "rows"]);
        let (text, name) = (finding["text"].as_str().unwrap(), format!(", thread {}) works", finding["thread"]));
        assert!([". planted_threads (process ", &name, "3 threads"].iter().all(|it| text.contains(it)), "{finding}");
    }
}

#[test]
fn threads_that_take_equally_long_get_no_finding() {
    for (with, fault) in [("workers", "none"), ("openmp,pthread,io", "none"), ("openmp", "tasks")] {
        assert_eq!(of_threads(&[], with, fault), [] as [Value; 0], "{with}: {fault}");
    }
}

#[test]
fn a_team_of_one_is_no_imbalance() {
    let findings = of_threads(&[], "openmp", "two teams");
    assert!(findings.iter().all(|finding| finding["kind"] != "imbalance"), "{findings:#?}");
}

#[test]
fn serial_stretches_locks_and_files_are_found() {
    for with in ["workers", "openmp"] {
        assert_eq!(the("serial", &of_threads(&[], with, "serial"))["path"], json!(["main", "setup"]));
    }
    assert_eq!(the("lock-contention", &of_threads(&[], "pthread", "lock"))["path"], json!(["main", "solve", "update"]));
    assert_eq!(the("io", &of_threads(&[], "io", "io"))["path"], json!(["save"]));
}

#[test]
fn three_busy_threads_on_one_processor_are_too_many() {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status.split_once("Cpus_allowed_list:").unwrap().1.trim_start();
    let first = allowed.split(['-', ',', '\n']).next().unwrap();
    let finding = the("oversubscription", &of_threads(&["taskset", "-c", first], "workers", "crowd"));
    assert!(finding["text"].as_str().unwrap().contains("on 1 processor of"), "{finding}");
}

#[test]
fn an_empty_region_is_too_short_to_measure() {
    assert_eq!(the("short-region", &of_threads(&[], "workers", "short"))["path"], json!(["point"]));
}
