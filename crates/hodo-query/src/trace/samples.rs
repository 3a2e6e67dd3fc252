use std::io;

use super::stream::{Current, Stream};
use super::{Sample, Visitor};
use crate::profile::ROOT;

impl<V: Visitor> Stream<'_, V> {
    /// The part's samples must be in order.
    pub(super) fn samples(&mut self, Current { source, part, clock }: Current<'_>) -> io::Result<()> {
        let (sources, scope) = (&self.profile.sources, self.scope);
        for samples in part.samples.chunk_by(|a, b| a.task == b.task) {
            let task = &part.tasks[samples[0].task as usize];
            let Some(thread) = self.thread(source, task.pid, task.tid) else { continue };
            for sample in samples {
                let Some(call) = sources.call(source, sample.frame) else { continue };
                let path = sources.path((source.process.0, task.pid), sample.place).unwrap_or(ROOT);
                let monotonic_ns = part.sample_ns(sample);
                let (ns, is_late) = (clock.of_monotonic(monotonic_ns), source.live && monotonic_ns > source.end_ns);
                if scope.window.contains(&ns) && !is_late && (scope.path)(path) && (scope.call)(call) {
                    let (_, track) = self.thread_track(source, thread, monotonic_ns)?;
                    self.visitor.sample(&Sample { track, ns, call, path, weight: sample.weight_ns })?;
                }
            }
        }
        Ok(())
    }
}
