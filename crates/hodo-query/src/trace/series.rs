//! Usage and counts over time.

use std::io;

use hodo_format::counter::{Count, Counter};
use hodo_format::record::{Role, Usage};
use hodo_format::sensor::Sensor;

use super::stream::{Current, Stream};
use super::{Reading, Series, Visitor};

/// A name, a unit, what one count is worth in it, whether it is a level, and the sensor that it is.
pub(super) type Description<'a> = (&'a str, &'a str, f64, bool, Option<&'a Sensor>);

type Field = fn(&Usage) -> Option<u64>;

const USAGE: [(Description<'_>, Field); 9] = [
    (("usage.user_time", "s", 1e-9, false, None), |it| Some(it.user_ns)),
    (("usage.system_time", "s", 1e-9, false, None), |it| Some(it.system_ns)),
    // A program that has ended has none, which is no measurement.
    (("usage.resident_memory", "bytes", 1.0, true, None), |it| Some(it.resident_bytes).filter(|&bytes| bytes > 0)),
    (("usage.minor_faults", "", 1.0, false, None), |it| Some(it.minor_faults)),
    (("usage.major_faults", "", 1.0, false, None), |it| Some(it.major_faults)),
    (("usage.voluntary_switches", "", 1.0, false, None), |it| Some(it.voluntary_switches)),
    (("usage.involuntary_switches", "", 1.0, false, None), |it| Some(it.involuntary_switches)),
    (("usage.read", "bytes", 1.0, false, None), |it| Some(it.io_bytes?.0)),
    (("usage.written", "bytes", 1.0, false, None), |it| Some(it.io_bytes?.1)),
];

pub(super) fn describe<'a>(counter: &'a Counter, sensor: Option<&'a Sensor>) -> Description<'a> {
    (&counter.name, &counter.unit, counter.scale, counter.is_level, sensor)
}

/// Without privileges, a launcher learns its program's context switches only at the end. They did not all happen then.
fn telling<'a>(event: &str, totals: &'a [(u64, u64)]) -> &'a [(u64, u64)] {
    let (earlier, last) = totals.split_at(totals.len().saturating_sub(1));
    if event.contains("CONTEXT-SWITCHES") && earlier.iter().all(|&(_, count)| count == 0) { last } else { totals }
}

impl<V: Visitor> Stream<'_, V> {
    pub(super) fn announce(
        &mut self,
        process: usize,
        track: Option<usize>,
        what: Description<'_>,
    ) -> io::Result<usize> {
        let (name, unit, _, is_level, sensor) = what;
        let series = Series { process, track, name: name.into(), unit: unit.into(), is_level, sensor: sensor.cloned() };
        self.visitor.series(self.series, &series)?;
        self.series += 1;
        Ok(self.series - 1)
    }

    pub(super) fn usage(&mut self, current: Current<'_>) -> io::Result<()> {
        let readings = || current.part.usage.iter().chain(current.part.exit.as_ref().map(|exit| &exit.usage));
        USAGE.iter().try_for_each(|&(what, field)| {
            let points = readings().filter_map(|usage| Some((usage.ns, field(usage)?)));
            self.points(current, what, points)
        })
    }

    pub(super) fn totals(&mut self, current: Current<'_>) -> io::Result<()> {
        (0..).zip(&current.part.counters).try_for_each(|(number, counter)| {
            let own = current.part.totals.iter().filter(|total| total.counter == number);
            let points: Vec<_> = own.filter_map(|total| Some((total.ns, Count::estimate(total.count)?))).collect();
            let points = telling(&counter.event, &points).iter().copied();
            let sensor = current.part.sensors.iter().find(|sensor| sensor.counter == number);
            self.points(current, describe(counter, sensor), points)
        })
    }

    /// Streams levels, or totals since the writer's start, at monotonic times.
    fn points(
        &mut self,
        Current { source, part, clock }: Current<'_>,
        what @ (_, _, scale, is_level, _): Description<'_>,
        points: impl Iterator<Item = (u64, u64)>,
    ) -> io::Result<()> {
        let (mut number, mut before) = (None, (clock.of_monotonic(part.writer.start_ns), 0));
        // A launcher's readings go with the last program of the process that it started.
        let when_ns = if source.name.role == Role::Launch { source.end_ns } else { part.writer.start_ns };
        for (ns, count) in points.filter(|&(ns, _)| !source.live || ns <= source.end_ns) {
            let ns = clock.of_monotonic(ns).max(before.0);
            let (from_ns, amount) = if is_level { (ns, count) } else { (before.0, count.saturating_sub(before.1)) };
            // A total that falls, as when a child is missed for a moment, counts nothing until it has caught up.
            before = (ns, count.max(before.1));
            if from_ns > *self.scope.window.end() || ns < *self.scope.window.start() {
                continue;
            }
            let series = match number {
                Some(known) => known,
                None => {
                    let process = self.process(source, source.process.1, source.rank, when_ns)?;
                    *number.insert(self.announce(process, None, what)?)
                }
            };
            self.visitor.reading(&Reading { series, from_ns, ns, value: amount as f64 * scale })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::telling;

    #[test]
    fn switches_that_are_known_only_at_the_end_span_the_run() {
        let (late, steady) = ([(1, 0), (2, 0), (3, 900)], [(1, 0), (2, 400), (3, 900)]);
        assert_eq!(telling("perf::CONTEXT-SWITCHES", &late), [(3, 900)]);
        assert_eq!(telling("perf::CONTEXT-SWITCHES", &steady), steady);
        assert_eq!(telling("perf::PAGE-FAULTS", &late), late);
    }
}
