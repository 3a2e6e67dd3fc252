//! The heap: `--with malloc`, and Caliper's services for allocations.

use serde_json::Value;

use crate::hooked::{caliper, profile, region, with};
use crate::source;
use crate::support::{Sandbox, succeed};

#[test]
fn counts_bytes_and_levels_are_exact_with_each_allocator() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile(&source("heap.cpp"), &["-lhodo", "-std=c++17", "-Wno-use-after-free"]);
    for allocator in ["", "libjemalloc.so.2", "libtcmalloc_minimal.so.4"] {
        let mut command = with(&sandbox, "malloc", &program);
        let output = succeed(command.env("LD_PRELOAD", allocator));
        assert!(!crate::support::text(&output.stderr).contains("cannot be preloaded"), "{allocator} is missing");
        let report = sandbox.report("run.hodo");
        let number = |name, amount: &str, key: &str| region(&report, &[name])["amounts"][amount][key].as_i64().unwrap();
        let base = number("before", "in_use", "max_bytes") - 1;
        assert!((1_000_000..1_100_000).contains(&base), "{allocator}: {base}");
        let figures = |name| {
            let allocated = |key| number(name, "allocated", key);
            (allocated("count"), allocated("bytes"), number(name, "in_use", "max_bytes") - base)
        };
        assert_eq!(figures("forms"), (6, 11_112, 11_112), "{allocator}");
        assert_eq!(figures("growing"), (4, 601_001, 300_001), "{allocator}");
        assert_eq!(figures("operators"), (3, 1132, 1000), "{allocator}");
        assert_eq!(figures("after"), (1, 1, 1), "{allocator}");
        assert_eq!((figures("work").0, figures("work").1), (8008, 200_000), "{allocator}");
        // Starting threads leaves a little in the C library, far less than any thread's own blocks would.
        assert!((1..1000).contains(&figures("last").2), "{allocator}: {:?}", figures("last"));
    }
}

#[test]
fn what_the_sampler_allocates_is_not_the_programs() {
    let sandbox = Sandbox::new();
    succeed(&mut sandbox.hodo(&[
        "run",
        "-o",
        "run.hodo",
        "--sampler",
        "timer",
        "--with",
        "malloc",
        "--",
        "sleep",
        "0.2",
    ]));
    // Each look for new threads takes a block of 32 KiB.
    let amounts = &sandbox.report("run.hodo")["run"]["amounts"];
    assert!(amounts["allocated"]["max_bytes"].as_u64().unwrap_or(0) < 32 << 10, "{amounts}");
}

#[test]
fn fortran_allocates_through_the_hooks() {
    let sandbox = Sandbox::new();
    succeed(&mut with(&sandbox, "malloc", &sandbox.compile(&source("arrays.f90"), &[])));
    assert_eq!(sandbox.report("run.hodo")["run"]["amounts"]["allocated"]["max_bytes"], 8_000_000);
}

#[test]
fn calipers_options_give_its_columns() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(sandbox.compile(&source("services.c"), &["-lcaliper"]));
    let rows = profile(&mut command, "alloc.stats,mem.highwatermark");
    let row = |path: &str| rows.iter().find(|row| row["path"] == path).unwrap_or_else(|| panic!("{rows:#?}"));
    let number = |row: &Value, column: &str| row[column].as_f64().unwrap_or_else(|| panic!("no {column} in {row}"));
    let columns = ["Alloc count", "Alloc tMax", "Avg Bytes/alloc", "Max Bytes/alloc", "Mem HWM", "Mem HWM MB"];
    assert_eq!(columns.map(|column| number(row("main/heap"), column)), [3.0, 4e6, 2e6, 3e6, 4e6, 4.0]);
    assert_eq!([row("main/files"), row("main/holding")].map(|row| number(row, "Mem HWM")), [0.0, 3e6]);
}

#[test]
fn named_blocks_are_traced_and_addresses_are_found_in_them() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(sandbox.compile(&source("services.c"), &["-lcaliper"]));
    let query = "select mem.alloc, mem.free, alloc.total_size, mem.active, alloc.label#touched, alloc.index#touched \
        where region=named format expand";
    let variables = [
        ("SERVICES_ENABLE", "event,trace,report,alloc"),
        ("ALLOC_RESOLVE_ADDRESSES", "true"),
        ("ALLOC_RECORD_ACTIVE_MEM", "true"),
        ("REPORT_CONFIG", query),
    ];
    let wanted = [
        "mem.alloc=grid,alloc.total_size=1600,mem.active=0",
        "alloc.label#touched=grid,alloc.index#touched=43,mem.active=1600",
        "mem.free=grid,alloc.total_size=-1600,mem.active=1600",
        "mem.active=0",
        "mem.active=0",
    ];
    assert_eq!(caliper(command.arg("named"), &variables), wanted);
}
