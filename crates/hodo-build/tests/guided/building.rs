//! Building: targets, measurements, failures and signals.

use std::fs;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::{GENERATORS, MAIN, Project, assert_has, expect, gist, text, wait_until};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    builds_one_target_and_suggests_on_a_typo,
    leaves_an_existing_build_as_it_is,
    names_the_slowest_and_hungriest_steps,
    checks_disk_and_compiler_when_it_fails_again,
    a_signal_leaves_no_process,
    does_not_wait_for_a_server_that_a_step_starts,
];

fn builds_one_target_and_suggests_on_a_typo() {
    let project = Project::new("C", "add_executable(solver main.c)\nadd_library(mesh STATIC main.c)");
    project.write("main.c", MAIN);
    let listed = project.report(0, &["--list-targets"]);
    assert_eq!(listed["targets"][0], json!({"name": "mesh", "kind": "static library", "file": "libmesh.a"}));
    let typo = project.report(1, &["--target", "sovler"]);
    assert_eq!(gist(&typo["failure"], ""), "unknown-target - sovler");
    assert_has(&typo["failure"]["fix"], "`solver`");
    assert_eq!(project.report(0, &["--target", "solver"])["files"], json!(["solver"]));
    assert!(!project.path("build/libmesh.a").exists());
    project.append("CMakeLists.txt", "add_custom_target(new)\n").report(0, &["--target", "new"]);
}

fn leaves_an_existing_build_as_it_is() {
    for generator in GENERATORS {
        let project = Project::new("C", "add_executable(app main.c)");
        project.write("main.c", MAIN);
        assert!(project.cmake(&["-B", "build", "-G", generator]).1 && project.cmake(&["--build", "build"]).1);
        let built = || fs::metadata(project.path("build/app")).unwrap().modified().unwrap();
        let before = built();
        project.report(0, &[]);
        assert_eq!(built(), before);
        assert_has(text(&expect(0, &mut project.hodo(&["--clean", "--verbose"])).stderr), "-o app");
        assert!(built() > before);
    }
}

fn names_the_slowest_and_hungriest_steps() {
    for generator in GENERATORS {
        let project = Project::new(
            "C",
            r#"set(CMAKE_C_COMPILER_LAUNCHER sh "${CMAKE_SOURCE_DIR}/hold.sh")
            add_executable(app main.c big.c)
            add_custom_target(jobs ALL COMMAND sh -c "echo $CMAKE_BUILD_PARALLEL_LEVEL $CARGO_BUILD_JOBS > jobs.txt" VERBATIM)"#,
        );
        // dd fills its buffer, and holds it until its reader ends.
        let hold = "case \"$*\" in *big.c) dd if=/dev/zero bs=200M count=1 | { head -c 1 >/dev/null; sleep 1; };; esac\nexec \"$@\"";
        project.write("hold.sh", hold).write("main.c", MAIN).write("big.c", "int big;\n");
        let report = project.report(0, &["-G", generator, "--jobs", "3"]);
        assert_eq!(project.read("build/jobs.txt"), "3 3\n");
        assert_eq!(report["jobs"]["basis"], "assumed");
        let (hungriest, slowest) = (&report["hungriest"][0], report["slowest"].as_array().unwrap());
        assert_eq!((&hungriest["name"], &hungriest["target"]), (&json!("big.c"), &json!("app")));
        assert!((200..300).contains(&(hungriest["peak_resident_bytes"].as_u64().unwrap() >> 20)), "{hungriest}");
        assert!(slowest.contains(hungriest) && slowest.is_sorted_by_key(|step| -step["wall_s"].as_f64().unwrap()));
        // Rebuilding a small file must not make the large one be forgotten.
        project.append("main.c", "\n").report(0, &[]);
        let jobs = &project.report(0, &[])["jobs"];
        assert_eq!(jobs["basis"], "measured");
        assert_eq!(jobs["job_bytes"], hungriest["peak_resident_bytes"].as_u64().unwrap() * 5 / 4);
    }
}

fn checks_disk_and_compiler_when_it_fails_again() {
    let project = Project::new("C", "add_executable(app main.c)");
    project.write("main.c", "\n#include <gone.h>\n").write("cc", "#!/bin/sh\nexec gcc \"$@\"\n").set_mode("cc", 0o755);
    let first = project.report(1, &[&format!("-DCMAKE_C_COMPILER={}", project.text("cc"))]);
    assert_eq!(gist(&first["failure"], &project.text("")), "missing-header main.c:2 app");
    assert_eq!(first["checks"], json!([]));
    project.write("cc", "#!/bin/sh\nexec clang \"$@\"\n");
    let checks = &project.report(1, &[])["checks"];
    assert_has(&checks[0]["text"], " free");
    assert_eq!((&checks[2]["kind"], &checks[2]["ok"]), (&json!("compiler"), &json!(false)));
    assert_has(&checks[2]["text"], "clang version");
    project.write("main.c", MAIN).report(0, &[]);
    assert_eq!(project.write("main.c", "int x = ;").report(1, &[])["checks"], json!([]));
}

/// A project whose build notes its process in `build/pid` and never ends.
pub fn endless(preamble: &str) -> Project {
    let project = Project::new("NONE", r#"add_custom_target(wait ALL COMMAND sh "${CMAKE_SOURCE_DIR}/wait.sh")"#);
    project.write("wait.sh", &format!("{preamble}\necho $$ > pid.new; mv pid.new pid; exec sleep 300"));
    project
}

pub fn is_running(project: &Project) -> bool {
    let stat = fs::read_to_string(format!("/proc/{}/stat", project.read("build/pid").trim()));
    stat.is_ok_and(|stat| stat.contains("(sleep) S"))
}

fn a_signal_leaves_no_process() {
    for (generator, preamble) in GENERATORS.into_iter().zip(["", "trap '' INT TERM HUP"]) {
        let project = endless(preamble);
        let mut hodo = project.hodo(&["-G", generator, "--format", "json"]);
        let child = hodo.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| project.path("build/pid").exists() && is_running(&project));
        assert_has(project.refusal(&[]), "another `hodo build` is running");
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(143));
        assert_has(text(&output.stdout), "\"interrupted\"");
        assert!(!is_running(&project));
    }
}

fn does_not_wait_for_a_server_that_a_step_starts() {
    let project =
        Project::new("NONE", r#"add_custom_target(serve ALL COMMAND sh -c "sleep 300 & echo $! > pid" VERBATIM)"#);
    project.report(0, &["-G", "Unix Makefiles"]);
    wait_until(|| is_running(&project));
    kill_process(Pid::from_raw(project.read("build/pid").trim().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
}

/// There the leaders of hodo's session and process group have no number.
pub fn fails_cleanly_in_a_container() -> Result<(), String> {
    let container = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"];
    let project = Project::new("NONE", "message(FATAL_ERROR stop)");
    if !project.command(&container).arg("true").output().unwrap().status.success() {
        return Err("this user may not make a PID namespace".into());
    }
    let report = crate::support::report_of(1, &mut project.wrapped(&container, &[]));
    assert_eq!(report["failure"]["class"], "configure-error");
    Ok(())
}
