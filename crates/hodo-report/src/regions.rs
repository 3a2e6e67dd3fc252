//! Each region's sums over threads and ranks.

use std::collections::BTreeMap;

use hodo_format::counter::Scope;
use hodo_query::profile::gpu::Totals;
use hodo_query::profile::{ByPath, Counted, Profile, Quantity, ROOT, Tally, widen};

use crate::Selection;
use crate::counts::{self, Figure};
use crate::spread::{Spread, Spreading};
use crate::totals::depth_first;

/// A region, summed over threads and ranks.
#[derive(Clone, Debug, Default)]
pub struct RegionTotal {
    pub path: usize,
    pub depth: usize,
    pub calls: u64,
    pub inclusive_s: f64,
    pub exclusive_s: f64,
    /// The inclusive time of the busiest lane of any rank.
    pub wall_s: f64,
    /// The most lanes of one rank that worked in it or inside it.
    pub lanes: usize,
    /// How the inclusive and the exclusive time differ between ranks, if there are several.
    pub ranks: Option<Spread>,
    pub exclusive_ranks: Option<Spread>,
    /// The shortest and the longest visit.
    pub range_s: Option<(f64, f64)>,
    pub open: bool,
    /// Of the inclusive time, that of ranges outside the call path, if it had any. The enclosing region does not have it.
    pub detached_s: Option<f64>,
    /// How many visited it.
    pub threads: usize,
    /// The weight of the samples in the region itself.
    pub sampled: f64,
    /// What was observed in the region itself, and that with all inside it.
    pub amounts: BTreeMap<Quantity, Tally>,
    pub inclusive_amounts: BTreeMap<Quantity, Tally>,
    /// The GPU work that the region itself launched, and that with all inside it.
    pub gpu: Totals,
    pub inclusive_gpu: Totals,
    /// By thread, inclusive.
    counts: BTreeMap<usize, Vec<Counted>>,
}

/// See [`Selection::root`] and [`Selection::regions`].
pub struct Regions {
    root: RegionTotal,
    in_order: Vec<RegionTotal>,
}

/// What every row adds to. It is kept small, since there may be millions.
#[derive(Default)]
struct Sums {
    calls: u64,
    inclusive_s: f64,
    exclusive_s: f64,
    wall_s: f64,
    lanes: usize,
    inclusive: Spreading,
    exclusive: Spreading,
}

#[derive(Default)]
struct Visitors {
    range_s: Option<(f64, f64)>,
    open: bool,
    threads: usize,
    /// The thread that was counted last: one thread visits many paths of a folded region.
    latest: Option<usize>,
    detached_s: Option<f64>,
}

impl RegionTotal {
    fn add_counts(&mut self, profile: &Profile, thread: usize, counts: &[Counted]) {
        counts.iter().for_each(|it| it.add_to(self.counts.entry(thread).or_default(), &profile.counters[it.counter]));
    }

    /// What was counted in it, and in the regions inside it.
    pub fn figures<'a>(&self, profile: &'a Profile) -> Vec<Figure<'a>> {
        let sights = self
            .counts
            .iter()
            .flat_map(|(&thread, counts)| counts.iter().map(move |it| (&profile.threads[thread].observer, *it)));
        let mut figures = counts::figures(profile, sights);
        // Nothing says whether threads were in the region at once, so their own events' rates are per thread.
        for figure in figures.iter_mut().filter(|figure| figure.counter.scope == Scope::Thread) {
            let own = self.counts.values().flatten().filter(|it| profile.counters[it.counter] == *figure.counter);
            figure.seconds = own.map(|it| it.seconds).sum();
        }
        figures
    }
}

impl Selection<'_> {
    /// The regions in the order of their first visits, each followed by those inside it.
    pub(crate) fn regions(&self) -> &[RegionTotal] {
        &self.regions.get_or_init(|| self.sum_regions()).in_order
    }

    /// The whole. Its exclusive time is that outside regions; its inclusive time is what every share of time refers to.
    pub(crate) fn root(&self) -> &RegionTotal {
        &self.regions.get_or_init(|| self.sum_regions()).root
    }

    fn sum_times(&self) -> BTreeMap<usize, RegionTotal> {
        let mut sums = ByPath::<Sums>::default();
        self.for_each_rank(|rank, times| {
            let place = self.place_of(rank);
            for &(path, time) in times.items() {
                let sum = sums.at(path);
                sum.calls = sum.calls.saturating_add(time.calls);
                sum.inclusive_s += time.inclusive_s;
                sum.exclusive_s += time.exclusive_s;
                (sum.wall_s, sum.lanes) = (sum.wall_s.max(time.wall_s), sum.lanes.max(time.lanes));
                if let Some(place) = place {
                    sum.inclusive.add(place, time.inclusive_s);
                    sum.exclusive.add(place, time.exclusive_s);
                }
            }
        });
        let total =
            |&(path, Sums { calls, inclusive_s, exclusive_s, wall_s, lanes, inclusive, exclusive }): &(usize, Sums)| {
                let (ranks, exclusive_ranks) = (inclusive.finish(&self.ranks), exclusive.finish(&self.ranks));
                (
                    path,
                    RegionTotal {
                        calls,
                        inclusive_s,
                        exclusive_s,
                        wall_s,
                        lanes,
                        ranks,
                        exclusive_ranks,
                        ..Default::default()
                    },
                )
            };
        sums.items().iter().map(total).collect()
    }

    fn sum_regions(&self) -> Regions {
        let (profile, mut totals, mut visitors) = (self.profile, self.sum_times(), ByPath::<Visitors>::default());
        for (&index, thread) in self.threads.iter().zip(self.threads()) {
            for visits in self.visits(thread) {
                let path = self.region_of(visits.path);
                let Visitors { range_s, open, threads, latest, .. } = visitors.at(path);
                (*range_s, *open) = (widen(*range_s, visits.range_s), *open | visits.open);
                *threads += usize::from(latest.replace(index) != Some(index));
                if !visits.counts.is_empty() {
                    totals.entry(path).or_default().add_counts(profile, index, visits.counts);
                }
            }
            for it in self.detached(thread) {
                let Visitors { range_s, detached_s, open, .. } = visitors.at(self.region_of(it.path));
                (*range_s, *open) = (widen(*range_s, it.range_s), *open || it.unended > 0);
                *detached_s.get_or_insert_default() += it.total_s;
            }
            for it in self.amounts(thread) {
                totals
                    .entry(self.region_of(it.path))
                    .or_default()
                    .amounts
                    .entry(it.quantity)
                    .or_default()
                    .add(it.tally);
            }
        }
        self.samples.iter().for_each(|row| totals.entry(self.region_of(row.path)).or_default().sampled += row.weight);
        for work in &self.gpu_work {
            work.launch.inspect(|launch| totals.entry(self.region_of(launch.path)).or_default().gpu.add(&work.totals));
        }

        // Children have higher numbers than their parents, so each total is complete when its turn comes.
        let mut done = BTreeMap::new();
        while let Some((path, mut total)) = totals.pop_last() {
            if let Some(&Visitors { range_s, open, threads, detached_s, .. }) = visitors.get(path) {
                (total.range_s, total.open, total.threads) = (range_s, open, threads);
                total.detached_s = detached_s;
            }
            total.amounts.iter().for_each(|(&kind, &own)| total.inclusive_amounts.entry(kind).or_default().add(own));
            total.inclusive_gpu.add(&total.gpu);
            if path != ROOT {
                let parent = totals.entry(self.parent(path)).or_default();
                parent.inclusive_gpu.add(&total.inclusive_gpu);
                total.counts.iter().for_each(|(&thread, counts)| parent.add_counts(profile, thread, counts));
                total
                    .inclusive_amounts
                    .iter()
                    .for_each(|(&kind, &all)| parent.inclusive_amounts.entry(kind).or_default().add(all));
            }
            done.insert(path, total);
        }
        let root = done.remove(&ROOT).unwrap_or_default();
        let mut by_age: Vec<_> = done.keys().copied().collect();
        by_age.sort_by_key(|&path| profile.paths[path].age);
        let order = depth_first(by_age.into_iter().map(|path| (path, self.parent(path))));
        let in_order =
            order.into_iter().filter_map(|(path, depth)| Some(RegionTotal { path, depth, ..done.remove(&path)? }));
        Regions { root, in_order: in_order.collect() }
    }
}
