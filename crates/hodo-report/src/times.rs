//! Each rank's and each lane's time in each region: the matrix that spreads and findings are made of. It is too large
//! to keep, so it is worked out one rank at a time.

use hodo_query::profile::{ByPath, ROOT, Thread, ancestry};

use crate::Selection;

/// What one rank or lane did in a region. At the root, `exclusive_s` is the time outside regions, and `inclusive_s` all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Time {
    pub calls: u64,
    /// Summed over threads, like `inclusive_s`.
    pub exclusive_s: f64,
    pub inclusive_s: f64,
    /// The inclusive time of the busiest lane. The region lasted at least this long.
    pub wall_s: f64,
    /// How many lanes worked in it or inside it.
    pub lanes: usize,
}

/// The times of some paths, the root among them. A parent comes before its children.
pub type Times = ByPath<Time>;

impl<'a> Selection<'a> {
    /// Gives the region of `path` an item, after its ancestors.
    #[inline]
    fn reach<'t>(&self, times: &'t mut Times, path: usize) -> &'t mut Time {
        let path = self.region_of(path);
        if times.get(self.parent(path)).is_none() {
            let ancestors = ancestry(self.parent(path), |path| self.parent(path));
            let missing: Vec<_> = ancestors.take_while(|&path| times.get(path).is_none()).collect();
            missing.into_iter().rev().for_each(|path| _ = times.at(path));
        }
        times.at(path)
    }

    /// Calls `visit` with each rank's times, in order. The threads without a rank come first, as one.
    pub(crate) fn for_each_rank(&self, visit: impl FnMut(Option<u32>, &Times)) {
        self.walk(|_, _| {}, visit);
    }

    /// Calls `visit_lane` with the first thread and the times of each lane, and `visit_rank` after a rank's last lane.
    pub(crate) fn walk(
        &self,
        mut visit_lane: impl FnMut(&'a Thread, &Times),
        mut visit_rank: impl FnMut(Option<u32>, &Times),
    ) {
        let mut threads: Vec<_> = self.threads().collect();
        threads.retain(|thread| self.visits(thread).next().is_some());
        let (mut lane, mut rank) = (Times::default(), Times::default());
        for of_rank in threads.chunk_by(|a, b| a.rank == b.rank) {
            let has_one_lane = of_rank[0].lane == of_rank[of_rank.len() - 1].lane;
            for of_lane in of_rank.chunk_by(|a, b| a.lane == b.lane) {
                self.sum_lane(of_lane, &mut lane);
                visit_lane(of_lane[0], &lane);
                for &(path, time) in lane.items().iter().take(if has_one_lane { 0 } else { usize::MAX }) {
                    let sum = rank.at(path);
                    *sum = Time {
                        calls: sum.calls.saturating_add(time.calls),
                        exclusive_s: sum.exclusive_s + time.exclusive_s,
                        inclusive_s: sum.inclusive_s + time.inclusive_s,
                        wall_s: sum.wall_s.max(time.wall_s),
                        lanes: sum.lanes + 1,
                    };
                }
            }
            visit_rank(of_rank[0].rank, if has_one_lane { &lane } else { &rank });
            rank.clear();
        }
    }

    pub(crate) fn sum_lane(&self, threads: &[&'a Thread], times: &mut Times) {
        times.clear();
        times.at(ROOT).exclusive_s = threads.iter().fold(0.0, |sum, thread| sum + self.outside_s(thread));
        for &thread in threads {
            for visits in self.visits(thread) {
                let time = self.reach(times, visits.path);
                time.calls = time.calls.saturating_add(visits.calls);
                time.exclusive_s += visits.exclusive_s;
            }
        }
        for index in (0..times.items().len()).rev() {
            let path = times.items()[index].0;
            let time = times.at(path);
            let inclusive_s = time.inclusive_s + time.exclusive_s;
            (time.inclusive_s, time.wall_s, time.lanes) = (inclusive_s, inclusive_s, 1);
            if path != ROOT {
                times.at(self.parent(path)).inclusive_s += inclusive_s;
            }
        }
        // They may overlap each other, and outlast the region around them.
        for ranges in threads.iter().flat_map(|thread| self.detached(thread)) {
            let time = self.reach(times, ranges.path);
            time.inclusive_s += ranges.total_s;
            let mean_s = ranges.total_s / ranges.unended.max(1) as f64;
            time.wall_s = time.wall_s.max(ranges.range_s.map_or(mean_s, |(_, longest_s)| longest_s));
        }
    }
}
