//! Many threads use all interfaces at once.

use crate::Skip;
use crate::support::{Sandbox, repository, succeed};

pub fn counts_stay_exact_while_channels_come_and_go() -> Skip {
    let sandbox = Sandbox::new();
    sandbox.compile(&repository("tests/faults/programs/crowd.c"), &["-lcaliper", "-lpapi", "-lhodo"]);
    succeed(&mut sandbox.hodo(&[
        "run",
        "-o",
        "out.hodo",
        "--with",
        "io,malloc,pthread",
        "./crowd",
        "mem.highwatermark",
    ]));
    let report = sandbox.report("out.hodo");
    let calls = |path: &[&str]| {
        let regions = report["regions"].as_array().unwrap();
        regions.iter().find(|region| region["path"] == serde_json::json!(path)).map(|region| region["calls"].as_u64())
    };
    assert_eq!([calls(&["shared"]), calls(&["shared", "name 49"])], [Some(Some(4000)), Some(Some(80))], "{report:#}");
    Ok(())
}
