//! `tests/gpu/components.rs` reads the same events from a double of the library.

use super::*;
use crate::ErrorKind;
use crate::files::testing::Tree;

const DEVICE: &str = "sys/class/drm/card1/device";

fn metrics(revision: u8, offset: usize, counts: u64) -> Vec<u8> {
    let mut table = vec![0xff; 128];
    table[2..4].copy_from_slice(&[1, revision]);
    table[offset..offset + 8].copy_from_slice(&counts.to_le_bytes());
    table
}

/// A server's own graphics, and an MI300, which lacks the edge sensor and the mean power.
fn machine() -> Tree {
    let tree = Tree::new();
    tree.write("sys/class/drm/card0/device/vendor", "0x1a03\n");
    tree.write("sys/class/drm/card1-DP-1/device/vendor", "0x1002\n");
    for (file, content) in [
        ("vendor", "0x1002\n"),
        ("gpu_busy_percent", "87\n"),
        ("mem_info_vram_used", "4096\n"),
        ("pp_dpm_sclk", "S: 95Mhz\n0: 500Mhz \n1: 2100Mhz *\n"),
        ("ras/umc_err_count", "ue: 1\nce: 12\n"),
        ("hwmon/hwmon7/power1_input", "540000000\n"),
        ("hwmon/hwmon7/temp2_label", "junction\n"),
        ("hwmon/hwmon7/temp2_input", "-1500\n"),
    ] {
        tree.write(&format!("{DEVICE}/{file}"), content);
    }
    tree
}

#[test]
fn only_what_the_driver_has_is_listed_and_it_reads_in_the_librarys_units() {
    let tree = machine();
    let names: Vec<_> = tree.names("rocm_smi").iter().map(|name| format!("rocm_smi:::{name}")).collect();
    let values = tree.open(&names.iter().map(String::as_str).collect::<Vec<_>>()).unwrap().read();
    let found =
        tree.names("rocm_smi").into_iter().zip(values).map(|(name, value)| format!("{name} {}\n", value as i64));
    let expected = "busy_percent:device=0 87\ncurrent_socket_power:device=0 540000000\nmem_usage_VRAM:device=0 4096\n\
        temp_current:device=0:sensor=1 -1500\ngpu_clk_freq_System:device=0:current 2100000000\n\
        gpu_clk_freq_System:device=0:count 3\necc_count_correctable:device=0:block=UMC 12\n\
        ecc_count_uncorrectable:device=0:block=UMC 1\nvendor_id:device=0 4098\nNUMDevices 1\n";
    assert_eq!(found.collect::<String>(), expected);
}

#[test]
fn energy_is_read_from_known_revisions_only() {
    let (tree, name, file) = (machine(), "rocm_smi:::energy_count:device=0", format!("{DEVICE}/gpu_metrics"));
    for (revision, offset) in [(3, 24), (4, 24), (5, 88), (6, 16), (7, 24), (8, 24)] {
        tree.write(&file, metrics(revision, offset, 1000));
        let mut counting = tree.open(&[name]).unwrap();
        tree.write(&file, metrics(revision, offset, 2000));
        assert_eq!(counting.read(), [15_300], "{revision}");
    }
    for (table, cause) in
        [(metrics(9, 24, 1), "revision 1.9"), (metrics(3, 24, u64::MAX), "does not count"), (vec![1], "0.0")]
    {
        tree.write(&file, table);
        assert!(tree.catalog().find(name).unwrap_err().cause.contains(cause), "{cause}");
    }
}

#[test]
fn a_failed_read_is_an_error_and_so_is_a_machine_without_a_gpu() {
    let tree = machine();
    let mut counting = tree.open(&["busy_percent:device=0"]).unwrap();
    tree.write(&format!("{DEVICE}/gpu_busy_percent"), "");
    assert_eq!(counting.try_read().unwrap_err().kind, ErrorKind::System);
    assert_eq!(Tree::new().failure("rocm_smi").cause, "there is no AMD GPU in /sys/class/drm");
}

#[test]
fn visible_devices_are_numbered_as_the_kernel_does() {
    let tree = Tree::new();
    for (node, bus) in [(0, 0), (1, 0xc1), (2, 0x03), (3, 0x83)] {
        let properties = format!("simd_count {bus}\nlocation_id {}\nunique_id {node}\n", bus << 8);
        tree.write(&format!("sys/class/kfd/kfd/topology/nodes/{node}/properties"), properties);
    }
    let gpus = [0x03, 0x83, 0xc1].map(|bus| Gpu { index: 0, model: "".into(), id: id(bus << 8), sensors: Vec::new() });
    let shown =
        |lists: [Option<&str>; 2]| shown(&Sysroot::new(tree.path("")), lists.map(|it| it.map(Into::into)), &gpus);
    assert_eq!(shown([Some("0"), None]).unwrap(), ["0000:c1:00"]);
    assert_eq!(shown([Some("GPU-0000000000000003,1"), Some("1")]).unwrap(), ["0000:03:00"]);
    assert_eq!(shown([None, None]).unwrap().len(), 3);
}
