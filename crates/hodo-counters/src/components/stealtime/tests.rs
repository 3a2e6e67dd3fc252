use crate::files::testing::{Counting, Tree};
use crate::{ErrorKind, Target};

fn write(tree: &Tree, rows: &[(&str, u64)]) {
    let rows: String = rows.iter().map(|(label, steal)| format!("{label} 1 2 3 4 5 6 7 {steal} 9 10\n")).collect();
    tree.write("proc/stat", rows + "intr 1 0 0\nctxt 5\n");
}

#[test]
fn ticks_become_microseconds_and_a_cpu_keeps_its_name_when_others_are_offline() {
    let tree = Tree::new();
    write(&tree, &[("cpu ", 60), ("cpu0", 10), ("cpu10", 30), ("cpu1", 20)]);
    assert_eq!(tree.names("stealtime"), ["TOTAL", "CPU1", "CPU11", "CPU2"]);
    assert_eq!(tree.event("stealtime:::TOTAL").unit, "us");
    let mut counting = tree.open(&["stealtime:::TOTAL", "stealtime:::CPU2", "stealtime:::CPU11"]).unwrap();
    assert_eq!(counting.read(), [0; 3]);
    write(&tree, &[("cpu ", 65), ("cpu10", 33), ("cpu1", 22)]);
    assert_eq!(counting.read(), [50_000, 20_000, 30_000]);
    write(&tree, &[("cpu ", 65), ("cpu10", 33)]);
    assert!(counting.try_read().unwrap_err().cause.ends_with("has no line for cpu1, which may be offline"));
}

#[test]
fn a_missing_file_or_column_is_an_error() {
    let tree = Tree::new();
    assert_eq!(tree.failure("stealtime").kind, ErrorKind::Absent);
    tree.write("proc/stat", "cpu  1 2 3 4 5 6 7\n");
    assert!(tree.failure("stealtime").cause.ends_with("has no column for stolen time"));
}

#[test]
fn this_machine_counts_no_more_than_its_file_says() {
    let ticks = || -> u64 {
        std::fs::read_to_string("/proc/stat").unwrap().split_whitespace().nth(8).unwrap().parse().unwrap()
    };
    let before = ticks();
    let stolen = Counting::on_this_machine(&["stealtime:::TOTAL"], Target::Thread).unwrap().read()[0];
    assert!(stolen <= (ticks() - before) * 10_000);
}
