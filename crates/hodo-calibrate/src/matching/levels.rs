//! Reads a level of cache from the place where an event's curve steps.

/// Fewer events than this for each access are noise, or what a prefetcher leaves.
pub const NOTICEABLE: f64 = 0.3;
/// More than this for each access are cycles, not accesses.
const MOST_PER_ACCESS: f64 = 4.5;

/// What outgrows the caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Walk {
    Reads,
    Writes,
    Code,
}

impl Walk {
    /// What a rate is divided by.
    pub fn unit(self) -> &'static str {
        ["read", "write", "line of code"][self as usize]
    }
}

/// Levels count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Events in this level alone.
    Hits(usize),
    /// Events in all levels beyond this one.
    Misses(usize),
}

impl Step {
    /// The step in a curve with one rate for each level, and the mean rate on top of it.
    pub fn of(curve: &[f64]) -> Option<(Self, f64)> {
        let peak = curve.iter().copied().fold(0.0, f64::max);
        if !(NOTICEABLE..=MOST_PER_ACCESS).contains(&peak) {
            return None;
        }
        let high: Vec<_> = (0..curve.len()).filter(|&level| curve[level] >= 0.4 * peak).collect();
        let height = high.iter().map(|&level| curve[level]).sum::<f64>() / high.len() as f64;
        match high[..] {
            [first, ..] if first > 0 && first + high.len() == curve.len() => Some((Self::Misses(first), height)),
            [only] if curve.len() > 1 => Some((Self::Hits(only + 1), height)),
            _ => None,
        }
    }

    /// Such as `L2 misses`.
    pub fn name(self) -> String {
        match self {
            Self::Hits(level) => format!("L{level} hits"),
            Self::Misses(level) => format!("L{level} misses"),
        }
    }
}
