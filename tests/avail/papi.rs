//! PAPI's commands, against the layouts of Debian's `papi-tools`.

use crate::support::{Sandbox, run, stdout, text};
use crate::{assert_has, command, json, on_node, small_node};

/// Debian's command of the same name.
fn theirs(line: &str) -> String {
    let mut words = line.split(' ');
    stdout(Sandbox::new().command(format!("/usr/bin/{}", words.next().unwrap())).args(words))
}

fn ours(line: &str) -> String {
    stdout(&mut command(&Sandbox::new(), line))
}

/// Each preset's name and code, in their columns.
fn presets(listing: &str) -> Vec<&str> {
    listing.lines().filter(|line| line.starts_with("PAPI_")).map(|line| &line[..25]).collect()
}

fn names_under<'a>(listing: &'a str, heading: &str) -> Vec<&'a str> {
    let section = listing.split_once(heading).unwrap().1.split("Active components:").next().unwrap();
    section.lines().filter_map(|line| line.strip_prefix("Name:   ")?.split(' ').next()).collect()
}

#[test]
fn presets_have_papis_names_codes_and_categories() {
    // PAPI files PAPI_L3_DCH under the second level, so the two levels are compared as one.
    // Its 7.0 takes --cache and --cnd for -c, and --mem for --br: their counts are those of 7.2.
    let filters = ["--br", "--fp", "--ins", "--idl", "--l1", "--l2 --l3", "--msc", "--tlb"];
    for line in filters.map(|filter| format!("papi_avail {filter}")).iter().map(String::as_str).chain(["papi_avail"]) {
        let (ours, theirs) = (ours(line), theirs(line));
        assert!(!presets(&ours).is_empty());
        assert_eq!(presets(&ours), presets(&theirs), "{line}");
    }
    assert_eq!(
        ["papi_avail --cache", "papi_avail --cnd", "papi_avail --mem"].map(|line| presets(&ours(line)).len()),
        [57, 9, 10]
    );
}

#[test]
fn the_banner_and_headers_have_papis_layout() {
    let head = |listing: &str| -> Vec<String> {
        let lines = listing.lines().take_while(|line| !line.starts_with("PAPI_"));
        // The two tell a virtual machine by different signs, and PAPI knows no CPUID on some CPUs.
        let lines = lines.filter(|line| !line.starts_with("VM V") && !line.starts_with("CPUID"));
        lines.map(|line| line.split(':').next().unwrap().into()).collect()
    };
    for line in ["papi_avail", "papi_avail -d"] {
        assert_eq!(head(&ours(line)), head(&theirs(line)));
    }
    let banner = stdout(&mut on_node(&small_node(), "papi_avail"));
    assert_has(&banner, "Vendor string and code   : GenuineIntel (1, 0x1)\n");
    assert_has(&banner, "Family/Model/Stepping 6/143/8, 0x06/0x8f/0x08\nCPU Max MHz              : unknown\n");
    assert_has(&banner, "Total cores              : 2\nSMT threads per core     : 2\nCores per socket         : 1\n");
}

#[test]
fn the_count_lines_count_what_opened() {
    let opened = json(&mut command(&Sandbox::new(), "hodo avail presets -a"))["presets"].as_array().unwrap().len();
    assert_has(&ours("papi_avail"), &format!("\nOf 108 possible events, {opened} are available, of which "));
    for line in ["papi_avail -a", "papi_avail --check"] {
        assert_eq!(presets(&ours(line)).len(), opened);
        assert_has(&ours(line), &format!("\nOf {opened} available events, "));
    }
}

#[test]
fn components_are_listed_with_reasons_and_can_be_disabled() {
    let node = small_node();
    let listing = stdout(&mut on_node(&node, "papi_component_avail"));
    assert!(names_under(&listing, "Compiled-in components:").contains(&"rapl"));
    let active = names_under(&listing, "Active components:");
    assert!(active.contains(&"net") && active.contains(&"sysdetect") && !active.contains(&"rapl"));
    assert_has(&listing, "\n                                Native: 16, Preset: 0, Counters: 16\n");

    let without = |line| stdout(on_node(&node, line).env("PAPI_DISABLE_COMPONENTS", "sysdetect, NET,unheard-of"));
    let listing = without("papi_component_avail -d");
    assert_eq!(listing.matches("\n   \\-> Disabled: PAPI_DISABLE_COMPONENTS").count(), 2);
    assert!(!names_under(&listing, "Active components:").contains(&"net"));
    assert!(!without("papi_native_avail").contains("net:::"));
    assert_has(&without("papi_command_line net:::ib0:rx:bytes"), "because: PAPI_DISABLE_COMPONENTS");
}

#[test]
fn native_events_come_in_boxes_and_can_be_filtered() {
    let node = small_node();
    let listing = stdout(&mut on_node(&node, "papi_native_avail -i ib0:rx -x packets --noqual"));
    assert_has(&listing, " Native Events in Component: net\n");
    assert_has(&listing, &format!("\n| {:77}|\n", "net:::ib0:rx:bytes"));
    assert!(listing.ends_with("\nTotal events reported: 7\n"), "{listing}");
    let checked = stdout(&mut on_node(&node, "papi_native_avail -c -i perf::"));
    assert!(checked.lines().filter(|line| line.starts_with('|')).all(|line| line.len() == 80), "{checked}");
    assert!(checked.contains("<NA>|") && !stdout(&mut on_node(&node, "papi_native_avail")).contains("<NA>"));
    assert_has(
        &stdout(&mut on_node(&node, "papi_native_avail -e ib0:rx:bytes")),
        "Event name:     net:::ib0:rx:bytes\n",
    );
}

#[test]
fn the_command_line_counts_its_loop() {
    let output = ours("papi_command_line io:::wchar nope perf::PAGE-FAULTS");
    assert_has(&output, "Successfully added: io:::wchar\nFailed adding: nope\nbecause: there is no event `nope`");
    assert_has(&output, "io:::wchar : \t0 bytes\n");
    if json(&mut command(&Sandbox::new(), "hodo avail -e perf::PAGE-FAULTS"))["available"] == true {
        let faults = output.lines().find_map(|line| line.strip_prefix("perf::PAGE-FAULTS : \t")).unwrap();
        // 16 MiB are 8 huge pages, or 4096 small ones.
        assert!((8..4200).contains(&faults.parse().unwrap()), "{faults}");
    }
    assert_has(&ours("papi_command_line -x io:::wchar"), " : \t0X0");
    assert_has(&ours("papi_command_line -u io:::wchar"), " : \t0(u)");
}

#[test]
fn unsupported_flags_and_unknown_events_say_so() {
    for (line, message) in [
        ("papi_native_avail -sde libx.so", "-sde is not supported"),
        ("papi_native_avail --darr", "--darr is not supported"),
        ("papi_avail --bogus", "unexpected argument '--bogus'"),
        ("papi_native_avail -e nope", "Sorry, an event by the name 'nope' could not be found."),
    ] {
        let output = run(&mut command(&Sandbox::new(), line));
        assert!(!output.status.success());
        assert_has(&text(&[output.stdout, output.stderr].concat()), message);
    }
}
