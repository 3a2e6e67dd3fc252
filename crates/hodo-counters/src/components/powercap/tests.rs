use std::fs;

use crate::files::testing::{Tree, alone, in_forked_child, wait_until};
use crate::{ErrorKind, Kind};

const ENERGY: &str = "sys/class/powercap/intel-rapl:0/energy_uj";

fn add_zone(tree: &Tree, directory: &str, name: &str, range: u64) {
    let files = [("name", name), ("energy_uj", "100"), ("max_energy_range_uj", &range.to_string()), ("enabled", "1")];
    for (file, content) in files {
        tree.write(&format!("sys/class/powercap/{directory}/{file}"), format!("{content}\n"));
    }
}

fn one_package(range: u64) -> Tree {
    let tree = Tree::new();
    add_zone(&tree, "intel-rapl:0", "package-0", range);
    tree
}

/// Sets the counter to each value in turn, and lets only the poller see it.
fn pass_through(tree: &Tree, values: &[u64]) {
    for &value in values {
        tree.write(ENERGY, format!("{value}\n"));
        tree.wait_for_poll(ENERGY, value);
    }
}

/// The status of each of hodo's threads.
fn own_threads() -> Vec<String> {
    let status = |entry: std::io::Result<fs::DirEntry>| fs::read_to_string(entry.ok()?.path().join("status")).ok();
    fs::read_dir("/proc/self/task").unwrap().filter_map(status).filter(|it| it.starts_with("Name:\thodo-")).collect()
}

#[test]
fn zones_are_numbered_by_package() {
    let tree = one_package(262_143_328_850);
    let zones = [
        ("intel-rapl:0:0", "core"),
        ("intel-rapl:0:1", "dram"),
        ("intel-rapl:1", "psys"),
        ("intel-rapl:2", "package-1-die-0"),
        ("intel-rapl:2/intel-rapl:2:0", "dram"),
        ("intel-rapl:a", "package-1-die-1"),
        ("intel-rapl-mmio:0", "package-0"),
    ];
    zones.into_iter().for_each(|(directory, name)| add_zone(&tree, directory, name, 65_712_999_613));
    tree.write("sys/class/powercap/intel-rapl/enabled", "1\n");
    let names = tree.names("powercap");
    let labels: Vec<_> = names.iter().filter_map(|name| name.strip_prefix("ENERGY_UJ:")).collect();
    assert_eq!(labels, ["ZONE0", "ZONE0_SUBZONE0", "ZONE0_SUBZONE1", "PSYS", "ZONE1", "ZONE1_SUBZONE0", "ZONE1_DIE1"]);
    let dram = tree.event("powercap:::ENERGY_UJ:ZONE0_SUBZONE1");
    assert_eq!((&*dram.description, &*dram.unit, dram.kind), ("Energy used by dram of package-0", "uJ", Kind::Sum));
    assert_eq!(tree.event("NAME:ZONE0_SUBZONE0").description, "core");

    let mut counting = tree.open(&["ENERGY_UJ:ZONE0", "ENERGY_UJ:ZONE1", "ENERGY_UJ:ZONE0_SUBZONE1"]).unwrap();
    tree.write("sys/class/powercap/intel-rapl:2/energy_uj", "150\n");
    tree.write("sys/class/powercap/intel-rapl:0:1/energy_uj", "40\n");
    assert_eq!(counting.read(), [0, 50, 65_712_999_613 - 60], "each zone wraps at its own range");
}

#[test]
fn limits_are_levels_and_only_those_with_a_file_are_listed() {
    let tree = one_package(1000);
    assert_eq!(tree.names("powercap"), ["ENERGY_UJ:ZONE0", "MAX_ENERGY_RANGE_UJ:ZONE0", "ENABLED:ZONE0", "NAME:ZONE0"]);
    let files = [
        "0_max_power_uw",
        "0_power_limit_uw",
        "0_time_window_us",
        "1_max_power_uw",
        "1_power_limit_uw",
        "1_time_window_us",
    ];
    let set =
        |file, value: u64| tree.write(&format!("sys/class/powercap/intel-rapl:0/constraint_{file}"), value.to_string());
    files.into_iter().zip(11..).for_each(|(file, value)| set(file, value));
    let names = [
        "MAX_POWER_A_UW",
        "POWER_LIMIT_A_UW",
        "TIME_WINDOW_A_US",
        "MAX_POWER_B_UW",
        "POWER_LIMIT_B_UW",
        "TIME_WINDOW_B",
    ];
    let names = names.map(|name| format!("{name}:ZONE0"));
    let mut counting = tree.open(&names.each_ref().map(String::as_str)).unwrap();
    set("0_power_limit_uw", 5);
    assert_eq!(counting.read(), [11, 5, 13, 14, 15, 16]);
}

#[test]
fn a_counter_that_stands_still_or_wraps_twice_reads_right() {
    let tree = one_package(1000);
    let mut counting = tree.open(&["ENERGY_UJ:ZONE0"]).unwrap();
    assert_eq!(counting.read(), [0]);
    pass_through(&tree, &[900, 300, 999, 100]);
    assert_eq!(counting.read(), [2000]);
    let mut later = tree.open(&["ENERGY_UJ:ZONE0"]).unwrap();
    tree.write(ENERGY, "1000\n");
    assert_eq!([counting.read(), later.read()], [[2900], [900]]);
    drop(counting);
    pass_through(&tree, &[700, 5]);
    assert_eq!(later.read(), [1905]);
}

#[test]
fn failures_have_causes_and_cures() {
    let tree = Tree::new();
    assert!(tree.failure("powercap").cure.unwrap().contains("modprobe intel_rapl_msr"));
    tree.write("sys/class/powercap/intel-rapl/enabled", "1\n");
    assert_eq!(tree.failure("powercap").cause, "the kernel has no intel-rapl power zones");
    assert!(one_package(0).failure("powercap").cause.ends_with("max_energy_range_uj is 0"));

    let tree = one_package(1000);
    let mut counting = tree.open(&["ENERGY_UJ:ZONE0"]).unwrap();
    for (content, fault) in [("", "has `` where a number should be"), ("1001", "past its range of 1000")] {
        tree.write(ENERGY, content);
        assert!(counting.try_read().unwrap_err().cause.ends_with(fault));
    }
    tree.write(ENERGY, "107");
    assert_eq!(counting.read(), [7]);
}

#[test]
fn energy_that_only_root_may_read_says_so() {
    alone(|| {
        let tree = one_package(1000);
        let error = tree.without_rights_to(ENERGY, || tree.failure("powercap"));
        assert_eq!(error.kind, ErrorKind::Forbidden);
        assert!(error.cure.unwrap().contains("only root may read energy_uj"));
    });
}

#[test]
fn threads_run_only_while_a_counter_is_open_and_take_no_signals() {
    alone(|| {
        let tree = one_package(1000);
        tree.catalog().component("powercap").unwrap().check().unwrap();
        let _level = tree.open(&["ENABLED:ZONE0"]).unwrap();
        assert_eq!(own_threads().len(), 0);
        for value in [200, 300] {
            let counting = tree.open(&["ENERGY_UJ:ZONE0"]).unwrap();
            pass_through(&tree, &[value]);
            // All but SIGKILL, SIGSTOP and the C library's own two.
            wait_until(|| own_threads().iter().filter(|it| it.contains("SigBlk:\tfffffffe7ffbfeff")).count() == 2);
            drop(counting);
            wait_until(|| own_threads().is_empty());
        }
    });
}

#[test]
fn a_forked_child_follows_wraps_on_its_own() {
    alone(|| {
        let tree = one_package(1000);
        let mut counting = tree.open(&["ENERGY_UJ:ZONE0"]).unwrap();
        pass_through(&tree, &[200]);
        in_forked_child(|| {
            assert_eq!(counting.read(), [100]);
            pass_through(&tree, &[900, 300, 999, 100]);
            assert_eq!(counting.read(), [2000]);
        });
    });
}

#[test]
#[allow(unsafe_code)]
fn the_process_ends_with_its_last_own_thread() {
    alone(|| {
        let tree = one_package(1000);
        in_forked_child(|| {
            let _counting = tree.open(&["ENERGY_UJ:ZONE0"]).unwrap();
            // SAFETY: ends this thread, the child's main one, as `pthread_exit` does; nothing refers to its stack.
            unsafe { libc::syscall(libc::SYS_exit, 0) };
        });
    });
}
