//! The ranges that do not nest.

use std::io;

use hodo_format::log::Detached;

use super::stream::{Current, Stream};
use super::{Edge, Visit, Visitor};
use crate::profile::{ROOT, Unended, unended};

impl<V: Visitor> Stream<'_, V> {
    /// `paths` has the path of each node, or the root for one that is not streamed.
    pub(super) fn detached(
        &mut self,
        current: Current<'_>,
        paths: &[u32],
        range: Detached,
        end: Edge,
    ) -> io::Result<()> {
        let (Current { source, part, clock }, Detached { thread, node, start, length }) = (current, range);
        let [from_ns, to_ns] = [start, start.saturating_add(length)].map(|ticks| clock.of_ticks(ticks));
        let last_ns = clock.of_monotonic(source.end_ns);
        let is_open = end == Edge::Open || (source.live && to_ns > last_ns);
        let (to_ns, end) = if is_open { (last_ns, Edge::Open) } else { (to_ns, end) };
        let (begin_ns, end_ns) = (from_ns.max(*self.scope.window.start()), to_ns.min(*self.scope.window.end()));
        let (path, tid) = (paths[node as usize] as usize, part.threads[thread as usize].thread.tid);
        let Some(thread) = self.thread(source, source.process.1, tid).filter(|_| path != ROOT && begin_ns <= end_ns)
        else {
            return Ok(());
        };
        let (_, track) = self.thread_track(source, thread, part.writer.start_ns)?;
        let begin = if begin_ns == from_ns { Edge::Exact } else { Edge::Clipped };
        let end = if end_ns == to_ns { end } else { Edge::Clipped };
        self.visitor.detached(&Visit { track, path, depth: 0, begin_ns, end_ns, begin, end })
    }

    /// Of several in one place, only the mean start is known, so they are left out.
    pub(super) fn unended(&mut self, current: Current<'_>, paths: &[u32]) -> io::Result<()> {
        unended(current.part).filter(|it| it.count == 1).try_for_each(|Unended { thread, node, start, .. }| {
            self.detached(current, paths, Detached { thread, node, start, length: 0 }, Edge::Open)
        })
    }
}
