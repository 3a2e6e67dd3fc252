use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::files::OwnReads;
use crate::files::testing::{Counting, Tree, alone};
use crate::{ErrorKind, Options, Overflow, Scope, Target};

const HEADING: &str = "\
Inter-|   Receive                                                |  Transmit
 face |bytes    packets errs drop fifo frame compressed multicast|bytes    packets errs drop fifo colls carrier compressed
";

/// Column `n`, counted from 1, holds `n` times the interface's factor.
fn write(tree: &Tree, interfaces: &[(&str, u64)]) {
    let row = |&(name, factor): &(&str, u64)| {
        let numbers: Vec<_> = (1..=16).map(|column| (column * factor).to_string()).collect();
        format!("{name:>6}:{}\n", numbers.join(" "))
    };
    tree.write("proc/net/dev", HEADING.to_owned() + &interfaces.iter().map(row).collect::<String>());
}

#[test]
fn each_name_reads_its_column() {
    let tree = Tree::new();
    write(&tree, &[("lo", 5), ("ib0.8001", 1 << 40)]);
    let names = tree.names("net");
    let expected = "rx:bytes rx:packets rx:errors rx:dropped rx:fifo rx:frame rx:compressed rx:multicast \
                    tx:bytes tx:packets tx:errors tx:dropped tx:fifo tx:colls tx:carrier tx:compressed";
    assert_eq!(names[16..], expected.split(' ').map(|name| format!("ib0.8001:{name}")).collect::<Vec<_>>());
    let mut counting = tree.open(&names[16..].iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
    assert_eq!(counting.read(), [0; 16]);
    write(&tree, &[("new0", 1), ("ib0.8001", (1 << 40) + 1), ("lo", 9)]);
    assert_eq!(counting.read(), (1..=16).collect::<Vec<_>>());
    let event = tree.event("NET:::LO:RX:BYTES");
    assert_eq!((event.name.as_str(), event.unit.as_str(), event.scope), ("net:::lo:rx:bytes", "bytes", Scope::Machine));
}

#[test]
fn a_name_in_its_exact_case_wins_and_may_come_twice() {
    let tree = Tree::new();
    write(&tree, &[("eth", 0), ("ETH", 0)]);
    let mut counting = tree.open(&["ETH:rx:bytes", "eth:rx:bytes", "ETH:rx:bytes", "ETH:rx:bytes"]).unwrap();
    write(&tree, &[("eth", 1), ("ETH", 2)]);
    assert_eq!(counting.read(), [2, 1, 2, 2]);
}

#[test]
fn an_interface_that_is_made_anew_counts_on() {
    let tree = Tree::new();
    write(&tree, &[("eth0", 100)]);
    let mut counting = tree.open(&["eth0:rx:bytes"]).unwrap();
    write(&tree, &[("eth0", 130)]);
    assert_eq!(counting.read(), [30]);
    write(&tree, &[("lo", 1)]);
    assert!(counting.try_read().unwrap_err().cause.ends_with("no longer lists the interface eth0"));
    write(&tree, &[("eth0", 7)]);
    assert_eq!(counting.read(), [37]);
}

#[test]
fn a_missing_or_broken_file_is_an_error() {
    let tree = Tree::new();
    assert_eq!(tree.failure("net").kind, ErrorKind::Absent);
    tree.write("proc/net/dev", HEADING);
    assert!(tree.failure("net").cause.ends_with("lists no interface"));
    tree.write("proc/net/dev", "lo: 1 x\u{1b}y");
    let cause = tree.open(&["lo:rx:packets"]).err().unwrap().cause;
    assert!(cause.ends_with("y` where a number should be") && !cause.contains('\u{1b}'), "{cause}");
    assert_eq!(tree.open(&["lo:tx:bytes"]).err().unwrap().kind, ErrorKind::System);
    let mut counting = tree.open(&["lo:rx:bytes"]).unwrap();
    std::fs::remove_file(tree.path("proc/net/dev")).unwrap();
    assert_eq!(counting.try_read().unwrap_err().kind, ErrorKind::Absent);
}

#[test]
fn overflow_is_refused() {
    let tree = Tree::new();
    write(&tree, &[("lo", 1)]);
    let options = Options { overflows: vec![Overflow { event: 0, period: 1, signal: 1 }], ..Options::default() };
    let error = tree.catalog().open(&[tree.event("lo:rx:bytes")], &options).err().unwrap();
    assert_eq!(error.kind, ErrorKind::Unsupported);
}

#[test]
fn a_read_takes_the_file_once_and_keeps_no_descriptor() {
    alone(|| {
        let tree = Tree::new();
        write(&tree, &[("lo", 1)]);
        let descriptors = || std::fs::read_dir("/proc/self/fd").unwrap().count();
        let open_before = descriptors();
        let mut counting = tree.open(&["lo:rx:bytes", "lo:tx:bytes", "lo:tx:packets"]).unwrap();
        let before = OwnReads::so_far().bytes;
        counting.read();
        assert_eq!(OwnReads::so_far().bytes - before, std::fs::metadata(tree.path("proc/net/dev")).unwrap().len());
        assert_eq!(descriptors(), open_before);
    });
}

#[test]
fn this_machine_counts_loopback_traffic_at_once() {
    let mut counting = Counting::on_this_machine(&["net:::lo:rx:bytes", "net:::lo:tx:bytes"], Target::Thread).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sender = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    sender.write_all(&[7; 5000]).unwrap();
    listener.accept().unwrap().0.read_exact(&mut [0; 5000]).unwrap();
    assert!(counting.read().iter().all(|&bytes| bytes >= 5000));
}
