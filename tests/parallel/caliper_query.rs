//! `mpi-caliquery`, and the ranks of a recording in queries.

use std::fs;
use std::process::Command;

use crate::caliper::Program;
use crate::support::{Mpi, Sandbox, prefix, repository, run, succeed, text};

fn parallel(sandbox: &Sandbox, mpi: Mpi, ranks: usize) -> Command {
    let mut command = sandbox.mpirun(mpi, ranks);
    command.arg(prefix().join("bin/mpi-caliquery"));
    command
}

fn serial(sandbox: &Sandbox, name: &str, arguments: &[&str]) -> String {
    text(&succeed(sandbox.command(prefix().join("bin").join(name)).args(arguments)).stdout)
}

/// Caliper's own files, as those of five ranks.
fn rank_files(sandbox: &Sandbox) -> [&'static str; 5] {
    let files = ["d/0.cali", "d/1.cali", "d/2.cali", "d/3.cali", "d/4.cali"];
    fs::create_dir(sandbox.path("d")).unwrap();
    for (file, name) in files.iter().zip(["event_trace", "mpi_profile", "event_trace", "spot_mpi4", "region_profile"]) {
        sandbox.write(file, fs::read(repository(&format!("tests/data/caliper/{name}.cali"))).unwrap());
    }
    files
}

#[test]
fn ranks_give_the_rows_of_cali_query() {
    let sandbox = Sandbox::new();
    let files = rank_files(&sandbox);
    let cases: [(Mpi, usize, &[&str]); 4] = [
        (Mpi::OpenMpi, 3, &["-a", "count:sum(time.duration.ns)", "--aggregate-key", "path", "-T"]),
        (Mpi::Mpich, 4, &["-q", "select * order by mpi.rank desc format table"]),
        (Mpi::OpenMpi, 2, &["-q", "let t=scale(time.duration.ns,2) where not mpi.rank=1 format expand"]),
        (Mpi::Mpich, 2, &["-G", "-j"]),
    ];
    for (index, (mpi, ranks, flags)) in cases.into_iter().enumerate() {
        let expected = serial(&sandbox, "cali-query", &[flags, &files].concat());
        let inputs = if index < 2 { &["d"][..] } else { &files };
        let output = succeed(parallel(&sandbox, mpi, ranks).args(flags).args(inputs));
        assert_eq!((text(&output.stdout), text(&output.stderr)), (expected.clone(), String::new()), "{flags:?}");
        assert_eq!(serial(&sandbox, "mpi-caliquery", &[flags, inputs].concat()), expected);
    }
}

#[test]
fn each_rank_reads_its_own_file_of_the_working_directory() {
    let sandbox = Sandbox::new();
    let files = rank_files(&sandbox);
    files[2..].iter().for_each(|file| fs::remove_file(sandbox.path(file)).unwrap());
    let flags = ["-q", "select count() group by path format tree"];
    let mut command = parallel(&sandbox, Mpi::Mpich, 3);
    let output = succeed(command.current_dir(sandbox.path("d")).args(flags).args(["-o", "out.txt"]));
    assert_eq!(text(&output.stderr), "mpi-caliquery: warning: there is no ./2.cali\n");
    assert_eq!(sandbox.read("d/out.txt"), serial(&sandbox, "cali-query", &[&flags, &files[..2]].concat()));
}

#[test]
fn a_fault_on_one_rank_fails_the_query_once() {
    let sandbox = Sandbox::new();
    rank_files(&sandbox);
    sandbox.write("d/4.cali", "__rec=ctx,ref=99\n");
    let cases: [(Mpi, &[&str], &str); 4] = [
        (Mpi::OpenMpi, &["-t", "d"], "mpi-caliquery: d/4.cali:1: "),
        (Mpi::Mpich, &["-t", "d"], "mpi-caliquery: d/4.cali:1: "),
        (Mpi::Mpich, &["-t", "d/0.cali", "lost.cali"], "mpi-caliquery: lost.cali: No such file"),
        (Mpi::Mpich, &["--tabel"], "error: unexpected argument '--tabel'"),
    ];
    for (mpi, arguments, message) in cases {
        let output = run(parallel(&sandbox, mpi, 3).args(arguments));
        assert!(!output.status.success() && text(&output.stderr).matches(message).count() == 1, "{output:?}");
        assert!(!text(&output.stdout).contains("main"), "{output:?}");
    }
}

#[test]
fn the_rows_of_a_recording_have_their_rank() {
    Program::with_each("caliper_ranks.c", |program| {
        let Program { sandbox, mpi, path } = program;
        let mut command = sandbox.hodo(&["run", "-o", "r.hodo", "--"]);
        if *mpi == Mpi::Mpich {
            command = sandbox.mpirun(*mpi, 2);
            command.arg(prefix().join("bin/hodo")).args(["run", "-o", "r.hodo", "--"]);
        } else {
            command.args(mpi.launcher(2));
        }
        succeed(command.arg(path).arg("busy"));
        succeed(&mut sandbox.hodo(&["export", "r.hodo", "--format", "cali", "-o", "r.cali"]));
        for input in ["r.hodo", "r.cali"] {
            let calls = "select sum(region.count) where region=work,not sample.count group by mpi.rank";
            assert_eq!(program.query(&[input], calls, "%mpi.rank%:%sum#region.count%"), "0:4 | 1:8");
            let samples = "select count() where sample.count,region=work group by mpi.rank";
            assert_eq!(program.query(&[input], samples, "%mpi.rank%"), "0 | 1");
            assert_eq!(program.query(&["-G", input], "", "%mpi.world.size%"), "2");
        }
        let flags = ["-q", "select * format json", "r.hodo"];
        assert!(text(&succeed(parallel(sandbox, *mpi, 3).args(flags)).stdout) == serial(sandbox, "cali-query", &flags));
    });
}
