//! Recordings on file systems that are not local, and hosts with clocks of their own.

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use hodo_format::directory::{Choice, Run};
use hodo_format::record::Role;
use hodo_format::timeline::Clocks;
use libtest_mimic::Arguments;
use support::trials::Skip;
use support::{Mpi, Sandbox, prefix, repository, run, succeed, text};

const RECORDING: &str = "shared/job.hodo";

fn main() -> ExitCode {
    let trials = trials![
        a_network_file_system_is_never_mapped_and_reads_while_live,
        a_growing_copy_is_always_whole,
        every_ending_reaches_the_recording,
        a_failed_copy_is_told_and_fetched_later,
        a_full_stage_is_told,
        a_stage_that_others_can_reach_is_refused,
        a_killed_rank_leaves_all_staged_ranks,
        hosts_clocks_are_aligned,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn with_program() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile(&repository("tests/parallel/programs/staged.c"), &["-lhodo"]);
    sandbox
}

/// The program under a launcher, or only linked, with its stage in the sandbox.
fn program(sandbox: &Sandbox, launched: bool, ending: &str) -> Command {
    let mut command = sandbox.command(if launched { prefix().join("bin/hodo") } else { "env".into() });
    if launched {
        command.args(["run", "-o", RECORDING]);
    } else {
        command.arg(format!("HODO_OUTPUT={RECORDING}"));
    }
    command.args(["./staged", ending]).env("HODO_STAGE", sandbox.path("stage")).process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Has the program make so many visits. Returns its process.
fn visit(child: &mut Child, times: u64) -> String {
    writeln!(child.stdin.as_ref().unwrap(), "{times}").unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap()
}

/// The visits in the recording as it is, checking every part, and whether any writer runs.
fn visits(sandbox: &Sandbox) -> (u64, bool) {
    let Ok(run) = Run::find(&sandbox.path(RECORDING), Choice::Newest) else { return (0, false) };
    run.parts.iter().fold((0, false), |(visits, any_live), name| {
        let (part, live) = run.read(name).unwrap();
        part.read_log(|_, _, _| Ok::<_, hodo_format::Error>(())).unwrap();
        let is_named = |node: u32, name: &[u8]| part.nodes[node as usize].entry.value == name;
        let cells =
            part.statistics.iter().filter(|it| is_named(it.key.node, b"step") || is_named(it.key.node, b"work"));
        (visits + cells.map(|cell| cell.begun).sum::<u64>(), any_live || live)
    })
}

fn await_visits(sandbox: &Sandbox, expected: (u64, bool)) {
    eventually(|| visits(sandbox) == expected, &format!("{expected:?}"));
}

fn eventually(holds: impl Fn() -> bool, what: &str) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(90), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn await_no_stage(sandbox: &Sandbox) {
    let homes = || fs::read_dir(sandbox.path("stage")).unwrap().flatten();
    eventually(|| homes().all(|home| fs::read_dir(home.path()).unwrap().count() == 0), "the stage's removal");
}

fn recover(sandbox: &Sandbox) {
    succeed(sandbox.hodo(&["report", RECORDING]).env("HODO_STAGE", sandbox.path("stage")));
}

fn allowed(command: &mut Command) -> Skip {
    let output = run(command);
    if output.status.success() { Ok(()) } else { Err(text(&output.stderr).trim().into()) }
}

struct Mount(PathBuf);

impl Drop for Mount {
    fn drop(&mut self) {
        _ = Command::new("fusermount").arg("-uz").arg(&self.0).status();
    }
}

fn a_network_file_system_is_never_mapped_and_reads_while_live() -> Skip {
    let sandbox = with_program();
    ["server", "shared", "stage"].iter().for_each(|name| fs::create_dir(sandbox.path(name)).unwrap());
    allowed(sandbox.command("bindfs").args(["--no-allow-other", "server", "shared"]))?;
    let _mount = Mount(sandbox.path("shared"));
    for (launched, stage, total) in [(true, "", 3), (false, "", 5), (false, "off", 7)] {
        let mut command = program(&sandbox, launched, "");
        let mut child = command.env("HODO_STAGE", stage).env("TMPDIR", sandbox.path("stage")).spawn().unwrap();
        let pid = visit(&mut child, total - 1);
        for pid in [pid, child.id().to_string()] {
            let maps = fs::read_to_string(format!("/proc/{pid}/maps")).unwrap();
            assert_eq!(maps.contains(RECORDING), stage == "off", "{maps}");
        }
        if stage != "off" {
            await_visits(&sandbox, (total - 1, true));
        }
        visit(&mut child, 1);
        assert!(child.wait().unwrap().success());
        assert_eq!(visits(&sandbox), (total, false));
        await_no_stage(&sandbox);
    }
    Ok(())
}

fn a_growing_copy_is_always_whole() -> Skip {
    let sandbox = with_program();
    let mut child = program(&sandbox, true, "").env("HODO_TRACE", "on").spawn().unwrap();
    let (mut total, mut seen) = (0, vec![0]);
    while seen.len() < 4 {
        total += 500;
        visit(&mut child, 500);
        let (now, _) = visits(&sandbox);
        assert!((seen[seen.len() - 1]..=total).contains(&now));
        seen.push(now);
        seen.dedup();
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(child.wait().unwrap().success());
    let run = Run::find(&sandbox.path(RECORDING), Choice::Newest).unwrap();
    let (part, _) = run.read(run.parts.iter().find(|name| name.role == Role::Regions).unwrap()).unwrap();
    let mut entries = 0;
    let count = |_, _, event: hodo_format::log::Event| {
        entries += u64::from(matches!(event, hodo_format::log::Event::Enter(_)));
        Ok::<_, hodo_format::Error>(())
    };
    part.read_log(count).unwrap();
    assert_eq!((entries, visits(&sandbox)), (total, (total, false)));
    Ok(())
}

fn every_ending_reaches_the_recording() -> Skip {
    let sandbox = with_program();
    for launched in [true, false] {
        for (ending, total) in [("killed", 1), ("group-killed", 1), ("thread-exit", 1), ("family", 111)] {
            let mut child = program(&sandbox, launched, ending).spawn().unwrap();
            visit(&mut child, 1);
            child.wait().unwrap();
            if !launched && ending.ends_with("killed") {
                recover(&sandbox);
            }
            await_no_stage(&sandbox);
            assert_eq!(visits(&sandbox), (total, false), "{launched} {ending}");
            fs::remove_dir_all(sandbox.path(RECORDING)).unwrap();
        }
    }
    Ok(())
}

fn a_failed_copy_is_told_and_fetched_later() -> Skip {
    let sandbox = with_program();
    for (launched, total) in [(true, 2), (false, 3)] {
        let mut child = program(&sandbox, launched, "").spawn().unwrap();
        visit(&mut child, total);
        fs::rename(sandbox.path("shared"), sandbox.path("away")).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && text(&output.stderr).contains("the data stays in"), "{output:?}");
        fs::rename(sandbox.path("away"), sandbox.path("shared")).unwrap();
        let is_fetched = || {
            _ = run(sandbox.hodo(&["report", RECORDING]).env("HODO_STAGE", sandbox.path("stage")));
            visits(&sandbox) == (total, false)
        };
        eventually(is_fetched, "the rest");
        await_no_stage(&sandbox);
    }
    Ok(())
}

fn a_full_stage_is_told() -> Skip {
    let sandbox = with_program();
    fs::create_dir(sandbox.path("stage")).unwrap();
    let in_small_stage = |line: &str| {
        let mut command = sandbox.command("unshare");
        let script = format!("mount -t tmpfs -o size=128k none stage && {line}");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script]);
        command
    };
    allowed(&mut in_small_stage("true"))?;
    let line = format!("echo 200000 | HODO_STAGE=stage HODO_TRACE=on HODO_SAMPLE=off HODO_OUTPUT={RECORDING} ./staged");
    let output = succeed(&mut in_small_stage(&line));
    assert!(text(&output.stderr).contains("ran out of space"), "{output:?}");
    assert_eq!(visits(&sandbox), (200_000, false));
    Ok(())
}

fn a_stage_that_others_can_reach_is_refused() -> Skip {
    let sandbox = with_program();
    succeed(&mut program(&sandbox, true, ""));
    let home = fs::read_dir(sandbox.path("stage")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(fs::metadata(&home).unwrap().permissions().mode() & 0o777, 0o700);
    fs::set_permissions(home, PermissionsExt::from_mode(0o755)).unwrap();
    let output = run(&mut program(&sandbox, true, ""));
    assert!(output.status.code() == Some(125) && text(&output.stderr).contains("open to other users"), "{output:?}");
    Ok(())
}

fn with_ranks(mpi: Mpi) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile_for(mpi, &repository("tests/parallel/programs/launched.c"), &["-lhodo"]);
    sandbox
}

fn a_killed_rank_leaves_all_staged_ranks() -> Skip {
    // Hydra sends SIGKILL to the others' launchers too.
    let sandbox = with_ranks(Mpi::Mpich);
    let mut command = sandbox.mpirun(Mpi::Mpich, 3);
    command.arg(prefix().join("bin/hodo")).args(["run", "-q", "-o", RECORDING, "./launched", "kill"]);
    run(command.env("HODO_STAGE", sandbox.path("stage")));
    await_no_stage(&sandbox);
    assert_eq!(visits(&sandbox), (6, false));
    Ok(())
}

fn hosts_clocks_are_aligned() -> Skip {
    const APART_NS: u64 = 1_000_000_000_000;
    let sandbox = with_ranks(Mpi::Mpich);
    // A user namespace would cut the ranks off from each other's memory.
    let on_host = "exec unshare --uts --time --fork --monotonic ${PMI_RANK}000 \
                   sh -c 'hostname node$PMI_RANK && exec \"$@\"' sh \"$@\"";
    allowed(sandbox.command("sh").args(["-c", on_host, "sh", "true"]).env("PMI_RANK", "1"))?;
    let mut command = sandbox.mpirun(Mpi::Mpich, 2);
    command.args(["sh", "-c", on_host, "sh"]).arg(prefix().join("bin/hodo"));
    succeed(command.args(["run", "--no-sample", "--trace", "-o", RECORDING, "./launched"]));

    let run = Run::find(&sandbox.path(RECORDING), Choice::Newest).unwrap();
    assert_eq!(run.runs, 1);
    let mut clocks = Clocks::default();
    for name in &run.parts {
        let (mut part, _) = run.read(name).unwrap();
        // No namespace shifts the wall clock.
        part.writer.start_unix_ns += if name.host == "node1" { 60_000_000_000 } else { 0 };
        clocks.add(&part);
    }
    let timeline = clocks.align();
    let error_ns = timeline.common_ns("node0", APART_NS).abs_diff(timeline.common_ns("node1", 2 * APART_NS));
    assert!(error_ns < 1_000_000_000, "{error_ns}");
    assert!(sandbox.report(RECORDING)["run"]["wall_s"].as_f64().unwrap() < 500.0);
    let query = "select process.host, max(time.offset.ns) group by process.host format json";
    let rows = succeed(&mut sandbox.hodo(&["query", "-q", query, RECORDING])).stdout;
    let rows: Vec<serde_json::Value> = serde_json::from_slice(&rows).unwrap();
    let latest: Vec<_> = rows.iter().map(|row| row["max#time.offset.ns"].as_f64().unwrap()).collect();
    assert!(latest.len() == 2 && latest.iter().all(|&ns| 0.0 < ns && ns < APART_NS as f64 / 2.0), "{rows:?}");
    Ok(())
}
