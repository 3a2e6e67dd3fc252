//! Counters that wrap around, widened to 64 bits.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::{Parsed, Source};
use crate::Result;

/// A counter that falls back to zero at the end of its range.
#[derive(Clone)]
pub struct Wrap {
    pub source: Source,
    pub decode: fn(&[u8]) -> Parsed<u64>,
    /// What one wrap takes away; not zero.
    pub range: u64,
    /// More than any hardware adds to it in a second.
    pub most_per_second: f64,
}

impl Wrap {
    pub fn read(&self, buffer: &mut Vec<u8>) -> Result<u64> {
        self.source.read(buffer)?;
        match (self.decode)(buffer) {
            Ok(value) if value <= self.range => Ok(value),
            Ok(value) => Err(self.source.fault(&format!("holds {value}, which is past its range of {}", self.range))),
            Err(fault) => Err(self.source.fault(&fault)),
        }
    }

    /// The least time in which it can go round.
    pub fn shortest_lap(&self) -> Duration {
        Duration::try_from_secs_f64(self.range as f64 / self.most_per_second).unwrap_or(Duration::MAX)
    }
}

/// A factor that keeps large totals exact.
#[derive(Clone, Copy)]
pub struct Ratio {
    pub times: u64,
    pub over: u64,
}

impl Ratio {
    pub const ONE: Self = Self { times: 1, over: 1 };

    /// Rounds down, and wraps at 2^64. The divisor must not be zero.
    pub fn of(self, value: u64) -> u64 {
        (u128::from(value) * u128::from(self.times) / u128::from(self.over)) as u64
    }
}

/// A total that any thread may advance without a lock. Its remainder by the range is the counter's latest value.
pub struct Widened {
    pub wrap: Wrap,
    total: AtomicU64,
}

impl Widened {
    pub fn new(wrap: Wrap) -> Result<Self> {
        Ok(Self { total: wrap.read(&mut Vec::new())?.into(), wrap })
    }

    pub fn latest(&self) -> u64 {
        self.total.load(SeqCst)
    }

    pub fn advance(&self, buffer: &mut Vec<u8>) -> Result<u64> {
        // The total comes first: a value older than the total would pass for almost a whole lap.
        let before = self.latest();
        let (range, value) = (self.wrap.range, self.wrap.read(buffer)?);
        let (from, to) = (before % range, value % range);
        let now = before.saturating_add(if to >= from { to - from } else { range - from + to });
        Ok(self.total.fetch_max(now, SeqCst).max(now))
    }
}
