use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io;
use std::ops::RangeInclusive;
use std::rc::Rc;

use hodo_query::profile::gpu::Work;
use hodo_query::profile::{
    Amounts, Detached, Messages, Profile, Quantity, ROOT, RankSet, Samples, Tally, Thread, Visits,
};
use hodo_query::trace::{self, Scope, Visitor};
use regex_lite::Regex;

use crate::recursion::Folding;
use crate::regions::Regions;

/// Which part of a profile to look at. The default is all of it.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// The threads of these ranks.
    pub rank: Option<RankSet>,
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
        self.rank.is_none() && self.thread.is_none() && self.region.is_none() && self.function.is_none()
    }

    fn passes(&self, thread: &Thread) -> bool {
        let named = |pattern: &Regex| match pattern.as_str().parse() {
            Ok(number) => [thread.pid, thread.tid].contains(&number),
            Err(_) => pattern.is_match(&thread.name),
        };
        self.thread.as_ref().is_none_or(named) && self.passes_rank(thread.rank)
    }

    fn passes_rank(&self, rank: Option<u32>) -> bool {
        self.rank.as_ref().is_none_or(|ranks| rank.is_some_and(|rank| ranks.contains(rank)))
    }
}

/// The rows of a profile that a view shows.
pub struct Selection<'a> {
    pub(crate) profile: &'a Profile,
    /// Numbers in the profile, in the order of ranks and lanes.
    pub(crate) threads: Vec<usize>,
    /// The ranks that minima, means and maxima are taken over, in order.
    pub(crate) ranks: Vec<u32>,
    pub(crate) samples: Vec<&'a Samples>,
    pub(crate) gpu_work: Vec<&'a Work>,
    paths: Option<Rc<[bool]>>,
    calls: Option<Rc<[bool]>>,
    folding: Option<Folding>,
    pub(crate) regions: OnceCell<Regions>,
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
        let chosen: Vec<_> = profile.threads.iter().map(|thread| filter.passes(thread)).collect();
        let mut threads: Vec<_> = (0..chosen.len()).filter(|&thread| chosen[thread]).collect();
        threads.sort_by_key(|&thread| (profile.threads[thread].rank, profile.threads[thread].lane));
        let mut ranks: Vec<_> = match filter.thread {
            Some(_) => threads.iter().filter_map(|&thread| profile.threads[thread].rank).collect(),
            None => profile.ranks.iter().map(|rank| rank.number).collect(),
        };
        ranks.dedup();
        ranks.retain(|&rank| filter.rank.as_ref().is_none_or(|ranks| ranks.contains(rank)));

        let paths: Option<Rc<[bool]>> = filter.region.as_ref().map(|pattern| {
            beneath(profile.paths[1..].iter().map(|path| (path.parent, pattern.is_match(&path.name)))).into()
        });
        let calls: Option<Rc<[bool]>> = filter.function.as_ref().map(|pattern| {
            let chosen: Vec<_> =
                profile.functions.iter().map(|it| pattern.is_match(&it.name) || pattern.is_match(&it.module)).collect();
            beneath(profile.calls[1..].iter().map(|call| (call.parent, chosen[call.function]))).into()
        });
        let passes = |row: &&Samples| {
            chosen[row.thread]
                && paths.as_ref().is_none_or(|paths| paths[row.path])
                && calls.as_ref().is_none_or(|calls| calls[row.call])
        };
        let samples = profile.samples.iter().filter(passes).collect();
        let passes = |work: &&Work| match work.launch {
            Some(launch) => chosen[launch.thread] && paths.as_ref().is_none_or(|paths| paths[launch.path]),
            None => filter.thread.is_none() && paths.is_none() && filter.passes_rank(profile.gpu.device_of(work).rank),
        };
        let gpu_work = profile.gpu.work.iter().filter(passes).collect();
        Self { profile, threads, ranks, samples, gpu_work, paths, calls, folding: None, regions: OnceCell::new() }
    }

    /// The same filters, with none of the rows.
    fn emptied(&self) -> Self {
        let (threads, ranks, samples, gpu_work, folding, regions) = Default::default();
        let (paths, calls) = (self.paths.clone(), self.calls.clone());
        Self { profile: self.profile, threads, ranks, samples, gpu_work, paths, calls, folding, regions }
    }

    /// The same with deep recursion folded in [`Self::regions`], if there is any.
    pub(crate) fn folded(&self) -> Option<Self> {
        Some(Self {
            folding: Some(Folding::of(&self.profile.paths)?),
            threads: self.threads.clone(),
            ranks: self.ranks.clone(),
            samples: self.samples.clone(),
            gpu_work: self.gpu_work.clone(),
            ..self.emptied()
        })
    }

    /// The region that a path counts for: itself, unless it is folded.
    #[inline]
    pub(crate) fn region_of(&self, path: usize) -> usize {
        self.folding.as_ref().map_or(path, |folding| folding.places[path])
    }

    /// The region that encloses this one.
    #[inline]
    pub(crate) fn parent(&self, path: usize) -> usize {
        self.region_of(self.profile.paths[path].parent)
    }

    /// Whether the region is part of a folded recursion.
    pub(crate) fn is_recursive(&self, path: usize) -> bool {
        self.folding.as_ref().is_some_and(|folding| folding.recursive.contains(&path))
    }

    /// The same without a job's helpers, such as `mpirun`, if any of those has regions.
    pub(crate) fn without_helpers(&self) -> Option<Self> {
        let has_rank = |thread: usize| self.profile.threads[thread].rank.is_some();
        let has_helper = self.threads().any(|thread| thread.rank.is_none() && thread.visits().len() > 0);
        (has_helper && !self.ranks.is_empty()).then(|| Self {
            threads: self.threads.iter().copied().filter(|&thread| has_rank(thread)).collect(),
            ranks: self.ranks.clone(),
            samples: self.samples.iter().copied().filter(|row| has_rank(row.thread)).collect(),
            gpu_work: self
                .gpu_work
                .iter()
                .copied()
                .filter(|it| self.profile.gpu.device_of(it).rank.is_some())
                .collect(),
            ..self.emptied()
        })
    }

    /// The same with only some of its threads and ranks, for [`Self::trace`]. It has no sums.
    pub(crate) fn narrowed(&self, threads: Vec<usize>, ranks: Vec<u32>) -> Self {
        Self { threads, ranks, ..self.emptied() }
    }

    /// The threads, in the order of ranks and lanes.
    pub(crate) fn threads(&self) -> impl Iterator<Item = &'a Thread> {
        self.threads.iter().map(|&thread| &self.profile.threads[thread])
    }

    #[inline]
    fn includes(&self, path: usize) -> bool {
        self.paths.as_ref().is_none_or(|paths| paths[path])
    }

    /// What passes of a thread's visits.
    #[inline]
    pub(crate) fn visits(&self, thread: &'a Thread) -> impl Iterator<Item = Visits<'a>> {
        thread.visits().filter(|visits| self.includes(visits.path))
    }

    /// Whether any visits pass.
    pub(crate) fn has_visits(&self) -> bool {
        self.threads().any(|thread| self.visits(thread).next().is_some())
    }

    /// What passes of a thread's time between its regions.
    pub(crate) fn outside_s(&self, thread: &Thread) -> f64 {
        if self.includes(ROOT) && thread.visits().len() > 0 { thread.outside_s } else { 0.0 }
    }

    /// What passes of the ranges outside the call path that a thread started.
    pub(crate) fn detached(&self, thread: &'a Thread) -> impl Iterator<Item = &'a Detached> {
        thread.detached.iter().filter(|ranges| self.includes(ranges.path))
    }

    /// What passes of the messages that a thread sent.
    pub(crate) fn messages(&self, thread: &'a Thread) -> impl Iterator<Item = &'a Messages> {
        thread.messages.iter().filter(|messages| self.includes(messages.path))
    }

    /// What passes of a thread's amounts, with its messages as [`Quantity::Sent`].
    pub(crate) fn amounts(&self, thread: &'a Thread) -> impl Iterator<Item = Amounts> {
        let sent = self.messages(thread).map(|it| Amounts { path: it.path, quantity: Quantity::Sent, tally: it.tally });
        thread.amounts.iter().copied().filter(|amounts| self.includes(amounts.path)).chain(sent)
    }

    /// The messages of each sender and receiver, in order.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = ((u32, u32), Tally)> {
        let rank = |thread: &usize| self.profile.threads[*thread].rank;
        self.threads.chunk_by(move |a, b| rank(a) == rank(b)).flat_map(move |threads| {
            let mut receivers = BTreeMap::<_, Tally>::new();
            for messages in threads.iter().flat_map(|&thread| self.messages(&self.profile.threads[thread])) {
                receivers.entry(messages.to).or_default().add(messages.tally);
            }
            receivers.into_iter().filter_map(move |(to, tally)| Some(((rank(&threads[0])?, to), tally)))
        })
    }

    /// A rank's place among [`Self::ranks`].
    pub(crate) fn place_of(&self, rank: Option<u32>) -> Option<usize> {
        self.ranks.binary_search(&rank?).ok()
    }

    /// Each thread's share, in the order of ranks, processes and threads.
    pub(crate) fn per_thread(&self) -> impl Iterator<Item = (&'a Thread, Self)> {
        let profile = self.profile;
        let key = move |index: usize| {
            let thread = &profile.threads[index];
            (thread.rank, thread.pid, thread.tid, index)
        };
        let visitors = self.threads.iter().filter(|&&index| self.visits(&profile.threads[index]).next().is_some());
        let mut shares: BTreeMap<_, _> = visitors.map(|&index| (key(index), Vec::new())).collect();
        self.samples.iter().for_each(|&row| shares.entry(key(row.thread)).or_default().push(row));
        let mut launched = BTreeMap::<_, Vec<_>>::new();
        for &work in &self.gpu_work {
            work.launch.inspect(|launch| launched.entry(launch.thread).or_default().push(work));
        }
        launched.keys().for_each(|&thread| _ = shares.entry(key(thread)).or_default());
        shares.into_iter().map(move |((rank, _, _, index), samples)| {
            let (ranks, gpu_work) = (rank.into_iter().collect(), launched.remove(&index).unwrap_or_default());
            let own = Self { threads: vec![index], ranks, samples, gpu_work, ..self.emptied() };
            (&profile.threads[index], own)
        })
    }

    /// Streams the events that pass and fall into `window`, in nanoseconds since the run's start.
    pub fn trace(&self, window: RangeInclusive<u64>, visitor: &mut impl Visitor) -> io::Result<()> {
        let mut chosen = vec![false; self.profile.threads.len()];
        self.threads.iter().for_each(|&thread| chosen[thread] = true);
        let has_helpers = self.ranks.len() == self.profile.ranks.len() && chosen.iter().all(|&chosen| chosen)
            || self.threads().any(|thread| thread.rank.is_none());
        let scope = Scope {
            window,
            rank: &|rank| if rank.is_some() { self.place_of(rank).is_some() } else { has_helpers },
            thread: &|thread| chosen[thread],
            path: &|path| self.includes(path),
            call: &|call| self.calls.as_ref().is_none_or(|calls| calls[call]),
        };
        trace::stream(self.profile, &scope, visitor).map_err(|error| match error {
            hodo_query::Error::Write(cause) => cause,
            other => io::Error::other(other),
        })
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
