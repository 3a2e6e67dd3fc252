//! MPI's calls, their bytes and who sends to whom, against known answers under both libraries.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use hodo_format::directory::{Choice, Run};
use hodo_format::log::{Event, Note};
use serde_json::Value;

use crate::support::reports::{self, warns};
use crate::support::{Mpi, Sandbox, prefix, repository, succeed};

pub fn source(name: &str) -> PathBuf {
    repository("tests/parallel/programs/mpi").join(name)
}

/// Adds `hodo run` to a launcher; the program comes next.
fn recording(launcher: &mut Command) -> &mut Command {
    launcher.arg(prefix().join("bin/hodo")).args(["run", "-o", "r.hodo", "--no-sample"])
}

fn measure(mpi: Mpi, ranks: usize, name: &str, flags: &[&str]) -> Value {
    let sandbox = Sandbox::new();
    let program = sandbox.compile_for(mpi, &source(name), flags);
    succeed(recording(&mut sandbox.mpirun(mpi, ranks)).arg("--").arg(program));
    sandbox.report("r.hodo")
}

fn regions(report: &Value) -> impl Iterator<Item = (String, &Value)> {
    reports::regions(report).map(|(path, region)| (path.replace("MPI_", ""), region))
}

/// Each amount as `PATH KIND COUNT BYTES`, in order.
fn amounts(report: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for (path, region) in regions(report) {
        let amounts = region["amounts"].as_object().unwrap().iter();
        lines.extend(amounts.map(|(kind, tally)| format!("{path} {kind} {} {}", tally["count"], tally["bytes"])));
    }
    lines.sort();
    lines
}

/// The calls of the paths that start so, as `REST COUNT`.
fn calls(report: &Value, start: &str) -> String {
    let calls: BTreeMap<_, _> =
        regions(report).filter_map(|(path, region)| Some((path.strip_prefix(start)?.to_owned(), region))).collect();
    calls.iter().map(|(path, region)| format!("{path} {}", region["calls"])).collect::<Vec<_>>().join(", ")
}

/// Each pair as `FROM>TO COUNT BYTES`.
fn matrix(report: &Value) -> Vec<String> {
    let line = |pair: &Value| format!("{}>{} {} {}", pair["from"], pair["to"], pair["count"], pair["bytes"]);
    report["messages"].as_array().unwrap().iter().map(line).collect()
}

fn sorted(lists: &[&str]) -> Vec<String> {
    let mut lines: Vec<String> = lists.iter().flat_map(|list| list.split(',')).map(|it| it.trim().into()).collect();
    lines.sort();
    lines
}

#[test]
fn every_message_counts_once_with_its_bytes() {
    let common = "
        blocking/Send sent 1 40, blocking/Ssend sent 1 0, blocking/Recv received 2 40,
        blocking/Sendrecv sent 2 12, blocking/Sendrecv received 2 12,
        blocking/Sendrecv_replace sent 2 40, blocking/Sendrecv_replace received 2 40,
        derived/Isend sent 4 112, derived/Waitall received 4 112,
        completions/Send sent 26 572, completions/Wait received 4 22, completions/Waitany received 4 42,
        completions/Waitsome received 4 62, completions/Testall received 4 82, completions/Testany received 4 102,
        completions/Testsome received 4 122, completions/Test received 2 140,
        persistent/Startall sent 6 144, persistent/Start sent 2 48, persistent/Waitall received 8 192,
        matched/Isend sent 4 40, matched/Mrecv received 2 16, matched/Waitall received 2 24";
    let version_4 = "
        version_4/Send_c sent 2 88, version_4/Wait received 2 88, version_4/Reduce_scatter_c collective 2 24,
        version_4/Start collective 2 16, version_4/Start sent 2 80, version_4/Waitall received 2 80,
        version_4/Isendrecv sent 2 24";
    for mpi in Mpi::BOTH {
        let sandbox = Sandbox::new();
        let program = sandbox.compile_for(mpi, &source("messages.c"), &["-lhodo"]);
        for arguments in [&[][..], &["with threads"]] {
            // It is only linked, and runs without hodo's launcher.
            let output = format!("{}.hodo", arguments.len());
            let variables = [("HODO_OUTPUT", output.as_str()), ("HODO_SAMPLE", "off")];
            succeed(sandbox.mpirun(mpi, 2).envs(variables).arg(&program).args(arguments));
            let report = sandbox.report(&output);
            let has_version_4 = !calls(&report, "version_4").is_empty();
            assert!(has_version_4 || mpi == Mpi::OpenMpi);
            assert_eq!(warns(&report, "MPI_Isendrecv"), mpi == Mpi::Mpich);
            assert_eq!(amounts(&report), sorted(&[common, version_4][..1 + usize::from(has_version_4)]), "{mpi:?}");
            assert_eq!(calls(&report, "nobody/"), "Cancel 2, Irecv 4, Mprobe 2, Mrecv 2, Recv 2, Send 2, Waitall 2");
            assert_eq!(calls(&report, "refused/"), "Comm_dup 2, Comm_free 2, Send 4");
        }
    }
}

#[test]
fn collectives_windows_and_files_count_what_each_rank_gives() {
    let expected = "
        rooted/Bcast collective 3 20, rooted/Reduce collective 3 48, rooted/Gather collective 3 24,
        rooted/Gatherv collective 3 24, rooted/Scatter collective 3 36, rooted/Scatterv collective 3 24,
        among_all/Allreduce collective 3 36, among_all/Allgatherv collective 3 24, among_all/Alltoall collective 3 72,
        among_all/Alltoallv collective 3 72, among_all/Alltoallw collective 3 39, among_all/Ialltoallv collective 3 72,
        among_all/Reduce_scatter collective 3 72, among_all/Reduce_scatter_block collective 3 108,
        neighbours/Neighbor_alltoall collective 3 48, neighbours/Neighbor_allgather collective 3 12,
        neighbours/Neighbor_alltoallv collective 3 36,
        one_sided/Put one_sided 3 36, one_sided/Get one_sided 3 60, one_sided/Accumulate one_sided 3 24,
        one_sided/Get_accumulate one_sided 3 96, one_sided/Fetch_and_op one_sided 3 12,
        files/File_write_at_all written 3 72, files/Wait written 3 48, files/File_read_at read 3 60,
        files/File_read_all_end read 3 36";
    for mpi in Mpi::BOTH {
        let report = measure(mpi, 3, "collectives.c", &["-lhodo"]);
        assert_eq!(amounts(&report), sorted(&[expected]), "{mpi:?}");
        // MPICH's file functions call its others.
        let files = "Barrier 3, File_close 6, File_iwrite_at 3, File_open 6, File_read_all_begin 3, \
            File_read_all_end 3, File_read_at 3, File_write_at_all 3, Wait 3";
        assert_eq!(calls(&report, "files/"), files, "{mpi:?}");
        assert_eq!(matrix(&report), [""; 0]);
    }
}

#[test]
fn ranks_are_those_of_the_world_and_a_trace_pairs_each_send_with_its_receive() {
    for mpi in Mpi::BOTH {
        let sandbox = Sandbox::new();
        let program = sandbox.compile_for(mpi, &source("communicators.c"), &[]);
        succeed(recording(&mut sandbox.mpirun(mpi, 3)).args(["--trace", "--"]).arg(program));
        let report = sandbox.report("r.hodo");
        assert_eq!(matrix(&report), ["0>1 1 1", "0>2 2 320", "1>2 1 1", "2>0 1 1", "2>1 1 10"], "{mpi:?}");
        assert!(amounts(&report).contains(&"Bcast collective 3 50".into()));

        let (run, mut ends) = (Run::find(&sandbox.path("r.hodo"), Choice::Newest).unwrap(), [vec![], vec![]]);
        for (part, _) in run.parts.iter().map(|name| run.read(name).unwrap()) {
            let add = |_, _, event: Event<'_>| {
                if let Event::Note(Note::Message(it)) = event {
                    let (own, peer) = (part.rank.unwrap().rank, it.peer.unwrap());
                    let pair = if it.is_sent { (own, peer) } else { (peer, own) };
                    ends[usize::from(it.is_sent)].push((it.bytes, pair, it.tag, it.communicator));
                }
                Ok::<_, hodo_format::Error>(())
            };
            part.read_log(add).unwrap();
        }
        ends.iter_mut().for_each(|ends| ends.sort());
        assert_eq!(ends[0], ends[1], "{mpi:?}");
        ends[0].dedup_by_key(|&mut (.., communicator)| communicator);
        let firsts: Vec<_> = ends[0].iter().map(|&(bytes, pair, tag, _)| (bytes, pair, tag)).collect();
        assert_eq!(firsts, [(1, (0, 1), 7), (10, (2, 1), 7), (20, (0, 2), 7), (300, (0, 2), 7)]);
    }
}

const BINDINGS_CALLS: &str = "Allgather 2, Barrier 2, Comm_split 2, Finalize 2, Init 2, Irecv 2, Send 2, Wait 2";
const BINDINGS_AMOUNTS: [&str; 3] = ["Allgather collective 2 24", "Send sent 2 60", "Wait received 2 60"];

#[test]
fn each_fortran_binding_counts_like_c() {
    for (mpi, binding) in
        Mpi::BOTH.into_iter().flat_map(|mpi| ["-DMPIF_H", "-DMPI_MODULE", "-DMPI_F08"].map(|it| (mpi, it)))
    {
        let mangling = if binding == "-DMPIF_H" && mpi == Mpi::Mpich { "-fsecond-underscore" } else { "-w" };
        let report = measure(mpi, 2, "bindings.F90", &[binding, "-w", mangling]);
        assert_eq!(calls(&report, ""), BINDINGS_CALLS, "{mpi:?} {binding}");
        assert_eq!(amounts(&report), BINDINGS_AMOUNTS, "{mpi:?} {binding}");
        assert_eq!(matrix(&report), ["0>1 1 20", "1>0 1 40"], "{mpi:?} {binding}");
    }
}

#[test]
fn mpi4py_loads_its_library_late_and_privately() {
    let script = "
from mpi4py import MPI
world = MPI.COMM_WORLD
other = world.Split(0, -world.rank)
request = other.Irecv(bytearray(80))
other.Send(bytes(20 + 20 * world.rank), world.rank)
request.Wait()
world.Allgather(MPI.IN_PLACE, bytearray(24))
other.Barrier()";
    let sandbox = Sandbox::new();
    succeed(recording(&mut sandbox.mpirun(Mpi::OpenMpi, 2)).args(["--", "/usr/bin/python3", "-c", script]));
    let report = sandbox.report("r.hodo");
    assert_eq!(calls(&report, ""), BINDINGS_CALLS.replace("Init", "Init_thread"));
    assert_eq!(amounts(&report), BINDINGS_AMOUNTS);
    assert_eq!(matrix(&report), ["0>1 1 20", "1>0 1 40"]);
}

#[test]
fn other_wrappers_still_run_and_their_own_calls_do_not_count() {
    for mpi in Mpi::BOTH {
        let tools = Sandbox::new();
        let tool = tools.compile_for(mpi, &source("wrapped.c"), &["-DTOOL", "-shared", "-fPIC"]);
        let report = measure(mpi, 2, "wrapped.c", &[tool.to_str().unwrap()]);
        assert_eq!(calls(&report, ""), "Barrier 2, Finalize 2, Init 2, Irecv 2, Send 2, Wait 2", "{mpi:?}");
        assert_eq!(matrix(&report), ["0>1 1 4", "1>0 1 4"]);
    }
}

#[test]
fn an_exception_passes_through() {
    for mpi in Mpi::BOTH {
        assert_eq!(calls(&measure(mpi, 1, "throwing.cpp", &[]), ""), "Barrier 1, Finalize 1, Init 1, Send 1");
    }
}

#[test]
fn threads_may_call_at_once() {
    for mpi in Mpi::BOTH {
        assert_eq!(
            amounts(&measure(mpi, 1, "threads.c", &[])),
            ["Isend sent 8000 20000", "Waitall received 8000 20000"]
        );
    }
}

/// Runs the program of `double.c`. `link` says how its library is built.
fn with_double(link: &[&str], variables: &[(&str, &str)]) -> Value {
    let (libraries, sandbox) = (Sandbox::new(), Sandbox::new());
    let library = libraries.compile(&source("double.c"), link);
    let program =
        sandbox.compile(&source("double.c"), &["-DPROGRAM", library.to_str().unwrap(), "-Wl,--no-as-needed", "-lhodo"]);
    succeed(sandbox.hodo(&["run", "-o", "r.hodo", "--no-sample", "--"]).arg(program).envs(variables.iter().copied()));
    sandbox.report("r.hodo")
}

#[test]
fn the_standard_interface_is_read() {
    let report = with_double(&["-shared", "-fPIC"], &[]);
    assert_eq!(amounts(&report), ["Recv received 1 12", "Send sent 1 40"]);
    assert_eq!(matrix(&report), ["2>3 1 40"]);
}

#[test]
fn an_unknown_interface_is_named_and_only_timed() {
    let report = with_double(&["-shared", "-fPIC", "-DFOREIGN"], &[]);
    assert_eq!(calls(&report, ""), "Finalize 1, Init 1, Recv 1, Send 2");
    assert_eq!(amounts(&report), [""; 0]);
    assert!(warns(&report, "(\"Double 1.0\") has neither Open MPI's"), "{}", report["warnings"]);
}

#[test]
fn a_static_library_gets_a_warning() {
    let report = with_double(&["-r"], &[("OMPI_COMM_WORLD_RANK", "0"), ("OMPI_COMM_WORLD_SIZE", "1")]);
    assert!(warns(&report, "MPI is linked statically"), "{}", report["warnings"]);
}
