//! The CPUs and the memory that the kernels may use.

use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

/// A CPU for each of so many threads: the present one, then the others that are allowed, and round again.
pub fn cpus(threads: usize) -> Vec<usize> {
    let (present, allowed) = (sched_getcpu(), sched_getaffinity(None).unwrap_or_default());
    let others = (0..CpuSet::MAX_CPU).filter(|&cpu| cpu != present && allowed.is_set(cpu));
    [present].into_iter().chain(others).cycle().take(threads).collect()
}

/// Keeps the calling thread with its caches. Where that is refused, the counts are only noisier.
pub fn stay_on(cpu: usize) {
    if cpu < CpuSet::MAX_CPU {
        let mut only = CpuSet::new();
        only.set(cpu);
        _ = sched_setaffinity(None, &only);
    }
}

/// Whether so many bytes are at most half of the memory.
pub fn has_room_for(bytes: usize) -> bool {
    let system = rustix::system::sysinfo();
    bytes as u64 <= system.totalram * u64::from(system.mem_unit) / 2
}
