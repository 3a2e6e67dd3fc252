use std::collections::BTreeMap;

use hodo_query::profile::{Profile, Samples, Thread, Visits};
use regex_lite::Regex;

/// Which part of a profile to look at. The default is all of it.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// The threads with a name that this matches, or whose thread or process number it spells.
    pub thread: Option<Regex>,
    /// The regions that this matches, with all that happened inside them.
    pub region: Option<Regex>,
    /// The samples that have a function on their stack whose name or module this matches.
    pub function: Option<Regex>,
}

impl Filter {
    /// Whether it lets everything pass.
    pub fn is_empty(&self) -> bool {
        self.thread.is_none() && self.region.is_none() && self.function.is_none()
    }
}

/// The rows of a profile that a view shows.
pub struct Selection<'a> {
    pub(crate) profile: &'a Profile,
    pub(crate) visits: Vec<&'a Visits>,
    pub(crate) samples: Vec<&'a Samples>,
}

/// For each node of a tree whose parents come first, whether it or an ancestor is chosen. `nodes` omits the root.
fn beneath(nodes: impl Iterator<Item = (usize, bool)>) -> Vec<bool> {
    nodes.fold(vec![false], |mut inside, (parent, chosen)| {
        inside.push(chosen || inside[parent]);
        inside
    })
}

impl<'a> Selection<'a> {
    /// The rows that pass `filter`.
    pub fn new(profile: &'a Profile, filter: &Filter) -> Self {
        let threads = filter.thread.as_ref().map(|pattern| {
            let numbered =
                |thread: &Thread| pattern.as_str().parse().map(|number| [thread.pid, thread.tid].contains(&number));
            profile
                .threads
                .iter()
                .map(|thread| numbered(thread).unwrap_or_else(|_| pattern.is_match(&thread.name)))
                .collect()
        });
        let paths = filter
            .region
            .as_ref()
            .map(|pattern| beneath(profile.paths[1..].iter().map(|path| (path.parent, pattern.is_match(&path.name)))));
        let calls = filter.function.as_ref().map(|pattern| {
            let chosen: Vec<_> =
                profile.functions.iter().map(|it| pattern.is_match(&it.name) || pattern.is_match(&it.module)).collect();
            beneath(profile.calls[1..].iter().map(|call| (call.parent, chosen[call.function])))
        });
        let passes = |chosen: &Option<Vec<bool>>, index: usize| chosen.as_ref().is_none_or(|chosen| chosen[index]);
        Self {
            profile,
            visits: profile
                .visits
                .iter()
                .filter(|row| passes(&threads, row.thread) && passes(&paths, row.path))
                .collect(),
            samples: profile
                .samples
                .iter()
                .filter(|row| passes(&threads, row.thread) && passes(&paths, row.path) && passes(&calls, row.call))
                .collect(),
        }
    }

    /// Each thread's share, in the order of processes and threads.
    pub(crate) fn per_thread(&self) -> impl Iterator<Item = (&'a Thread, Self)> {
        let profile = self.profile;
        let mut shares = BTreeMap::new();
        let key = |thread: usize| (profile.threads[thread].pid, profile.threads[thread].tid, thread);
        let empty = || Self { profile, visits: Vec::new(), samples: Vec::new() };
        self.visits.iter().for_each(|row| shares.entry(key(row.thread)).or_insert_with(empty).visits.push(row));
        self.samples.iter().for_each(|row| shares.entry(key(row.thread)).or_insert_with(empty).samples.push(row));
        shares.into_iter().map(|((_, _, thread), share)| (&profile.threads[thread], share))
    }

    /// The weight of the samples.
    pub(crate) fn sampled(&self) -> f64 {
        self.samples.iter().fold(0.0, |sum, row| sum + row.weight)
    }

    /// How many samples there are, and how many of them have whole stacks.
    pub(crate) fn sample_counts(&self) -> (u64, u64) {
        self.samples
            .iter()
            .fold((0, 0), |(all, whole), row| (all + row.count, whole + if row.whole { row.count } else { 0 }))
    }
}
