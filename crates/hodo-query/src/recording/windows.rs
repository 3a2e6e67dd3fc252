//! The stretches of time that a selection's epochs cover.

use std::ops::Range;

use hodo_format::Part;

use super::Selection;

pub(super) struct Windows {
    /// Ticks, each with the total length of those before it.
    spans: Vec<(Range<u64>, u64)>,
}

impl Windows {
    pub(super) fn new(part: &Part, selection: &Selection<'_>) -> Self {
        let start = |epoch: u32| part.epochs.get(epoch as usize).map_or(selection.now, |epoch| epoch.start);
        let mut before = 0u64;
        let span = |epochs: &Range<u32>| {
            let ticks = start(epochs.start)..start(epochs.end).max(start(epochs.start));
            let earlier = before;
            before = before.saturating_add(ticks.end - ticks.start);
            (ticks, earlier)
        };
        Self { spans: selection.epochs.iter().map(span).collect() }
    }

    /// The covered ticks up to `time`, and whether `time` itself is covered.
    #[inline]
    pub(super) fn locate(&self, time: u64) -> (u64, bool) {
        let begun = self.spans.partition_point(|(ticks, _)| ticks.start <= time);
        let Some((ticks, before)) = begun.checked_sub(1).map(|last| &self.spans[last]) else { return (0, false) };
        (before.saturating_add(time.min(ticks.end) - ticks.start), time <= ticks.end)
    }

    /// The covered ticks from `from` to `to`.
    pub(super) fn between(&self, from: u64, to: u64) -> u64 {
        self.locate(to).0.saturating_sub(self.locate(from).0)
    }
}

impl Selection<'_> {
    pub(super) fn has_epoch(&self, epoch: u32) -> bool {
        self.epochs.get(self.epochs.partition_point(|epochs| epochs.end <= epoch)).is_some_and(|it| it.contains(&epoch))
    }
}
