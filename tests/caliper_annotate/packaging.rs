//! The libraries' symbols, the headers, and the ways to find them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Sandbox, prefix, repository, run, stdout, succeed};
use crate::{assert_calls, build_project, expected, program, recording};

const STRICT: [&str; 6] = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Werror", "-fsyntax-only"];

fn exports(library: &str) -> BTreeSet<String> {
    let path = prefix().join("lib").join(library);
    let listing = stdout(Sandbox::new().command("nm").args(["-D", "--defined-only", "-j"]).arg(path));
    listing.lines().map(str::to_owned).collect()
}

#[test]
fn libcaliper_has_every_c_symbol_of_caliper_and_libhodo_has_none() {
    let offered = exports("libcaliper.so.2");
    // All that Caliper exports, but for one helper of its Fortran module that no header declares.
    let wanted = expected("symbols.txt");
    assert_eq!(wanted.lines().filter(|name| !offered.contains(*name)).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(exports("libhodo.so.1").iter().filter(|name| !name.starts_with("hodo_")).count(), 0);
}

fn headers(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { headers(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "h")).collect()
}

fn check_syntax(compiler: &str, standard: &str, sources: &[PathBuf]) {
    let mut command = Sandbox::new().command(compiler);
    succeed(command.current_dir(prefix()).args(STRICT).args([standard, "-Iinclude"]).args(sources));
}

#[test]
fn headers_compile_cleanly_as_c() {
    let sandbox = Sandbox::new();
    let names = ["cali", "cali_macros", "cali-manager", "cali-mpi", "cali_datatracker", "common/cali_variant"];
    let alone = |(index, name)| sandbox.write(&format!("{index}.c"), format!("#include <caliper/{name}.h>\n"));
    let mut sources: Vec<_> = names.iter().enumerate().map(alone).collect();
    sources.extend([repository("examples/caliper/heat.c"), program("misuse.c")]);
    for compiler in ["gcc", "clang"] {
        check_syntax(compiler, "-std=c99", &sources);
    }
}

#[test]
fn headers_compile_cleanly_as_cxx() {
    let sandbox = Sandbox::new();
    let include = |header: &PathBuf| format!("#include {header:?}\n");
    let includes: Vec<_> = headers(&prefix().join("include/caliper")).iter().map(include).collect();
    let alone = |(index, line)| sandbox.write(&format!("{index}.cpp"), line);
    check_syntax("g++", "-std=c++11", &includes.iter().enumerate().map(alone).collect::<Vec<_>>());

    let all = format!("extern \"C++\" {{\n{}}}\n#include {:?}\n", includes.concat(), program("idioms.cpp"));
    let all = [sandbox.write("all.cpp", all)];
    for compiler in ["g++", "clang++"] {
        for standard in ["-std=c++11", "-std=c++14", "-std=c++17", "-std=c++20"] {
            check_syntax(compiler, standard, &all);
        }
    }
}

#[test]
fn pkg_config_gives_what_a_makefile_needs() {
    let sandbox = Sandbox::new();
    let script = r#"cc "$1/heat.c" $(pkg-config --cflags --libs caliper) -o heat && ./heat &&
        gfortran $(pkg-config --variable=fortran_source caliper) "$1/wave.f90" $(pkg-config --libs caliper) -o wave &&
        ./wave && pkg-config --modversion caliper"#;
    let mut shell = sandbox.command("sh");
    shell.args(["-c", script, "sh"]).arg(repository("examples/caliper"));
    assert_eq!(stdout(shell.env("PKG_CONFIG_PATH", prefix().join("lib/pkgconfig"))), "heat: 100\narea: 8\n2.15.0\n");
}

#[test]
fn several_targets_and_directories_share_the_fortran_module() {
    for generator in ["Unix Makefiles", "Ninja"] {
        let sandbox = Sandbox::new();
        build_project(&sandbox, &program("project"), "lib/cmake/caliper", &["-G", generator]);
        succeed(recording(&mut sandbox.command(sandbox.path("build/driver"))));
        assert_calls(&sandbox, &[("driver", 1), ("driver/solve", 1)]);
        assert_eq!(stdout(&mut sandbox.command(sandbox.path("build/heat"))), "heat: 100\n");
    }
}

#[test]
fn find_package_accepts_only_versions_that_it_can_serve() {
    for (version, served) in [("2.9", true), ("2.15.0 EXACT", true), ("2.99", false), ("3", false), ("1.9", false)] {
        let sandbox = Sandbox::new();
        let lines =
            format!("cmake_minimum_required(VERSION 3.14)\nproject(p NONE)\nfind_package(caliper {version} REQUIRED)");
        sandbox.write("CMakeLists.txt", lines);
        let outcome = run(sandbox.command("cmake").args(["-S.", "-Bbuild"]).env("CMAKE_PREFIX_PATH", prefix()));
        assert_eq!(outcome.status.success(), served, "{version}: {outcome:?}");
    }
}
