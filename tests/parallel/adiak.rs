//! Adiak's metadata, with a test double that is linked statically, as Adiak usually is.

use std::path::PathBuf;

use serde_json::json;

use crate::hooked::{caliper, region, with};
use crate::source;
use crate::support::{Sandbox, keeps, run, succeed, text};

fn client(sandbox: &Sandbox, linker: &str) -> PathBuf {
    let double = source("adiak_double.c");
    sandbox.compile(&source("adiak_client.c"), &[double.to_str().unwrap(), "-lcaliper", &format!("-fuse-ld={linker}")])
}

#[test]
fn values_are_in_the_recording_before_a_kill() {
    for linker in ["bfd", "lld"] {
        let sandbox = Sandbox::new();
        assert_eq!(run(with(&sandbox, "", &client(&sandbox, linker)).arg("kill")).status.code(), Some(137));
        let report = sandbox.report("run.hodo");
        assert_eq!(region(&report, &["first"])["calls"], 1);
        let metadata = &report["run"]["metadata"];
        let wanted = json!({
            "problem": "blast wave", "cells": 5_000_000_000_u64, "merit": 0.123456789, "solvers": "{cg,amg}", "private": -7,
        });
        assert!(keeps(metadata, &wanted), "{linker}: {metadata}");
    }
}

#[test]
fn calipers_files_have_the_chosen_categories_with_their_facts() {
    let sandbox = Sandbox::new();
    let program = client(&sandbox, "bfd");
    let ask = |options: &str, flags: &[&str]| {
        let config = format!("spot(output=out.cali{options})");
        succeed(with(&sandbox, "", &program).env("CALI_CONFIG", config));
        let answer = text(
            &succeed(sandbox.command(crate::support::prefix().join("bin/cali-query")).args(flags).arg("out.cali"))
                .stdout,
        );
        std::fs::remove_file(sandbox.path("out.cali")).unwrap();
        serde_json::from_str::<serde_json::Value>(&answer).unwrap()
    };
    let globals = &ask("", &["--list-globals", "-j"])[0];
    assert!(
        keeps(globals, &json!({"cells": 5_000_000_000_u64, "merit": 0.123456789, "solvers": "{cg,amg}"})),
        "{globals}"
    );
    assert!(globals.get("private").or(globals.get("fini")).is_none(), "{globals}");
    let globals = &ask(",adiak.import_categories=1001", &["--list-globals", "-j"])[0];
    assert!(globals["private"] == -7 && globals.get("cells").is_none(), "{globals}");

    let attributes = ask("", &["--list-attributes", "-j"]);
    let cells = attributes.as_array().unwrap().iter().find(|it| it["cali.attribute.name"] == "cells").unwrap();
    let facts =
        json!({"cali.attribute.type": "int", "adiak.type": "long", "adiak.category": 2, "adiak.subcategory": "mesh"});
    assert!(keeps(cells, &facts), "{cells}");
}

#[test]
fn globals_are_exported_at_a_flush() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(client(&sandbox, "bfd"));
    let mut lines = caliper(command.arg("show"), &[("SERVICES_ENABLE", "adiak_export")]);
    lines.sort();
    assert_eq!(lines, ["cali.channel=default", "steps=12"]);
}
