//! The sums that several views show.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use hodo_format::counter::Scope;
use hodo_query::profile::{Call, Counted, Function, Interner, Profile, ROOT, widen};

use crate::Selection;
use crate::counts::{self, Figure};

/// A region, summed over threads.
#[derive(Clone, Debug, Default)]
pub struct RegionTotal {
    pub path: usize,
    pub depth: usize,
    pub calls: u64,
    pub inclusive_s: f64,
    pub exclusive_s: f64,
    pub range_s: Option<(f64, f64)>,
    pub open: bool,
    pub threads: usize,
    /// By thread, inclusive.
    counts: BTreeMap<usize, Vec<Counted>>,
    /// The weight of the samples in the region itself.
    pub sampled: f64,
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

/// A function, summed over stacks.
#[derive(Debug)]
pub struct FunctionTotal<'a> {
    pub function: &'a Function,
    pub own: f64,
    pub total: f64,
    /// Its own weight by source line, and by region.
    pub lines: BTreeMap<(&'a str, u32), f64>,
    pub regions: BTreeMap<usize, f64>,
}

/// A function under one chain of callers.
#[derive(Clone, Debug, Default)]
pub struct Branch {
    pub parent: usize,
    pub function: usize,
    pub inlined: bool,
    pub depth: usize,
    pub own: f64,
    pub total: f64,
}

/// The key with the most time.
pub fn heaviest<K: Copy>(times: &BTreeMap<K, f64>) -> Option<K> {
    times.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(key, _)| *key)
}

/// Orders a tree's nodes, given with their parents, so that each is followed by its descendants. Adds the depth.
fn depth_first(nodes: impl Iterator<Item = (usize, usize)>) -> Vec<(usize, usize)> {
    let mut children: HashMap<usize, Vec<usize>> = HashMap::default();
    nodes.for_each(|(node, parent)| children.entry(parent).or_default().push(node));
    let (mut order, mut pending) = (Vec::new(), vec![(ROOT, 0)]);
    while let Some((node, depth)) = pending.pop() {
        pending.extend(children.remove(&node).into_iter().flatten().rev().map(|child| (child, depth + 1)));
        order.extend((node != ROOT).then(|| (node, depth - 1)));
    }
    order
}

/// Inlined parts of a standard library, such as `operator[]`, tell less than the line that uses them.
fn is_library_detail(profile: &Profile, call: &Call) -> bool {
    const NAMESPACES: [&str; 6] = ["std::", "core::", "alloc::", "__gnu_cxx::", "_mm", "__builtin"];
    const DIRECTORIES: [&str; 4] = ["/rustc/", "/include/c++/", "/lib/gcc/", "/lib/clang/"];
    let name = profile.functions[call.function].name.trim_start_matches('<');
    let file = call.source.as_ref().map_or("", |(file, _)| file);
    call.inlined
        && (NAMESPACES.iter().any(|prefix| name.starts_with(prefix))
            || DIRECTORIES.iter().any(|part| file.contains(part)))
}

/// Whether a table of functions shows the call. An inlined closure counts as the function that it is written in.
fn is_shown(profile: &Profile, call: &Call) -> bool {
    let closure = call.inlined && profile.functions[call.function].name.contains("{closure");
    !closure && !is_library_detail(profile, call)
}

impl<'a> Selection<'a> {
    /// The regions in the order of their first visits, each followed by those inside it.
    pub(crate) fn regions(&self) -> Vec<RegionTotal> {
        let mut totals: BTreeMap<usize, RegionTotal> = BTreeMap::new();
        for visits in &self.visits {
            let total = totals.entry(visits.path).or_default();
            total.calls = total.calls.saturating_add(visits.calls);
            total.exclusive_s += visits.exclusive_s;
            total.range_s = widen(total.range_s, visits.range_s);
            total.open |= visits.open;
            total.threads += 1;
            total.add_counts(self.profile, visits.thread, &visits.counts);
        }
        self.samples
            .iter()
            .filter(|row| row.path != ROOT)
            .for_each(|row| totals.entry(row.path).or_default().sampled += row.weight);

        // Children have higher numbers than their parents, so each total is complete when its turn comes.
        let mut done = BTreeMap::new();
        while let Some((path, mut total)) = totals.pop_last().filter(|(path, _)| *path != ROOT) {
            total.inclusive_s += total.exclusive_s;
            let parent = totals.entry(self.profile.paths[path].parent).or_default();
            parent.inclusive_s += total.inclusive_s;
            total.counts.iter().for_each(|(&thread, counts)| parent.add_counts(self.profile, thread, counts));
            done.insert(path, total);
        }
        let order = depth_first(done.keys().map(|&path| (path, self.profile.paths[path].parent)));
        order.into_iter().filter_map(|(path, depth)| Some(RegionTotal { path, depth, ..done.remove(&path)? })).collect()
    }

    /// The functions, those with the most time of their own first.
    pub(crate) fn functions(&self) -> Vec<FunctionTotal<'a>> {
        let profile = self.profile;
        let mut totals = Interner::<usize, FunctionTotal<'a>>::default();
        let new = |&function: &usize| FunctionTotal {
            function: &profile.functions[function],
            own: 0.0,
            total: 0.0,
            lines: BTreeMap::new(),
            regions: BTreeMap::new(),
        };
        let mut counted = HashSet::default();
        for row in &self.samples {
            counted.clear();
            for call in profile.stack(row.call).filter(|call| is_shown(profile, call)) {
                let total = totals.item_with(call.function, new);
                if counted.is_empty() {
                    total.own += row.weight;
                    *total.regions.entry(row.path).or_default() += row.weight;
                    let written = profile.stack(row.call).find(|call| !is_library_detail(profile, call));
                    if let Some((file, line)) = written.and_then(|call| call.source.as_ref()) {
                        *total.lines.entry((file, *line)).or_default() += row.weight;
                    }
                }
                // A recursive function is on the stack several times, but the time passes once.
                if counted.insert(call.function) {
                    total.total += row.weight;
                }
            }
        }
        totals.items.sort_by(|a, b| b.own.total_cmp(&a.own).then(b.total.total_cmp(&a.total)));
        totals.items
    }

    /// The call tree: each branch is followed by its callees, the heaviest first.
    pub(crate) fn branches(&self) -> Vec<Branch> {
        let mut branches = Interner::with_root(Branch::default());
        for row in &self.samples {
            let stack: Vec<_> = self.profile.stack(row.call).filter(|call| is_shown(self.profile, call)).collect();
            let innermost = stack.iter().rev().fold(ROOT, |parent, &&Call { function, inlined, .. }| {
                let index = branches.number_with((parent, function), |_| Branch {
                    parent,
                    function,
                    inlined,
                    ..Branch::default()
                });
                branches.items[index].total += row.weight;
                index
            });
            branches.items[innermost].own += row.weight;
        }
        let branches = branches.items;
        let mut by_weight: Vec<_> = (1..branches.len()).collect();
        by_weight.sort_by(|&a, &b| branches[b].total.total_cmp(&branches[a].total));
        let order = depth_first(by_weight.into_iter().map(|index| (index, branches[index].parent)));
        order.into_iter().map(|(index, depth)| Branch { depth, ..branches[index].clone() }).collect()
    }
}
