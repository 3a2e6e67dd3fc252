use std::sync::Arc;

use hodo_format::counter::{Count, Counter};
use hodo_format::record::Attribute;

/// What a source of settings, such as a set of Caliper channels, needs measured. The default is nothing.
#[derive(Clone, Default)]
pub struct Demand {
    /// Counts and times. Everything below implies it.
    pub statistics: bool,
    /// Every event in the log.
    pub trace: bool,
    /// The ring that lets a sampler find a sample's region.
    pub sampled: bool,
    /// The shortest and longest interval of each cell.
    pub intervals: bool,
    /// Each change of an attribute outside the path ends an interval, and is tallied.
    pub changes: bool,
    /// The attributes outside the path by whose values statistics are kept apart.
    pub tags: Option<Tags>,
    /// Counts to attribute like time.
    pub counters: Vec<Arc<dyn Counters>>,
}

/// Chooses attributes. It runs inside the recorder, and must not call it.
pub type Tags = Arc<dyn Fn(&Attribute) -> bool + Send + Sync>;

/// Stores each counter's level or running total, or says why it cannot.
pub type CounterReader = Box<dyn FnMut(&mut [Count]) -> Result<(), String>>;

/// A set of counters that each thread reads at every event.
pub trait Counters: Send + Sync {
    /// What they are, in the order of their readings.
    fn describe(&self) -> &[Counter];
    /// Starts them for the calling thread. A failure is told in words, and that thread goes without.
    fn open(&self) -> Result<CounterReader, String>;
}

impl Demand {
    pub(crate) fn active(&self) -> bool {
        self.statistics || self.trace || self.sampled || self.changes || self.detailed() || self.tags.is_some()
    }

    pub(crate) fn detailed(&self) -> bool {
        self.intervals || !self.counters.is_empty()
    }
}
