//! Gathers the parts' counters by name, with their totals for whole programs.

use std::collections::BTreeSet;

use hodo_format::Part;
use hodo_format::counter::{Count, Counter};
use hodo_format::record::Role;

use super::Interner;

/// What one observer, a thread or a whole program, saw of one counter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counted {
    /// The index in [`super::Profile::counters`].
    pub counter: usize,
    /// The count; for a level, the highest.
    pub count: Count,
    /// The time that it covers.
    pub seconds: f64,
}

/// Where and when something ran. Those that ran together saw the same counts of their machine or process.
#[derive(Clone, Debug, Default)]
pub struct Observer {
    /// The host.
    pub host: String,
    /// The process.
    pub pid: u32,
    /// From when to when, on that host's monotonic clock.
    pub life_ns: (u64, u64),
}

#[derive(Default)]
pub(super) struct Counts {
    pub counters: Interner<String, Counter>,
    pub totals: Vec<(Observer, Counted)>,
    /// The counters whose totals each program must give itself.
    inside: BTreeSet<usize>,
    /// How many programs began to count such totals, and how many gave them.
    begun: usize,
    given: usize,
}

impl Counted {
    /// Adds a later stretch of time to the counter's entry in `list`.
    pub fn add_to(self, list: &mut Vec<Self>, counter: &Counter) {
        match list.iter_mut().find(|known| known.counter == self.counter) {
            Some(known) => {
                *known =
                    Self { count: counter.join(known.count, self.count), seconds: known.seconds + self.seconds, ..self }
            }
            None => list.push(self),
        }
    }
}

impl Counts {
    pub fn number(&mut self, counter: &Counter) -> usize {
        self.counters.number_with(counter.name.clone(), |_| counter.clone())
    }

    /// The counters whose totals lack some of the run's `processes`, or a program that one of them ran before `exec`.
    pub fn incomplete(&self, processes: usize) -> Vec<usize> {
        let lacks_some = self.given < processes.max(self.begun);
        self.inside.iter().copied().filter(|_| lacks_some).collect()
    }

    pub fn add_totals(&mut self, part: &Part) {
        if part.writer.role == Role::Regions {
            self.begun += usize::from(!part.counters.is_empty());
            self.given += usize::from(!part.totals.is_empty());
        }
        let mut latest: Vec<Option<(u64, Count)>> = vec![None; part.counters.len()];
        for total in &part.totals {
            let (counter, known) = (&part.counters[total.counter as usize], &mut latest[total.counter as usize]);
            let highest = known.filter(|_| counter.is_level).map(|(_, count)| counter.join(count, total.count));
            *known = Some((total.ns, highest.unwrap_or(total.count)));
        }
        let sensors: BTreeSet<_> = part.sensors.iter().map(|sensor| sensor.counter).collect();
        for (_, (counter, latest)) in
            (0..).zip(part.counters.iter().zip(latest)).filter(|(at, _)| !sensors.contains(at))
        {
            let (counter, writer) = (self.number(counter), &part.writer);
            if writer.role == Role::Regions || (latest.is_none() && part.exit.is_some()) {
                self.inside.insert(counter);
            }
            let Some((ns, count)) = latest else { continue };
            let observer = Observer { host: writer.host.clone(), pid: writer.pid, life_ns: (writer.start_ns, ns) };
            let seconds = ns.saturating_sub(writer.start_ns) as f64 / 1e9;
            self.totals.push((observer, Counted { counter, count, seconds }));
        }
    }
}
