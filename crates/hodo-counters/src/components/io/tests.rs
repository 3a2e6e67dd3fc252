use std::fs::File;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::Barrier;

use crate::files::testing::{Counting, Tree, alone, in_forked_child};
use crate::{ErrorKind, Scope, Target};

const NAMES: [&str; 7] = ["rchar", "wchar", "syscr", "syscw", "read_bytes", "write_bytes", "cancelled_write_bytes"];
const CALLS: [&str; 4] = ["io:::rchar", "io:::wchar", "io:::syscr", "io:::syscw"];

/// Line `n`, counted from 1, holds `n` times the factor.
fn write(tree: &Tree, path: &str, factor: u64) {
    tree.write(path, NAMES.iter().zip(1..).map(|(name, n)| format!("{name}: {}\n", n * factor)).collect::<String>());
}

/// Reads 1,000 bytes in one call, and writes 300 in each of two.
fn do_known_io() {
    File::open("/dev/zero").unwrap().read_exact(&mut [0; 1000]).unwrap();
    let mut sink = File::create("/dev/null").unwrap();
    (0..2).for_each(|_| sink.write_all(&[0; 300]).unwrap());
}

#[test]
fn each_name_reads_its_line_for_each_target() {
    let tree = Tree::new();
    let files = ["proc/self/io", "proc/self/task/7/io", "proc/self/task/8/io", "proc/42/io"];
    files.into_iter().zip([100, 10, 20, 5]).for_each(|(path, factor)| write(&tree, path, factor));
    assert_eq!(tree.names("io"), NAMES);
    assert_eq!(tree.event("io:::rchar").scope, Scope::Process);
    let targets = [Target::Thread, Target::Process, Target::Children, Target::Attached(42)];
    let open = targets.map(|target| Counting::open(&tree.catalog(), &NAMES, target).unwrap());
    files.into_iter().zip([110, 11, 22, 8]).for_each(|(path, factor)| write(&tree, path, factor));
    for (mut counting, factor) in open.into_iter().zip([10, 10, 7, 3]) {
        assert_eq!(counting.read(), (1..=7).map(|n| n * factor).collect::<Vec<_>>());
    }
}

#[test]
fn failures_have_their_causes() {
    let tree = Tree::new();
    assert!(tree.failure("io").cure.unwrap().contains("CONFIG_TASK_IO_ACCOUNTING"));
    tree.write("proc/self/io", "rchar: 1\n");
    assert!(tree.failure("io").cause.ends_with("has no line for wchar"));
    write(&tree, "proc/self/io", 1);
    let kind = |target| Counting::open(&tree.catalog(), &NAMES, target).err().unwrap().kind;
    assert_eq!([kind(Target::Cpu(0)), kind(Target::Attached(9))], [ErrorKind::Unsupported, ErrorKind::Absent]);
}

#[test]
fn this_process_counts_exactly_without_the_reads_of_any_thread() {
    alone(|| {
        let step = Barrier::new(4);
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    let mut counting = Counting::on_this_machine(&CALLS, Target::Thread).unwrap();
                    step.wait();
                    step.wait();
                    (0..300).for_each(|_| _ = counting.read());
                    step.wait();
                    step.wait();
                });
            }
            step.wait();
            let mut counting = Counting::on_this_machine(&CALLS, Target::Process).unwrap();
            step.wait();
            do_known_io();
            let seen: Vec<_> = (0..300).map(|_| counting.read()).collect();
            step.wait();
            step.wait();
            assert_eq!(seen, vec![[1000, 600, 1, 2]; 300]);
        });
    });
}

#[test]
fn children_count_once_they_are_reaped_and_the_parent_never() {
    alone(|| {
        let mut counting = Counting::on_this_machine(&CALLS, Target::Children).unwrap();
        do_known_io();
        assert_eq!(counting.read(), [0; 4]);
        in_forked_child(do_known_io);
        assert_eq!(counting.read(), [1000, 600, 1, 2]);
    });
}

#[test]
fn a_forked_child_counts_on() {
    alone(|| {
        let mut counting = Counting::on_this_machine(&CALLS, Target::Thread).unwrap();
        do_known_io();
        counting.read();
        in_forked_child(|| {
            do_known_io();
            assert_eq!(counting.read(), [2000, 1200, 2, 4]);
        });
    });
}

#[test]
fn another_process_is_counted_until_it_is_gone() {
    let mut cat = Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut counting = Counting::on_this_machine(&["io:::wchar"], Target::Attached(cat.id())).unwrap();
    cat.stdin.as_mut().unwrap().write_all(&[1; 700]).unwrap();
    cat.stdout.as_mut().unwrap().read_exact(&mut [0; 700]).unwrap();
    crate::files::testing::wait_until(|| counting.read() == [700]);
    cat.wait().unwrap();
    assert_eq!(counting.try_read().unwrap_err().kind, ErrorKind::Absent);
}
