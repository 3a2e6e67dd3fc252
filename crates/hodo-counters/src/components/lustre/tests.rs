use crate::ErrorKind;
use crate::files::testing::Tree;

const OLD: &str = "proc/fs/lustre/llite/scratch-ffff8800aa";
const NEW: &str = "sys/kernel/debug/lustre/llite/my-home-ffff9900bb";
const HEADING: &str = "snapshot_time             1700000000.123456789 secs.nsecs\n";

fn write(tree: &Tree, mount: &str, file: &str, rows: &str) {
    tree.write(&format!("{mount}/{file}"), format!("{HEADING}{rows}"));
}

#[test]
fn old_and_new_clients_are_read() {
    let tree = Tree::new();
    write(&tree, OLD, "stats", "read_bytes   2 samples [bytes] 1 99 100\n");
    write(&tree, OLD, "read_ahead_stats", "hits   9 samples [pages]\nread but discarded   4 samples [pages]\n");
    write(&tree, NEW, "stats", "");
    write(&tree, NEW, "read_ahead_stats", "");
    tree.write("sys/fs/lustre/llite/my-home-ffff9900bb/uuid", "1\n");
    let names = tree.names("lustre");
    let suffixes = ["llread", "llwrite", "wrong_readahead"];
    let expected = ["my-home-ffff9900bb", "scratch-ffff8800aa"].map(|mount| suffixes.map(|it| format!("{mount}_{it}")));
    assert_eq!(names, expected.concat());
    let mut counting = tree.open(&names.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
    assert_eq!(counting.read(), [0; 6]);

    let rows = "osc_read_bytes 1 samples [bytes] 1 1 1\nread_bytes 3 samples [bytes] 1 99 150\n\
                write_bytes 1 samples [bytes] 70 70 70\n";
    write(&tree, OLD, "stats", rows);
    write(&tree, OLD, "read_ahead_stats", "read but discarded   6 samples [pages]\n");
    let rows = "read_bytes 2 samples [bytes] 10 20 30 500\nwrite_bytes 1 samples [bytes] 8 8 8 64\nread 2 samples [usecs] 1 2 3 5\n";
    write(&tree, NEW, "stats", rows);
    write(&tree, NEW, "read_ahead_stats", "read_but_discarded   5 samples [pages]\n");
    assert_eq!(counting.read(), [30, 8, 5, 50, 70, 2]);
}

#[test]
fn cleared_statistics_count_on() {
    let tree = Tree::new();
    write(&tree, OLD, "stats", "read_bytes 1 samples [bytes] 100 100 100\n");
    let mut counting = tree.open(&["lustre:::scratch-ffff8800aa_llread"]).unwrap();
    write(&tree, OLD, "stats", "read_bytes 1 samples [bytes] 9 9 9\n");
    assert_eq!(counting.read(), [9]);
    tree.write(&format!("{OLD}/stats"), "");
    assert!(counting.try_read().unwrap_err().cause.ends_with("does not hold Lustre's statistics"));
}

#[test]
fn the_file_system_names_its_only_mount() {
    let tree = Tree::new();
    write(&tree, NEW, "stats", "");
    assert_eq!(tree.event("lustre:::my-home_llwrite").name, "lustre:::my-home_llwrite");
    let mut counting = tree.open(&["lustre:::my-home_llwrite"]).unwrap();
    write(&tree, NEW, "stats", "write_bytes 1 samples [bytes] 8 8 8 64\n");
    assert_eq!(counting.read(), [8]);
    write(&tree, "sys/kernel/debug/lustre/llite/my-home-ffff9900cc", "stats", "");
    assert_eq!(tree.open(&["lustre:::my-home_llwrite"]).err().unwrap().kind, ErrorKind::Unknown);
}

#[test]
fn no_mount_and_no_access_are_told_apart() {
    let tree = Tree::new();
    assert_eq!(tree.failure("lustre").to_string(), "no Lustre file system is mounted; mount a Lustre file system");
    tree.write("sys/fs/lustre/llite/scratch-ffff8800aa/uuid", "1\n");
    let error = tree.failure("lustre");
    assert_eq!(error.kind, ErrorKind::Forbidden);
    assert!(error.cure.unwrap().contains("debugfs"));
}
