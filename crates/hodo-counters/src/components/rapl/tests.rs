//! A plain file stands for the device, so registers less than 8 apart share bytes.

use crate::files::testing::{Tree, alone};
use crate::{ErrorKind, Kind};

/// 1/8 W, 2^-14 J and 2^-10 s.
const UNITS: u64 = 0x000a_0e03;
const JOULE: u32 = 1 << 14;

/// A machine whose CPUs have these packages and cores.
fn machine(vendor: &str, family: u32, model: u32, cpus: &[(u32, u32)]) -> Tree {
    let tree = Tree::new();
    let identity =
        format!("processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\nmodel name\t: x\n");
    tree.write("proc/cpuinfo", identity);
    tree.write("sys/devices/system/cpu/cpufreq/boost", "1\n");
    tree.write("sys/devices/system/cpu/cpu99/online", "0\n");
    for (cpu, (package, core)) in cpus.iter().enumerate() {
        tree.write(&format!("sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id"), format!("{package}\n"));
        tree.write(&format!("sys/devices/system/cpu/cpu{cpu}/topology/core_id"), format!("{core}\n"));
    }
    tree
}

fn intel(model: u32) -> Tree {
    let tree = machine("GenuineIntel", 6, model, &[(0, 0), (0, 1), (1, 0)]);
    for device in ["dev/cpu/0/msr", "dev/cpu/2/msr"] {
        tree.write_at(device, 0x606, &UNITS.to_le_bytes());
        tree.write_at(device, 0x700, &[0]);
    }
    tree
}

fn set(tree: &Tree, cpu: u32, register: u64, ticks: u32) {
    tree.write_at(&format!("dev/cpu/{cpu}/msr"), register, &ticks.to_le_bytes());
}

#[test]
fn each_package_lists_the_domains_that_count() {
    let tree = intel(0x9e);
    [0x611, 0x639, 0x641, 0x619, 0x64d].into_iter().for_each(|register| set(&tree, 0, register, 1));
    let mut names = tree.names("rapl");
    names.retain(|name| name.contains("ENERGY:"));
    let domains = ["PACKAGE", "PP0", "PP1", "DRAM", "PSYS"].map(|domain| format!("{domain}_ENERGY:PACKAGE0"));
    assert_eq!(names, [&domains[..], &["PACKAGE_ENERGY:PACKAGE1".into()]].concat());
    let mut counting = tree.open(&names.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
    assert_eq!(counting.read(), [0; 6]);
    [0x611, 0x639, 0x641, 0x619, 0x64d]
        .into_iter()
        .zip(1..)
        .for_each(|(register, n)| set(&tree, 0, register, 1 + n * JOULE));
    set(&tree, 2, 0x611, 6 * JOULE);
    assert_eq!(counting.read(), [1, 2, 3, 4, 5, 6].map(|joules| joules * 1_000_000_000));
    assert_eq!(tree.event("rapl:::PACKAGE_ENERGY:PACKAGE1").unit, "nJ");
}

#[test]
fn some_models_have_units_of_their_own() {
    let cases = [
        (0x55, 0x619, "DRAM", 250_000_000),
        (0x8f, 0x619, "DRAM", 1_000_000_000),
        (0x8f, 0x64d, "PSYS", 16_384_000_000_000),
    ];
    for (model, register, domain, nanojoules) in cases {
        let tree = intel(model);
        set(&tree, 0, register, JOULE);
        let mut counting =
            tree.open(&[&format!("{domain}_ENERGY:PACKAGE0"), &format!("{domain}_ENERGY_CNT:PACKAGE0")]).unwrap();
        set(&tree, 0, register, 2 * JOULE);
        assert_eq!(counting.read(), [nanojoules, JOULE.into()]);
    }
}

#[test]
fn two_wraps_between_reads_are_counted() {
    let tree = intel(0x9e);
    let mut counting = tree.open(&["PACKAGE_ENERGY_CNT:PACKAGE0", "PACKAGE_ENERGY:PACKAGE0"]).unwrap();
    // One byte changes, so that the poller cannot see half a value.
    for top in [0xc0, 0x40, 0xd0, 0] {
        tree.write_at("dev/cpu/0/msr", 0x614, &[top]);
        tree.wait_for_poll("dev/cpu/0/msr", u64::from(top) << 24);
    }
    assert_eq!(counting.read(), [2 << 32, (2 << 18) * 1_000_000_000]);
}

#[test]
fn ratings_come_as_reals_and_as_counts() {
    let tree = intel(0x55);
    tree.write_at("dev/cpu/0/msr", 0x614, &(1201_u64 | 400 << 16 | 2400 << 32 | 32 << 48).to_le_bytes());
    let names = ["THERMAL_SPEC", "MINIMUM_POWER", "MAXIMUM_POWER", "MAXIMUM_TIME_WINDOW"];
    let read =
        |suffix| tree.open(&names.map(|name| format!("{name}{suffix}")).each_ref().map(String::as_str)).unwrap().read();
    assert_eq!(read(":PACKAGE0"), [150.125, 50.0, 300.0, 0.03125].map(f64::to_bits));
    assert_eq!(read("_CNT:PACKAGE0"), [1201, 400, 2400, 32]);
    assert_eq!(tree.event("THERMAL_SPEC:PACKAGE0").kind, Kind::Real);
}

#[test]
fn amds_cores_are_added_up_once_each() {
    let tree = machine("AuthenticAMD", 0x1a, 2, &[(0, 0), (0, 1), (0, 0), (0, 1)]);
    // The second byte is the unit, 2^-16 J, and the core's lowest; the third is the package's lowest.
    let set = |cpu, third| {
        tree.write_at(&format!("dev/cpu/{cpu}/msr_safe"), 0xc001_0299, &[3, 16, third, 0, 0, 0, 0, 0, 0, 0])
    };
    (0..4).for_each(|cpu| set(cpu, 0));
    let names = tree.names("rapl");
    let expected = ["PACKAGE_ENERGY", "PACKAGE_ENERGY_CNT", "PP0_ENERGY", "PP0_ENERGY_CNT"];
    assert_eq!(names, expected.map(|name| format!("{name}:PACKAGE0")));
    let mut counting = tree.open(&[&names[0], &names[3]]).unwrap();
    (0..4).for_each(|cpu| set(cpu, [128, 3][cpu % 2]));
    assert_eq!(counting.read(), [1_953_125, (128 + 3) << 8]);
}

#[test]
fn failures_have_causes_and_cures() {
    assert!(machine("AuthenticAMD", 0x15, 1, &[(0, 0)]).failure("rapl").cause.contains("since Zen"));
    let tree = machine("GenuineIntel", 6, 0x55, &[(0, 0)]);
    assert!(tree.failure("rapl").cure.unwrap().contains("modprobe msr"));
    for content in [&[][..], &[0; 0x700]] {
        tree.write("dev/cpu/0/msr", content);
        let error = tree.failure("rapl");
        assert_eq!((error.kind, error.cure.unwrap().as_str()), (ErrorKind::Absent, "most virtual machines have none"));
    }
}

#[test]
fn a_device_that_only_root_may_read_says_so() {
    alone(|| {
        let tree = intel(0x55);
        let error = tree.without_rights_to("dev/cpu/0/msr", || tree.failure("rapl"));
        assert_eq!(error.kind, ErrorKind::Forbidden);
        assert!(error.cure.unwrap().contains("msr-safe"));
    });
}
