//! The detached ranges that no thread has ended. Only their number and the sum of their starts are recorded.

use std::collections::BTreeMap;

use hodo_format::Part;
use hodo_format::record::Subject;

/// Those that one thread started in one node.
pub(crate) struct Unended {
    pub thread: u32,
    pub node: u32,
    pub count: u64,
    /// The mean of their starts, in ticks.
    pub start: u64,
}

pub(crate) fn unended(part: &Part) -> impl Iterator<Item = Unended> {
    // Each thread that ends some has a tally of its own for them.
    let mut sums = BTreeMap::<_, (u64, u64)>::new();
    for (_, tally) in part.tallies.iter().filter(|(subject, _)| *subject == Subject::Detached) {
        let (count, starts) = sums.entry((tally.key.thread, tally.key.node)).or_default();
        (*count, *starts) =
            (count.wrapping_add(tally.begun).wrapping_sub(tally.ended), starts.wrapping_add(tally.since));
    }
    sums.into_iter().filter(|(_, (count, _))| count.cast_signed() > 0).map(|((thread, node), (count, starts))| {
        // The sum may have wrapped; counted from the thread's birth, it has not.
        let born = part.threads[thread as usize].thread.start;
        let start = born.saturating_add(starts.wrapping_sub(born.wrapping_mul(count)) / count);
        Unended { thread, node, count, start }
    })
}
