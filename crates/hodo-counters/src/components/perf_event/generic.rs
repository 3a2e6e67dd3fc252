//! The events that the kernel offers under the same number on every CPU.

use hodo_perf::kind;

pub const CYCLES: u64 = 0;
pub const INSTRUCTIONS: u64 = 1;
pub const CONTEXT_SWITCHES: u64 = 3;

/// One generic event, under one of its names.
pub struct Generic {
    /// In capitals, without `perf::`.
    pub name: String,
    pub kind: u32,
    pub config: u64,
    pub description: String,
}

/// Each row has its names, the usual one first, and its description. Its place is its number.
type Table = &'static [(&'static [&'static str], &'static str)];

const SOFTWARE: Table = &[
    (&["CPU-CLOCK", "PERF_COUNT_SW_CPU_CLOCK"], "Time on a CPU, by the CPU's timer"),
    (&["TASK-CLOCK", "PERF_COUNT_SW_TASK_CLOCK"], "Time on a CPU, in the program or the kernel"),
    (&["PAGE-FAULTS", "FAULTS", "PERF_COUNT_SW_PAGE_FAULTS"], "Page faults"),
    (&["CONTEXT-SWITCHES", "CS", "PERF_COUNT_SW_CONTEXT_SWITCHES"], "Context switches"),
    (&["CPU-MIGRATIONS", "MIGRATIONS", "PERF_COUNT_SW_CPU_MIGRATIONS"], "Moves to another CPU"),
    (&["MINOR-FAULTS", "PERF_COUNT_SW_PAGE_FAULTS_MIN"], "Page faults served from memory"),
    (&["MAJOR-FAULTS", "PERF_COUNT_SW_PAGE_FAULTS_MAJ"], "Page faults that waited for storage"),
    (&["ALIGNMENT-FAULTS", "PERF_COUNT_SW_ALIGNMENT_FAULTS"], "Unaligned accesses that the kernel completed"),
    (&["EMULATION-FAULTS", "PERF_COUNT_SW_EMULATION_FAULTS"], "Instructions that the kernel emulated"),
    (&[], ""),
    (&[], ""),
    (&["CGROUP-SWITCHES", "PERF_COUNT_SW_CGROUP_SWITCHES"], "Context switches to a task of another cgroup"),
];

const HARDWARE: Table = &[
    (&["CYCLES", "CPU-CYCLES", "PERF_COUNT_HW_CPU_CYCLES"], "Core cycles"),
    (&["INSTRUCTIONS", "PERF_COUNT_HW_INSTRUCTIONS"], "Retired instructions"),
    (&["CACHE-REFERENCES", "PERF_COUNT_HW_CACHE_REFERENCES"], "Cache accesses; the level depends on the CPU"),
    (&["CACHE-MISSES", "PERF_COUNT_HW_CACHE_MISSES"], "Cache misses; the level depends on the CPU"),
    (&["BRANCHES", "BRANCH-INSTRUCTIONS", "PERF_COUNT_HW_BRANCH_INSTRUCTIONS"], "Retired branches"),
    (&["BRANCH-MISSES", "PERF_COUNT_HW_BRANCH_MISSES"], "Mispredicted branches"),
    (&["BUS-CYCLES", "PERF_COUNT_HW_BUS_CYCLES"], "Bus cycles"),
    (
        &["STALLED-CYCLES-FRONTEND", "IDLE-CYCLES-FRONTEND", "PERF_COUNT_HW_STALLED_CYCLES_FRONTEND"],
        "Cycles in which the front end delivered nothing",
    ),
    (
        &["STALLED-CYCLES-BACKEND", "IDLE-CYCLES-BACKEND", "PERF_COUNT_HW_STALLED_CYCLES_BACKEND"],
        "Cycles in which the back end accepted nothing",
    ),
    (&["REF-CYCLES", "PERF_COUNT_HW_REF_CPU_CYCLES"], "Cycles at the nominal frequency"),
];

const CACHES: Table = &[
    (&["L1-DCACHE", "PERF_COUNT_HW_CACHE_L1D"], "Level 1 data cache"),
    (&["L1-ICACHE", "PERF_COUNT_HW_CACHE_L1I"], "Level 1 instruction cache"),
    (&["LLC", "PERF_COUNT_HW_CACHE_LL"], "Last-level cache"),
    (&["DTLB", "PERF_COUNT_HW_CACHE_DTLB"], "Data TLB"),
    (&["ITLB", "PERF_COUNT_HW_CACHE_ITLB"], "Instruction TLB"),
    (&["BRANCH", "PERF_COUNT_HW_CACHE_BPU"], "Branch predictor"),
    (&["NODE", "PERF_COUNT_HW_CACHE_NODE"], "NUMA node"),
];

/// For each operation: its accesses, its misses, and libpfm4's mask.
const OPERATIONS: [[&str; 3]; 3] = [
    ["LOADS", "LOAD-MISSES", "READ"],
    ["STORES", "STORE-MISSES", "WRITE"],
    ["PREFETCHES", "PREFETCH-MISSES", "PREFETCH"],
];

impl Generic {
    pub fn is_clock(&self) -> bool {
        self.kind == kind::SOFTWARE && self.config <= 1
    }
}

/// Whether the event happens in the scheduler, so that counting user mode alone always gives 0.
pub fn happens_in_kernel(kind: u32, config: u64) -> bool {
    kind == kind::SOFTWARE && matches!(config, CONTEXT_SWITCHES | 4 | 11)
}

fn rows() -> impl Iterator<Item = (u32, u64, &'static [&'static str], &'static str)> {
    let of = |kind, table: Table| (0..).zip(table).map(move |(config, &(names, text))| (kind, config, names, text));
    of(kind::SOFTWARE, SOFTWARE).chain(of(kind::HARDWARE, HARDWARE))
}

fn cache_event(cache: usize, operation: usize, miss: bool) -> Generic {
    let ((names, description), what) = (CACHES[cache], OPERATIONS[operation][usize::from(miss)]);
    Generic {
        name: format!("{}-{what}", names[0]),
        kind: kind::CACHE,
        config: (cache | operation << 8 | usize::from(miss) << 16) as u64,
        description: format!("{description}: {}", what.to_lowercase().replace('-', " ")),
    }
}

/// Every event under its usual name, software first.
pub fn all() -> Vec<Generic> {
    let plain = rows().filter_map(|(_, _, names, _)| find(names.first()?));
    let exists = |cache, operation| !matches!((cache, operation), (1, 1) | (4 | 5, 1 | 2));
    let pairs = (0..CACHES.len()).flat_map(|cache| (0..3).map(move |operation| (cache, operation)));
    let caches = pairs.filter(|&(cache, operation)| exists(cache, operation));
    plain
        .chain(caches.flat_map(|(cache, operation)| [false, true].map(|miss| cache_event(cache, operation, miss))))
        .collect()
}

/// The names that [`all`] leaves out.
pub fn aliases() -> impl Iterator<Item = &'static str> {
    rows().flat_map(|(_, _, names, _)| names.iter().skip(1).copied())
}

pub fn find(name: &str) -> Option<Generic> {
    let plain = rows().find_map(|(kind, config, names, description)| {
        let name = names.iter().find(|known| known.eq_ignore_ascii_case(name))?;
        Some(Generic { name: (*name).into(), kind, config, description: description.into() })
    });
    plain.or_else(|| find_cache(&name.to_ascii_uppercase()))
}

/// `L1-DCACHE-LOAD-MISSES`, or `PERF_COUNT_HW_CACHE_L1D:READ:MISS`.
fn find_cache(name: &str) -> Option<Generic> {
    CACHES.iter().enumerate().find_map(|(cache, (names, _))| {
        if let Some(what) = name.strip_prefix(names[0]).and_then(|rest| rest.strip_prefix('-')) {
            let operation = OPERATIONS.iter().position(|words| words[..2].contains(&what))?;
            return Some(cache_event(cache, operation, what.ends_with("MISSES")));
        }
        let mut words = name.split(':');
        words.next().filter(|&first| first == names[1])?;
        // libpfm4's defaults.
        let (mut operation, mut miss) = (0, true);
        for mask in words {
            match mask {
                "ACCESS" | "MISS" => miss = mask == "MISS",
                _ => operation = OPERATIONS.iter().position(|words| words[2] == mask)?,
            }
        }
        Some(cache_event(cache, operation, miss))
    })
}
