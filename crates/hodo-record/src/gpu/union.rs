//! The length of a union of intervals that come in any order, in bounded memory.
//!
//! Time is cut into stretches. The latest know their intervals; the older ones only how much of them is idle. So the
//! length is exact unless an interval covers part of an old stretch, and then it has exact bounds.

use std::collections::VecDeque;

/// The sizes make 4 MiB, for 131,072 to 262,144 intervals that do not touch.
pub type Union = Bounded<128, 2048>;

const MOST_OLD: usize = 256;

/// It lasts until the next begins.
struct Recent {
    from: u64,
    /// In order, and not touching.
    intervals: Vec<(u64, u64)>,
}

#[derive(Clone, Copy)]
struct Old {
    from: u64,
    to: u64,
    /// What [`Bounded::sure`] does not count of it.
    idle: u64,
    /// How much of that may be busy.
    doubt: u64,
}

/// At most `STRETCHES` recent stretches of `INTERVALS` each.
pub struct Bounded<const INTERVALS: usize, const STRETCHES: usize> {
    /// The union is at least this long,
    pub sure: u64,
    /// and at most this much longer.
    pub doubt: u64,
    old: Vec<Old>,
    /// Never empty.
    recent: VecDeque<Recent>,
    /// The stretch that was used last. A late buffer is in order within itself.
    cursor: usize,
}

impl<const INTERVALS: usize, const STRETCHES: usize> Default for Bounded<INTERVALS, STRETCHES> {
    fn default() -> Self {
        let recent = [Recent { from: 0, intervals: Vec::new() }].into();
        Self { sure: 0, doubt: 0, old: Vec::new(), recent, cursor: 0 }
    }
}

fn length(intervals: &[(u64, u64)]) -> u64 {
    intervals.iter().map(|(from, to)| to - from).sum()
}

impl Recent {
    /// Returns how much of it is new.
    #[inline]
    fn cover(&mut self, start: u64, end: u64) -> u64 {
        let list = &mut self.intervals;
        if list.last().is_none_or(|last| last.1 < start) {
            list.push((start, end));
            return end - start;
        }
        let is_last = list.last().is_some_and(|last| last.0 <= start);
        let first = if is_last { list.len() - 1 } else { list.partition_point(|known| known.1 < start) };
        let touched = list[first..].iter().take_while(|known| known.0 <= end).count();
        if touched == 0 {
            list.insert(first, (start, end));
            return end - start;
        }
        let before = length(&list[first..first + touched]);
        list[first] = (start.min(list[first].0), end.max(list[first + touched - 1].1));
        list.drain(first + 1..first + touched);
        length(&list[first..=first]) - before
    }
}

impl<const INTERVALS: usize, const STRETCHES: usize> Bounded<INTERVALS, STRETCHES> {
    #[inline]
    pub fn add(&mut self, mut start: u64, end: u64) {
        if start < self.recent[0].from {
            self.cover_old(start, end);
            start = self.recent[0].from;
        }
        if start >= end {
            return;
        }
        let holds = |index| self.recent[index].from <= start && start < self.end_of(index);
        if self.cursor >= self.recent.len() || !holds(self.cursor) {
            self.cursor = self.recent.partition_point(|stretch| stretch.from <= start) - 1;
        }
        if end > self.end_of(self.cursor) {
            self.join_until(end);
        }
        let stretch = &mut self.recent[self.cursor];
        self.sure += stretch.cover(start, end);
        if stretch.intervals.len() >= INTERVALS {
            self.split();
        }
    }

    #[inline]
    fn end_of(&self, index: usize) -> u64 {
        self.recent.get(index + 1).map_or(u64::MAX, |next| next.from)
    }

    /// Makes the cursor's stretch reach `end`.
    #[cold]
    fn join_until(&mut self, end: u64) {
        let after = self.recent.partition_point(|stretch| stretch.from < end);
        let joined: Vec<_> = self.recent.drain(self.cursor + 1..after).flat_map(|stretch| stretch.intervals).collect();
        self.recent[self.cursor].intervals.extend(joined);
    }

    #[cold]
    fn split(&mut self) {
        let is_latest = self.cursor + 1 == self.recent.len();
        let list = &mut self.recent[self.cursor].intervals;
        // Intervals that come in order leave full stretches behind.
        let kept = if is_latest { (list.len() - 1).min(INTERVALS - 1) } else { list.len() / 2 };
        let mut intervals = Vec::with_capacity(INTERVALS);
        intervals.extend(list.drain(kept..));
        list.shrink_to(INTERVALS);
        self.recent.insert(self.cursor + 1, Recent { from: intervals[0].0, intervals });
        self.cursor += 1;
        if self.recent.len() > STRETCHES {
            self.retire();
        }
    }

    fn retire(&mut self) {
        let to = self.end_of(0);
        let Some(Recent { from, intervals }) = self.recent.pop_front() else { return };
        self.cursor -= 1;
        self.old.push(Old { from, to, idle: to - from - length(&intervals), doubt: 0 });
        if self.old.len() == MOST_OLD {
            let join =
                |[a, b]: &[Old; 2]| Old { from: a.from, to: b.to, idle: a.idle + b.idle, doubt: a.doubt + b.doubt };
            self.old = self.old.as_chunks().0.iter().map(join).collect();
        }
    }

    #[cold]
    fn cover_old(&mut self, start: u64, end: u64) {
        let first = self.old.partition_point(|old| old.to <= start);
        for old in self.old[first..].iter_mut().take_while(|old| old.from < end) {
            let (whole, covered) = (old.to - old.from, end.min(old.to) - start.max(old.from));
            let (least, most) = (whole - old.idle, whole - old.idle + old.doubt);
            let (new_least, new_most) = (least.max(covered), most.saturating_add(covered).min(whole));
            self.sure += new_least - least;
            self.doubt = self.doubt - old.doubt + (new_most - new_least);
            (old.idle, old.doubt) = (whole - new_least, new_most - new_least);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn intervals() -> impl Strategy<Value = Vec<(u64, u64)>> {
        prop::collection::vec((0..4000u64, prop_oneof![30 => 0..6u64, 1 => 0..300u64]), 0..600)
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 64, ..Config::default() })]

        #[test]
        fn any_order_gives_the_length_or_true_bounds(intervals in intervals()) {
            let (mut ample, mut tight) = (Bounded::<4, 1000>::default(), Bounded::<2, 3>::default());
            let (mut covered, mut truth) = ([false; 4300], 0);
            for (start, length) in intervals {
                ample.add(start, start + length);
                tight.add(start, start + length);
                for instant in &mut covered[start as usize..][..length as usize] {
                    truth += u64::from(!std::mem::replace(instant, true));
                }
                prop_assert_eq!((ample.sure, ample.doubt), (truth, 0));
                prop_assert!((tight.sure..=tight.sure + tight.doubt).contains(&truth));
            }
        }
    }

    #[test]
    fn memory_is_bounded_and_only_a_late_part_of_an_old_stretch_is_in_doubt() {
        let mut union = Bounded::<4, 8>::default();
        (0..10_000).for_each(|step| union.add(10 * step, 10 * step + 4));
        assert_eq!((union.sure, union.doubt, union.recent.len()), (40_000, 0, 8));
        assert!(union.old.len() < MOST_OLD);
        union.add(505, 508);
        assert_eq!((union.sure, union.doubt), (40_000, 3));
        union.add(0, 100_000);
        assert_eq!((union.sure, union.doubt), (100_000, 0));
    }
}
