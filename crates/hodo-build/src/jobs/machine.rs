//! The memory and processors that this process may use.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub struct Machine {
    pub processors: usize,
    /// Nothing, if neither /proc nor a cgroup tells.
    pub memory_bytes: Option<u64>,
    pub limited_by_cgroup: bool,
}

impl Machine {
    pub fn read() -> Self {
        let in_mask = rustix::thread::sched_getaffinity(None).map(|mask| mask.count() as usize);
        let in_mask = in_mask.or_else(|_| std::thread::available_parallelism().map(usize::from)).unwrap_or(1);
        let quota = cgroups("cpu").iter().filter_map(|group| processors_of(group)).min();
        let free = field(&root().join("proc/meminfo"), "MemAvailable:").map(|kibibytes| kibibytes << 10);
        let allowed = cgroups("memory").iter().filter_map(|group| memory_of(group)).min();
        let memory_bytes = free.into_iter().chain(allowed).min();
        Self {
            processors: in_mask.min(quota.unwrap_or(usize::MAX)).max(1),
            memory_bytes,
            limited_by_cgroup: memory_bytes != free,
        }
    }
}

/// How many processes of this cgroup the kernel has killed for memory.
pub fn memory_kills() -> Option<u64> {
    let own = |group: &PathBuf| {
        ["memory.events", "memory.oom_control"].iter().find_map(|name| field(&group.join(name), "oom_kill"))
    };
    cgroups("memory").iter().find_map(own)
}

fn root() -> PathBuf {
    std::env::var_os("HODO_SYSROOT").filter(|root| !root.is_empty()).unwrap_or("/".into()).into()
}

fn read(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into()
}

/// Nothing for `max` and -1, which mean no limit.
fn number(file: &Path, index: usize) -> Option<u64> {
    read(file).split_whitespace().nth(index)?.parse().ok()
}

fn field(file: &Path, name: &str) -> Option<u64> {
    read(file).split_whitespace().skip_while(|word| *word != name).nth(1)?.parse().ok()
}

/// The folders of this process's cgroups, of either version, and of their ancestors.
fn cgroups(controller: &str) -> Vec<PathBuf> {
    let (groups, mounts) = (read(&root().join("proc/self/cgroup")), read(&root().join("proc/self/mountinfo")));
    let has_controller = |list: &str| list.split(',').any(|name| name == controller);
    let mounted = |mount: &str| {
        let (place, kind) = mount.split_once(" - ")?;
        let (place, kind): (Vec<_>, Vec<_>) = (place.split(' ').collect(), kind.split(' ').collect());
        let is_ours = |list: &str| match kind[..] {
            ["cgroup2", ..] => list.is_empty(),
            ["cgroup", _, options, ..] => has_controller(options) && has_controller(list),
            _ => false,
        };
        let (_, path) = groups
            .lines()
            .filter_map(|line| line.split_once(':')?.1.split_once(':'))
            .find(|(list, _)| is_ours(list))?;
        // A container sees only its own part of the tree.
        let [top, point] = [place.get(3)?, place.get(4)?].map(|path| path.replace(r"\040", " ").replace(r"\134", r"\"));
        let below = Path::new(path).strip_prefix(top).ok()?;
        let point = root().join(point.trim_start_matches('/'));
        Some(below.ancestors().map(|path| point.join(path)).collect::<Vec<_>>())
    };
    mounts.lines().filter_map(mounted).flatten().collect()
}

fn memory_of(group: &Path) -> Option<u64> {
    let value = |name: &&str| number(&group.join(name), 0);
    let limit = ["memory.max", "memory.high", "memory.limit_in_bytes"].iter().filter_map(value).min()?;
    let used = ["memory.current", "memory.usage_in_bytes"].iter().find_map(value).unwrap_or(0);
    // The kernel drops cached files before it kills.
    let statistic = |name: &str| field(&group.join("memory.stat"), name);
    let cached =
        ["active_file", "inactive_file"].map(|name| statistic(&format!("total_{name}")).or_else(|| statistic(name)));
    Some(limit.saturating_sub(used.saturating_sub(cached.into_iter().flatten().sum())))
}

fn processors_of(group: &Path) -> Option<usize> {
    let value = |name: &str, index| number(&group.join(name), index);
    let quota = value("cpu.max", 0).or_else(|| value("cpu.cfs_quota_us", 0))?;
    let period = value("cpu.max", 1).or_else(|| value("cpu.cfs_period_us", 0))?;
    Some(quota.div_ceil(period.max(1)) as usize)
}
