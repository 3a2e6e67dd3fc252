//! The x86 tables against the installed libpfm4, which has its own tables for many of the same CPUs.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use super::{config, events_used};
use crate::presets::table::sections;

/// The bits of an event-select register that say when to count, rather than what.
const MODE_BITS: u64 = 0x53_0000;

#[test]
fn encodings_agree_with_libpfm4() {
    let mut ours = BTreeMap::new();
    for section in sections() {
        for (pmu, event) in section.list("libpfm4").flat_map(|pmu| events_used(section).map(move |event| (pmu, event)))
        {
            let name = if event.remark.is_empty() { event.name.replace('.', ":") } else { event.remark.into() };
            ours.insert(format!("{pmu}::{name}"), config(event.value));
        }
    }
    let scratch = tempfile::tempdir().unwrap();
    let program = scratch.path().join("encode");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/src/presets/tests/encode.c");
    let built = Command::new("cc").args([source, "-lpfm", "-o"]).arg(&program).status().unwrap();
    assert!(built.success(), "this test needs a C compiler and libpfm4-dev");
    let output = Command::new(program).args(ours.keys()).env("LIBPFM_ENCODE_INACTIVE", "1").output().unwrap();
    assert!(output.status.success());

    let (mut agreed, mut unknown, mut differing) = (0, BTreeSet::new(), Vec::new());
    for (event, answer) in str::from_utf8(&output.stdout).unwrap().lines().filter_map(|line| line.split_once(' ')) {
        match answer.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16).unwrap() & !MODE_BITS) {
            Some(theirs) if theirs == ours[event] => agreed += 1,
            Some(theirs) => differing.push(format!("{event}: {:#x} here, {theirs:#x} in libpfm4", ours[event])),
            None if answer == "no-event" => _ = unknown.insert(event),
            None => {}
        }
    }
    println!("{agreed} of {} agree; libpfm4 lacks {unknown:#?}", ours.len());
    assert!(differing.is_empty(), "{differing:#?}");
    assert!(agreed >= 200 && unknown.len() <= agreed / 10, "only {agreed} could be compared");
}
