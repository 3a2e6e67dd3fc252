//! Headers, exported names, and the ways to find them.

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::{Sandbox, prefix, repository, stdout, succeed};
use crate::{command, expected_numbers};

#[test]
fn the_header_has_papis_numbers_in_every_dialect() {
    let sandbox = Sandbox::new();
    let claim = |(line, entry): (usize, &str)| {
        let (expression, value) = entry.split_once(' ').unwrap();
        format!(
            "typedef char line_{}[(int)({expression}) == (int){:#x} ? 1 : -1];\n",
            line + 1,
            value.parse::<i32>().unwrap()
        )
    };
    let claims: String = expected_numbers().lines().enumerate().map(claim).collect();
    sandbox.write("numbers.c", format!("#include <papi.h>\n#include <stddef.h>\n{claims}"));
    for (compiler, dialect) in [("gcc", "c89"), ("clang", "c17"), ("gcc", "c++98"), ("clang", "c++20")] {
        let mut compile = sandbox.command(compiler);
        compile.args(["-fsyntax-only", "-pedantic", "-Wall", "-Wextra", "-Werror", &format!("-std={dialect}"), "-I"]);
        succeed(compile.arg(prefix().join("include")).args([
            "-x",
            dialect.trim_end_matches(char::is_numeric),
            "numbers.c",
        ]));
    }
}

#[test]
fn the_fortran_headers_have_the_same_numbers_in_both_forms() {
    let (sandbox, numbers) = (Sandbox::new(), expected_numbers());
    let debians = std::fs::read_to_string("/usr/include/fpapi.h").unwrap();
    let names: Vec<_> = debians.lines().filter_map(|line| line.strip_prefix("#define ")?.split(' ').next()).collect();
    let value = |name: &&str| numbers.lines().find_map(|line| line.strip_prefix(*name)?.strip_prefix(' ')).unwrap();
    let wanted: Vec<_> = names.iter().map(value).collect();
    let prints: String = names.iter().map(|name| format!("      print *, {name}\n")).collect();
    for (file, include) in [
        ("fixed.F", "#include \"fpapi.h\""),
        ("free.F90", "#include \"fpapi.h\""),
        ("fixed.f", "      include 'f77papi.h'"),
        ("fixed.f", "      include 'f90papi.h'"),
        ("free.f90", "include 'f90papi.h'"),
    ] {
        let source = sandbox.write(file, format!("      implicit none\n{include}\n{prints}      end\n"));
        let printed = stdout(&mut sandbox.command(sandbox.compile(&source, &["-O0", "-Wno-unused-parameter"])));
        assert_eq!(printed.split_whitespace().collect::<Vec<_>>(), wanted, "{include} in {file}");
    }
}

#[test]
fn every_name_of_papi_is_exported_by_libpapi_alone() {
    let sandbox = Sandbox::new();
    let exports = |library: &Path| -> BTreeSet<String> {
        let listing =
            stdout(sandbox.command("nm").args(["-D", "--defined-only", "--format=just-symbols"]).arg(library));
        listing
            .lines()
            .filter(|name| ["PAPI_", "PAPIF_", "papif_"].iter().any(|it| name.starts_with(it)))
            .map(String::from)
            .collect()
    };
    let debians = exports(stdout(sandbox.command("cc").arg("-print-file-name=libpapi.so.7.0")).trim().as_ref());
    assert!(debians.len() > 350);
    for library in ["libpapi.so.7.0", "libpapi.so.7.2"] {
        let ours = exports(&prefix().join("lib").join(library));
        assert_eq!(debians.difference(&ours).collect::<Vec<_>>(), [""; 0]);
    }
    assert_eq!(exports(&prefix().join("lib/libhodo.so.1")).len(), 0);
}

#[test]
fn the_examples_build_after_setup_env_and_run() {
    let sandbox = Sandbox::new();
    let script = r#". "$0/share/hodo/setup-env.sh" && make -s -f "$1/Makefile" VPATH="$1" && ./faults && ./regions"#;
    let printed = stdout(command(&sandbox, "sh").args(["-c", script]).arg(prefix()).arg(repository("examples/papi")));
    assert!(printed.contains("page faults"), "{printed}");
    assert_eq!(std::fs::read_dir(sandbox.path("papi_hl_output")).unwrap().count(), 1);
}
