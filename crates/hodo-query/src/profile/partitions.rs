//! Adds up the launchers whose programs shared processors.

use hodo_format::Part;
use hodo_format::processors::Processors;
use hodo_format::record::Role;

use super::Interner;

/// Some processors of one host, and the programs that were confined to them.
#[derive(Clone, Debug, Default)]
pub struct Partition {
    /// The host.
    pub host: String,
    /// The processors.
    pub processors: Processors,
    /// The ranks among the programs.
    pub ranks: Vec<u32>,
    /// How long the longest of them ran.
    pub wall_s: f64,
    /// Their threads' time on a processor.
    pub running_s: f64,
    /// Their threads' time ready to run, but without one.
    pub waiting_s: f64,
}

#[derive(Default)]
pub(super) struct Partitions(pub Interner<(String, Vec<u32>), Partition>);

impl Partitions {
    pub fn add(&mut self, part: &Part, end_ns: u64) {
        let (Role::Launch, Some(processors), Some(queueing)) = (part.writer.role, &part.processors, part.queueing)
        else {
            return;
        };
        let host = &part.writer.host;
        let partition = self.0.item_with((host.clone(), processors.allowed.clone()), |_| Partition {
            host: host.clone(),
            processors: processors.clone(),
            ..Partition::default()
        });
        partition.ranks.extend(part.rank.map(|rank| rank.rank));
        partition.wall_s = partition.wall_s.max(end_ns.saturating_sub(part.writer.start_ns) as f64 / 1e9);
        partition.running_s += queueing.running_ns as f64 / 1e9;
        partition.waiting_s += queueing.waiting_ns as f64 / 1e9;
    }
}
