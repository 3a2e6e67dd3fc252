//! File I/O: `--with io`, and Caliper's service.

use serde_json::json;

use crate::hooked::{caliper, children, profile, region, with};
use crate::source;
use crate::support::{Mpi, Sandbox, succeed, text};

#[test]
fn calls_and_bytes_are_exact_in_every_spelling_and_only_for_files() {
    for flags in [&["-lhodo"][..], &["-lhodo", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64", "-fno-plt"]] {
        let sandbox = Sandbox::new();
        let program = sandbox.compile(&source("io.c"), &[flags, &["-fno-builtin-fputs"]].concat());
        assert_eq!(text(&succeed(&mut with(&sandbox, "io", &program)).stdout), "through a pipe 1\nparent\n");
        let report = sandbox.report("run.hodo");
        let posix = "close 1, fsync 1, open 1, pread 2 read 40, preadv 1 read 30, pwrite 1 written 7, read 1 read 100, \
            write 3 written 3000, writev 1 written 30";
        assert_eq!(children(&report, "posix"), posix);
        let streams = "fclose 1, fflush 1, fgetc 1 read 1, fgets 1 read 65, fopen 1, fprintf 1 written 65, \
            fputc 1 written 1, fputs 1 written 16, fread 1 read 100, fscanf 1 read 2, fseek 1, fwrite 1 written 100, \
            getdelim 1 read 14";
        assert_eq!(children(&report, "streams"), streams);
        assert_eq!(children(&report, "no_files"), "");
        assert_eq!(children(&report, "reuse"), "close 1, open 1, write 2 written 101");
        assert_eq!(children(&report, "child_redirects"), "write 1 written 3");
        assert_eq!(children(&report, "handler"), "write 1 written 9");
        assert_eq!(region(&report, &["cancelled", "dprintf"])["amounts"]["written"]["bytes"], 2);
        assert_eq!(region(&report, &["posix", "write"])["attribute"], "io.function");
    }
}

#[test]
fn the_streams_of_other_languages_count_once() {
    for (name, bytes) in [("io_streams.cpp", 100_000), ("arrays.f90", 8_000_000)] {
        let sandbox = Sandbox::new();
        succeed(&mut with(&sandbox, "io", &sandbox.compile(&source(name), &[])));
        let amounts = &sandbox.report("run.hodo")["run"]["inclusive_amounts"];
        assert_eq!([&amounts["written"]["bytes"], &amounts["read"]["bytes"]], [bytes; 2], "{name}");
    }
}

#[test]
fn what_mpi_writes_counts_once() {
    let sandbox = Sandbox::new();
    succeed(&mut with(&sandbox, "io", &sandbox.compile_for(Mpi::Mpich, &source("io_mpi.c"), &["-lhodo"])));
    assert_eq!(region(&sandbox.report("run.hodo"), &["save"])["inclusive_amounts"]["written"]["bytes"], 4010);
}

#[test]
fn calipers_options_give_bytes_and_bandwidth_beside_a_recording() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(sandbox.compile(&source("services.c"), &["-lcaliper"]));
    command.envs([("HODO_OUTPUT", "run.hodo"), ("HODO_SAMPLE", "off"), ("HODO_WITH", "io")]);
    let rows = profile(&mut command, "io.bytes,io.write.bandwidth");
    let row = |kind: &str| rows.iter().find(|row| row["I/O"] == kind).unwrap_or_else(|| panic!("{rows:#?}"));
    assert_eq!([&row("write")["path"], &row("write")["Bytes written"]], [&json!("main/files"), &json!(500)]);
    assert_eq!(row("read")["Bytes read"], 16);
    let (seconds, bandwidth) = (row("write")["time"].as_f64().unwrap(), row("write")["Write Mbit/s"].as_f64().unwrap());
    assert!((bandwidth * seconds * 1e6 / 4000.0 - 1.0).abs() < 0.01, "{rows:#?}");
    assert_eq!(region(&sandbox.report("run.hodo"), &["files", "write"])["amounts"]["written"]["bytes"], 500);
}

#[test]
fn calipers_trace_has_each_call_with_its_place_and_bytes() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(sandbox.compile(&source("services.c"), &["-lcaliper"]));
    let query = "select io.region, io.mount.point, io.bytes.read, io.bytes.written where io.region format expand";
    let rows = caliper(&mut command, &[("SERVICES_ENABLE", "event,trace,report,io"), ("REPORT_CONFIG", query)]);
    let wanted = [
        ("metadata", ""),
        ("write", ",io.bytes.written=300"),
        ("write", ""),
        ("write", ",io.bytes.written=200"),
        ("write", ""),
        ("read", ",io.bytes.read=16"),
        ("read", ""),
        ("metadata", ""),
    ];
    // Containers mount each device by itself.
    let rows: Vec<_> = rows.iter().map(|row| row.replace("/dev/zero", "/dev")).collect();
    assert_eq!(rows, wanted.map(|(kind, bytes)| format!("io.region={kind},io.mount.point=/dev{bytes}")));
}
