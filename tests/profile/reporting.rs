//! Views of a recording, mostly of the stored sample of format version 1.

use std::fs;

use serde_json::json;

use crate::support::{Sandbox, prefix, run, succeed};
use crate::*;

/// A sandbox with the sample as [`RECORDING`]. Its runs are the scenarios `tree`, `in_a_child` and `alternate`.
///
/// The second sampled itself, so its source lines depend on the files of the machine that reads it.
fn with_sample() -> Sandbox {
    let sandbox = Sandbox::new();
    succeed(sandbox.command("cp").arg("-r").arg(repository("tests/data/recordings/version-1.hodo")).arg(RECORDING));
    sandbox
}

fn parts(sandbox: &Sandbox) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(sandbox.path(RECORDING)).unwrap().map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths
}

fn json_of(sandbox: &Sandbox, flags: &[&str]) -> Value {
    serde_json::from_str(&sandbox.show(&[&["report", "--format=json"], flags].concat())).unwrap()
}

#[test]
fn format_version_1_reads_whole() {
    let sandbox = with_sample();
    let promised: Value =
        serde_json::from_slice(&fs::read(repository("tests/data/recordings/version-1.json")).unwrap()).unwrap();
    let found = json!(["--run=1", "--run=2", "--run=3"].map(|run| json_of(&sandbox, &[run])));
    assert!(crate::support::keeps(&found, &promised), "{found:#}");
}

#[test]
fn filters_and_threads_divide_the_totals() {
    let sandbox = with_sample();
    assert_eq!(calls(&json_of(&sandbox, &["--run=1", "--thread=^work"])), ["task=10"]);
    assert_eq!(
        calls(&json_of(&sandbox, &["--run=1", "--region=solve"])),
        ["main=0", "main/solve=1", "main/solve/wait=7"]
    );
    let report = json_of(&sandbox, &["--run=1", "--per-thread"]);
    let workers = list(&report["threads"]).iter().filter(|thread| thread["name"] == "worker");
    assert_eq!(workers.map(calls).collect::<Vec<_>>(), [["task=5"], ["task=5"]]);
    assert_eq!(sandbox.show(&["report", "--run=1", "--view=threads"]).matches("worker (process").count(), 2);

    assert!(share(&json_of(&sandbox, &["--region=^first$"]), "first_kernel") > 0.95);
    assert_eq!(share(&json_of(&sandbox, &["--function=second_k"]), "second_kernel"), 1.0);
    assert!(sandbox.show(&["report", "--view=flat", "--function=absent"]).contains("Nothing passes the filters."));
}

#[test]
fn folded_stacks_add_up_to_the_samples() {
    let sandbox = with_sample();
    sandbox.show(&["export", RECORDING, "--format=folded", "--with-regions", "-o", "stacks"]);
    let folded = sandbox.read("stacks");
    let total: u64 = folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap()).sum();
    assert_eq!(total, sandbox.report(RECORDING)["run"]["sampling"]["samples"]);
    assert!(folded.lines().any(|line| line.starts_with("first;_start;") && line.contains(";first_kernel ")));
}

#[test]
fn text_fits_the_width_and_has_colour_only_when_wanted() {
    let sandbox = with_sample();
    for view in ["summary", "regions", "functions", "tree", "lines", "threads"] {
        for columns in [20, 40, 61, 80, 132] {
            let shown =
                text(&succeed(sandbox.hodo(&["report", "--view", view]).env("COLUMNS", columns.to_string())).stdout);
            assert!(shown.lines().all(|line| line.chars().count() <= columns) && !shown.contains('\x1b'), "{shown}");
        }
    }
    let on_a_terminal = |no_colour| {
        let mut script = sandbox.command("script");
        script
            .args(["-qec", "stty cols 70 rows 24; \"$HODO\" report", "/dev/null"])
            .env("HODO", prefix().join("bin/hodo"));
        text(&succeed(script.env("TERM", "xterm").env("NO_COLOR", no_colour)).stdout)
    };
    assert!(on_a_terminal("").contains('\x1b'));
    let plain = on_a_terminal("1");
    assert!(
        !plain.contains('\x1b') && plain.lines().all(|line| line.chars().count() <= 70) && plain.lines().count() <= 24,
        "{plain}"
    );
}

#[test]
fn names_cannot_command_a_terminal_or_break_a_stack() {
    let sandbox = Sandbox::with_scenarios();
    let reported = text(&succeed(&mut sandbox.launcher(&["--no-sample"], &["names", "a\x1b[2J;b\nc"])).stderr);
    assert!(reported.contains(r"a\u{1b}[2J;b\nc") && !reported.contains('\x1b'), "{reported}");
    assert!(sandbox.show(&["export", "--format=folded"]).starts_with(r"a\u{1b}[2J:b\nc "));
}

#[test]
fn a_closed_pipe_is_no_error_but_a_full_device_is() {
    let sandbox = with_sample();
    for arguments in [&["report"][..], &["report", "--format=json"], &["export", "--format=folded"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(text(&succeed(sandbox.hodo(arguments).stdout(writer)).stderr), "");
        assert_refused(&run(sandbox.hodo(arguments).args(["-o", "/dev/full"])), 2, "No space left");
    }
}

#[test]
fn every_subcommand_fails_in_the_same_way() {
    let sandbox = with_sample();
    for (line, words) in [
        ("report --format json --view tree", "--view needs --format text"),
        ("report --format html --per-thread", "--per-thread needs --format text or json"),
        ("report --no-source", "--no-source needs --format html"),
        ("export absent --format cali", "No such file"),
        ("diff absent absent", "No such file"),
        ("top /dev/null --once", "/dev/null"),
        ("query absent", "No such file"),
        ("instrument -o copy absent", "No such file"),
        ("calibrate --in absent", "No such file"),
        ("build --explain absent", "No such file"),
        ("run --with mpy true", "did you mean `mpi`"),
        ("run --with calls true", "is chosen with --instrument"),
    ] {
        assert_refused(&run(sandbox.hodo(&[]).args(line.split(' '))), 2, words);
    }
    for line in ["report --min-percent NaN", "run --stack-size 64 true", "reprot", "report --\x1b[2J"] {
        let output = run(sandbox.hodo(&[]).args(line.split(' ')));
        let said = text(&output.stderr);
        assert!(output.status.code() == Some(2) && said.starts_with("hodo: ") && !said.contains('\x1b'), "{output:?}");
    }
}

#[test]
fn a_dash_is_stdout_and_a_choice_takes_any_case() {
    let sandbox = with_sample();
    for line in ["report --format JSON", "export --format Folded", "diff out.hodo --format Markdown", "query out.hodo"]
    {
        let words = Vec::from_iter(line.split(' '));
        let shown = sandbox.show(&words);
        assert!(!shown.is_empty() && shown == sandbox.show(&[&words[..], &["-o", "-"]].concat()), "{line}");
    }
}

#[test]
fn what_is_not_a_whole_recording_is_refused_in_one_line() {
    let sandbox = with_sample();
    let report = |name| run(&mut sandbox.hodo(&["report", name]));
    sandbox.write("notes", "text");
    assert_refused(&report("absent"), 2, "No such file");
    assert_refused(&report("notes"), 2, "is not a hodo recording");
    assert_refused(&report("."), 2, "is not a hodo recording");

    let part = parts(&sandbox).into_iter().rfind(|part| part.extension().unwrap() == "launch").unwrap();
    assert_refused(&run(sandbox.hodo(&["report", "-o"]).arg(&part)), 2, "it is part of a recording");
    let whole = fs::read(&part).unwrap();
    let newer = [&whole[..8], &[200], &whole[9..]].concat();
    for (bytes, words) in [
        (&whole[..whole.len() - 1], "is cut short"),
        (&whole[..20], "is cut short"),
        (&[], "is cut short"),
        (&[b'x'; 99], "is not part of"),
        (&newer, "format version 200"),
    ] {
        fs::write(&part, bytes).unwrap();
        assert_refused(&report(RECORDING), 2, words);
    }
}

#[test]
fn damage_anywhere_gives_a_report_or_a_message() {
    let sandbox = with_sample();
    for part in parts(&sandbox) {
        let whole = fs::read(&part).unwrap();
        let used: Vec<_> = (0..whole.len()).filter(|&index| whole[index] != 0).collect();
        for (round, &index) in used.iter().step_by(used.len() / 60).enumerate() {
            let mut damaged = whole.clone();
            damaged[index..].iter_mut().take(1 + round % 9).for_each(|byte| *byte = [0xff, 0x7f, 0][round % 3]);
            fs::write(&part, damaged).unwrap();
            for run_number in ["1", "2", "3"] {
                let output = run(&mut sandbox.hodo(&["report", "--run", run_number]));
                assert!(
                    matches!(output.status.code(), Some(0 | 2)),
                    "byte {index} of {part:?}: {}",
                    text(&output.stderr)
                );
            }
        }
        fs::write(&part, whole).unwrap();
    }
}
