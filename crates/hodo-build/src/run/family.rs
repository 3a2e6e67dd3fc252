//! hodo's descendants, from /proc.

use std::collections::{HashMap, HashSet};
use std::fs;

use procfs::FromRead;
use procfs::process::Stat;

#[derive(Default)]
pub struct Family {
    /// A login node has thousands of other processes. Each is read once.
    strangers: HashSet<i32>,
}

impl Family {
    pub fn members(&mut self) -> HashMap<i32, Stat> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let all: HashSet<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        self.strangers.retain(|pid| all.contains(pid));
        let mut unsorted: HashMap<_, _> =
            all.difference(&self.strangers).filter_map(|&pid| Some((pid, read(pid)?))).collect();
        let own = std::process::id() as i32;
        let mut members = HashMap::new();
        loop {
            let is_child = |_: &i32, process: &mut Stat| process.ppid == own || members.contains_key(&process.ppid);
            let children: Vec<_> = unsorted.extract_if(is_child).collect();
            if children.is_empty() {
                break;
            }
            members.extend(children);
        }
        // One whose parent has just ended may be hodo's at the next look.
        let is_stranger = |process: &Stat| {
            process.ppid == 0 || self.strangers.contains(&process.ppid) || unsorted.contains_key(&process.ppid)
        };
        let orphans: HashSet<_> =
            unsorted.iter().filter(|(_, process)| !is_stranger(process)).map(|(&pid, _)| pid).collect();
        let has_orphan_above = |pid: &i32| {
            let line = std::iter::successors(Some(*pid), |pid| unsorted.get(pid).map(|process| process.ppid));
            line.take(unsorted.len()).any(|pid| orphans.contains(&pid))
        };
        self.strangers.extend(unsorted.keys().copied().filter(|pid| !has_orphan_above(pid)));
        members
    }
}

fn text(pid: i32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default()).into()
}

fn read(pid: i32) -> Option<Stat> {
    Stat::from_file(format!("/proc/{pid}/stat")).ok()
}

pub fn has_ended(process: &Stat) -> bool {
    process.state == 'Z'
}

/// Each is 0 if its leader is outside this PID namespace, as in a container. rustix's `Pid` cannot hold that.
pub fn own_session_and_group() -> (i32, i32) {
    read(std::process::id() as i32).map_or((0, 0), |own| (own.session, own.pgrp))
}

pub fn arguments(pid: i32) -> Vec<String> {
    text(pid, "cmdline").split_terminator('\0').map(Into::into).collect()
}

/// The bytes that the process has in memory, and the most that it has had.
pub fn memory(pid: i32) -> (u64, u64) {
    let status = text(pid, "status");
    let field = |name: &str| status.split_once(name)?.1.split_whitespace().next()?.parse::<u64>().ok();
    (field("VmRSS:").unwrap_or(0) << 10, field("VmHWM:").unwrap_or(0) << 10)
}
