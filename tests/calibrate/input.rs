//! Flags, lists and configurations.

use crate::support::{Sandbox, run, succeed, text};
use crate::{Case, cases, cat_collect, json};

pub const CASES: &[Case] =
    cases![both_commands_take_one_dash_or_two: None, a_mistake_is_named_before_anything_runs: None];

fn both_commands_take_one_dash_or_two(sandbox: &Sandbox) {
    sandbox.write("list", "\u{feff}# mine\r\nFIRST 0\r\n\r\nSECOND\t2\r\n");
    for flags in ["-in list -out out -vec -n 2 -quick", "--in=list --output out --vec --repeat 2 --quick"] {
        let (code, report) = json(sandbox, &flags.split(' ').collect::<Vec<_>>());
        assert_eq!(code, Some(0));
        assert_eq!([0, 1].map(|index| &report["events"][index]["files"][0]), ["FIRST.vec", "SECOND.vec"]);
        succeed(&mut cat_collect(sandbox, flags));
    }
    assert!(text(&succeed(&mut cat_collect(sandbox, "-h")).stdout).contains("Usage: cat_collect"));
}

fn a_mistake_is_named_before_anything_runs(sandbox: &Sandbox) {
    sandbox.write("list", "A 0\n");
    sandbox.write("empty", "# nothing\n");
    sandbox.write("wide", b"\xff\xfeA\0 \x000\0");
    sandbox.write("bad", "\nL1_SPLIT=0\n");
    for (arguments, message) in [
        ("-in missing -out out", "cannot read \"missing\": No such file"),
        ("-in empty -out out", "\"empty\" lists no event"),
        ("-in wide -out out", "save it as UTF-8"),
        ("-in list -out out -conf missing", "cannot read \"missing\""),
        ("-in list -out out -conf bad", "\"bad\", line 2: L1_SPLIT must be a whole number from 1"),
        ("-in list -k 1 -out out", "cannot be used with"),
        ("-in list -out list/out", "cannot create"),
        ("-in list -out out -brnch", "--branch"),
        ("-in list -out out -n 0", "1..=1000"),
        ("-in list -branch", "--out"),
        ("-out out", "--in"),
    ] {
        let output = run(&mut cat_collect(sandbox, arguments));
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(message), "{arguments}: {output:?}");
        assert!(!sandbox.path("out").exists());
    }
}
