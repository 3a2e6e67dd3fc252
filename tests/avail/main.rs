//! `hodo avail` and PAPI's listing commands, on this machine and on made-up ones.

mod listing;
mod papi;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use support::{Sandbox, prefix, stdout, succeed, text};

const NET_DEV: &str = "Inter-|   Receive |  Transmit\n face |bytes packets|bytes packets\n  \
                       ib0: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n";
const CPUINFO: &str = "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 143\n\
                       model name\t: Xeon \x1b[31m\nstepping\t: 8\n";

/// A Sapphire Rapids with one network interface and no other source.
fn small_node() -> Sandbox {
    let sandbox = Sandbox::new();
    let files = [
        ("proc/net/dev", NET_DEV),
        ("proc/cpuinfo", CPUINFO),
        ("sys/devices/system/cpu/online", "0-1\n"),
        ("sys/devices/system/cpu/cpu0/topology/core_siblings_list", "0-1\n"),
        ("sys/devices/system/cpu/cpu0/topology/thread_siblings_list", "0-1\n"),
        ("sys/devices/system/cpu/cpu0/cache/index0/level", "2\n"),
        ("sys/devices/system/cpu/cpu0/cache/index0/type", "Unified\n"),
        ("sys/devices/system/cpu/cpu0/cache/index0/size", "1280K\n"),
        ("sys/devices/system/node/online", "0\n"),
        ("sys/devices/system/node/node0/cpulist", "0-1,5\n"),
    ];
    files.iter().for_each(|(path, content)| _ = sandbox.write(path, content));
    sandbox
}

/// An installed command, given as one line, on the real machine.
fn command(sandbox: &Sandbox, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = sandbox.command(prefix().join("bin").join(words.next().unwrap()));
    command.args(words).env_remove("PAPI_DISABLE_COMPONENTS");
    command
}

/// The same, with the sandbox as its sysroot.
fn on_node(node: &Sandbox, line: &str) -> Command {
    let mut command = command(node, line);
    command.env("HODO_SYSROOT", node.path(""));
    command
}

fn json(command: &mut Command) -> serde_json::Value {
    serde_json::from_str(&stdout(command.args(["--format", "json"]))).unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[test]
fn a_closed_pipe_is_no_error() {
    for line in ["hodo avail all", "papi_avail", "papi_native_avail", "papi_component_avail", "papi_command_line"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(text(&succeed(command(&Sandbox::new(), line).stdout(writer)).stderr), "");
    }
}

#[test]
fn the_machines_text_cannot_command_a_terminal() {
    for line in ["hodo avail", "hodo avail hardware", "papi_avail"] {
        assert_has(&stdout(&mut on_node(&small_node(), line)), "Xeon \\u{1b}[31m");
    }
}
