//! Boils a run down to the numbers that are compared, under keys that all runs share.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use hodo_format::adapters::{CUDA, MALLOC, MPI, PTHREAD, ROCM};
use hodo_format::counter::Counter;
use hodo_query::profile::{Interner, Origin, Overview, Profile, Quantity, ROOT, ancestry};

use crate::counts::{self, Figure};
use crate::terminal::overview::cpu_s;
use crate::terminal::tables::OUTSIDE;
use crate::terminal::units::share;
use crate::{Filter, Selection};

const NOTABLE_SHARE: f64 = 0.01;

/// What a [`Subject`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    #[default]
    Run,
    Region,
    Function,
    Gpu,
}

/// Something that takes time. The run is the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Subject {
    pub kind: Kind,
    /// For a region, the one around it.
    pub parent: usize,
    pub name: String,
    /// The attribute of the adapter that made a region.
    pub attribute: Option<&'static str>,
    /// Whether its time depends on others' work, and so may grow because something else got faster.
    pub is_passive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Metric {
    /// Elapsed time; of a function, the weight of its own samples; of GPU work, the sum.
    Time,
    Cpu,
    Memory,
    Calls,
    /// The counter of this number.
    Count(usize),
}

/// A subject's number, and what is measured of it.
pub type Key = (usize, Metric);

/// What one run gave.
#[derive(Clone, Copy, Debug, Default)]
pub struct Value {
    pub amount: f64,
    /// What sampling alone adds.
    pub variance: f64,
}

impl From<f64> for Value {
    fn from(amount: f64) -> Self {
        Self { amount, variance: 0.0 }
    }
}

impl Value {
    /// Samples of `each` weight fall on it as in a binomial draw, and one more or less is always possible.
    pub fn sampled(amount: f64, whole: f64, each: f64) -> Self {
        Self { amount, variance: each * (amount * (1.0 - share(amount, whole)).max(0.0) + each) }
    }
}

/// One run.
#[derive(Default)]
pub struct Measured {
    pub run: Overview,
    pub ranks: usize,
    /// The most threads of one rank that were in regions at once.
    pub lanes: usize,
    /// Those that left a trace.
    pub adapters: BTreeSet<&'static str>,
    pub counters: BTreeSet<String>,
    /// The share of their time for which threads that could run had no processor.
    pub queued: f64,
    pub warnings: Vec<String>,
    pub values: HashMap<Key, Value>,
}

impl Measured {
    /// What its samples stand for, if it has any.
    pub fn sampled_on(&self) -> Option<&str> {
        self.run.sampling.as_ref().map(|_| self.run.sampled_event.as_deref().unwrap_or("CPU time"))
    }

    /// What did not happen is zero. What was not measured is nothing.
    pub fn get(&self, key: Key) -> Option<Value> {
        self.values.get(&key).copied().or(matches!(key.1, Metric::Time | Metric::Calls).then(Value::default))
    }

    /// Whether a time of this kind is worth a row even if nothing has happened to it.
    pub fn is_notable(&self, kind: Kind, amount: f64) -> bool {
        amount >= NOTABLE_SHARE * self.run.wall_s || (kind == Kind::Function && self.run.sampled_event.is_some())
    }

    fn add(&mut self, key: Key, amount: f64) {
        self.values.entry(key).or_default().amount += amount;
    }
}

/// The subjects and counters of all runs.
pub struct Catalog {
    pub subjects: Interner<Subject>,
    pub counters: Interner<String, Counter>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self { subjects: Interner::with_root(Subject::default()), counters: Interner::default() }
    }
}

fn is_wait(origin: Origin) -> bool {
    [MPI.name, PTHREAD.name, CUDA.name, ROCM.name].contains(&origin.adapter.name) || origin.attribute == "omp.sync"
}

impl Catalog {
    pub fn subject(&self, number: usize) -> &Subject {
        &self.subjects.items[number]
    }

    /// A subject and those around it, innermost first.
    pub fn ancestry(&self, number: usize) -> impl Iterator<Item = usize> {
        ancestry(number, |number| self.subject(number).parent)
    }

    pub fn named(&mut self, kind: Kind, name: &str) -> usize {
        self.subjects.number(Subject { kind, name: name.into(), ..Subject::default() })
    }

    pub fn measure(&mut self, profile: &Profile) -> Measured {
        let selection = Selection::new(profile, &Filter::default());
        let sum = |part: fn(&_) -> f64| profile.partitions.iter().map(part).sum::<f64>();
        let allocates = selection.root().inclusive_amounts.contains_key(&Quantity::Allocated);
        let adapters = profile.paths.iter().filter_map(|path| Some(path.origin?.adapter.name));
        let mut measured = Measured {
            run: Overview { usage_over_time: Vec::new(), ..profile.run.clone() },
            ranks: profile.ranks.len().max(1),
            lanes: selection.root().lanes,
            adapters: adapters.chain(allocates.then_some(MALLOC.name)).collect(),
            counters: profile.counters.iter().map(|counter| counter.name.clone()).collect(),
            queued: share(sum(|it| it.waiting_s), sum(|it| it.wall_s.max(it.waiting_s + it.running_s))),
            warnings: profile.warnings.clone(),
            values: HashMap::default(),
        };
        measured.add((ROOT, Metric::Time), profile.run.wall_s);
        if let Some(usage) = &profile.run.usage {
            measured.add((ROOT, Metric::Cpu), cpu_s(usage));
            measured.add((ROOT, Metric::Memory), usage.peak_resident_bytes as f64);
        }
        self.add_counts(ROOT, counts::of_run(profile), &mut measured);
        self.add_regions(&selection, &mut measured);
        self.add_functions(&selection, &mut measured);
        for work in &profile.gpu.work {
            let number = self.named(Kind::Gpu, &profile.gpu.names[work.name]);
            measured.add((number, Metric::Time), work.totals.total_ns as f64 / 1e9);
            measured.add((number, Metric::Calls), work.totals.count as f64);
        }
        measured
    }

    fn add_counts(&mut self, subject: usize, figures: Vec<Figure<'_>>, measured: &mut Measured) {
        for Figure { counter, count, .. } in figures {
            let number = self.counters.number_with(counter.name.clone(), |_| counter.clone());
            count.inspect(|&count| measured.add((subject, Metric::Count(number)), count as f64));
        }
    }

    /// A region's time is that of its busiest thread: a sum would grow with every thread or rank that shares the work.
    fn add_regions(&mut self, selection: &Selection<'_>, measured: &mut Measured) {
        let (profile, root) = (selection.profile, selection.root());
        let (mut numbers, kind) = (vec![ROOT; profile.paths.len()], Kind::Region);
        for total in selection.regions() {
            let path = &profile.paths[total.path];
            let (parent, name) = (numbers[path.parent], path.name.clone());
            let (attribute, is_passive) = (path.origin.map(|it| it.attribute), path.origin.is_some_and(is_wait));
            let number = self.subjects.number(Subject { kind, parent, name, attribute, is_passive });
            numbers[total.path] = number;
            measured.add((number, Metric::Time), total.wall_s);
            measured.add((number, Metric::Calls), total.calls as f64);
            self.add_counts(number, total.figures(profile), measured);
        }
        if root.exclusive_s > 0.0 {
            let outside =
                self.subjects.number(Subject { kind, name: OUTSIDE.into(), is_passive: true, ..Subject::default() });
            measured.add((outside, Metric::Time), root.exclusive_ranks.map_or(root.exclusive_s, |ranks| ranks.max));
        }
    }

    /// Functions go by their names alone, since two builds' files seldom have the same.
    fn add_functions(&mut self, selection: &Selection<'_>, measured: &mut Measured) {
        let mut weights = BTreeMap::<_, f64>::new();
        for total in selection.functions().into_iter().filter(|total| total.own > 0.0) {
            *weights.entry(self.named(Kind::Function, &total.function.name)).or_default() += total.own;
        }
        let (whole, (samples, _)) = (selection.sampled(), selection.sample_counts());
        let value = |(number, own)| ((number, Metric::Time), Value::sampled(own, whole, whole / samples as f64));
        measured.values.extend(weights.into_iter().map(value));
    }
}

#[cfg(test)]
mod tests {
    use hodo_query::profile::{Path, gpu};

    use super::super::Diff;
    use super::*;

    fn with_kernel(total_ns: u64) -> Profile {
        let mut profile = Profile { paths: vec![Path::default()], ..Profile::default() };
        let totals = gpu::Totals { count: 1, total_ns, ..Default::default() };
        let work = |stream| gpu::Work { stream, launch: None, kind: gpu::Kind::Kernel, name: 0, totals };
        let ([busy_s, doubt_s, span_s, life_s], [name, host]) = ([0.0; 4], Default::default());
        let vendor = gpu::Vendor::Nvidia;
        profile.gpu.devices.push(gpu::Device {
            vendor,
            index: 0,
            name,
            host,
            pid: 1,
            rank: None,
            busy_s,
            doubt_s,
            span_s,
            life_s,
        });
        profile.gpu.streams = vec![gpu::Stream { device: 0, id: None }; 2];
        (profile.gpu.names, profile.gpu.work) = (vec!["axpy".into()], vec![work(0), work(1)]);
        profile
    }

    #[test]
    fn a_slower_kernel_fails_but_a_longer_wait_does_not() {
        let mut catalog = Catalog::default();
        let is_passive = is_wait(Origin { adapter: &MPI, attribute: "mpi.function" });
        let wait = Subject { kind: Kind::Region, name: "MPI_Wait".into(), is_passive, ..Subject::default() };
        let wait = catalog.subjects.number(wait);
        let sides = [(100_000_000, 1.0), (150_000_000, 2.0)].map(|(kernel_ns, wait_s)| {
            let mut measured = catalog.measure(&with_kernel(kernel_ns));
            measured.add((wait, Metric::Time), wait_s);
            vec![measured]
        });
        assert_eq!(
            Diff::of(catalog, sides, Some(0.05)).failure().unwrap(),
            "more than 5% slower: axpy (+100 ms, +50.0%)"
        );
    }
}
