//! However ranks are started and however they end, they give one run and one report.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};

use hodo_format::Part;
use hodo_format::directory::{Choice, Run};
use hodo_format::record::{Role, Status};

use crate::support::{Mpi, Sandbox, prefix, repository, run, succeed, text};

const RECORDING: &str = "job.hodo";

fn with_program(mpi: Mpi) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile_for(mpi, &repository("tests/parallel/programs/launched.c"), &["-lhodo"]);
    sandbox
}

/// Adds a launcher to the command.
fn launching(command: &mut Command) -> &mut Command {
    command.arg(prefix().join("bin/hodo")).args(["run", "-o", RECORDING, "--"])
}

fn parts(sandbox: &Sandbox, choice: Choice, role: Role) -> Vec<Part> {
    let run = Run::find(&sandbox.path(RECORDING), choice).unwrap();
    run.parts.iter().filter(|name| name.role == role).map(|name| run.read(name).unwrap().0).collect()
}

fn runs(sandbox: &Sandbox) -> usize {
    Run::find(&sandbox.path(RECORDING), Choice::Newest).unwrap().runs
}

fn ranks(parts: &[Part]) -> Vec<u32> {
    parts.iter().filter_map(|part| Some(part.rank?.rank)).collect::<BTreeSet<_>>().into_iter().collect()
}

fn reports(output: &Output) -> usize {
    text(&output.stderr).lines().filter(|line| line.starts_with(RECORDING)).count()
}

/// Three ranks make six visits.
fn assert_all_ranks(sandbox: &Sandbox) {
    let report = sandbox.report(RECORDING);
    let work = report["regions"].as_array().unwrap().iter().find(|region| region["path"][0] == "work");
    assert_eq!(work.unwrap()["calls"], 6, "{report}");
    assert_eq!(ranks(&parts(sandbox, Choice::Newest, Role::Regions)), [0, 1, 2]);
    assert!(report["functions"].as_array().unwrap().iter().any(|function| function["name"] == "burn"), "{report}");
}

/// A launcher that takes itself for this one of a Slurm step's two tasks.
fn task(sandbox: &Sandbox, rank: u32) -> Command {
    let mut command = sandbox.command("env");
    command.args(["SLURM_JOB_ID=7", "SLURM_STEP_ID=0", "SLURM_STEP_NUM_TASKS=2", &format!("SLURM_PROCID={rank}")]);
    launching(&mut command);
    command
}

#[test]
fn each_way_to_launch_gives_one_run() {
    for mpi in Mpi::BOTH {
        let sandbox = with_program(mpi);
        let around = || {
            let mut command = sandbox.hodo(&["run", "-o", RECORDING, "--"]);
            command.args(mpi.launcher(3));
            command
        };
        let (mut inside, mut nested, mut linked) = (sandbox.mpirun(mpi, 3), around(), sandbox.mpirun(mpi, 3));
        launching(&mut inside);
        nested.arg(prefix().join("bin/hodo")).args(["run", "--"]);
        linked.env("HODO_OUTPUT", RECORDING);
        for (index, (mut command, launchers)) in
            [(inside, 3), (around(), 1), (nested, 1), (linked, 0)].into_iter().enumerate()
        {
            let output = succeed(command.arg("./launched"));
            assert_eq!(reports(&output), launchers.min(1), "{command:?}: {output:?}");
            assert!(!text(&output.stderr).contains("only this node"), "{output:?}");
            assert_eq!((runs(&sandbox), parts(&sandbox, Choice::Newest, Role::Launch).len()), (index + 1, launchers));
            assert_all_ranks(&sandbox);
        }
        let launchers = parts(&sandbox, Choice::Number(1), Role::Launch);
        assert_eq!(ranks(&launchers), [0, 1, 2]);
        assert!(launchers.iter().all(|part| !part.processors.as_ref().unwrap().allowed.is_empty()));
        assert_eq!(ranks(&parts(&sandbox, Choice::Newest, Role::Samples)), [0, 1, 2]);
    }
}

#[test]
fn jobs_at_once_and_programs_in_a_row_stay_apart() {
    for mpi in Mpi::BOTH {
        let sandbox = Sandbox::new();
        // Open MPI's launchers race for the directory that they share.
        let job = |name| {
            std::fs::create_dir(sandbox.path(name)).unwrap();
            let mut command = sandbox.mpirun(mpi, 2);
            launching(command.env("TMPDIR", sandbox.path(name)).args(["sh", "-c", r#""$@" && "$@""#, "sh"]));
            command.arg("true").stderr(Stdio::piped()).spawn().unwrap()
        };
        for output in [job("a"), job("b")].map(|job| job.wait_with_output().unwrap()) {
            assert_eq!(reports(&output), 2, "{output:?}");
        }
        assert_eq!(runs(&sandbox), 4);
        (1..=4).for_each(|run| assert_eq!(ranks(&parts(&sandbox, Choice::Number(run), Role::Launch)), [0, 1]));
    }
}

#[test]
fn the_report_waits_for_the_last_rank() {
    let sandbox = with_program(Mpi::Mpich);
    let output = succeed(launching(&mut sandbox.mpirun(Mpi::Mpich, 3)).args(["./launched", "linger"]));
    assert!(text(&output.stderr).split_whitespace().any(|word| word == "late"), "{output:?}");
}

#[test]
fn the_report_names_the_ranks_that_it_gave_up_on() {
    let sandbox = Sandbox::new();
    let mut slow = task(&sandbox, 1);
    let mut slow = slow.args(["sh", "-c", "echo; cat"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(slow.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    for missing in ["rank 1 had not finished", "rank 1 of 2 left no data"] {
        let output = succeed(task(&sandbox, 0).arg("true").env("HODO_WAIT", "0.1"));
        assert!(text(&output.stderr).contains(missing), "{output:?}");
    }
    assert!(slow.wait().unwrap().success());
}

#[test]
fn a_killed_or_failing_rank_leaves_all_ranks_and_one_report() {
    for mpi in Mpi::BOTH {
        let sandbox = with_program(mpi);
        for (ending, status) in [("kill", Status::Signal(9)), ("fail", Status::Code(3))] {
            let output = run(launching(&mut sandbox.mpirun(mpi, 3)).args(["./launched", ending]));
            assert!(!output.status.success() && (ending == "kill" || output.status.code() == Some(3)), "{output:?}");
            assert_eq!(reports(&output), 1, "{output:?}");
            let said = |words| text(&output.stderr).matches(words).count();
            assert!(ending != "kill" || (said("had not finished"), said("still running")) == (1, 0), "{output:?}");
            assert_all_ranks(&sandbox);
            let launchers = parts(&sandbox, Choice::Newest, Role::Launch);
            assert_eq!(
                launchers.iter().find(|part| part.rank.unwrap().rank == 2).unwrap().exit.unwrap().status,
                status
            );
        }
    }
}

#[test]
fn an_abort_waits_for_one_report() {
    for mpi in Mpi::BOTH {
        let sandbox = with_program(mpi);
        let output = run(launching(&mut sandbox.mpirun(mpi, 3)).args(["./launched", "abort"]));
        let said = |words| text(&output.stderr).matches(words).count();
        assert_eq!((reports(&output), said("MPI_Abort was called"), said("no time for")), (1, 1, 0), "{output:?}");
        assert!(!output.status.success(), "{output:?}");
        assert_all_ranks(&sandbox);
    }
}

#[test]
fn a_launcher_around_mpirun_names_the_rank_that_died_first() {
    let sandbox = with_program(Mpi::OpenMpi);
    let output = run(sandbox.hodo(&["run", "--"]).args(Mpi::OpenMpi.launcher(3)).args(["./launched", "kill"]));
    assert!(text(&output.stderr).contains("warning: rank 2 died first"), "{output:?}");
}

#[test]
fn after_an_abort_the_report_waits_for_nobody() {
    let sandbox = Sandbox::new();
    let mut stuck = task(&sandbox, 1);
    stuck.args(["sh", "-c", "touch $HODO_OUTPUT/ranks/$HODO_RUN/abort; echo; cat"]);
    let mut stuck = stuck.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(stuck.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let output = succeed(task(&sandbox, 0).arg("true").env("HODO_WAIT", "1000"));
    assert!(text(&output.stderr).contains("rank 1 had not finished"), "{output:?}");
    assert!(stuck.wait().unwrap().success());
}

#[test]
fn a_ranks_launcher_dies_of_its_programs_signal() {
    let sandbox = Sandbox::new();
    let output = run(task(&sandbox, 0).args(["sh", "-c", "ulimit -c 0; kill -SEGV $$"]).env("HODO_WAIT", "0.1"));
    assert_eq!((output.status.signal(), output.status.core_dumped(), reports(&output)), (Some(11), false, 1));
}

#[test]
fn a_killed_launcher_or_job_leaves_all_ranks() {
    for mpi in Mpi::BOTH {
        let sandbox = with_program(mpi);
        run(launching(&mut sandbox.mpirun(mpi, 3)).args(["./launched", "kill-launcher"]));
        assert_all_ranks(&sandbox);

        let mut command = sandbox.mpirun(mpi, 3);
        launching(&mut command).args(["./launched", "kill-job"]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut job = command.spawn().unwrap();
        let mut output = BufReader::new(job.stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();
        succeed(sandbox.command("sh").args(["-c", &format!("kill {}", job.id())]));
        job.wait().unwrap();
        assert_eq!(runs(&sandbox), 2);
        assert_all_ranks(&sandbox);
    }
}

#[test]
fn a_mistake_is_told_fewer_times_than_there_are_ranks() {
    let sandbox = Sandbox::new();
    for (words, mistake) in [(["--bogus", "true"], "unexpected argument"), (["--", "./none"], "cannot run")] {
        let output = run(sandbox.mpirun(Mpi::Mpich, 4).arg(prefix().join("bin/hodo")).arg("run").args(words));
        assert!((1..4).contains(&text(&output.stderr).matches(mistake).count()), "{output:?}");
    }
    assert!(!sandbox.path("none.hodo").exists());
}

#[test]
fn ranks_out_of_the_launchers_sight_sample_themselves_or_are_missed() {
    let sandbox = with_program(Mpi::OpenMpi);
    let around =
        |words: &[&str]| succeed(sandbox.hodo(&["run", "-o", RECORDING]).args(Mpi::OpenMpi.launcher(3)).args(words));
    around(&["env", "HODO_LAUNCHER=elsewhere", "./launched"]);
    assert_eq!(ranks(&parts(&sandbox, Choice::Newest, Role::Samples)), [0, 1, 2]);

    // Open MPI passes on to other nodes what `-x` names.
    let arguments = text(&around(&["sh", "-c", "cat /proc/$PPID/cmdline"]).stdout);
    assert!(arguments.contains("-x\0LD_PRELOAD\0") && arguments.contains("-x\0HODO_RUN\0"), "{arguments}");

    let only_rank_0 = "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=3 env true # as mpirun would";
    let output = succeed(&mut sandbox.hodo(&["run", "-o", RECORDING, "sh", "-c", only_rank_0]));
    assert!(text(&output.stderr).contains("only this node"), "{output:?}");
}

#[test]
fn only_commands_that_may_use_mpi_get_the_runtime() {
    let sandbox = Sandbox::new();
    let library = sandbox.write("solver.c", "#include <mpi.h>\nint solve(void) { return MPI_Finalize(); }\n");
    sandbox.compile_for(Mpi::Mpich, &library, &["-shared", "-fPIC"]);
    let source = sandbox.write("indirect.c", "int solve(void);\nint main(void) { return solve(); }\n");
    sandbox.compile(&source, &["./solver"]);
    for (name, line) in [("job", "srun app"), ("outer", "./job"), ("plain", "make compile")] {
        let script = sandbox.write(name, format!("#!/bin/sh\r\n{line}\r\n"));
        std::fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
    }
    for (with, word, expected) in [
        ("", "./indirect", true),
        ("", "mpiexec.hydra", true),
        ("", "python3.11", true),
        ("", "./outer", true),
        ("mpi", "ls", true),
        ("", "ls", false),
        ("", "./plain", false),
        ("no-mpi", "./indirect", false),
    ] {
        let output = run(&mut sandbox.hodo(&["run", "--no-sample", "--with", with, "printenv", "LD_PRELOAD", word]));
        assert_eq!(text(&output.stdout).contains("libhodo"), expected, "{with} {word}");
    }
}

#[test]
fn another_tool_keeps_its_variable() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.hodo(&["run", "--with", "kokkos", "printenv", "KOKKOS_TOOLS_LIBS"]);
    let output = succeed(command.env("KOKKOS_TOOLS_LIBS", "theirs.so"));
    assert_eq!(text(&output.stdout), "theirs.so\n");
    assert!(text(&output.stderr).contains("KOKKOS_TOOLS_LIBS names another tool"), "{output:?}");
}

#[test]
fn ranks_are_sampled_less_often_unless_a_rate_is_given() {
    for (options, period_s) in [(&[][..], 0.005), (&["--rate", "1000"], 0.001)] {
        let sandbox = Sandbox::new();
        let mut job = sandbox.mpirun(Mpi::Mpich, 2);
        succeed(job.arg(prefix().join("bin/hodo")).args(["run", "-o", RECORDING]).args(options).arg("true"));
        assert_eq!(sandbox.report(RECORDING)["run"]["sampling"]["period_s"], period_s);
    }
}
