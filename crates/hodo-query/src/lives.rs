//! When each process of a run ended. One that is killed cannot say, but other parts may have seen it.

use std::time::SystemTime;

use foldhash::HashMap;
use hodo_format::Part;
use hodo_format::record::{Change, Role};

/// What the parts tell of a process, on its host's monotonic clock.
#[derive(Default)]
struct Life {
    /// When it exited, or began to run another program.
    ends_ns: Vec<u64>,
    /// From when to when each of its programs sampled itself.
    sampled_ns: Vec<(u64, u64)>,
    /// When the launcher last found it running.
    last_seen_ns: Vec<u64>,
    /// Whether a sampler knows it by this number.
    sampled: bool,
}

/// By host and process.
#[derive(Default)]
pub(crate) struct Lives(HashMap<(String, u32), Life>);

/// The time up to which a part's open visits last.
pub(crate) struct Until {
    pub ns: u64,
    /// If not, the writer was last seen then, and may have gone on.
    pub exact: bool,
}

impl Lives {
    pub fn note(&mut self, part: &Part) {
        let writer = &part.writer;
        let mut life = |pid, note: &dyn Fn(&mut Life)| note(self.0.entry((writer.host.clone(), pid)).or_default());
        match writer.role {
            Role::Launch => {}
            Role::Samples => life(writer.pid, &|life| life.sampled_ns.push((writer.start_ns, part.last_sign_ns()))),
            Role::Regions => life(writer.pid, &|_| {}),
        }
        part.tasks.iter().for_each(|task| life(task.pid, &|life| life.sampled = true));
        part.last_seen.iter().for_each(|seen| life(seen.pid, &|life| life.last_seen_ns.push(seen.ns)));
        part.exit.iter().for_each(|exit| life(exit.pid, &|life| life.ends_ns.push(exit.usage.ns)));
        for change in part.task_changes.iter().filter(|change| !matches!(change.change, Change::Renamed(_))) {
            let task = &part.tasks[change.task as usize];
            if task.pid == task.tid {
                life(task.pid, &|life| life.ends_ns.push(change.ns));
            }
        }
    }

    pub fn processes(&self) -> usize {
        self.0.len()
    }

    /// How many processes no sampler knows.
    pub fn unsampled(&self) -> usize {
        self.0.values().filter(|life| !life.sampled).count()
    }

    /// The launcher's and the samplers' parts must have been noted. `live` says that the writer still holds its lock.
    pub fn until(&self, part: &Part, live: bool) -> Until {
        let (writer, last_ns) = (&part.writer, part.last_sign_ns());
        if live && part.end.is_none() {
            let unix_ns = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
            return Until {
                ns: writer.start_ns.saturating_add(unix_ns.saturating_sub(writer.start_unix_ns)),
                exact: true,
            };
        }
        let unknown = Life::default();
        let life = self.0.get(&(writer.host.clone(), writer.pid)).unwrap_or(&unknown);
        let own = part.exit.map(|exit| exit.usage.ns).or(part.end.map(|end| end.ns));
        let end = own.or_else(|| life.ends_ns.iter().copied().filter(|&ns| ns >= last_ns).min());
        let sampled = life.sampled_ns.iter().filter(|(start, _)| *start <= last_ns).map(|(_, end)| *end).max();
        // The number may have passed to another process later, so only the first sighting can be this one's.
        let seen = life.last_seen_ns.iter().copied().filter(|&ns| ns >= writer.start_ns).min();
        Until { ns: end.or(sampled.max(seen)).unwrap_or(0).max(last_ns), exact: end.is_some() }
    }
}
