//! Real failures of each class, from each compiler and generator, explained from what plain CMake prints.

use crate::support::{GENERATORS, MAIN, Project, assert_has, explain, gist};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    gcc_under_ninja,
    gcc_under_make,
    clang_under_ninja,
    clang_under_make,
    make_mixes_its_jobs,
    configuring_fails,
    the_build_cannot_start,
    cargo_fails,
    a_subdirectory_of_others_code_is_external,
];

fn gcc_under_ninja() {
    explain_half(
        0,
        "Ninja",
        "C CXX Fortran",
        &["-DCMAKE_C_COMPILER=gcc", "-DCMAKE_CXX_COMPILER=g++", "-DCMAKE_COLOR_DIAGNOSTICS=ON"],
    );
}

fn gcc_under_make() {
    explain_half(1, "Unix Makefiles", "C CXX Fortran", &["-DCMAKE_C_COMPILER=gcc", "-DCMAKE_CXX_COMPILER=g++"]);
}

fn clang_under_ninja() {
    explain_half(1, "Ninja", "C CXX", &["-DCMAKE_C_COMPILER=clang", "-DCMAKE_CXX_COMPILER=clang++"]);
}

fn clang_under_make() {
    explain_half(
        0,
        "Unix Makefiles",
        "C CXX",
        &["-DCMAKE_C_COMPILER=clang", "-DCMAKE_CXX_COMPILER=clang++", "-DCMAKE_COLOR_DIAGNOSTICS=ON"],
    );
}

/// The halves are dealt so that each fault meets both compilers and both generators. `HODO_TEST_ALL_FAULTS=1` tries
/// every pair.
fn explain_half(half: usize, generator: &str, languages: &str, options: &[&str]) {
    let project = Project::new(languages, include_str!("../faults/faults.cmake"));
    let (log, configured) = project.cmake(&[&["-B", "build", "-G", generator], options].concat());
    assert!(configured, "{log}");
    assert_eq!(explain(log)["class"], "none");
    let mut wrong = String::new();
    let table = project.read("build/expected.tsv");
    assert!(table.lines().count() > 30);
    let all = std::env::var_os("HODO_TEST_ALL_FAULTS").is_some();
    for (_, row) in table.lines().enumerate().filter(|(index, row)| all || index % 2 == half || row.contains("90:")) {
        let [target, class, place, fix] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let (log, succeeded) = project.cmake(&["--build", "build", "--target", target]);
        let diagnosis = explain(&log);
        let marked = |file: &str| project.read(file).lines().position(|line| line.contains("HERE")).unwrap() + 1;
        let place = place.strip_suffix(":@").map_or(place.into(), |file| format!("{file}:{}", marked(file)));
        let found = gist(&diagnosis, &project.text(""));
        let place = if place == "*" { found.split(' ').nth(1).unwrap() } else { &place };
        let expected = format!("{class} {place} {}", if class == "none" { "-" } else { target });
        if found != expected || succeeded != (class == "none") || !diagnosis["fix"].as_str().unwrap().contains(fix) {
            wrong += &format!("\nexpected {expected} ({fix})\nfound    {found} ({})\n{log}", diagnosis["fix"]);
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

/// The job that fails first is the last that Make reports, and a harmless error comes before both.
fn make_mixes_its_jobs() {
    let project = Project::new(
        "C",
        r#"set(CMAKE_C_COMPILER_LAUNCHER sh "${CMAKE_SOURCE_DIR}/order.sh")
        foreach(name probe first second)
          add_library(${name} STATIC ${name}.c)
        endforeach()"#,
    );
    let order = r#"after() { until [ -e "$1" ]; do sleep 0.02; done; }
        case "$*" in
        *probe.c) echo 'conftest.c:1:10: fatal error: other.h: No such file or directory'; touch probed; after done; exec "$@";;
        *first.c) after probed; "$@"; touch failed; after done; sleep 0.2; exit 1;;
        *) after failed; "$@"; touch done; exit 1;;
        esac"#;
    project
        .write("order.sh", order)
        .write("probe.c", MAIN)
        .write("first.c", "\n#include <gone.h>\n")
        .write("second.c", "int x = ;\n");
    assert!(project.cmake(&["-B", "build", "-G", "Unix Makefiles"]).1);
    let (log, _) = project.cmake(&["--build", "build", "-j3"]);
    assert_eq!(gist(&explain(&log), &project.text("")), "missing-header first.c:2 first", "{log}");
}

fn configuring_fails() {
    let cases = [
        ("find_package(Absent REQUIRED)", "missing-library CMakeLists.txt:6 -", "`Absent`"),
        ("find_package(Git 999 REQUIRED)", "missing-library CMakeLists.txt:6 -", "`Git`"),
        ("find_library(L absent REQUIRED)", "missing-library CMakeLists.txt:6 -", "`absent`"),
        ("find_path(P absent.h REQUIRED)", "missing-header CMakeLists.txt:6 -", "`absent.h`"),
        (
            "find_package(PkgConfig)\npkg_check_modules(A REQUIRED absent)",
            "missing-library CMakeLists.txt:7 -",
            "pkg-config does not find `absent`",
        ),
        (
            "find_package(PkgConfig)\npkg_search_module(A REQUIRED absent)",
            "missing-library CMakeLists.txt:7 -",
            "PKG_CONFIG_PATH",
        ),
        (
            "file(MAKE_DIRECTORY blt)\nadd_subdirectory(blt)",
            "missing-file CMakeLists.txt:7 -",
            "git submodule update --init",
        ),
        ("add_subdirectory(blt)", "missing-file CMakeLists.txt:6 -", "git submodule update --init"),
        (
            "unset(CMAKE_C_COMPILER_FORCED)\nset(CMAKE_C_FLAGS -march=znver9)\nenable_language(C)",
            "compile-error - -",
            "know that processor",
        ),
        ("message(WARNING \"error: no\")\nmessage(FATAL_ERROR \"set A\")", "configure-error CMakeLists.txt:7 -", "-D"),
        ("add_exectuable(a)", "configure-error CMakeLists.txt:6 -", "CMakeLists.txt:6"),
        ("if(", "configure-error CMakeLists.txt:6 -", "Correct"),
        ("add_custom_target(a SOURCES gone.c)", "missing-file CMakeLists.txt:6 -", "gone.c"),
        ("set(CMAKE_C_COMPILER absent-cc)\nenable_language(C)", "missing-tool CMakeLists.txt:7 -", "module"),
        (
            "include(FetchContent)\nFetchContent_Declare(fmt DOWNLOAD_COMMAND false)\nFetchContent_MakeAvailable(fmt)",
            "external-dependency CMakeLists.txt:8 fmt",
            "`fmt`",
        ),
    ];
    for (lists, expected, fix) in cases {
        let project = Project::new("NONE", lists);
        let report = project.report(1, &[]);
        let log = project.read("build/.hodo-build/build.log");
        assert_eq!(gist(&report["failure"], &project.text("")), expected, "{log}");
        assert_eq!(explain(&log)["class"], report["failure"]["class"]);
        assert_has(&report["failure"]["fix"], fix);
    }
}

fn the_build_cannot_start() {
    for (generator, file) in GENERATORS.into_iter().zip(["build/build.ninja", "build/Makefile"]) {
        let project = Project::new("NONE", "add_custom_target(solver)");
        let gist = |arguments: &[&str]| gist(&explain(project.cmake(arguments).0), "");
        assert_eq!(gist(&["--build", "build"]), "not-configured - -");
        assert_eq!(gist(&["--build", "."]), "not-configured - -");
        assert_eq!(gist(&["-B", "build", "-G", generator]), "none - -");
        assert_eq!(gist(&["--build", "build"]), "none - -");
        assert_eq!(gist(&["--build", "build", "--target", "sovler"]), "unknown-target - sovler");
        std::fs::remove_file(project.path(file)).unwrap();
        assert_eq!(gist(&["--build", "build"]), "missing-build-file - -");
    }
}

fn cargo_fails() {
    for generator in GENERATORS {
        let project = Project::new(
            "NONE",
            r#"add_custom_target(rust ALL COMMAND cargo build --offline --color always WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}" USES_TERMINAL)"#,
        );
        project.write("Cargo.toml", "[package]\nname = \"app\"\nedition = \"2021\"\n[workspace]\n");
        project
            .write("kill.sh", "#!/bin/sh\ncase \"$*\" in *main.rs*) kill -KILL $$;; esac\nexec \"$@\"\n")
            .set_mode("kill.sh", 0o755);
        let cases = [
            ("fn main() {\nlet error = 1;\nabsent();\n}", "", "compile-error src/main.rs:3 rust"),
            ("fn main() {\nlet x = ;\n}", "", "compile-error src/main.rs:2 rust"),
            ("#[link(name = \"absent\")]\nextern \"C\" {}\nfn main() {}", "", "missing-library - rust"),
            ("fn main() {}", &project.text("kill.sh"), "oom - rust"),
        ];
        for (code, wrapper, expected) in cases {
            project.write("src/main.rs", code);
            let report = crate::support::report_of(1, project.hodo(&["-G", generator]).env("RUSTC_WRAPPER", wrapper));
            assert_eq!(gist(&report["failure"], ""), expected, "{}", project.read("build/.hodo-build/build.log"));
        }
    }
}

fn a_subdirectory_of_others_code_is_external() {
    let project = Project::new("C", "add_subdirectory(third_party/fmt)");
    project.write("third_party/fmt/CMakeLists.txt", "add_library(core f.c)").write("third_party/fmt/f.c", "int x = ;");
    assert_eq!(
        gist(&project.report(1, &[])["failure"], &project.text("")),
        "external-dependency third_party/fmt/f.c:1 fmt"
    );
}
