//! Joins what several threads or processes counted.

use std::collections::BTreeMap;

use hodo_format::counter::{Counter, Scope};
use hodo_query::profile::{Counted, Observer, Profile};

/// One counter's result for a region or a run.
#[derive(Clone, Debug)]
pub struct Figure<'a> {
    pub counter: &'a Counter,
    /// Scaled up where it took turns; for a level, the highest. Nothing if it never had a turn.
    pub count: Option<u64>,
    /// The part of the time in which it counted.
    pub coverage: f64,
    /// Whether there may have been more: some went unseen, or threads may have seen different events.
    pub is_lower_bound: bool,
    /// The time over which rates are taken.
    pub seconds: f64,
}

impl Figure<'_> {
    /// The count in its unit.
    pub fn amount(&self) -> Option<f64> {
        self.count.map(|count| count as f64 * self.counter.scale)
    }
}

type Sight<'a> = (&'a Observer, Counted);

/// The figures of the whole run.
pub fn of_run(profile: &Profile) -> Vec<Figure<'_>> {
    let mut figures = figures(profile, profile.totals.iter().map(|(observer, counted)| (observer, *counted)));
    for counter in profile.incomplete_totals.iter().map(|&index| &profile.counters[index]) {
        match figures.iter_mut().find(|figure| figure.counter == counter) {
            Some(figure) => figure.is_lower_bound = true,
            None => figures.push(Figure { counter, count: None, coverage: 0.0, is_lower_bound: false, seconds: 0.0 }),
        }
    }
    figures
}

/// One figure for each counter that anybody saw.
pub fn figures<'a>(profile: &'a Profile, sights: impl Iterator<Item = Sight<'a>>) -> Vec<Figure<'a>> {
    let mut by_counter: BTreeMap<usize, Vec<Sight<'a>>> = BTreeMap::new();
    sights.for_each(|sight| by_counter.entry(sight.1.counter).or_default().push(sight));
    by_counter.into_iter().map(|(counter, sights)| figure(&profile.counters[counter], sights)).collect()
}

fn figure<'a>(counter: &'a Counter, mut sights: Vec<Sight<'a>>) -> Figure<'a> {
    let estimate = |(_, counted): &Sight<'_>| counted.count.estimate();
    let whole = sights.iter().fold(Default::default(), |sum, (_, counted)| counter.join(sum, counted.count));
    let mut is_lower_bound = false;
    let count = match counter.scope {
        _ if counter.is_level => whole.estimate().and(Some(whole.count)),
        // A thread that never had a turn is taken to have gone at the others' pace.
        Scope::Thread if sights.iter().any(|sight| estimate(sight).is_none()) => whole.estimate(),
        Scope::Thread => sights.iter().filter_map(estimate).reduce(u64::saturating_add),
        scope => {
            let most = |together: &[Sight<'_>]| {
                is_lower_bound |= together.iter().filter(|sight| estimate(sight) != Some(0)).count() > 1;
                together.iter().filter_map(estimate).max()
            };
            side_by_side(&mut sights, scope).into_iter().filter_map(most).reduce(u64::saturating_add)
        }
    };
    let mut host_seconds: BTreeMap<&str, f64> = BTreeMap::new();
    for together in side_by_side(&mut sights, Scope::Machine) {
        *host_seconds.entry(&together[0].0.host).or_default() +=
            together.iter().map(|it| it.1.seconds).fold(0.0, f64::max);
    }
    Figure {
        counter,
        count,
        coverage: whole.coverage(),
        is_lower_bound,
        seconds: host_seconds.into_values().fold(0.0, f64::max),
    }
}

/// The groups of observers whose lives overlap in one process or on one machine, and who so saw the same events.
fn side_by_side<'s, 'a>(sights: &'s mut [Sight<'a>], scope: Scope) -> Vec<&'s [Sight<'a>]> {
    let place = |observer: &'a Observer| (&observer.host, (scope == Scope::Process).then_some(observer.pid));
    sights.sort_by_key(|&(observer, _)| (place(observer), observer.life_ns));
    let mut until = 0;
    let overlap = |&(before, _): &Sight<'a>, &(after, _): &Sight<'a>| {
        until = until.max(before.life_ns.1);
        let together = place(before) == place(after) && after.life_ns.0 < until;
        until = if together { until } else { 0 };
        together
    };
    sights.chunk_by(overlap).collect()
}

#[cfg(test)]
mod tests {
    use hodo_format::counter::Count;

    use super::*;

    fn joined(scope: Scope, sights: &[(&str, u32, (u64, u64), Count)]) -> (Option<u64>, f64, f64) {
        let counter = Counter { scope, ..Counter::plain("x") };
        let observers: Vec<_> =
            sights.iter().map(|&(host, pid, life_ns, _)| Observer { host: host.into(), pid, life_ns }).collect();
        let counted =
            sights.iter().map(|&(_, _, (from, to), count)| Counted { counter: 0, count, seconds: (to - from) as f64 });
        let figure = figure(&counter, observers.iter().zip(counted).collect());
        (figure.count, figure.seconds, figure.coverage)
    }

    #[test]
    fn what_several_saw_at_once_counts_once() {
        let count = |count| Count { count, ..Count::default() };
        let sights = [
            ("a", 1, (0, 10), count(100)),
            ("a", 1, (1, 2), count(10)),
            ("a", 2, (5, 9), count(40)),
            ("a", 3, (20, 25), count(50)),
            ("b", 1, (0, 12), count(7)),
        ];
        assert_eq!(joined(Scope::Thread, &sights), (Some(207), 15.0, 1.0));
        assert_eq!(joined(Scope::Process, &sights), (Some(197), 15.0, 1.0));
        assert_eq!(joined(Scope::Machine, &sights), (Some(157), 15.0, 1.0));
    }

    #[test]
    fn each_thread_is_scaled_by_its_own_turns() {
        let thread = |count, running_ns| ("a", 1, (0, 1), Count { count, enabled_ns: 100, running_ns });
        assert_eq!(joined(Scope::Thread, &[thread(10, 100), thread(100, 50)]), (Some(210), 1.0, 0.75));
        assert_eq!(joined(Scope::Thread, &[thread(10, 100), thread(0, 0)]), (Some(20), 1.0, 0.5));
        assert_eq!(joined(Scope::Thread, &[thread(0, 0)]), (None, 1.0, 0.0));
    }
}
