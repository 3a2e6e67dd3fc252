//! ROCm Systems Profiler's commands.

use std::process::Command;

use serde_json::json;

use crate::choosing::{assert_calls, built};
use crate::support::exports::{answers, trace_processor};
use crate::support::{Mpi, Sandbox, prefix, run, succeed, text};

fn tool(sandbox: &Sandbox, words: &str) -> Command {
    let mut words = words.split(' ');
    let mut command = sandbox.command(prefix().join(format!("bin/rocprof-sys-{}", words.next().unwrap())));
    let theirs = std::env::vars().map(|(name, _)| name).filter(|name| name.starts_with("ROCPROFSYS_"));
    theirs.for_each(|name| _ = command.env_remove(name));
    command.args(words).env("HOME", sandbox.path(""));
    command
}

/// Hodo's command line, and what was said on the way.
fn translate(sandbox: &Sandbox, words: &str, variables: &[(&str, &str)]) -> (String, String) {
    let mut command = tool(sandbox, &words.replacen(' ', " --show-command ", 1));
    let output = succeed(command.envs(variables.iter().map(|(name, value)| (format!("ROCPROFSYS_{name}"), value))));
    (text(&output.stdout).trim_end().into(), text(&output.stderr))
}

#[test]
fn flags_become_options() {
    let sandbox = Sandbox::new();
    for (theirs, ours) in [
        ("run -- ./app -T", "run --trace --perfetto --no-sample -- ./app -T"),
        ("sample --trace-file t.proto -- app", "run --trace --perfetto=t.proto -- app"),
        ("run -P ./app", "run --no-sample -- ./app"),
        (
            "run -PTH -S -f 50 -o out/%tag% one/ -- bin/app",
            "run --output=out/app/one/ --trace --perfetto --rate=50 -- bin/app",
        ),
        ("sample -T false --freq=99 -- app", "run --rate=99 -- app"),
        ("sample -F --cputime 20 0.5 -- app", "run --delay=0.5 --rate=20 -- app"),
        ("run -P --sample-overflow perf::CYCLES 5000 -- app", "run --every=5000 --sample-on=perf::CYCLES -- app"),
        ("sample -P -C PAPI_TOT_INS PAPI_TOT_CYC -- app", "run --counters=PAPI_TOT_INS,PAPI_TOT_CYC -- app"),
        ("sample -P -I ompt mutex-locks -E mpip roctracer -- app", "run --with=no-mpi,no-rocm,openmp,pthread -- app"),
        (
            "sample -P -C PAPI_TOT_INS -G SQ_WAVES:device=1 -- app",
            "run --counters=PAPI_TOT_INS,rocm:::SQ_WAVES:device=1 -- app",
        ),
        ("sample -P --gpu -- app", "run --gpus=all -- app"),
        (
            "sample -P --gpu=temp,busy --gpus 1 -- app",
            "run --gpu-sensors=temperature --gpu-sensors=use --gpus=1 -- app",
        ),
        ("sample -P --rocm=hip,Kernel -- app", "run --with=no-roctx -- app"),
        ("run --preset=trace-gpu --rocm -I roctx -- app", "run --trace --perfetto --no-sample -- app"),
        ("run --preset=profile-only --cpu=100 -- app", "run --with=no-rocm --rate=100 -- app"),
        (
            "instrument -o -i 8 -- ./app",
            "instrument --output=app.inst --instrument-default --instrument-min-size=32 -- ./app",
        ),
        (
            "instrument --simulate -R ^a b -ME m -- app",
            "instrument --simulate '--instrument=^a' --instrument=b --instrument-exclude-module=m -- app",
        ),
        (
            "instrument -MI x -E y -- app",
            "run --trace --perfetto --no-sample --instrument-default --instrument-module=x --instrument-exclude=y -- app",
        ),
        ("avail -H -A -r TOT", "avail presets events --available --regex=TOT"),
    ] {
        assert_eq!(translate(&sandbox, theirs, &[]), (format!("hodo {ours}"), String::new()));
    }
    let (line, _) = translate(&sandbox, "sample -P -l app -- mpirun -n 2 ./app 1", &[]);
    assert_eq!(line, "mpirun -n 2 hodo run -- ./app 1");
}

#[test]
fn what_has_no_equivalent_is_named() {
    let sandbox = Sandbox::new();
    let variables = [("USE_CAUSAL", "ON"), ("ROCM_DOMAINS", "hsa_api"), ("SAMPLNG_FREQ", "5"), ("USE_ROCTX", "OFF")];
    let (_, said) = translate(&sandbox, "run --trace-buffer-size 2 -w 1 -f 5 --preset=sys-trace -- app", &variables);
    for name in ["--trace-buffer-size", "-w", "-f:", "sys-trace", "_USE_CAUSAL", "_ROCM_DOMAINS", "`SAMPLING_FREQ`"] {
        assert!(said.contains(name), "{name} in {said}");
    }
    assert!(!said.contains("_USE_ROCTX"), "{said}");

    for (words, reason) in [
        ("run --trcae -- app", "did you mean `--trace`"),
        ("run -f fast -S -- app", "-f takes a number"),
        ("run -f -- app", "-f needs a value"),
        ("run -I omp -- app", "did you mean `ompt`"),
        ("run --preset=balance -- app", "did you mean `balanced`"),
        ("run -c absent.cfg -- app", "absent.cfg"),
        ("run -T", "needs a program"),
        ("instrument -p 7 --simulate", "-p cannot be used with"),
        ("instrument -M coverage -- app", "no equivalent of --mode coverage"),
    ] {
        let output = run(&mut tool(&sandbox, words));
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(reason), "{words}: {output:?}");
    }
}

#[test]
fn files_are_read_as_people_type_them() {
    let sandbox = Sandbox::new();
    let clean = "$ON = true\nROCPROFSYS_TRACE = off\nROCPROFSYS_USE_SAMPLING = $ON\nROCPROFSYS_SAMPLING_FREQ = 50\n\
                 ROCPROFSYS_PAPI_EVENTS = A B\nROCPROFSYS_OUTPUT_PATH = $env:ROCPROFSYS_TMPDIR\n";
    let typed = "\u{feff}# mine\r\n\r\n$on=YES\r\n\trocprofsys_trace\tOFF  # too big\r\nuse_sampling = \"$On\"\r\n\
                 export ROCPROFSYS_SAMPLING_FREQ=\"50\"\r\nROCPROFSYS_PAPI_EVENTS = A, B\r\nROCPROFSYS_OUTPUT_PATH =";
    for content in [clean, typed] {
        sandbox.write(".rocprof-sys.cfg", content);
        assert_eq!(translate(&sandbox, "run app", &[]), ("hodo run --counters=A,B --rate=50 -- app".into(), "".into()));
    }
    let variables = [("SAMPLING_FREQ", "60"), ("PAPI_EVENTS", "C")];
    assert_eq!(translate(&sandbox, "run -C D -- app", &variables).0, "hodo run --counters=D --rate=60 -- app");

    for (content, reason) in [("\nTRACE: on", "line 2"), ("TRACE = $NONE", "$NONE has no value"), ("{}", "JSON")] {
        sandbox.write("bad.cfg", content);
        let output = run(&mut tool(&sandbox, "run -c bad.cfg -- app"));
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(reason), "{output:?}");
    }
}

#[test]
fn a_generated_file_holds_the_settings_and_replaces_nothing() {
    let sandbox = Sandbox::new();
    succeed(tool(&sandbox, "avail -G mine").env("ROCPROFSYS_SAMPLING_FREQ", "7"));
    let translated = translate(&sandbox, "sample app", &[("CONFIG_FILE", "mine.cfg")]);
    assert_eq!(translated, ("hodo run --trace --perfetto --rate=7 -- app".into(), String::new()));
    assert!(!run(&mut tool(&sandbox, "avail -G mine.cfg")).status.success());
    assert!(text(&succeed(&mut tool(&sandbox, "avail -S -r use_ompt")).stdout).ends_with("--with openmp\n"));
}

#[test]
fn the_usual_session_gives_exact_counts() {
    let sandbox = built(&[]);
    succeed(&mut tool(&sandbox, "instrument -I halo -E main -o -- ./chosen"));
    assert_eq!(text(&succeed(&mut tool(&sandbox, "run -o out -- ./chosen.inst")).stdout), "7\n");
    assert_calls(&sandbox.report("out"), &[("solve", 3), ("halo", 3)]);

    succeed(tool(&sandbox, "sample -l chosen --").args(Mpi::Mpich.launcher(2)).arg("./chosen.inst"));
    assert_calls(&sandbox.report("chosen.inst.hodo"), &[("solve", 6), ("halo", 6)]);
    let calls = "select count(distinct track_id), count(*) from slice where category = 'calls' and name = 'halo'";
    for (recording, expected) in [("out", json!([[1, 3]])), ("chosen.inst.hodo", json!([[2, 6]]))] {
        let trace = format!("{recording}/perfetto-trace-1.proto");
        assert_eq!(answers(&mut trace_processor(&sandbox, &trace), [calls]), [expected]);
    }

    succeed(&mut tool(&sandbox, "instrument -R tiny --env TINY=9 -- ./chosen"));
    assert_calls(&sandbox.report("chosen.hodo"), &[("tiny", 9)]);
    assert_eq!(run(tool(&sandbox, "sample -- sh -c").arg("exit 5")).status.code(), Some(5));
}
