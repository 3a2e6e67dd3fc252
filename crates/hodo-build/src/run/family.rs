//! hodo's descendants, from /proc.

use std::collections::{HashMap, HashSet};
use std::fs;

/// The fields of /proc/PID/stat after the name, counted from the state.
const PARENT: usize = 1;
const GROUP: usize = 2;
const SESSION: usize = 3;
const START: usize = 19;

pub struct Process {
    pub name: String,
    pub parent: i32,
    pub group: i32,
    pub session: i32,
    /// In clock ticks since boot.
    pub start: u64,
    pub has_ended: bool,
}

#[derive(Default)]
pub struct Family {
    /// A login node has thousands of other processes. Each is read once.
    strangers: HashSet<i32>,
}

impl Family {
    pub fn members(&mut self) -> HashMap<i32, Process> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let all: HashSet<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        self.strangers.retain(|pid| all.contains(pid));
        let mut unsorted: HashMap<_, _> =
            all.difference(&self.strangers).filter_map(|&pid| Some((pid, read(pid)?))).collect();
        let own = std::process::id() as i32;
        let mut members = HashMap::new();
        loop {
            let is_child =
                |_: &i32, process: &mut Process| process.parent == own || members.contains_key(&process.parent);
            let children: Vec<_> = unsorted.extract_if(is_child).collect();
            if children.is_empty() {
                break;
            }
            members.extend(children);
        }
        // One whose parent has just ended may be hodo's at the next look.
        let is_stranger = |process: &Process| {
            process.parent == 0 || self.strangers.contains(&process.parent) || unsorted.contains_key(&process.parent)
        };
        let orphans: HashSet<_> =
            unsorted.iter().filter(|(_, process)| !is_stranger(process)).map(|(&pid, _)| pid).collect();
        let has_orphan_above = |pid: &i32| {
            let line = std::iter::successors(Some(*pid), |pid| unsorted.get(pid).map(|process| process.parent));
            line.take(unsorted.len()).any(|pid| orphans.contains(&pid))
        };
        self.strangers.extend(unsorted.keys().copied().filter(|pid| !has_orphan_above(pid)));
        members
    }
}

fn text(pid: i32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default()).into()
}

fn read(pid: i32) -> Option<Process> {
    let stat = text(pid, "stat");
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<_> = rest.split(' ').collect();
    let id = |index: usize| fields.get(index)?.parse().ok();
    Some(Process {
        name: name.into(),
        parent: id(PARENT)?,
        group: id(GROUP)?,
        session: id(SESSION)?,
        start: fields.get(START)?.parse().ok()?,
        has_ended: fields[0] == "Z",
    })
}

/// Each is 0 if its leader is outside this PID namespace, as in a container. rustix's `Pid` cannot hold that.
pub fn own_session_and_group() -> (i32, i32) {
    read(std::process::id() as i32).map_or((0, 0), |own| (own.session, own.group))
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
