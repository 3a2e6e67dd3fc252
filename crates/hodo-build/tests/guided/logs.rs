//! Saved logs, in the states in which they reach a user.

use std::fs;
use std::io::Write;
use std::path::Path;

use crate::support::{assert_has, explain, explain_as, explainer, gist, text};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    each_saved_log_gets_its_cause_however_it_was_saved,
    messages_of_other_tools_and_releases,
    advice_for_other_tools_and_releases,
    an_unknown_failure_shows_its_lines,
    log_text_cannot_command_the_terminal,
    a_compressed_log_is_refused,
    memory_does_not_grow_with_the_log,
    damaged_logs_are_read_to_the_end,
];

const ROOT: &str = "/home/dev/proj";

/// Each log, with its gist.
fn saved() -> Vec<(String, String)> {
    let read =
        |name: &str| fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/logs").join(name)).unwrap();
    let row = |row: &str| row.split_once('\t').map(|(name, rest)| (read(name), rest.replace('\t', " "))).unwrap();
    read("index.tsv").lines().skip(1).map(row).collect()
}

fn each_saved_log_gets_its_cause_however_it_was_saved() {
    let forms = [
        ("", "\n"),
        ("", "\r\n"),
        ("\x1b[K", "\r"),
        ("\x1b[1;31m", "\x1b[m\x1b[K  \n\n"),
        ("\x1b]8;;https://example.org/x\x07", "\x1b]8;;\x1b\\\n"),
        ("2026-01-02T03:04:05.6789012Z ", "\r\n"),
        ("2026-01-02T03:04:05.678901Z 01O ", "\n"),
        ("build (debug)\tRun cmake\t2026-01-02T03:04:05.6789012Z ", "\n"),
        ("[2026-01-02 03:04:05] ", "\n"),
        ("03:04:05  ", "\n"),
        ("Jan 02 03:04:05 ", "\n"),
        ("#12 34.56 ", "\n"),
    ];
    assert_eq!(saved().len(), 15);
    for (log, expected) in saved() {
        for (before, after) in forms {
            let dressed: String = log.lines().map(|line| format!("{before}{line}{after}")).collect();
            assert_eq!(gist(&explain(dressed.trim_end()), ROOT), expected, "{before:?} {after:?}");
        }
        assert_eq!(gist(&explain(log.replace(' ', "\u{a0}").replace('\n', "\0\n")), ROOT), expected);
        let endless = [&b"\xff\x00\xc3("[..], &[b'x'; 300_000], b"\n", log.as_bytes()].concat();
        assert_eq!(gist(&explain(endless), ROOT), expected);
        assert_eq!(gist(&explain(format!("\u{feff}{log}")), ROOT), expected);
    }
}

/// What the compilers at hand cannot be made to say.
fn messages_of_other_tools_and_releases() {
    let make = "\nmake[2]: *** [CMakeFiles/app.dir/build.make:76: CMakeFiles/app.dir/a.cpp.o]";
    let cases = [
        (format!("c++: internal compiler error: Killed (program cc1plus){make} Error 4"), "oom a.cpp app"),
        (format!("clang++: error: unable to execute command: Killed{make} Error 254"), "oom a.cpp app"),
        (format!("cc1plus: out of memory allocating 65536 bytes after a total of 1 bytes{make} Error 1"), "oom a.cpp app"),
        (format!("{{standard input}}:9: Error: unknown pseudo-op\ng++: fatal error: Killed signal terminated program cc1plus{make} Error 1"), "oom a.cpp app"),
        (format!("{make} Killed"), "oom a.cpp app"),
        (format!("{make} Interrupt"), "interrupted a.cpp app"),
        (format!("a.cpp:4:1: internal compiler error: Segmentation fault{make} Error 1"), "compiler-crash a.cpp:4 app"),
        (format!("a.cpp(4): error: identifier \"x\" is undefined{make} Error 2"), "compile-error a.cpp:4 app"),
        (format!("a.cpp:4:1: error: x{make} Error 1 (ignored)\n[100%] Built target app"), "none - -"),
        ("FAILED: [code=137] CMakeFiles/app.dir/Debug/a.cpp.o\nc++ -c a.cpp".into(), "oom a.cpp app"),
        ("FAILED: lib/libm2.so.1\nc++\ncollect2: fatal error: ld terminated with signal 9 [Killed]".into(), "oom - m2"),
        ("[1/9] Building\nslurmstepd: error: Detected 1 oom_kill event in StepId=7.batch.".into(), "oom - -"),
        ("[1/9] Building\nKilled".into(), "oom - -"),
("FAILED: CMakeFiles/app.dir/a.cpp.o\nclang++ -c a.cpp\nninja: build stopped: subcommand failed.".into(), "oom a.cpp app"),
("FAILED: [code=1] CMakeFiles/app.dir/a.cpp.o\nwrapper -c a.cpp".into(), "unknown a.cpp app"),
        ("a.c:3:1: error: expected ';'".into(), "compile-error a.c:3 -"),
        ("a.c:3:1: warning: 'Killed' is an error: No space left on device".into(), "none - -"),
        ("-- Performing Test HAS_ERROR - Failed\n-- Could NOT find MPI\n-- a.c:1: error: x\n-- Configuring done".into(), "none - -"),
        ("Test project /b\n1: a.c:1:1: error: expected\n1/1 Test #1: errors ....   Passed    0.01 sec".into(), "none - -"),
        ("Test project /b\n1: t.cpp:9: Failure\n1/1 Test #1: one ....***Failed    0.01 sec".into(), "test-failure t.cpp:9 one"),
        (
            "/usr/bin/ld: warning: libx.so.1, needed by liby.so, not found (try using -rpath)\n/usr/bin/ld: liby.so: undefined reference to `x'".into(),
            "missing-library - -",
        ),
        (
    format!("a.cpp:4:1: error: x\nld: cannot find -lx\nmake[2]: *** [CMakeFiles/b.dir/build.make:9: b] Error 1{make} Error 1"),
    "compile-error a.cpp:4 app",
),
(
    "ld: CMakeFiles/a.dir/a.c.o: in function `main':\na.c:2: undefined reference to `f'\nld: cannot find -lx\n\
     make[2]: *** [CMakeFiles/b.dir/build.make:9: b] Error 1\nmake[2]: *** [CMakeFiles/a.dir/build.make:9: a] Error 1"
        .into(),
    "undefined-reference a.c:2 a",
),
("Test project /b\nNo tests were found!!!\nError: could not load cache".into(), "not-configured - -"),
("a.cpp:3:4: error: no member named 'contains' in 'std::map<int, int>'".into(), "cxx-standard a.cpp:3 -"),
("collect2: fatal error: cannot find ‘ld’".into(), "missing-tool - -"),
(String::new(), "none - -"),
        ("Dear all,\nit does not build.".into(), "unknown - -"),
    ];
    for (log, expected) in cases {
        assert_eq!(gist(&explain(&log), ROOT), expected, "{log}");
    }
}

fn advice_for_other_tools_and_releases() {
    let cases = [
        (
            "a.o: in function `MAIN__':\np.f90:5:(.text+0x73): relocation truncated to fit: R_X86_64_PC32 against symbol `d_'\n\
             collect2: error: ld returned 1 exit status",
            "link-error p.f90:5 -",
            "-mcmodel=medium",
        ),
        (
            "u.f90:2:5:\nFatal Error: Cannot read module file ‘nc.mod’ opened at (1), because it was created by a different \
             version of GNU Fortran",
            "compile-error u.f90:2 -",
            "`nc.mod` comes from another compiler or version",
        ),
        ("a.c:3:1: error: invalid value for the field", "compile-error a.c:3 -", "Correct a.c:3"),
        (
            "CMake Error at build/cmake_install.cmake:54 (file):\n  file failed to open for writing (Permission denied):\n\n    \
             /b/install_manifest.txt",
            "install-permission - install",
            "rm -f /b/install_manifest.txt",
        ),
    ];
    for (log, expected, fix) in cases {
        let diagnosis = explain(log);
        assert_eq!(gist(&diagnosis, ROOT), expected, "{log}");
        assert_has(&diagnosis["fix"], fix);
    }
}

fn an_unknown_failure_shows_its_lines() {
    let log = "[1/3] Generating a\nall is well\n[2/3] Generating mesh.dat\nFAILED: mesh.dat\nmesher -x\nnot watertight\n\
               [3/3] Generating b\nninja: build stopped: subcommand failed.\n";
    let diagnosis = explain(log);
    assert_eq!(diagnosis["class"], "unknown");
    assert_eq!(diagnosis["lines"], serde_json::json!(["FAILED: mesh.dat", "mesher -x", "not watertight"]));
}

fn log_text_cannot_command_the_terminal() {
    for format in ["text", "json"] {
        let shown = text(
            &explain_as(format, "a\x07\u{9b}2J.c:1:1: fatal error: \u{202e}b\x08\x1bc.h: No such file or directory")
                .stdout,
        );
        assert_has(&shown, "missing-header");
        assert!(!shown.contains(|next| next != '\n' && hodo_text::is_command(next)), "{shown:?}");
    }
}

fn a_compressed_log_is_refused() {
    let output = explain_as("text", b"\x1f\x8b\x08\0\0\0\0\0");
    assert_eq!(output.status.code(), Some(2));
    assert_has(text(&output.stderr), "zcat");
}

fn memory_does_not_grow_with_the_log() {
    let mut child = explainer("json").spawn().unwrap();
    let (mut input, status) = (child.stdin.take().unwrap(), format!("/proc/{}/status", child.id()));
    let peak_kibibytes = || -> u64 {
        fs::read_to_string(&status)
            .unwrap()
            .split_once("VmHWM:")
            .unwrap()
            .1
            .split_whitespace()
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    let all: String = saved().into_iter().map(|(log, _)| log + "Errors while running CTest\n").collect();
    let mut feed = |rounds: usize| {
        (0..rounds).for_each(|round| input.write_all(all.replace("app", &format!("app{round}")).as_bytes()).unwrap());
        input.write_all(&vec![b'x'; rounds * 20_000]).unwrap();
    };
    feed(50);
    let early = peak_kibibytes();
    feed(1000);
    assert!(peak_kibibytes() < early + 1024, "{early} KiB, then {}", peak_kibibytes());
    drop(input);
    assert_has(text(&child.wait_with_output().unwrap().stdout), "\"oom\"");
}

/// Lines cut and joined at every kind of place, inside characters too.
fn damaged_logs_are_read_to_the_end() {
    let logs: String = saved().into_iter().map(|(log, _)| log).collect();
    let extra =
        "2026-01-02T03:04:05Z é\né\té\té1:00:00 \n[é/1] é\n>>> referenced by é (é)\nCMake Error at é:1 (é):\n  é\n#1 é";
    let lines: Vec<_> = logs.lines().chain(extra.lines()).map(str::as_bytes).filter(|line| line.len() < 300).collect();
    let mut state = 1_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    for round in 0..30 {
        let mut log = Vec::new();
        for _ in 0..if round < 5 { 20_000 } else { 6 } {
            let (head, tail) = (lines[below(lines.len())], lines[below(lines.len())]);
            log.extend(
                [&head[..below(head.len() + 1)], &tail[below(tail.len() + 1)..], b"\nErrors while running CTest\n"]
                    .concat(),
            );
        }
        assert!(explain(log)["fix"].is_string());
    }
}
