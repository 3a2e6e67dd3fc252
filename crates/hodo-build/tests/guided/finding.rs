//! Finding the project, its folder and its presets.

use std::fs;

use serde_json::json;

use crate::support::{Project, assert_has, expect, explain, report_of, text};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    finds_the_folder_from_anywhere,
    prefers_the_usual_folders_in_order,
    follows_presets,
    follows_a_build_preset_named_like_its_configure_preset,
    a_new_compiler_keeps_the_request,
    warns_of_options_that_do_nothing,
    configures_again_if_the_build_file_is_gone,
    refuses_a_folder_of_other_sources_and_removes_nothing,
    refuses_what_it_cannot_mean,
];

fn finds_the_folder_from_anywhere() {
    let project = Project::new(
        "NONE",
        "option(WITH_MPI \"\" ON)\noption(WITH_GPU \"\" OFF)\noption(WITH_IO \"\" OFF)\nadd_subdirectory(src)",
    );
    project.write("src/CMakeLists.txt", "");
    let first = project.report(0, &["-DWITH_IO=yes", "--config", "Release"]);
    assert_eq!((&first["features"], &first["build_type"]), (&json!(["WITH_IO", "WITH_MPI"]), &json!("Release")));
    for (place, arguments) in [
        ("src", &[][..]),
        ("build/src", &[]),
        ("..", &["my project"]),
        ("..", &["my project/build"]),
        ("..", &["-B", "my project/build"]),
    ] {
        let report = report_of(0, project.hodo(arguments).current_dir(project.path(place)));
        assert_eq!(report["build_dir"], project.text("build"));
        assert_eq!(report["stage_wall_s"].get("configure"), None, "it was configured already");
    }
    let shown = text(&expect(0, &mut project.hodo(&[])).stderr);
    ["Type       Release", "Features   WITH_IO, WITH_MPI", "build (Ninja)"]
        .iter()
        .for_each(|part| assert_has(&shown, part));
}

fn prefers_the_usual_folders_in_order() {
    let project = Project::new("NONE", "");
    for (folder, kind) in [("build", ""), ("build/release", "Release"), ("build/debug", "Debug")] {
        assert!(project.cmake(&["-B", folder, &format!("-DCMAKE_BUILD_TYPE={kind}")]).1);
        assert_eq!(project.report(0, &[])["build_dir"], project.text(folder));
    }
    assert_eq!(project.report(0, &["--config", "release"])["build_dir"], project.text("build/release"));
}

fn follows_presets() {
    let project =
        Project::new("NONE", r#"add_custom_target(greet COMMAND sh -c "echo $GREETING > greeting" VERBATIM)"#);
    let base = json!({"name": "base", "hidden": true, "generator": "Unix Makefiles", "binaryDir": "${sourceDir}/out/$env{KIND}",
        "environment": {"KIND": "${presetName}", "GREETING": "hello $env{KIND}"}});
    project.write("more/base.json", &json!({"version": 4, "configurePresets": [base]}).to_string());
    let presets = json!({"version": 4, "include": ["more/base.json"],
        "configurePresets": [
            {"name": "debug", "inherits": "base", "cacheVariables": {"CMAKE_BUILD_TYPE": "Debug"}},
            {"name": "release", "inherits": ["base"], "cacheVariables": {"CMAKE_BUILD_TYPE": "Release"}},
            {"name": "default", "inherits": "base", "condition": false}],
        "buildPresets": [{"name": "greeting", "configurePreset": "debug", "targets": "greet"}]});
    project.write("CMakePresets.json", &presets.to_string());
    let report = project.report(0, &[]);
    assert_eq!(report["build_dir"], project.text("out/release"));
    assert_eq!((&report["generator"], &report["build_type"]), (&json!("Unix Makefiles"), &json!("Release")));
    assert_eq!(project.report(0, &["--preset", "greeting"])["build_type"], "Debug");
    assert_eq!(project.read("out/debug/greeting"), "hello debug\n");
    assert_has(project.refusal(&["--preset", "relaese"]), "did you mean `release`?");
    project.write("CMakePresets.json", "{");
    assert_has(project.refusal(&["--preset", "release"]), "presets");
}

fn follows_a_build_preset_named_like_its_configure_preset() {
    let project = Project::new(
        "NONE",
        r#"add_custom_target(greet COMMAND sh -c "echo $GREETING $<CONFIG> > greeting" VERBATIM)"#,
    );
    let presets = json!({"version": 4,
        "configurePresets": [{"name": "fast", "generator": "Ninja Multi-Config", "binaryDir": "out",
            "cacheVariables": {"CMAKE_CONFIGURATION_TYPES": "Debug;Release"}, "environment": {"WHO": "you"}}],
        "buildPresets": [
            {"name": "fast", "configurePreset": "fast", "configuration": "Release", "targets": "greet",
                "environment": {"GREETING": "hello $env{WHO}"}},
            {"name": "plain", "configurePreset": "fast", "targets": "greet"}]});
    project.write("CMakePresets.json", &presets.to_string());
    for (preset, greeting) in [("fast", "hello you Release\n"), ("plain", "Debug\n")] {
        project.report(0, &["--preset", preset]);
        assert_eq!(project.read("out/greeting"), greeting);
    }
}

fn a_new_compiler_keeps_the_request() {
    let lists =
        "option(WITH_X \"\" OFF)\noption(WITH_Y \"\" OFF)\nif(NOT OK)\nmessage(FATAL_ERROR \"set OK\")\nendif()";
    let project = Project::new("C", lists);
    project.report(0, &["-DCMAKE_C_COMPILER=gcc", "-DOK=1", "-DWITH_Y=ON"]);
    let request = ["-DCMAKE_C_COMPILER=clang", "-DOK=1", "--config", "Release", "-DWITH_X=ON", "--prefix", "pfx"];
    let report = project.report(0, &request);
    assert_eq!((&report["build_type"], &report["features"]), (&json!("Release"), &json!(["WITH_X"])));
    assert_eq!(report["warnings"], json!(["the new compiler made CMake empty its cache, which had WITH_Y=ON"]));
    assert_eq!(project.report(0, &["-DCMAKE_C_COMPILER=gcc", "-DOK=1"])["build_type"], "Release");
    assert_has(project.read("build/CMakeCache.txt"), &format!("CMAKE_INSTALL_PREFIX:PATH={}", project.text("pfx")));
}

fn warns_of_options_that_do_nothing() {
    let project = Project::new("NONE", "option(WITH_X \"\" OFF)\nmessage(STATUS \"${PLAIN}\")");
    let notices = json!([
        "the project does not use `WITH_XY`; did you mean `WITH_X`?",
        "CMake has no flags for the build type `Relase`; did you mean `Release`?"
    ]);
    for _ in 0..2 {
        assert_eq!(project.report(0, &["-DWITH_XY=ON", "-DPLAIN=1", "--config", "Relase"])["warnings"], notices);
    }
    assert_eq!(project.report(0, &["-DWITH_X=ON", "--config", "release"])["warnings"], json!([]));
    project.append("CMakeLists.txt", "set(CMAKE_C_FLAGS_FAST -O3 CACHE STRING \"\")");
    assert_eq!(project.report(0, &["--config", "Fast"])["warnings"], json!([]));
}

fn configures_again_if_the_build_file_is_gone() {
    let project = Project::new("NONE", "");
    project.report(0, &[]);
    fs::remove_file(project.path("build/build.ninja")).unwrap();
    assert_has(text(&expect(0, &mut project.hodo(&[])).stderr), "has a cache but no build.ninja");
    for (folder, generator, file) in [("n", "Ninja", "rules.ninja"), ("m", "Unix Makefiles", "Makefile2")] {
        project.report(0, &["-B", folder, "-G", generator]);
        fs::remove_file(project.path(&format!("{folder}/CMakeFiles/{file}"))).unwrap();
        assert_eq!(explain(project.cmake(&["--build", folder]).0)["class"], "missing-build-file");
        project.report(0, &["-B", folder]);
        assert_eq!(explain(project.read(&format!("{folder}/.hodo-build/build.log")))["class"], "none");
    }
}

fn refuses_a_folder_of_other_sources_and_removes_nothing() {
    let project = Project::new("NONE", "");
    project.write("build/notes.txt", "mine").report(0, &["--clean"]);
    assert_has(project.refusal(&["-G", "Unix Makefiles"]), "was configured for Ninja");
    expect(0, &mut project.command(&["cp", "-r", ".", "../copy"]));
    assert_has(project.refusal(&["../copy"]), "was configured for the sources in");
    assert_eq!(project.read("../copy/build/notes.txt"), "mine");
    assert!(project.path("../copy/build/CMakeCache.txt").exists());
}

fn refuses_what_it_cannot_mean() {
    let project = Project::new("NONE", "");
    assert_has(project.refusal(&[".."]), "has no CMakeLists.txt");
    assert_has(project.refusal(&["absent"]), "cannot open absent");
    assert_has(project.refusal(&["--jobs", "0"]), "auto, conservative, maximum or a number");
    assert_has(project.refusal(&["-DWITH_MPI"]), "NAME=VALUE");
    assert_has(project.refusal(&["--explain", "absent.log"]), "cannot read absent.log");
    assert_has(project.refusal(&["--explain", "-", "--install"]), "cannot be used with");
    assert_has(text(&expect(2, project.hodo(&[]).env("PATH", "/nowhere")).stderr), "cannot start cmake");
    assert_has(project.refusal(&["--install"]), "no install() rules");
}
