use crate::ErrorKind;
use crate::files::testing::Tree;

fn write(tree: &Tree, file: &str, content: impl std::fmt::Display) {
    tree.write(&format!("sys/class/infiniband/mlx5_0/ports/{file}"), format!("{content}\n"));
}

fn port_with(files: &[&str]) -> Tree {
    let tree = Tree::new();
    write(&tree, "1/state", "4: ACTIVE");
    files.iter().for_each(|file| write(&tree, &format!("1/{file}"), 10));
    tree
}

#[test]
fn active_ports_have_papis_names() {
    let tree = port_with(&[
        "counters/port_rcv_data",
        "counters/port_xmit_packets",
        "hw_counters/out_of_buffer",
        "hw_counters/lifespan",
    ]);
    write(&tree, "2/state", "1: DOWN");
    write(&tree, "2/counters/port_rcv_data", 1);
    let names = ["mlx5_0_1_ext:out_of_buffer", "mlx5_0_1_ext:port_rcv_data", "mlx5_0_1:port_xmit_packets"];
    assert_eq!(tree.names("infiniband"), names);
    let mut counting = tree.open(&[names[0], names[1], names[2], "infiniband:::mlx5_0_1:port_rcv_data"]).unwrap();
    write(&tree, "1/hw_counters/out_of_buffer", 11);
    write(&tree, "1/counters/port_rcv_data", (1_u64 << 40) + 10);
    assert_eq!(counting.read(), [1, 1 << 40, 0, 1 << 40]);
    let (data, packets) = (tree.event(names[1]), tree.event(names[2]));
    assert_eq!([(&*data.unit, data.scale), (&*packets.unit, packets.scale)], [("bytes", 4.0), ("", 1.0)]);
}

#[test]
fn an_older_drivers_extended_counter_keeps_its_name() {
    let tree = port_with(&["counters/port_rcv_data", "counters_ext/port_rcv_data", "counters_ext/port_xmit_data_64"]);
    let names = ["mlx5_0_1_ext:port_rcv_data", "mlx5_0_1_ext:port_xmit_data_64", "mlx5_0_1:port_rcv_data"];
    assert_eq!(tree.names("infiniband"), names);
    assert_eq!(tree.event(names[1]).scale, 4.0);
    let mut counting = tree.open(&names).unwrap();
    write(&tree, "1/counters_ext/port_rcv_data", 15);
    assert_eq!(counting.read(), [5, 0, 0]);
}

#[test]
fn a_counter_at_its_ceiling_is_an_error_until_it_is_reset() {
    let ceilings = [
        ("local_link_integrity_errors", 15),
        ("link_downed", 255),
        ("symbol_error", 65535),
        ("port_xmit_data", u32::MAX),
    ];
    for (file, ceiling) in ceilings {
        let tree = port_with(&[&format!("counters/{file}")]);
        let mut counting = tree.open(&[&format!("mlx5_0_1:{file}")]).unwrap();
        let mut read_at = |value: u32| {
            write(&tree, &format!("1/counters/{file}"), value);
            counting.try_read()
        };
        assert_eq!(read_at(14), Ok(vec![4]));
        assert!(read_at(ceiling).unwrap_err().cause.contains(&format!("has stopped at {ceiling}")));
        assert_eq!(read_at(3), Ok(vec![7]));
    }
}

#[test]
fn a_wide_counter_passes_32_bits() {
    let tree = port_with(&["counters/port_xmit_data", "counters/unicast_rcv_packets"]);
    let mut counting = tree.open(&["mlx5_0_1_ext:port_xmit_data"]).unwrap();
    write(&tree, "1/counters/port_xmit_data", u32::MAX);
    assert_eq!(counting.read(), [u64::from(u32::MAX) - 10]);
}

#[test]
fn failures_have_their_causes() {
    assert_eq!(Tree::new().failure("infiniband").kind, ErrorKind::Absent);
    let tree = port_with(&[]);
    write(&tree, "1/counters/symbol_error", "N/A (no PMA)");
    assert!(tree.failure("infiniband").cause.contains("`N/A (no PMA)`"));
    write(&tree, "1/state", "2: INIT");
    assert_eq!(tree.failure("infiniband").cause, "no InfiniBand port is active and has counters");
}
