//! The sums of samples that several views show.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use hodo_query::profile::{Call, Function, Interner, Profile, ROOT};

use crate::Selection;
use crate::spread::{Spread, Spreading};

/// A function, summed over stacks.
#[derive(Debug)]
pub struct FunctionTotal<'a> {
    pub function: &'a Function,
    pub own: f64,
    pub total: f64,
    /// How its own weight differs between ranks, if there are several.
    pub ranks: Option<Spread>,
    /// Its own weight by source line, and by region.
    pub lines: BTreeMap<(&'a str, u32), f64>,
    pub regions: BTreeMap<usize, f64>,
    /// If it has no name: its own weight by the nearest caller in its module that has one.
    pub named_callers: BTreeMap<&'a str, f64>,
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
pub fn depth_first(nodes: impl Iterator<Item = (usize, usize)>) -> Vec<(usize, usize)> {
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
pub fn is_shown(profile: &Profile, call: &Call) -> bool {
    let closure = call.inlined && profile.functions[call.function].name.contains("{closure");
    !closure && !is_library_detail(profile, call)
}

impl<'a> Selection<'a> {
    /// The weight of each stack in each region. Ranks mostly have the same, which are then followed only once.
    fn stack_weights(&self) -> BTreeMap<(usize, usize), f64> {
        let mut weights = HashMap::default();
        self.samples.iter().for_each(|row| *weights.entry((row.call, row.path)).or_default() += row.weight);
        weights.into_iter().collect()
    }

    fn own_weights_by_rank(&self) -> HashMap<usize, Spreading> {
        let (profile, mut spreads) = (self.profile, HashMap::<_, Spreading>::default());
        if self.ranks.len() < 2 {
            return spreads;
        }
        let mut by_rank = vec![Vec::new(); self.ranks.len()];
        for &row in &self.samples {
            let place = self.place_of(profile.threads[row.thread].rank);
            place.inspect(|&place| by_rank[place].push(row));
        }
        let (mut owners, mut weights) = (HashMap::default(), HashMap::<usize, f64>::default());
        for (place, rows) in by_rank.into_iter().enumerate() {
            for row in rows {
                let owner = || profile.stack(row.call).find(|call| is_shown(profile, call)).map(|call| call.function);
                owners
                    .entry(row.call)
                    .or_insert_with(owner)
                    .inspect(|&it| *weights.entry(it).or_default() += row.weight);
            }
            weights.drain().for_each(|(function, weight)| spreads.entry(function).or_default().add(place, weight));
        }
        spreads
    }

    /// The functions, those with the most time of their own first.
    pub(crate) fn functions(&self) -> Vec<FunctionTotal<'a>> {
        let profile = self.profile;
        let mut totals = Interner::<usize, FunctionTotal<'a>>::default();
        let new = |&function: &usize| FunctionTotal {
            function: &profile.functions[function],
            own: 0.0,
            total: 0.0,
            ranks: None,
            lines: BTreeMap::new(),
            regions: BTreeMap::new(),
            named_callers: BTreeMap::new(),
        };
        let mut counted = HashSet::default();
        for (&(innermost, path), &weight) in &self.stack_weights() {
            counted.clear();
            for call in profile.stack(innermost).filter(|call| is_shown(profile, call)) {
                let total = totals.item_with(call.function, new);
                if counted.is_empty() {
                    total.own += weight;
                    *total.regions.entry(path).or_default() += weight;
                    if total.function.is_unnamed() {
                        let mut callers = profile.stack(innermost).map(|call| &profile.functions[call.function]);
                        let named = callers.find(|it| it.module == total.function.module && !it.is_unnamed());
                        named.inspect(|it| *total.named_callers.entry(&it.name).or_default() += weight);
                    }
                    let written = profile.stack(innermost).find(|call| !is_library_detail(profile, call));
                    if let Some((file, line)) = written.and_then(|call| call.source.as_ref()) {
                        *total.lines.entry((file, *line)).or_default() += weight;
                    }
                }
                // A recursive function is on the stack several times, but the time passes once.
                if counted.insert(call.function) {
                    total.total += weight;
                }
            }
        }
        for (function, spreading) in self.own_weights_by_rank() {
            totals.item_with(function, new).ranks = spreading.finish(&self.ranks);
        }
        totals.items.sort_by(|a, b| b.own.total_cmp(&a.own).then(b.total.total_cmp(&a.total)));
        totals.items
    }

    /// The call tree: each branch is followed by its callees, the heaviest first.
    pub(crate) fn branches(&self) -> Vec<Branch> {
        let mut branches = Interner::with_root(Branch::default());
        for (&(call, _), &weight) in &self.stack_weights() {
            let stack: Vec<_> = self.profile.stack(call).filter(|call| is_shown(self.profile, call)).collect();
            let innermost = stack.iter().rev().fold(ROOT, |parent, &&Call { function, inlined, .. }| {
                let index = branches.number_with((parent, function), |_| Branch {
                    parent,
                    function,
                    inlined,
                    ..Branch::default()
                });
                branches.items[index].total += weight;
                index
            });
            branches.items[innermost].own += weight;
        }
        let branches = branches.items;
        let mut by_weight: Vec<_> = (1..branches.len()).collect();
        by_weight.sort_by(|&a, &b| branches[b].total.total_cmp(&branches[a].total));
        let order = depth_first(by_weight.into_iter().map(|index| (index, branches[index].parent)));
        order.into_iter().map(|(index, depth)| Branch { depth, ..branches[index].clone() }).collect()
    }
}
