//! Testing and installing.

use std::fs;

use serde_json::{Value, json};

use crate::support::{MAIN, Project, assert_has, expect, explain, gist, report_of, text};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    builds_tests_and_installs_with_each_generator,
    failed_tests_show_their_output_and_stop_the_installation,
    installs_a_component_under_destdir,
    finds_out_before_building_that_it_may_not_install,
    finds_out_before_building_that_the_manifest_is_anothers,
    moves_what_names_the_old_prefix_and_reports_what_stays_outside,
    a_file_that_is_not_there_fails_the_installation,
];

const APP: &str = "add_library(mesh SHARED mesh.c)
    add_executable(app main.c)
    target_link_libraries(app mesh)
    enable_testing()
    add_test(NAME runs COMMAND app)
    install(TARGETS app mesh)";

fn builds_tests_and_installs_with_each_generator() {
    for generator in ["Ninja", "Unix Makefiles", "Ninja Multi-Config"] {
        let project = Project::new("C", APP);
        project
            .write("mesh.c", "int mesh(void) { return 0; }")
            .write("main.c", "int mesh(void);\nint main(void) { return mesh(); }");
        let report = project
            .report(0, &["-G", generator, "--config", "Release", "--test", "--install", "--prefix", "it's here"]);
        assert_eq!(report["tests"], json!({"total": 1, "passed": 1, "skipped": 0, "failed": []}));
        assert_eq!(
            report["install"]["files"],
            json!([project.text("it's here/bin/app"), project.text("it's here/lib/libmesh.so")])
        );
        assert_eq!((&report["build_type"], &report["success"]), (&json!("Release"), &json!(true)));
        assert_eq!(serde_json::from_str::<Value>(&project.read("build/.hodo-build/report.json")).unwrap(), report);
        assert_eq!(explain(project.read("build/.hodo-build/build.log"))["class"], "none");
        let lines = report["next_steps"].as_array().unwrap().iter().map(|line| format!("{}\n", line.as_str().unwrap()));
        expect(0, &mut project.command(&["sh", "-c", &(lines.collect::<String>() + "app")]));
    }
}

fn failed_tests_show_their_output_and_stop_the_installation() {
    let project = Project::new(
        "NONE",
        r#"enable_testing()
        add_test(NAME good COMMAND true)
        add_test(NAME "bad (1)" COMMAND sh -c "printf '\\033[31mt.c:7: drift < 1 & more failed\\033[0m\\377\\n'; exit 1")
        add_test(NAME absent COMMAND not-built)
        add_test(NAME skipped COMMAND sh -c "exit 77")
        add_test(NAME disabled COMMAND false)
        set_tests_properties(skipped PROPERTIES SKIP_RETURN_CODE 77)
        set_tests_properties(disabled PROPERTIES DISABLED ON)
        install(FILES CMakeLists.txt DESTINATION share)"#,
    );
    let report = project.report(1, &["--test", "--install", "--prefix", "prefix", "--jobs", "1"]);
    let tests = &report["tests"];
    assert_eq!([&tests["total"], &tests["passed"], &tests["skipped"]], [5, 1, 2]);
    assert_eq!([&tests["failed"][0]["name"], &tests["failed"][1]["reason"]], ["bad (1)", "Not Run"]);
    assert!(tests["failed"][0]["output"].as_str().unwrap().starts_with("t.c:7: drift < 1 & more failed["), "{tests}");
    assert_eq!(gist(&report["failure"], ""), "test-failure t.c:7 bad (1),absent");
    assert_has(report["failure"]["fix"].as_str().unwrap(), r"--tests '^bad \(1\)$'");
    assert!(!project.path("prefix").exists());

    let shown = text(&expect(1, &mut project.hodo(&["--tests", r"^bad \(1\)$|good", "--verbose"])).stdout);
    ["1 of 2 passed, 1 failed", "drift < 1", "Where      t.c:7"].iter().for_each(|part| assert_has(&shown, part));
    assert_has(project.refusal(&["--tests", "godo"]), "did you mean `good`?");
}

fn installs_a_component_under_destdir() {
    let project = Project::new(
        "NONE",
        "install(FILES a.txt DESTINATION share COMPONENT docs)\ninstall(FILES setup-env.sh DESTINATION share COMPONENT tools)",
    );
    project.write("a.txt", "").write("setup-env.sh", "");
    let arguments = ["--install", "--prefix", "/opt/demo", "--component", "tools"];
    let report = report_of(0, project.hodo(&arguments).env("DESTDIR", project.path("stage")));
    let script = project.text("stage/opt/demo/share/setup-env.sh");
    assert_eq!(report["install"]["files"], json!([script]));
    assert_eq!(report["next_steps"], json!([format!("source '{script}'")]));
    assert!(!project.path("stage/opt/demo/share/a.txt").exists());
    assert_has(project.refusal(&["--install", "--component", "doc"]), "did you mean `docs`?");
}

/// The words that make file modes bind root too.
fn as_a_user() -> &'static [&'static str] {
    if rustix::process::geteuid().is_root() {
        &["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    } else {
        &[]
    }
}

fn finds_out_before_building_that_it_may_not_install() {
    let project = Project::new("C", "add_executable(app main.c)\ninstall(TARGETS app)");
    project.write("main.c", MAIN);
    fs::create_dir_all(project.path("prefix/bin")).unwrap();
    project.set_mode("prefix/bin", 0o555);
    let as_a_user = as_a_user();
    for (prefix, obstacle) in
        [("prefix", "prefix/bin: permission denied"), ("main.c/x", "main.c: it is not a directory")]
    {
        let report = report_of(1, &mut project.wrapped(as_a_user, &["--install", "--prefix", prefix]));
        assert_eq!(gist(&report["failure"], ""), "install-permission - install");
        assert_has(&report["failure"]["message"], obstacle);
        assert!(!project.path("build/app").exists());
    }
    project.report(0, &[]);
    for prefix in ["prefix", "prefix/bin/deeper"] {
        let log = expect(
            1,
            &mut project.command(&[as_a_user, &["cmake", "--install", "build", "--prefix", prefix]].concat()),
        )
        .stderr;
        assert_eq!(gist(&explain(&log), ""), "install-permission - install", "{}", text(&log));
    }
}

fn finds_out_before_building_that_the_manifest_is_anothers() {
    let project = Project::new("NONE", "install(FILES CMakeLists.txt DESTINATION share)");
    project.write("build/install_manifest.txt", "").set_mode("build/install_manifest.txt", 0o444);
    let install = || project.wrapped(as_a_user(), &["--install", "--prefix", "prefix"]);
    let report = report_of(1, &mut install());
    assert_eq!((&report["failure"]["class"], &report["jobs"]), (&json!("install-permission"), &Value::Null));
    let remedy = report["failure"]["fix"].as_str().unwrap().split('`').nth(1).unwrap();
    assert_eq!(remedy, format!("rm -f '{}'", project.text("build/install_manifest.txt")));
    fs::remove_file(project.path("build/install_manifest.txt")).unwrap();
    report_of(0, &mut install());
}

fn moves_what_names_the_old_prefix_and_reports_what_stays_outside() {
    let project = Project::new(
        "NONE",
        r#"install(FILES a DESTINATION "${CMAKE_INSTALL_PREFIX}/share")
        install(FILES a DESTINATION "${CMAKE_SOURCE_DIR}/etc")"#,
    );
    project.write("a", "").report(0, &["--prefix", "old"]);
    let install = &project.report(0, &["--install", "--prefix", "new"])["install"];
    assert_eq!(install["files"], json!([project.text("etc/a"), project.text("new/share/a")]));
    assert_eq!(install["outside"], json!([project.text("etc/a")]));
    assert!(!project.path("old").exists());
    let summary = format!("1 file in {} and 1 outside it ({})", project.text("new"), project.text("etc/a"));
    assert_has(text(&expect(0, &mut project.hodo(&["--install"])).stdout), &summary);
}

fn a_file_that_is_not_there_fails_the_installation() {
    let project = Project::new("NONE", "install(FILES link DESTINATION lib)");
    std::os::unix::fs::symlink("CMakeLists.txt", project.path("link")).unwrap();
    let report = project.report(1, &["--install", "--prefix", "prefix"]);
    assert_eq!(report["install"]["missing"], json!([project.text("prefix/lib/link")]));
    fs::remove_file(project.path("link")).unwrap();
    assert_eq!(project.report(1, &["--install"])["failure"]["class"], "install-error");
}
