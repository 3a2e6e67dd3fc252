//! What Caliper's services and options show of one rank's MPI calls.

use std::path::PathBuf;

use crate::mpi::source;
use crate::support::{Mpi, Sandbox, succeed, text};

struct Annotated {
    mpi: Mpi,
    sandbox: Sandbox,
    program: PathBuf,
}

impl Annotated {
    fn new(mpi: Mpi) -> Self {
        let sandbox = Sandbox::new();
        Self { mpi, program: sandbox.compile_for(mpi, &source("annotated.c"), &["-lcaliper"]), sandbox }
    }

    fn run(&self, variables: &[(&str, &str)]) {
        let output = succeed(self.sandbox.mpirun(self.mpi, 2).arg(&self.program).envs(variables.iter().copied()));
        assert_eq!(text(&output.stderr), "");
    }

    fn query(&self, file: &str, query: &str) -> Vec<String> {
        let query = format!("{query} format expand");
        text(&succeed(&mut self.sandbox.hodo(&["query", "-q", &query, file])).stdout).lines().map(Into::into).collect()
    }

    /// The rows of a text report, each with single spaces and without its times.
    fn table(&self, file: &str) -> Vec<String> {
        let row = |line: &str| line.split_whitespace().filter(|word| !word.contains('.')).collect::<Vec<_>>().join(" ");
        self.sandbox.read(file).lines().skip(1).map(row).collect()
    }
}

/// Each rank writes its own report, to `NAME` and its rank.
fn reports(all: &[(&str, &str)]) -> String {
    let report =
        |(name, options)| format!("runtime-report(aggregate_across_ranks=false,output={name}%mpi.rank%,{options})");
    all.iter().copied().map(report).collect::<Vec<_>>().join(",")
}

#[test]
fn each_channel_shows_the_calls_and_messages_that_it_asked_for() {
    for mpi in Mpi::BOTH {
        let annotated = Annotated::new(mpi);
        let config = reports(&[
            ("calls", "profile.mpi,region.count"),
            ("only", "mpi.include=mpi_SEND,region.count"),
            ("sizes", "mpi.message.size"),
            ("counts", "mpi.message.count,mpi.exclude=\"MPI_Wait,MPI_Comm_rank,MPI_Comm_size,MPI_Get_version\""),
            ("stats", "comm.stats,mpi.include=MPI_Send"),
        ]);
        annotated.run(&[("CALI_CONFIG", &config)]);
        let inside_main = |file| {
            let rows = annotated.table(file).into_iter();
            rows.filter(|row| !row.starts_with("MPI_Init") && !row.starts_with("MPI_Finalize")).collect::<Vec<_>>()
        };
        let calls =
            ["main 1", "halo 2", "MPI_Irecv 2", "MPI_Send 2", "MPI_Wait 2", "MPI_Allreduce 1", "MPI_Get_version 1"];
        assert_eq!(inside_main("calls0"), calls);
        assert_eq!(inside_main("only0"), ["main 1", "halo 2", "MPI_Send 2"]);
        assert_eq!(inside_main("sizes0")[3..6], ["MPI_Send 40 60 80", "MPI_Wait 80 120 160", "MPI_Allreduce 12 12 12"]);
        assert_eq!(inside_main("counts1"), ["main", "halo", "MPI_Irecv", "MPI_Send 2", "MPI_Allreduce 1"]);
        assert_eq!(inside_main("stats0")[1], "halo 1 1 2 1 1 2 1 1 1 1 1 1 0 40 80 120 80 160 240");
    }
}

#[test]
fn a_channel_that_did_not_ask_shows_none_even_under_a_recording() {
    let annotated = Annotated::new(Mpi::OpenMpi);
    let config = "runtime-report(aggregate_across_ranks=false,region.count,output=plain)";
    let config = format!("{config},runtime-profile(output=profile)");
    annotated.run(&[("CALI_CONFIG", &config), ("HODO_OUTPUT", "r.hodo"), ("HODO_SAMPLE", "off")]);
    assert_eq!(annotated.table("plain")[..2], ["main 1", "halo 2"]);
    assert!(!annotated.sandbox.read("plain").contains("MPI_"));
    assert!(["MPI_", "mpi.bytes"].iter().all(|word| !annotated.sandbox.read("profile.cali").contains(word)));
    assert!(annotated.sandbox.report("r.hodo")["regions"].to_string().contains("MPI_Send"));
    let bytes = annotated.query("r.hodo", "select sum(sum#mpi.bytes.sent) where mpi.function=MPI_Send group by path");
    assert_eq!(bytes, ["sum#sum#mpi.bytes.sent=360"]);
}

#[test]
fn a_message_trace_has_a_row_for_each_message() {
    let annotated = Annotated::new(Mpi::Mpich);
    annotated.run(&[("CALI_CONFIG_PROFILE", "mpi-msg-trace")]);
    let columns = "mpi.function,mpi.msg.src,mpi.msg.dst,mpi.msg.tag,mpi.msg.size,mpi.coll.type,mpi.comm.is_world";
    let rows = annotated.query("1.cali", &format!("select {columns} where mpi.msg.size"));
    let expected = [
        "mpi.function=MPI_Send,mpi.comm.is_world=true,mpi.msg.dst=0,mpi.msg.tag=1,mpi.msg.size=80",
        "mpi.function=MPI_Wait,mpi.comm.is_world=true,mpi.msg.src=0,mpi.msg.tag=1,mpi.msg.size=40",
        "mpi.function=MPI_Send,mpi.comm.is_world=true,mpi.msg.dst=0,mpi.msg.tag=2,mpi.msg.size=160",
        "mpi.function=MPI_Wait,mpi.comm.is_world=true,mpi.msg.src=0,mpi.msg.tag=2,mpi.msg.size=80",
        "mpi.function=MPI_Allreduce,mpi.comm.is_world=true,mpi.coll.type=2,mpi.msg.size=12",
    ];
    let fields = |row: &str| row.split(',').map(String::from).collect::<std::collections::BTreeSet<_>>();
    assert_eq!(rows.iter().map(|row| fields(row)).collect::<Vec<_>>(), expected.map(fields));
}

#[test]
fn mpiflush_writes_on_entering_mpi_finalize() {
    let annotated = Annotated::new(Mpi::Mpich);
    annotated.run(&[
        ("CALI_SERVICES_ENABLE", "event,aggregate,recorder,mpi,mpiflush"),
        ("CALI_CHANNEL_FLUSH_ON_EXIT", "false"),
        ("CALI_MPI_WHITELIST", "MPI_Comm_rank"),
        ("CALI_RECORDER_FILENAME", "%mpi.rank%.cali"),
    ]);
    let rows = annotated.query("1.cali", "select sum(sum#region.count) where mpi.function group by mpi.function");
    assert_eq!(rows, ["sum#sum#region.count=1"]);
}

#[test]
fn statistics_cross_ranks_and_a_mistyped_function_is_named_once() {
    let Annotated { mpi, sandbox, program } = &Annotated::new(Mpi::Mpich);
    let config = "runtime-report(comm.stats,mpi.include=MPI_Sned,output=stdout)";
    let output = succeed(sandbox.mpirun(*mpi, 2).arg(program).env("CALI_CONFIG", config));
    assert_eq!(text(&output.stderr), "hodo: a channel names \"MPI_Sned\", which is no function of MPI\n");
    let report = text(&output.stdout);
    let halo: Vec<_> = report.lines().find(|line| line.contains("halo")).unwrap().split_whitespace().collect();
    // After the name and four times come Sends, Recvs, ranks and collectives, then the bytes, then the gaps.
    assert_eq!((&halo[5..8], &halo[18..24]), (&["1", "1", "4"][..], &["40", "160", "360", "40", "160", "360"][..]));
    assert_eq!(halo.len(), 27, "{report}");
}
