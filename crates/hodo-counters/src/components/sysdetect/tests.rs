use std::fs;

use super::hardware::{Cache, Content, Hardware, Node};
use crate::Sysroot;

fn detect(files: &[(&str, &str)]) -> Hardware {
    let directory = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = directory.path().join(path.replace('~', "sys/devices/system"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{text}\n")).unwrap();
    }
    Hardware::detect(&Sysroot::new(directory.path()))
}

#[test]
fn two_sockets_with_smt_and_a_node_of_memory_alone() {
    let info = "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 99\nmodel\t\t: 143\nmodel name\t: Xeon: Max\n\
                stepping\t: 0\ncpu MHz\t\t: 800.5\nflags\t\t: fpu hypervisor\n\nprocessor\t: 1\nmodel\t\t: 1";
    let hardware = detect(&[
        ("proc/cpuinfo", info),
        ("proc/meminfo", "MemTotal:  4096 kB\nMemFree: 1 kB"),
        ("~/cpu/online", "0-2,4"),
        ("~/cpu/cpu0/topology/core_siblings_list", "0-1,4"),
        ("~/cpu/cpu2/topology/core_siblings_list", "2"),
        ("~/cpu/cpu0/topology/thread_siblings_list", "0,4"),
        ("~/cpu/cpu1/topology/thread_siblings_list", "1"),
        ("~/cpu/cpu2/topology/thread_siblings_list", "2"),
        ("~/cpu/cpu0/cpufreq/cpuinfo_max_freq", "3500000"),
        ("~/cpu/cpu0/cache/index0/level", "2"),
        ("~/cpu/cpu0/cache/index0/type", "Unified"),
        ("~/cpu/cpu0/cache/index0/size", "2048K"),
        ("~/cpu/cpu0/cache/index0/coherency_line_size", "64"),
        ("~/cpu/cpu0/cache/index0/ways_of_associativity", "0"),
        ("~/cpu/cpu0/cache/index0/shared_cpu_list", "0,4"),
        ("~/node/online", "0,2"),
        ("~/node/node0/cpulist", "0-2,4"),
        ("~/node/node2/cpulist", ""),
        ("~/node/node2/meminfo", "Node 2 MemTotal:  1024 kB"),
    ]);
    assert_eq!(hardware.model_name.as_deref(), Some("Xeon: Max"));
    assert_eq!((hardware.family, hardware.model, hardware.stepping), (Some(99), Some(143), Some(0)));
    assert_eq!((hardware.sockets, hardware.cores, hardware.threads), (Some(2), Some(3), Some(4)));
    assert_eq!((hardware.min_mhz, hardware.max_mhz, hardware.mhz), (None, Some(3500), Some(800.5)));
    assert_eq!(hardware.memory_bytes, Some(4 << 20));
    let first = Node { id: 0, cpus: vec![0, 1, 2, 4], memory_bytes: None };
    assert_eq!(hardware.nodes, [first, Node { id: 2, cpus: vec![], memory_bytes: Some(1 << 20) }]);
    let (level, content, bytes) = (2, Content::Unified, Some(2 << 20));
    let cache = Cache { level, content, bytes, line_bytes: Some(64), ways: None, shared_by: Some(2) };
    assert_eq!(hardware.cache(2, Content::Data), Some(&cache));
    // This CPU's CPUID says nothing about that machine.
    assert_eq!((hardware.hypervisor.as_deref(), hardware.tlbs.len()), (Some("unknown"), 0));
}

#[test]
fn an_arm_core_is_named_from_its_register_or_from_cpuinfo() {
    let info = "processor\t: 0\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x3\nCPU part\t: 0xd0c\n\
                CPU revision\t: 1";
    for file in [("proc/cpuinfo", info), ("~/cpu/cpu0/regs/identification/midr_el1", "0x00000000413fd0c1")] {
        let hardware = detect(&[file]);
        assert_eq!((hardware.vendor.as_deref(), hardware.model_name.as_deref()), (Some("ARM"), Some("Neoverse N1")));
        assert_eq!((hardware.model, hardware.stepping, hardware.revision), (Some(0xd0c), Some(3), Some(1)));
    }
}

#[test]
fn what_is_missing_or_damaged_is_unknown() {
    let hardware = detect(&[("proc/cpuinfo", "model: x"), ("~/cpu/online", "0-1"), ("~/node/online", "?")]);
    assert_eq!((hardware.vendor, hardware.model, hardware.sockets, hardware.cores), (None, None, None, None));
    assert!(hardware.nodes.is_empty() && hardware.caches.is_empty() && hardware.hypervisor.is_none());
    assert_eq!(detect(&[]).threads, None);
}
