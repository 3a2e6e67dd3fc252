//! `hodo export`, read back by Perfetto's trace processor and by DuckDB.

mod parquet;
mod perfetto;

use std::process::Command;

use serde_json::Value;

use crate::support::exports::{ask_duckdb, ask_perfetto, export, reader};
use crate::support::reports::region_named;
use crate::support::{Mpi, Sandbox, python, repository, run, succeed, text};

const HOSTILE: &str = "</script><img src=x onerror=alert(1)>\u{1b}[2J'\";--\n\u{202e}é";

fn built() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile(&repository("tests/views/programs/timeline.c"), &["-lhodo", "-lcaliper"]);
    sandbox
}

fn hodo(sandbox: &Sandbox, words: &str) -> Command {
    sandbox.hodo(&Vec::from_iter(words.split(' ')))
}

/// A sandbox with the recording `rec`. The program may fail.
fn recorded(options: &str, arguments: &[&str]) -> Sandbox {
    let sandbox = built();
    run(hodo(&sandbox, &format!("run -q -o rec {options} -- ./timeline")).args(arguments));
    sandbox
}

fn relayed() -> Sandbox {
    let sandbox = Sandbox::new();
    let program = sandbox.compile_for(Mpi::OpenMpi, &repository("tests/views/programs/relay.c"), &["-lhodo"]);
    succeed(hodo(&sandbox, "run -q -o rec --trace --no-sample --").args(Mpi::OpenMpi.launcher(3)).arg(program));
    sandbox
}

/// The code blocks of one language in the manual.
fn examples(language: &str) -> Vec<String> {
    let page = std::fs::read_to_string(repository("docs/export.md")).unwrap();
    page.split("```").filter_map(|block| block.strip_prefix(language)).map(Into::into).collect()
}

/// Each time is cut to a nanosecond, so sums of a few agree to much less than this.
#[track_caller]
fn assert_close(found: &Value, expected: &Value) {
    assert!((found.as_f64().unwrap() - expected.as_f64().unwrap()).abs() < 1e-6, "{found} is not {expected}");
}

#[test]
fn mistakes_are_named() {
    let sandbox = recorded("--trace --no-sample", &["many", "1"]);
    for (words, reason) in [
        ("parquet", "need a directory"),
        ("parquet -o -", "need a directory"),
        ("parquet -o timeline", "cannot write \"timeline\""),
        ("perfetto -o /dev/full", "No space left"),
        ("perfetto --from 2 --to 1", "--to must be later"),
        ("perfetto --from 1ms", "a number of seconds"),
        ("perfetto --with-regions", "--with-regions needs --format folded"),
        ("folded --to 1", "--to needs --format perfetto or parquet"),
        ("perfetto --from 1000", "starts after the run's end"),
    ] {
        let output = run(&mut hodo(&sandbox, &format!("export rec --format {words}")));
        assert!(!output.status.success() && text(&output.stderr).contains(reason), "{words}: {output:?}");
    }
    assert_eq!(export(&sandbox, "perfetto"), "");
    assert!(export(&sandbox, "perfetto --rank 5").contains("no thread passes"));

    let line = format!("{} export rec --format perfetto", env!("CARGO_BIN_EXE_hodo"));
    let on_terminal = run(sandbox.command("script").args(["-qec", &line, "/dev/null"]));
    assert_eq!(text(&on_terminal.stdout), "hodo: a Perfetto trace is binary; name a file, as with -o run.pftrace\r\n");
}
