//! Numbers a run's hosts and threads.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::{Interner, Observer, Thread};

/// A host's number, and a process on it.
pub(crate) type ProcessKey = (usize, u32);

struct Entry {
    thread: Thread,
    process: ProcessKey,
    /// Up to when it was measured, if it has regions.
    until_ns: Option<u64>,
}

#[derive(Default)]
pub(super) struct Threads {
    hosts: Interner<String>,
    entries: Interner<(ProcessKey, u32), Entry>,
    pub given_names: BTreeMap<(ProcessKey, u32), String>,
}

impl Threads {
    pub fn process(&mut self, host: &str, pid: u32) -> ProcessKey {
        (self.hosts.number(host.into()), pid)
    }

    pub fn number(&mut self, process @ (host, pid): ProcessKey, tid: u32, name: &str) -> usize {
        let number = self.entries.number_with((process, tid), |_| {
            let observer = Observer { host: self.hosts.items[host].clone(), pid, life_ns: (0, 0) };
            Entry { thread: Thread { pid, tid, observer, ..Thread::default() }, process, until_ns: None }
        });
        if !name.is_empty() {
            name.clone_into(&mut self.at(number).name);
        }
        number
    }

    pub fn at(&mut self, thread: usize) -> &mut Thread {
        &mut self.entries.items[thread].thread
    }

    pub fn process_of(&self, thread: usize) -> ProcessKey {
        self.entries.items[thread].process
    }

    /// Notes a stretch of a thread's life, and up to when it was in a region after that. After `exec` it has another.
    pub fn saw(&mut self, thread: usize, (from, to): (u64, u64), busy_until_ns: u64) {
        let Entry { thread, until_ns, .. } = &mut self.entries.items[thread];
        let life_ns = &mut thread.observer.life_ns;
        *life_ns = (if until_ns.is_none() { from } else { from.min(life_ns.0) }, to.max(life_ns.1));
        *until_ns = (*until_ns).max(Some(to.max(busy_until_ns)));
    }

    pub fn finish(self, rank_of: impl Fn(ProcessKey) -> Option<u32>) -> Vec<Thread> {
        let mut entries = self.entries.items;
        for Entry { thread, process, .. } in &mut entries {
            thread.rank = rank_of(*process);
            self.given_names.get(&(*process, thread.tid)).inspect(|&name| thread.name.clone_from(name));
        }
        let mut measured: Vec<_> = entries.iter_mut().filter(|entry| entry.until_ns.is_some()).collect();
        measured.sort_by_key(|entry| (entry.thread.rank, entry.process.0, entry.thread.observer.life_ns.0));
        measured.chunk_by_mut(|a, b| a.thread.rank == b.thread.rank).for_each(assign_lanes);
        entries.into_iter().map(|entry| entry.thread).collect()
    }
}

/// Gives each thread the first lane that is free when it starts. They come by host, and there by their start.
fn assign_lanes(threads: &mut [&mut Entry]) {
    let mut lanes = 0;
    for on_one_host in threads.chunk_by_mut(|a, b| a.process.0 == b.process.0) {
        let (mut free, mut taken) = (BTreeSet::new(), BinaryHeap::new());
        for Entry { thread, until_ns, .. } in on_one_host.iter_mut().map(|entry| &mut **entry) {
            while let Some(&Reverse((until_ns, lane))) = taken.peek()
                && until_ns <= Some(thread.observer.life_ns.0)
            {
                taken.pop();
                free.insert(lane);
            }
            thread.lane = free.pop_first().unwrap_or(lanes);
            lanes = lanes.max(thread.lane + 1);
            taken.push(Reverse((*until_ns, thread.lane)));
        }
    }
}
