//! `hodo instrument`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::Value;

use crate::choosing::{assert_calls, assert_warns, built, library};
use crate::support::{Mpi, Sandbox, run, succeed, text};

fn instrument(sandbox: &Sandbox, words: &str) -> String {
    text(&succeed(sandbox.hodo(&["instrument"]).args(words.split(' '))).stderr)
}

#[test]
fn a_copy_of_any_layout_records_by_itself() {
    let layouts: [&[&str]; 5] = [
        &[],
        &["-no-pie", "-Wl,--disable-new-dtags"],
        &["-fuse-ld=lld"],
        &["-fuse-ld=lld", "-no-pie", "-Wl,--build-id=none"],
        &["-s", "-rdynamic", "-Wl,-z,now,-z,noseparate-code,--hash-style=sysv"],
    ];
    for flags in layouts {
        let sandbox = built(flags);
        fs::set_permissions(sandbox.path("chosen"), Permissions::from_mode(0o750)).unwrap();
        let original = fs::read(sandbox.path("chosen")).unwrap();
        instrument(&sandbox, "-I solve|halo|early -o copy -- chosen");
        assert!(fs::read(sandbox.path("chosen")).unwrap() == original);
        assert_eq!(fs::metadata(sandbox.path("copy")).unwrap().permissions().mode() & 0o777, 0o750);
        assert_eq!(text(&succeed(sandbox.command("readelf").args(["-aW", "copy"])).stderr), "", "{flags:?}");

        let output = succeed(&mut sandbox.command("./copy"));
        assert_eq!(text(&output.stdout), "7\n");
        assert!(text(&output.stderr).contains("copy.hodo"));
        assert_calls(&sandbox.report("copy.hodo"), &[("solve", 3), ("halo", 3), ("early", 1)]);
    }
}

#[test]
fn a_copy_moves_joins_a_run_and_is_sampled() {
    let sandbox = built(&[]);
    let said = instrument(&sandbox, "-I solve -I missing -o far/copy -- ./chosen");
    assert!(said.contains("$ORIGIN") && said.contains("no function matches `missing`"), "{said}");
    fs::create_dir(sandbox.path("farther")).unwrap();
    fs::rename(sandbox.path("far/copy"), sandbox.path("farther/moved")).unwrap();

    let mut hodo = sandbox.hodo(&["run", "-q", "-o", "r.hodo", "--instrument", "halo|solve", "farther/moved"]);
    assert_eq!(text(&succeed(hodo.env("ROUNDS", "5000000")).stderr), "");
    let report = sandbox.report("r.hodo");
    assert_calls(&report, &[("solve", 3), ("halo", 3)]);
    assert_warns(&report, "no function matches `missing`");
    assert_eq!(report["functions"][0]["name"], "solve");
    assert!(!sandbox.path("moved.hodo").exists());

    succeed(sandbox.mpirun(Mpi::Mpich, 2).arg("farther/moved"));
    let report = sandbox.report("moved.hodo");
    assert_calls(&report, &[("solve", 6)]);
    assert_eq!(report["run"]["ranks"], 2);
}

#[test]
fn a_copy_finds_no_other_library_of_hodo() {
    let sandbox = built(&[]);
    instrument(&sandbox, "-o copy -- chosen");
    let output = run(sandbox.command("./copy").env("LD_PRELOAD", "libhodo-tools.so.1"));
    assert!(text(&output.stderr).contains("cannot be preloaded"));
}

#[test]
fn a_command_that_is_not_installed_unpacks_the_library() {
    let sandbox = built(&[]);
    let mut hodo = sandbox.command(env!("CARGO_BIN_EXE_hodo"));
    succeed(hodo.env("XDG_CACHE_HOME", sandbox.path("cache")).args(["instrument", "-o", "copy", "chosen"]));
    succeed(sandbox.command("./copy").env("HODO_OUTPUT", "named.hodo"));
    assert_calls(&sandbox.report("named.hodo"), &[("main", 1), ("solve", 3)]);
}

#[test]
fn a_copy_that_is_stripped_says_so() {
    let sandbox = built(&[]);
    instrument(&sandbox, "-o copy -- chosen");
    succeed(sandbox.command("strip").arg("copy"));
    let output = succeed(&mut sandbox.command("./copy"));
    assert!(text(&output.stdout) == "7\n" && text(&output.stderr).contains("as after `strip`"), "{output:?}");
}

#[test]
fn libraries_are_instrumented_whether_linked_or_opened() {
    let sandbox = built(&[]);
    library(&sandbox, "other.so", "plugin_work", &["-fuse-ld=lld", "-s"]);
    instrument(&sandbox, "-I work -o first.so -- plugin.so");
    instrument(&sandbox, "-I work -o second.so -- other.so");
    let plugins = ["./first.so", "./plugin.so", "./second.so", "./first.so"];
    assert_eq!(text(&succeed(sandbox.command("./chosen").args(plugins)).stdout), "127\n");
    assert_calls(&sandbox.report("chosen.hodo"), &[("plugin_work", 3)]);

    // Here libhodo is loaded before any plan is.
    succeed(sandbox.hodo(&["run", "-q", "-o", "r.hodo", "--sampler", "timer", "./chosen"]).args(plugins));
    assert_calls(&sandbox.report("r.hodo"), &[("plugin_work", 3)]);

    assert!(instrument(&sandbox, "--all -o work.inst -- libwork.so").contains("ask for libwork.so"));
    fs::rename(sandbox.path("work.inst"), sandbox.path("libwork.so")).unwrap();
    succeed(sandbox.command("./chosen").env("HODO_OUTPUT", "linked.hodo"));
    assert_calls(&sandbox.report("linked.hodo"), &[("library_work", 2)]);
}

#[test]
fn what_cannot_be_rewritten_is_refused_and_nothing_is_lost() {
    let sandbox = built(&[]);
    let original = fs::read(sandbox.path("chosen")).unwrap();
    sandbox.write("script", "#!/bin/sh\n");
    sandbox.write("alone.c", "int main(void) { return 0; }\n");
    sandbox.write("cut", &original[..2000]);
    sandbox.write("foreign", [&original[..18], &[21, 0], &original[20..]].concat());
    succeed(sandbox.command("cc").args(["-static", "alone.c", "-o", "static"]));
    succeed(sandbox.command("cc").args(["-static-pie", "-fPIE", "alone.c", "-o", "static-pie"]));
    symlink("chosen", sandbox.path("link")).unwrap();
    instrument(&sandbox, "-o copy -- chosen");
    for (binary, new, reason) in [
        ("chosen", "./chosen", "is the original"),
        ("chosen", "link", "is the original"),
        ("chosen", ".", "no plain file"),
        ("static", "new", "statically linked"),
        ("static-pie", "new", "statically linked"),
        ("script", "new", "a script"),
        ("alone.c", "new", "no ELF"),
        ("cut", "new", "cut or damaged"),
        ("foreign", "new", "another kind of processor"),
        ("copy", "new", "instrumented already"),
        ("absent", "new", "No such file"),
    ] {
        let output = run(&mut sandbox.hodo(&["instrument", "-o", new, "--", binary]));
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(reason), "{binary}: {output:?}");
    }
    assert!(!sandbox.path("new").exists() && fs::read(sandbox.path("chosen")).unwrap() == original);
}

#[test]
fn simulating_gives_each_function_its_verdict() {
    let sandbox = built(&[]);
    let words = ["instrument", "--simulate", "--default", "-I", "halo|^stub$", "-E", "main", "-o", "new"];
    let json = succeed(sandbox.hodo(&words).args(["--format", "json", "chosen"])).stdout;
    let listing: Value = serde_json::from_slice(&json).unwrap();
    let field = |list: &str, name: &str, key: &str| {
        listing[list].as_array().unwrap().iter().find(|function| function["name"] == name).unwrap()[key].clone()
    };
    assert!(field("taken", "halo", "exact") == true && field("taken", "solve", "exact") == false);
    assert_eq!(field("skipped", "main", "reason"), "it is excluded");
    assert_eq!(field("skipped", "tiny", "reason"), "it is smaller than 128 bytes");
    assert!(field("skipped", "stub", "reason").is_string());

    let lines = text(&succeed(sandbox.hodo(&words).arg("chosen")).stdout);
    assert!(lines.contains("main  (it is excluded)") && lines.contains("2 taken"), "{lines}");
    assert!(!sandbox.path("new").exists());
}

#[test]
fn without_an_output_the_program_runs() {
    let sandbox = built(&[]);
    instrument(&sandbox, "-I _work -- ./chosen ./plugin.so");
    assert_calls(&sandbox.report("chosen.hodo"), &[("library_work", 2), ("plugin_work", 1)]);
}
