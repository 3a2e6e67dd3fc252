//! Turns finished groups into rows: joins keys that mean the same, adds subtrees up, and computes the aggregates.

use std::cmp::Reverse;

use super::define_result;
use super::groups::Groups;
use super::plan::Plan;
use super::tally::Tally;
use crate::table::{RowSorter, codec};
use crate::{Context, Entry, Format, NodeId, Progress, Result};

/// The part of a group's key that lies in the tree.
#[derive(Clone, Copy)]
struct Place {
    /// The keys that are not nested, in the order that the group's first row had them.
    labels: Option<NodeId>,
    path: Option<NodeId>,
    /// The group with the enclosing path, if this one has something to pass up.
    parent: Option<usize>,
}

struct Outcome {
    groups: Groups,
    places: Vec<Place>,
    key: Vec<u8>,
}

/// Pushes one row per group to `rows`.
pub(super) fn collect(
    plan: &mut Plan,
    context: &mut Context,
    groups: Groups,
    progress: &Progress,
    rows: &mut RowSorter,
) -> Result<()> {
    const STEP: usize = 1 << 14;
    let mut outcome = Outcome::new(plan, context, groups);
    let Plan { spec, aggregators, tallies, order, .. } = plan;
    let every_group = 0..outcome.places.len();
    let totals: Vec<f64> = (aggregators.iter())
        .map(|aggregator| {
            every_group.clone().map(|group| aggregator.share_of_total(outcome.groups.states(group))).sum()
        })
        .collect();
    outcome.add_up_subtrees(tallies);

    progress.begin("aggregating", Some(every_group.end as u64));
    let mut row = Vec::new();
    for (group, place) in outcome.places.iter().enumerate() {
        codec::decode(outcome.groups.key(group), &mut row);
        row.retain(|entry| matches!(entry, Entry::Value(..)));
        row.extend([place.labels, place.path].into_iter().flatten().map(Entry::Node));
        for (aggregator, &total) in aggregators.iter().zip(&totals) {
            aggregator.results(outcome.groups.states(group), total, &mut |name, properties, value| {
                let attribute = define_result(context, spec, name, value.kind(), properties);
                // Two ratios may share a carrier.
                let entry = Entry::Value(attribute, value);
                if !row.contains(&entry) {
                    row.push(entry);
                }
            });
        }
        order.resolve_names(context);
        rows.push(&row, |key| order.append_key(context, &row, key))?;
        if (group + 1) % STEP == 0 {
            progress.advance(STEP as u64);
        }
    }
    Ok(())
}

impl Outcome {
    fn new(plan: &Plan, context: &mut Context, raw: Groups) -> Self {
        // Where labels form a hierarchy, their order is part of the key.
        let ordered =
            matches!(&plan.spec.format, Some(Format::Tree { path_attributes, .. }) if !path_attributes.is_empty());
        let mut outcome = Self { groups: Groups::new(plan.tallies.len()), places: Vec::new(), key: Vec::new() };
        let mut identity = Vec::new();
        for raw_group in 0..raw.len() {
            codec::decode(raw.key(raw_group), &mut identity);
            let labels = concatenate(context, &identity, false);
            let path = concatenate(context, &identity, true);
            identity.retain(|entry| matches!(entry, Entry::Value(..)));
            let same_labels =
                if ordered { labels } else { labels.and_then(|labels| sort_by_attribute(context, labels)) };
            identity.extend(same_labels.map(Entry::Node));

            let mut group = outcome.find_or_add(&identity, labels, path);
            let states = raw.states(raw_group);
            outcome.groups.merge_states(group, states, &plan.tallies);
            let passes_up =
                plan.tallies.iter().zip(states).any(|(tally, state)| tally.inclusive && state.value.is_some());
            while passes_up
                && let Place { path: Some(path), parent: None, .. } = outcome.places[group]
                && let Some(enclosing) = context.node(path).parent
            {
                let parent = outcome.find_or_add(&identity, labels, Some(enclosing));
                outcome.places[group].parent = Some(parent);
                group = parent;
            }
        }
        outcome
    }

    fn find_or_add(&mut self, identity: &[Entry], labels: Option<NodeId>, path: Option<NodeId>) -> usize {
        self.key.clear();
        codec::encode(identity, &mut self.key);
        codec::encode(path.map(Entry::Node).as_slice(), &mut self.key);
        let group = self.groups.find_or_add(&self.key);
        if group == self.places.len() {
            self.places.push(Place { labels, path, parent: None });
        }
        group
    }

    fn add_up_subtrees(&mut self, tallies: &[Tally]) {
        let links = self.places.iter().enumerate().filter_map(|(group, place)| Some((group, place.parent?)));
        let mut links: Vec<_> = links.collect();
        // A node's id is greater than its parent's, so every subtree is whole before it is passed up.
        links.sort_by_key(|&(group, _)| Reverse(self.places[group].path));
        for (group, parent) in links {
            for (index, tally) in tallies.iter().enumerate().filter(|(_, tally)| tally.inclusive) {
                let subtree = self.groups.states(group)[index].clone();
                tally.merge(&mut self.groups.states_mut(parent)[index], &subtree);
            }
        }
    }
}

/// Joins the nested, or the other, lineages of a key into one. Later entries enclose earlier ones.
fn concatenate(context: &mut Context, key: &[Entry], nested: bool) -> Option<NodeId> {
    let mut joined = None;
    for entry in key.iter().rev() {
        match *entry {
            Entry::Node(id) if context.attribute(context.node(id).attribute).is_nested() == nested => {
                joined = joined.map_or(Some(id), |outer| {
                    let inner: Vec<_> = context.lineage(id).collect();
                    chain(context, Some(outer), &inner)
                });
            }
            _ => {}
        }
    }
    joined
}

/// The same values in an order that does not depend on which attribute was set first.
fn sort_by_attribute(context: &mut Context, labels: NodeId) -> Option<NodeId> {
    let mut lineage: Vec<_> = context.lineage(labels).collect();
    lineage.sort_by_key(|&id| context.node(id).attribute);
    chain(context, None, &lineage)
}

fn chain(context: &mut Context, parent: Option<NodeId>, innermost_first: &[NodeId]) -> Option<NodeId> {
    innermost_first.iter().rev().fold(parent, |parent, &id| Some(context.graft(parent, id)))
}
