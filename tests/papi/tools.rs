//! The programs of Debian's `papi-tools`, on hodo's library.

use std::path::Path;

use crate::on_hodo;
use crate::support::{Sandbox, prefix, run, stdout, text};

/// Runs one, and returns its exit code with all that it printed.
fn tool(name: &str, arguments: &[&str]) -> (i32, String) {
    let (sandbox, path) = (Sandbox::new(), Path::new("/usr/bin").join(name));
    let libraries = stdout(on_hodo(&sandbox, "ldd").arg(&path));
    let ours = format!("libpapi.so.7.0 => {}", prefix().join("lib/libpapi.so.7.0").display());
    assert!(libraries.contains(&ours) || name == "papi_version", "{libraries}");
    let output = run(on_hodo(&sandbox, &path).args(arguments).env("LD_BIND_NOW", "1"));
    let printed = text(&output.stdout) + &text(&output.stderr);
    (output.status.code().unwrap_or_else(|| panic!("{name}: {}\n{printed}", output.status)), printed)
}

#[track_caller]
fn prints(name: &str, arguments: &[&str], wanted: &[&str]) -> String {
    let (code, printed) = tool(name, arguments);
    assert_eq!(code, 0, "{printed}");
    wanted.iter().for_each(|text| assert!(printed.contains(text), "{name} does not print {text:?}:\n{printed}"));
    printed
}

#[test]
fn the_listing_tools_list() {
    prints("papi_version", &[], &["PAPI Version: 7.0"]);
    prints("papi_error_codes", &[], &["-7: Event does not exist", "There are 28 error codes"]);
    prints("papi_avail", &[], &["PAPI version             : 7.0.0.0", "PAPI_TOT_INS 0x80000032", "Of 108 possible"]);
    let branches = prints("papi_avail", &["--br"], &["PAPI_BR_MSP"]);
    assert!(!branches.contains("PAPI_L1_DCM"));
    prints("papi_decode", &[], &["PAPI_L1_DCM,"]);
    prints("papi_component_avail", &["-d"], &["Name:   perf_event ", "Active components:", "Name:   sysdetect "]);
    prints("papi_native_avail", &[], &["| perf::PAGE-FAULTS ", "| io:::rchar ", "Total events reported"]);
    prints("papi_xml_event_info", &[], &["name=\"perf::TASK-CLOCK\"", "</eventinfo>"]);
    prints("papi_event_chooser", &["NATIVE", "perf::TASK-CLOCK"], &["perf::PAGE-FAULTS"]);
}

#[test]
fn the_machine_is_described() {
    prints("papi_mem_info", &[], &["Cache Information", "L1 Data Cache"]);
    prints("papi_hardware_avail", &[], &["Status: Device Initialized", "Sockets ", "Numa Node 0 Memory"]);
    prints("papi_clockres", &[], &["PAPI_get_real_usec", "PAPI_get_virt_cyc"]);
}

#[test]
fn the_measuring_tools_measure_or_say_what_they_lack() {
    let printed = prints("papi_command_line", &["perf::TASK-CLOCK", "NOTHING"], &["Failed adding: NOTHING"]);
    let ns = printed.lines().find_map(|line| line.strip_prefix("perf::TASK-CLOCK : \t")?.strip_suffix(" ns"));
    assert!(ns.unwrap().parse::<u64>().unwrap() > 0);
    prints("papi_multiplex_cost", &["-t", "20", "-x", "3"], &["Kernel multiplexing read"]);

    let has_cycles = prints("papi_command_line", &["PAPI_TOT_CYC"], &[]).contains("Successfully added");
    let (code, printed) = tool("papi_cost", &["-t", "100"]);
    assert_eq!(code == 0, has_cycles, "{printed}");
    assert!(printed.contains(if has_cycles { "Total cost for PAPI_read" } else { "PAPI_query_event" }), "{printed}");
}
