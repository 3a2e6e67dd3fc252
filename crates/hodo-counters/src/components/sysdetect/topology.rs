//! Sockets, cores, NUMA nodes and caches, as sysfs shows them.

use std::collections::BTreeSet;
use std::path::Path;

use super::hardware::{Cache, Content, Node};
use crate::{Sysroot, sysfs};

pub fn count<T>(items: &[T]) -> Option<u32> {
    u32::try_from(items.len()).ok().filter(|&count| count > 0)
}

/// The number of groups into which a list of siblings divides the CPUs. It reads one file for each group.
pub fn count_groups(root: &Sysroot, cpus: &[u32], list: &str) -> Option<u32> {
    let (mut seen, mut groups) = (BTreeSet::new(), 0);
    for cpu in cpus {
        if !seen.contains(cpu) {
            let siblings = sysfs::cpu_list(root.join(format!("sys/devices/system/cpu/cpu{cpu}/topology/{list}")));
            count(&siblings)?;
            seen.extend(siblings);
            groups += 1;
        }
    }
    (groups > 0).then_some(groups)
}

pub fn nodes(root: &Sysroot) -> Vec<Node> {
    let directory = root.join("sys/devices/system/node");
    let node = |id| Node {
        id,
        cpus: sysfs::cpu_list(directory.join(format!("node{id}/cpulist"))),
        memory_bytes: memory(&directory.join(format!("node{id}/meminfo"))),
    };
    sysfs::cpu_list(directory.join("online")).into_iter().map(node).collect()
}

pub fn memory(meminfo: &Path) -> Option<u64> {
    let text = sysfs::text(meminfo)?;
    text.split_whitespace().skip_while(|&word| word != "MemTotal:").nth(1)?.parse::<u64>().ok()?.checked_mul(1024)
}

pub fn caches(cpu: &Path) -> Vec<Cache> {
    let directories = (0..).map(|index| cpu.join(format!("cache/index{index}"))).take_while(|path| path.exists());
    let mut caches: Vec<_> = directories.filter_map(|directory| cache(&directory)).collect();
    caches.sort_by_key(|cache| (cache.level, cache.content));
    caches
}

fn cache(directory: &Path) -> Option<Cache> {
    let content = match sysfs::text(directory.join("type"))?.as_str() {
        "Data" => Content::Data,
        "Instruction" => Content::Instruction,
        "Unified" => Content::Unified,
        _ => return None,
    };
    let kibibytes = sysfs::text(directory.join("size")).and_then(|size| size.strip_suffix('K')?.parse::<u32>().ok());
    Some(Cache {
        level: sysfs::positive(directory.join("level"))?,
        content,
        bytes: kibibytes.filter(|&size| size > 0).map(|size| u64::from(size) * 1024),
        line_bytes: sysfs::positive(directory.join("coherency_line_size")),
        ways: sysfs::positive(directory.join("ways_of_associativity")),
        shared_by: count(&sysfs::cpu_list(directory.join("shared_cpu_list"))),
    })
}
