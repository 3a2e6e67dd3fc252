//! What is counted beside time. As in [`crate::record`], the order of variants and fields is the format.

use serde::{Deserialize, Serialize};

/// Something that is counted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counter {
    /// The name under which it was asked for.
    pub name: String,
    /// The usual name of its event.
    pub event: String,
    /// For a preset, the events that it added up.
    pub definition: String,
    /// The unit of a count times [`Self::scale`]. Empty for plain events.
    pub unit: String,
    /// What one count is worth in that unit.
    pub scale: f64,
    /// Whether a reading is a present value, rather than a running total.
    pub is_level: bool,
    /// Whose doings it counts.
    pub scope: Scope,
}

/// See [`Counter::scope`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// One thread's.
    Thread,
    /// Those of all threads of a process.
    Process,
    /// Everybody's on the machine.
    Machine,
}

/// A count as it was read, never an estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Count {
    /// A level, or what was counted.
    pub count: u64,
    /// For how long it should have counted. Both times are zero for a source that always counts.
    pub enabled_ns: u64,
    /// For how long it did: less, if it took turns on a hardware counter, or could not be read.
    pub running_ns: u64,
}

/// What a counter of the whole program had counted by some time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Total {
    /// The number of its [`crate::record::Record::Counter`].
    pub counter: u32,
    /// When, on the monotonic clock.
    pub ns: u64,
    /// What, since the writer's start.
    pub count: Count,
}

impl Counter {
    /// Plain events of one thread.
    pub fn plain(name: &str) -> Self {
        let (definition, unit) = Default::default();
        Self {
            name: name.into(),
            event: name.into(),
            definition,
            unit,
            scale: 1.0,
            is_level: false,
            scope: Scope::Thread,
        }
    }

    /// A present value of the whole process.
    pub fn level(name: &str, unit: &str) -> Self {
        Self { unit: unit.into(), is_level: true, scope: Scope::Process, ..Self::plain(name) }
    }

    /// What happened between two readings. `before` moves on to `now`.
    ///
    /// A preset that subtracts may fall for a moment; it then counts nothing until it has caught up.
    #[inline]
    pub fn advance(&self, before: &mut Count, now: Count) -> Count {
        if self.is_level {
            return now;
        }
        let count = now.count.wrapping_sub(before.count).cast_signed().max(0).cast_unsigned();
        let enabled_ns = now.enabled_ns.saturating_sub(before.enabled_ns);
        let running_ns = now.running_ns.saturating_sub(before.running_ns);
        *before = Count { count: before.count.wrapping_add(count), ..now };
        Count { count, enabled_ns, running_ns }
    }

    /// The count of two stretches of time together: for a level, the higher.
    pub fn join(&self, a: Count, b: Count) -> Count {
        Count {
            count: if self.is_level { a.count.max(b.count) } else { a.count.saturating_add(b.count) },
            enabled_ns: a.enabled_ns.saturating_add(b.enabled_ns),
            running_ns: a.running_ns.saturating_add(b.running_ns),
        }
    }
}

impl Count {
    /// The part of the time in which it counted.
    pub fn coverage(self) -> f64 {
        if self.running_ns >= self.enabled_ns { 1.0 } else { self.running_ns as f64 / self.enabled_ns as f64 }
    }

    /// What the whole time would have given at the same pace. Nothing if it never counted.
    pub fn estimate(self) -> Option<u64> {
        if self.running_ns >= self.enabled_ns {
            return Some(self.count);
        }
        let scaled = (u128::from(self.count) * u128::from(self.enabled_ns)).checked_div(self.running_ns.into())?;
        Some(scaled.try_into().unwrap_or(u64::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_total_that_falls_is_never_a_negative_count() {
        let mut before = Count { count: u64::MAX - 1, ..Count::default() };
        let step = |count| Counter::plain("x").advance(&mut before, Count { count, ..Count::default() }).count;
        assert_eq!([8, 5, 9, 20].map(step), [10, 0, 1, 11]);
    }

    #[test]
    fn a_count_that_took_turns_is_scaled_and_one_that_got_none_is_unknown() {
        let count = |running_ns| Count { count: 30, enabled_ns: 100, running_ns };
        assert_eq!([100, 25, 0].map(|ns| count(ns).estimate()), [Some(30), Some(120), None]);
        assert_eq!(count(25).coverage(), 0.25);
        assert_eq!(Count { count: 7, ..Count::default() }.estimate(), Some(7));
    }
}
