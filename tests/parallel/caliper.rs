//! Caliper's outputs for all ranks, from programs that are only linked.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use crate::source;
use crate::support::{Mpi, Sandbox, prefix, repository, run, stderr, succeed, text};

const COUNTED: &str = "runtime-report(region.count)";

pub struct Program {
    pub sandbox: Sandbox,
    pub mpi: Mpi,
    pub path: PathBuf,
}

impl Program {
    /// Built for each MPI, which run side by side.
    pub fn with_each(name: &str, test: impl Fn(&Self) + Sync) {
        let build = |mpi| {
            let sandbox = Sandbox::new();
            test(&Self { path: sandbox.compile_for(mpi, &source(name), &["-lcaliper"]), sandbox, mpi });
        };
        std::thread::scope(|scope| Mpi::BOTH.map(|mpi| scope.spawn(move || build(mpi))).map(|it| it.join().unwrap()));
    }

    pub fn command(&self, ranks: usize, config: &str) -> Command {
        let mut command = self.sandbox.mpirun(self.mpi, ranks);
        command.arg(&self.path).envs((!config.is_empty()).then_some(("CALI_CONFIG", config)));
        command
    }

    /// A line for each row, in the sorted order of the lines.
    pub fn query(&self, arguments: &[&str], calql: &str, template: &str) -> String {
        let calql = format!("{calql} format format(\"{template}\")");
        let rows = text(&succeed(self.sandbox.hodo(&["query", "-q", &calql]).args(arguments)).stdout);
        let mut rows: Vec<_> = rows.lines().collect();
        rows.sort_unstable();
        rows.join(" | ")
    }

    fn files(&self, suffix: &str) -> Vec<String> {
        self.sandbox.files("", suffix)
    }
}

fn words(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn real_heading(name: &str) -> String {
    words(fs::read_to_string(repository("tests/data/caliper").join(name)).unwrap().lines().next().unwrap())
}

/// The numbers of the one row with this name.
fn row(report: &str, name: &str) -> Vec<f64> {
    let rows: Vec<_> = report.lines().filter_map(|line| line.trim_start().strip_prefix(&format!("{name} "))).collect();
    assert_eq!(rows.len(), 1, "{name} in {report}");
    rows[0].split_whitespace().map(|word| word.parse().unwrap()).collect()
}

/// The least, the most and all calls of `work` in a text that is one cross-rank report and nothing else.
fn calls(report: &str) -> [f64; 3] {
    assert!(words(report).starts_with(&real_heading("runtime_report_mpi4.txt")), "{report}");
    assert!(!report.contains("CALIPER") && !report.contains("MPI_"), "{report}");
    let numbers = row(report, "work");
    [numbers[4], numbers[6], numbers[7]]
}

#[test]
fn each_recipe_gives_one_output_for_all_ranks() {
    Program::with_each("caliper_ranks.c", |program| {
        let config = "runtime-report(region.count),spot(output=spot.cali,timeseries),runtime-profile(region.count),\
            runtime-profile(output.format=json-split),loop-report(iteration_interval=2),\
            event-trace(output=trace%mpi.rank%.cali)";
        let Output { stdout, stderr, .. } = succeed(program.command(4, config).arg("early"));
        let (loops, report) = (text(&stdout), text(&stderr));
        assert_eq!(calls(&report), [4.0, 16.0, 40.0]);
        let (work, main) = (row(&report, "work"), row(&report, "main"));
        assert!(work[0] >= 0.008 && work[1] >= 0.020 && work[2] >= 0.032 && work[0] < work[2], "{report}");
        assert_eq!(main[3], 100.0);
        assert_eq!([row(&loops, "steps")[0], row(&loops, "2")[0]], [4.0, 2.0]);

        let traces = (0..4).map(|rank| format!("trace{rank}.cali"));
        assert_eq!(program.files(".cali")[2..], Vec::from_iter(traces));
        let by_rank = |files: &[&str], metric: &str| {
            let calql = format!("select sum({metric}) where region=work group by mpi.rank");
            program.query(files, &calql, &format!("%mpi.rank%:%sum#{metric}%"))
        };
        assert_eq!(by_rank(&["region_profile.cali"], "rc.count"), "0:4 | 1:8 | 2:12 | 3:16");
        assert_eq!(by_rank(&["trace1.cali", "trace3.cali"], "region.count"), "1:8 | 3:16");
        for (file, rank) in [("spot.cali", 0), ("region_profile.cali", 0), ("trace2.cali", 2)] {
            assert_eq!(program.query(&["-G", file], "", "%mpi.world.size% %written.by%"), format!("4 {rank}"));
        }
        assert_eq!(program.query(&["spot.cali"], "where block", "%loop% %max#sum#loop.iterations%"), "steps 4");

        let real = repository("tests/data/caliper/spot_mpi4.cali");
        let metrics = |file| program.query(&["-G", file], "", "%spot.metrics% %spot.format.version%");
        assert_eq!(metrics("spot.cali"), metrics(real.to_str().unwrap()));
        let real = repository("tests/data/caliper/mpi_profile.cali");
        let rank = |file| {
            program.query(&["--list-attributes", file], "where cali.attribute.name=mpi.rank", "%cali.attribute.prop%")
        };
        assert_eq!(rank("region_profile.cali"), rank(real.to_str().unwrap()));

        if program.mpi == Mpi::OpenMpi {
            let mut python = program.sandbox.command(crate::support::python());
            python.arg(source("caliper_readers.py")).args(["spot.cali", "region_profile.cali", "region_profile.json"]);
            let printed = text(&succeed(&mut python).stdout);
            assert_eq!(printed.split_once("found ").unwrap().1, "4 ['40']\n16\n[0, 1, 2, 3] [0, 1, 2, 3]\n");
        }
    });
}

#[test]
fn samples_are_reduced_unless_the_user_says_not_to() {
    Program::with_each("caliper_ranks.c", |program| {
        let config = "sample-report,hatchet-sample-profile,runtime-report(aggregate_across_ranks=false,output=own.txt),\
            runtime-profile(use.mpi=false,output=own%mpi.rank%)";
        let report = stderr(program.command(2, config).arg("busy"));
        // On a busy machine, a warning of missed samples may come first.
        assert!(words(&report).contains("Path Min time/rank Max time/rank Avg time/rank Total time"), "{report}");
        assert_eq!(report.matches("Path").count(), 1, "{report}");
        let calql = "select count() where region=work group by mpi.rank";
        assert_eq!(program.query(&["sample_profile.cali"], calql, "%mpi.rank%"), "0 | 1");
        assert_eq!(program.sandbox.read("own.txt").matches("Time (E)").count(), 2);
        assert_eq!(program.query(&["own1.cali"], calql, "%mpi.rank%"), "1");
    });
}

#[test]
fn the_variables_describe_a_report_for_all_ranks() {
    Program::with_each("caliper_ranks.c", |program| {
        let mut command = program.command(3, "");
        command.env("CALI_SERVICES_ENABLE", "event,aggregate,mpireport,recorder");
        command.env("CALI_RECORDER_FILENAME", "%mpi.rank%.cali");
        command.env(
            "CALI_MPIREPORT_CONFIG",
            "select mpi.rank,sum(region.count) where region=work group by mpi.rank format expand",
        );
        let rows = "mpi.rank=0,sum#region.count=4\nmpi.rank=1,sum#region.count=8\nmpi.rank=2,sum#region.count=12\n";
        assert_eq!(text(&succeed(&mut command).stdout), rows);
        assert_eq!(program.files(".cali"), ["0.cali", "1.cali", "2.cali"]);
    });
}

#[test]
fn mpi_report_counts_each_ranks_calls() {
    Program::with_each("caliper_ranks.c", |program| {
        let mut command = program.command(2, "mpi-report,runtime-report(region.count,output=plain.txt)");
        let Output { stdout, stderr, .. } = succeed(command.env("CALI_CONFIG_PROFILE", "mpi-runtime-report"));
        let (functions, tree) = (text(&stdout), text(&stderr));
        assert_eq!(words(functions.lines().next().unwrap()), real_heading("mpi_report_mpi4.txt"));
        assert_eq!(row(&functions, "MPI_Barrier")[..2], [3.0, 3.0]);
        assert!(words(&tree).starts_with("Path Min time/rank Max time/rank Avg time/rank Time % (total)"), "{tree}");
        assert_eq!(row(&tree, "MPI_Barrier").len(), 4);
        assert_eq!(calls(&program.sandbox.read("plain.txt")), [4.0, 8.0, 12.0]);
    });
}

#[test]
fn a_manager_reports_once_before_or_after_finalize() {
    Program::with_each("caliper_ranks.c", |program| {
        for habit in ["flush", "late-flush"] {
            assert_eq!(calls(&stderr(program.command(3, "").args([habit, COUNTED]))), [4.0, 12.0, 24.0]);
        }
    });
}

#[test]
fn ranks_that_never_annotate_hold_nobody_up() {
    Program::with_each("caliper_ranks.c", |program| {
        assert_eq!(calls(&stderr(program.command(4, COUNTED).arg("silent"))), [8.0, 16.0, 24.0]);
        assert_eq!(stderr(program.command(2, "spot,runtime-report").arg("all-silent")), "");
        assert_eq!(program.files(".cali"), [""; 0]);
    });
}

#[test]
fn a_rank_that_cannot_meet_the_others_saves_its_own() {
    Program::with_each("caliper_ranks.c", |program| {
        let assert_saved = |name: &str, output: Output, cause: &str| {
            let notice = format!("spot: rank 1 writes only its own data: {cause}");
            assert!(text(&output.stderr).contains(&notice), "{output:?}");
            assert_eq!(program.query(&[&format!("{name}-rank1.cali")], "where region=work", "%sum#sum#rc.count%"), "8");
            assert!(!program.sandbox.path(&format!("{name}.cali")).exists());
        };
        for habit in ["exit", "abort"] {
            let output = run(program.command(2, &format!("spot(output={habit}.cali)")).arg(habit));
            assert_saved(habit, output, "it ends without MPI_Finalize");
        }
        let mut lonely = program.command(2, "");
        lonely.args(["one-manager", "spot(output=lonely.cali)"]).env("CALI_MPIREPORT_TIMEOUT", "0.2");
        assert_saved("lonely", succeed(&mut lonely), "MPI is already finalized");

        // Rank 0 has the report too, so the ranks meet.
        let output = succeed(program.command(2, "runtime-report").args(["one-manager", "spot(output=extra.cali)"]));
        assert_eq!(text(&output.stderr).matches("Min time/rank").count(), 1);
        assert_saved("extra", output, "MPI is already finalized");
    });
}

#[test]
fn channels_reduce_over_the_programs_communicators() {
    Program::with_each("caliper_groups.cpp", |program| {
        let output = succeed(&mut program.command(4, ""));
        assert_eq!(text(&output.stderr), "Cannot create CollectiveOutputChannel from event-trace\n");
        assert_eq!(calls(&text(&output.stdout)), [1.0, 4.0, 10.0]);
        assert_eq!(calls(&program.sandbox.read("odd.txt")), [2.0, 4.0, 6.0]);
        assert_eq!(calls(&program.sandbox.read("own.txt")), [3.0, 3.0, 3.0]);
        let total = |file| program.query(&[file], "where region=work", "%sum#sum#rc.count%");
        assert_eq!([total("half0.cali"), total("half1.cali")], ["4", "6"]);
        assert_eq!(program.files(".cali").len(), 2 + 4);
    });
}

#[test]
fn a_fortran_program_prints_one_report_in_each_binding() {
    let sandbox = Sandbox::new();
    succeed(sandbox.command("gfortran").arg("-c").arg(prefix().join("include/caliper/fortran/caliper_mod.f90")));
    for (mpi, binding) in Mpi::BOTH.into_iter().flat_map(|mpi| ["77", "90", "2008"].map(|binding| (mpi, binding))) {
        let flags = [&format!("-DBINDING={binding}"), "-w", "caliper_mod.o", "-lcaliper"];
        let mut command = sandbox.mpirun(mpi, 2);
        command.arg(sandbox.compile_for(mpi, &source("caliper_ranks.F90"), &flags));
        if binding == "90" {
            command.arg(COUNTED);
        } else {
            command.env("CALI_CONFIG", COUNTED);
        }
        assert_eq!(calls(&stderr(&mut command)), [1.0, 2.0, 3.0], "{mpi:?} {binding}");
    }
}

#[test]
fn python_reports_once_through_mpi4py() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.mpirun(Mpi::OpenMpi, 3);
    command.args(["/usr/bin/python3", "-B"]).arg(source("caliper_ranks.py")).env("CALI_CONFIG", COUNTED);
    command.env("PYTHONPATH", repository("python/src")).env("HODO_LIBRARY", prefix().join("lib/libhodo.so.1"));
    assert_eq!(calls(&stderr(&mut command)), [1.0, 2.0, 3.0]);
}
