//! `hodo run -p`.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, Stdio};

use serde_json::{Value, json};

use crate::service::{Service, eventually, signal};
use crate::support::{Sandbox, keeps, prefix, repository, run, succeed, text};

struct Watch(Child, BufReader<ChildStderr>);

impl Watch {
    /// Returns once it has begun.
    fn start(sandbox: &Sandbox, service: &Service, options: &[&str]) -> Self {
        let mut command = sandbox.hodo(&["run", "-p", &service.pid()]);
        let mut child = command.args(options).stderr(Stdio::piped()).spawn().unwrap();
        let (mut errors, mut line) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        errors.read_line(&mut line).unwrap();
        assert!(line.contains("watching service"), "{line}");
        Self(child, errors)
    }

    fn summary(mut self) -> String {
        let mut summary = String::new();
        self.1.read_to_string(&mut summary).unwrap();
        assert!(self.0.wait().unwrap().success(), "{summary}");
        summary
    }
}

fn self_s(report: &Value, function: &str) -> f64 {
    let found = report["functions"].as_array().unwrap().iter().find(|it| it["name"] == function);
    found.map_or(0.0, |it| it["self_s"].as_f64().unwrap())
}

fn await_samples(sandbox: &Sandbox) {
    let flat = || text(&run(&mut sandbox.hodo(&["report", "service.hodo", "--view", "flat"])).stdout);
    eventually(flat, |text| text.contains("steady_work"));
}

#[test]
fn old_and_new_threads_are_measured_for_just_the_watched_time() {
    let sandbox = Sandbox::new();
    let mut service = Service::start(&mut sandbox.command(Service::build(&sandbox)));
    let watch = Watch::start(&sandbox, &service, &["--counters", "perf::PAGE-FAULTS"]);
    await_samples(&sandbox);
    (0..3).for_each(|_| service.do_late_work());
    let status = fs::read_to_string(format!("/proc/{}/status", service.pid())).unwrap();
    assert!(status.contains("TracerPid:\t0\n"), "{status}");
    signal("INT", watch.0.id());
    let summary = watch.summary();
    assert!(summary.contains("left running") && !summary.contains("exit code"), "{summary}");

    let report = sandbox.report("service.hodo");
    let attached = json!({"pid": service.pid().parse::<u32>().unwrap(), "ended": false});
    assert!(keeps(&report["run"], &json!({"exit": null, "running": false, "attached": attached})), "{report:#}");
    assert!(self_s(&report, "steady_work") > 0.0 && (0.02..0.4).contains(&self_s(&report, "late_work")), "{summary}");
    let number = |path| report["run"].pointer(path).and_then(Value::as_u64).unwrap();
    for faults in [number("/usage/minor_faults"), number("/counters/perf::PAGE-FAULTS")] {
        assert!((3000..4000).contains(&faults), "{summary}");
    }
    assert!(number("/usage/peak_resident_bytes") < 20_000 * 4096, "{summary}");
    service.finish();
}

#[test]
fn the_watch_ends_with_its_duration_or_the_process_and_its_death_harms_nobody() {
    let sandbox = Sandbox::new();
    let mut service = Service::start(&mut sandbox.command(Service::build(&sandbox)));
    let mut killed = Watch::start(&sandbox, &service, &[]);
    await_samples(&sandbox);
    killed.0.kill().and_then(|()| killed.0.wait()).unwrap();
    service.do_late_work();
    assert!(sandbox.report("service.hodo")["warnings"].to_string().contains("hodo run was killed"));

    Watch::start(&sandbox, &service, &["--duration", "0.1", "--no-sample"]).summary();
    let report = sandbox.report("service.hodo");
    assert!(report["run"]["wall_s"].as_f64().unwrap() >= 0.1 && report["run"]["sampling"].is_null(), "{report:#}");
    let output = run(&mut sandbox.hodo(&["diff", "service.hodo", "service.hodo", "--fail-above", "5"]));
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains("only watched"), "{output:?}");

    let watch = Watch::start(&sandbox, &service, &[]);
    service.finish();
    assert!(watch.summary().contains("ended, status unknown"));
    assert!(keeps(&sandbox.report("service.hodo")["run"], &json!({"exit": null, "attached": {"ended": true}})));
}

#[test]
fn a_program_that_was_replaced_keeps_its_names() {
    let sandbox = Sandbox::new();
    let mut service = Service::start(&mut sandbox.command(Service::build(&sandbox)));
    fs::rename(sandbox.write("other", "a newer build"), sandbox.path("service")).unwrap();
    let watch = Watch::start(&sandbox, &service, &[]);
    (0..3).for_each(|_| service.do_late_work());
    service.finish();
    let summary = watch.summary();
    assert!(self_s(&sandbox.report("service.hodo"), "late_work") > 0.0, "{summary}");
}

#[test]
fn what_cannot_work_is_refused_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let service = Service::start(&mut sandbox.command(Service::build(&sandbox)));
    let (pid, hodo) = (service.pid(), prefix().join("bin/hodo"));
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().map(|it| it.unwrap().file_name());
    let thread = threads.map(|name| name.into_string().unwrap()).find(|name| *name != pid).unwrap();
    let cases: [(&[&str], _, _); 9] = [
        (&["4294967295"], 125, "there is no such process"),
        (&[&thread], 125, "is a thread of process"),
        (&[&pid, "--counters", "NO_SUCH_EVENT"], 125, "NO_SUCH_EVENT"),
        (&[&pid, "--trace"], 2, "--trace cannot"),
        (&[&pid, "--with", "io"], 2, "--with cannot"),
        (&[&pid, "--instrument", "main"], 2, "--instrument cannot"),
        (&[&pid, "--sampler", "timer"], 2, "--sampler timer cannot"),
        (&[&pid, "--repeat", "2"], 2, "cannot be used with"),
        (&[&pid, "--", "true"], 2, "cannot be used with"),
    ];
    for (arguments, code, cause) in cases {
        let output = run(sandbox.hodo(&["run", "--duration", "0", "-p"]).args(arguments));
        assert!(
            output.status.code() == Some(code) && text(&output.stderr).contains(cause),
            "{arguments:?}: {output:?}"
        );
    }
    let forbid = sandbox.compile(&repository("tests/profile/programs/forbid_perf.c"), &[]);
    let output = run(sandbox.command(forbid).arg(hodo).args(["run", "--duration", "0", "-p", &pid]));
    assert!(output.status.code() == Some(125) && text(&output.stderr).contains("seccomp"), "{output:?}");
    assert!(!sandbox.path("service.hodo").exists());
    service.finish();
}

#[test]
fn rocprof_sys_attaches_the_same_way() {
    let sandbox = Sandbox::new();
    for (tool, arguments, expected) in [
        ("attach", "-p 42 -o out -F perfetto", "hodo run --pid=42 --output=out\n"),
        ("instrument", "-p 42 -- ./app", "hodo run --pid=42\n"),
    ] {
        let mut command = sandbox.command(prefix().join(format!("bin/rocprof-sys-{tool}")));
        assert_eq!(text(&succeed(command.arg("--show-command").args(arguments.split(' '))).stdout), expected);
    }
}
