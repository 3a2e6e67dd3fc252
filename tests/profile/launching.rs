//! The launcher gives the program what it would have had alone.

use std::os::unix::process::CommandExt;

use crate::support::{Sandbox, prefix, run, succeed};
use crate::*;

#[test]
fn input_output_arguments_and_status_are_the_programs() {
    let sandbox = Sandbox::new();
    let input = std::fs::File::open(sandbox.write("input", "from stdin\n")).unwrap();
    let script = "cat; printf '%s|' \"$@\"; exit 7";
    let output = run(sandbox.hodo(&["run", "sh", "-c", script, "sh", "--trace", "-o", "two words", "--"]).stdin(input));
    assert_eq!(
        (text(&output.stdout).as_str(), output.status.code()),
        ("from stdin\n--trace|-o|two words|--|", Some(7))
    );
    assert!(text(&output.stderr).contains("exit code 7"));
}

#[test]
fn signal_settings_and_descriptors_are_inherited_unchanged() {
    let sandbox = Sandbox::new();
    let look = "grep -E '^Sig(Blk|Ign)' /proc/self/status; $1 ls /proc/self/fd";
    for traps in [":", "trap '' PIPE HUP"] {
        let script = format!("{traps}; $1 {look}");
        let with =
            |wrapper: String| text(&succeed(sandbox.command("bash").args(["-c", &script, "bash", &wrapper])).stdout);
        assert_eq!(with(format!("{}/bin/hodo run --", prefix().display())), with("env".into()));
    }
}

#[test]
fn a_signal_arrives_once_whether_it_goes_to_the_launcher_or_the_group() {
    let sandbox = Sandbox::with_scenarios();
    for (signal, group) in [("INT", "-"), ("TERM", ""), ("INT", "")] {
        let (mut launcher, _output) = start(sandbox.launcher(&[], &["await_signals"]).process_group(0));
        succeed(sandbox.command("bash").args(["-c", &format!("kill -{signal} -- {group}{}", launcher.id())]));
        assert_eq!(launcher.wait().unwrap().code(), Some(1), "{signal} {group}");
        assert_eq!(calls(&sandbox.report(RECORDING)), ["wait=1 (open)"]);
    }
}

#[test]
fn a_program_that_cannot_start_leaves_no_recording() {
    let sandbox = Sandbox::new();
    sandbox.write("data", "");
    assert_refused(
        &run(&mut sandbox.hodo(&["run", "--", "no-such-program"])),
        127,
        "\"no-such-program\": No such file",
    );
    assert_refused(&run(&mut sandbox.hodo(&["run", "--", "./data"])), 126, "Permission denied");
    assert_eq!(std::fs::read_dir(sandbox.path(".")).unwrap().count(), 1);
}

#[test]
fn an_unwritable_output_is_refused_before_the_program_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("results", "precious");
    for output in ["results", "results/below", "/proc/no-such-directory"] {
        assert_refused(
            &run(&mut sandbox.hodo(&["run", "-o", output, "touch", "ran"])),
            125,
            "cannot write the recording",
        );
    }
    assert_eq!(sandbox.read("results"), "precious");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn earlier_runs_stay_in_a_recording() {
    let sandbox = Sandbox::with_scenarios();
    succeed(&mut sandbox.launcher(&[], &["visits", "1"]));
    succeed(&mut sandbox.launcher(&[], &["visits", "2"]));
    run(&mut sandbox.hodo(&["run", "-o", RECORDING, "no-such-program"]));
    assert_eq!(calls(&sandbox.report(RECORDING)), ["step=2"]);
    assert_eq!(
        calls(&serde_json::from_str(&sandbox.show(&["report", "--run", "1", "--format", "json"])).unwrap()),
        ["step=1"]
    );
    assert_refused(&run(&mut sandbox.hodo(&["report", "--run", "3"])), 2, "its runs are 1 to 2");
}

#[test]
fn the_environment_stays_out_of_the_recording() {
    let sandbox = Sandbox::with_scenarios();
    succeed(sandbox.launcher(&[], &["in_a_child"]).env("API_TOKEN", "correct-horse"));
    assert_eq!(run(sandbox.command("grep").args(["-r", "correct-horse", RECORDING])).status.code(), Some(1));
}

#[test]
fn usage_is_followed_over_time() {
    let report = profile(&[], &["resources"]);
    let (total, readings) = (&report["run"]["usage"], list(&report["usage"]));
    assert!((64e6..128e6).contains(&number(&total["peak_resident_bytes"])), "{total}");
    assert!(number(&total["user_s"]) + number(&total["system_s"]) >= 0.4);
    assert!(number(&total["minor_faults"]) >= 32.0);
    assert_eq!(total["written_bytes"], 8 << 20);
    assert!(readings.iter().any(|reading| number(&reading["resident_bytes"]) > 64e6));
    assert!(readings.is_sorted_by_key(|reading| number(&reading["user_s"])));
}

#[test]
fn a_trace_does_not_count_as_the_programs_use_of_storage() {
    let usage = &profile(&["--trace"], &["visits", "200000"])["run"]["usage"];
    assert_eq!(usage["written_bytes"], 0);
    // The trace has over 150 pages. A few of the program's own may really come from the disk.
    assert!(number(&usage["major_faults"]) < 75.0, "{usage}");
}

#[test]
fn warning_signals_of_schedulers_leave_the_launcher_running() {
    let sandbox = Sandbox::new();
    let script = "trap 'echo got' RTMIN XCPU; kill -RTMIN 0; kill -XCPU 0; sleep 0.1; exit 5";
    let output = run(sandbox.hodo(&["run", "bash", "-c", script]).process_group(0));
    assert_eq!((text(&output.stdout).as_str(), output.status.code()), ("got\ngot\n", Some(5)));
}

#[test]
fn a_pipe_ends_when_the_program_closes_it() {
    let sandbox = Sandbox::new();
    let (mut launcher, output) = start(&mut sandbox.hodo(&["run", "sh", "-c", "echo ready; exec >&-; read line"]));
    assert_eq!(std::io::read_to_string(output).unwrap(), "");
    assert_eq!(launcher.wait().unwrap().code(), Some(1));
}

#[test]
fn variables_are_the_defaults_of_options() {
    let sandbox = Sandbox::new();
    let sampling = |variables: &[(&str, &str)], options: &[&str]| {
        let mut command = sandbox.hodo(&[&["run", "-q"], options, &["true"]].concat());
        succeed(command.env("HODO_OUTPUT", RECORDING).envs(variables.iter().copied()));
        sandbox.report(RECORDING)["run"]["sampling"].take()
    };
    let timed = [("HODO_SAMPLE_RATE", "50"), ("HODO_SAMPLE_DELAY", "2"), ("HODO_SAMPLE_DURATION", "3")];
    let found = sampling(&timed, &["--delay=1"]);
    assert_eq!(["period_s", "delay_s", "duration_s"].map(|key| number(&found[key])), [0.02, 1.0, 3.0]);
    assert!(sampling(&timed, &["--no-sample"]).is_null() && sampling(&[("HODO_SAMPLE", "off")], &[]).is_null());
    assert_eq!(sampling(&[("HODO_SAMPLE", "off")], &["--rate=100"])["period_s"], 0.01);
    assert_refused(
        &run(sandbox.hodo(&["run", "true"]).env("HODO_TRACE", "maybe")),
        2,
        "HODO_TRACE=\"maybe\": it takes",
    );

    // The outer launcher's variables are for its program.
    succeed(sandbox.hodo(&["run", "--no-sample"]).arg(support::prefix().join("bin/hodo")).args(["run", "true"]));
    assert_eq!(sandbox.report("true.hodo")["run"]["sampling"]["period_s"], 0.001);
}
