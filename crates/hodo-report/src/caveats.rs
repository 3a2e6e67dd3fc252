use std::ops::RangeInclusive;

use crate::Selection;

impl Selection<'_> {
    /// The profile's warnings, and why the events in `window` may be fewer than their reader expects.
    pub fn event_warnings(&self, window: &RangeInclusive<u64>) -> Vec<String> {
        let (profile, wall_s) = (self.profile, self.profile.run.wall_s);
        let own = [
            (
                !profile.sources.is_traced(),
                "recorded without --trace, so the events hold only long visits (100 µs or more), and no messages"
                    .into(),
            ),
            (*window.start() as f64 > wall_s * 1e9, format!("the window starts after the run's end, at {wall_s:.3} s")),
            (self.threads.is_empty() && !profile.threads.is_empty(), "no thread passes the filters".into()),
        ];
        let own = own.into_iter().filter_map(|(holds, text)| holds.then_some(text));
        own.chain(profile.warnings.iter().cloned()).collect()
    }
}
