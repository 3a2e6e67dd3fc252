use crate::files::testing::Tree;
use crate::{ErrorKind, Kind};

fn write(tree: &Tree, cap: &str, content: &str) {
    tree.write(&format!("sys/firmware/opal/powercap/system-powercap/powercap-{cap}"), content);
}

#[test]
fn caps_are_levels_in_watts() {
    let tree = Tree::new();
    [("min", "1945\n"), ("max", "3050\n"), ("current", "2500\n")]
        .into_iter()
        .for_each(|(cap, it)| write(&tree, cap, it));
    assert_eq!(tree.names("powercap_ppc"), ["MIN_POWER", "MAX_POWER", "CURRENT_POWER"]);
    let event = tree.event("powercap_ppc:::CURRENT_POWER");
    assert_eq!((event.unit.as_str(), event.kind), ("W", Kind::Level));
    let mut counting = tree.open(&["MIN_POWER", "MAX_POWER", "CURRENT_POWER"]).unwrap();
    assert_eq!(counting.read(), [1945, 3050, 2500]);
    write(&tree, "current", "2000\n");
    assert_eq!(counting.read(), [1945, 3050, 2000]);
    write(&tree, "max", "none\n");
    assert!(counting.try_read().unwrap_err().cause.ends_with("powercap-max has `none` where a number should be"));
}

#[test]
fn other_machines_are_told_what_it_needs() {
    let tree = Tree::new();
    let error = tree.failure("powercap_ppc");
    assert_eq!(error.kind, ErrorKind::Absent);
    assert!(error.cure.unwrap().contains("OPAL"));
    write(&tree, "other", "1\n");
    assert_eq!(tree.failure("powercap_ppc").cause, "the firmware shows no power cap");
}
