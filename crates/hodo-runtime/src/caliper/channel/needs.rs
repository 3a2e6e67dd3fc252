//! The least that the recorder must measure for a channel's queries to be right.

use std::collections::BTreeSet;
use std::sync::Arc;

use hodo_config::Setup;
use hodo_counters::recording::Chosen;
use hodo_format::record::{self, property};
use hodo_query::QuerySpec;
use hodo_query::calql::AggregateFunction;
use hodo_query::recording::Metric;
use hodo_record::{Attribute, Counters, Demand};

use super::memory::{self, Memory};
use crate::caliper::services::levels::{self, Levels};
use crate::counting;

pub struct Needs {
    /// Whether its totals come from the recorder's statistics.
    pub statistics: bool,
    /// Whether it reads the log.
    pub log: bool,
    /// Whether its samples must say their file and line.
    pub source_lines: bool,
    /// Whether it has rows for the work of GPUs.
    pub gpu: bool,
    sampled: bool,
    validates: bool,
    memory: bool,
    levels: [bool; 2],
    events: Option<Chosen>,
    intervals: bool,
    changes: bool,
    /// Whether a query shows, or keeps apart, whatever its rows have.
    everything: bool,
    /// The attributes that a query reads, without prefixes such as `sum#`.
    used: BTreeSet<String>,
    /// Those that it groups or filters by.
    keys: BTreeSet<String>,
}

/// `max#sum#a` may be about `sum#a` or about `a`.
fn stems(names: BTreeSet<&str>) -> impl Iterator<Item = String> {
    let of = |name| std::iter::successors(Some(name), |name: &&str| Some(name.split_once('#')?.1));
    names.into_iter().flat_map(of).map(String::from)
}

impl Needs {
    /// Adds to `problems` the events that cannot be counted.
    pub fn of(setup: &Setup, problems: &mut Vec<String>) -> Self {
        let queries: Vec<&QuerySpec> = setup.outputs.iter().filter_map(|output| output.content.first_query()).collect();
        // With no output, the program will bring its own query.
        let everything = queries.is_empty() || queries.iter().any(|it| !it.is_aggregating() || it.group_by.is_none());
        let used: BTreeSet<String> = queries.iter().flat_map(|query| stems(query.used_names())).collect();
        let keys = queries.iter().flat_map(|query| stems(query.key_names())).chain(setup.keys.clone()).collect();
        let aggregates = || queries.iter().flat_map(|query| &query.aggregates);

        let counts =
            aggregates().any(|it| matches!(it.function, AggregateFunction::Count | AggregateFunction::ScaleCount));
        let of_events = ["count", Metric::CALLS.name, Metric::INCLUSIVE.name, Metric::ITERATION.name];
        let mut extremes = ["min#time.duration.ns", "max#time.duration.ns"].into_iter();
        let is_extreme = |name: &str| used.contains(name) || aggregates().any(|it| it.result_name() == name);
        let has_other_source = setup.sampling.is_some() || setup.loop_monitor.is_some();
        let statistics = setup.aggregates && !setup.filter.silent;
        let complain = |problem| problems.push(format!("{}: papi: {problem}", setup.name));
        let events = setup.events.as_ref().and_then(|list| counting::choose(list, "papi.", complain));
        Self {
            statistics,
            log: if setup.filter.silent {
                (setup.traces || setup.aggregates) && !has_other_source
            } else {
                setup.traces
            },
            source_lines: setup.sampling.is_some_and(|(columns, _)| columns.location)
                && (everything || used.contains("sourceloc#cali.sampler.pc")),
            gpu: setup.columns.nvidia.or(setup.columns.amd).is_some(),
            sampled: setup.sampling.is_some(),
            validates: setup.validates,
            memory: setup.memory && !setup.filter.silent,
            levels: setup.hooked.levels,
            events,
            intervals: statistics && setup.columns.time && (everything || extremes.any(is_extreme)),
            changes: statistics && (everything || counts || of_events.iter().any(|name| used.contains(*name))),
            everything,
            used,
            keys,
        }
    }

    /// Whether its queries read this amount.
    pub fn reads(&self, name: &str) -> bool {
        self.everything || self.used.contains(name)
    }

    /// Whether its rows hold this counter.
    pub fn shows(&self, name: &str) -> bool {
        levels::NAMES.into_iter().zip(self.levels).any(|level| level == (name, true))
            || (self.memory && memory::NAMES.contains(&name))
            || self.events.as_ref().is_some_and(|events| events.has(name))
    }

    /// Whether totals are kept apart by the attribute, or include its amounts.
    pub fn keeps(&self, attribute: &record::Attribute) -> bool {
        let has = |bit| attribute.properties & bit != 0;
        let is_key = |attribute: &record::Attribute| self.keys.contains(&attribute.name);
        // Naming a class, such as `class.iteration`, names its members.
        let mut classes = attribute.metadata.iter().filter_map(|fact| Attribute::get(fact.attribute));
        let is_named = is_key(attribute) || classes.any(|class| is_key(&class.definition));
        let is_open_to_all = !has(property::AS_VALUE) || has(property::AGGREGATABLE);
        self.statistics && (is_named || is_open_to_all && (self.everything || self.used.contains(&attribute.name)))
    }
}

/// What several channels need together.
pub fn demand(all: Vec<Arc<Needs>>) -> Demand {
    let any = |wants: fn(&Needs) -> bool| all.iter().any(|needs| wants(needs));
    let mut demand = Demand {
        statistics: any(|needs| needs.statistics || needs.validates || needs.gpu),
        trace: any(|needs| needs.log),
        sampled: any(|needs| needs.sampled),
        intervals: any(|needs| needs.intervals),
        changes: any(|needs| needs.changes),
        counters: counters(&all),
        tags: None,
    };
    if any(|needs| needs.statistics) {
        demand.tags = Some(Arc::new(move |attribute| all.iter().any(|needs| needs.keeps(attribute))));
    }
    demand
}

/// An event that several channels name is counted once.
fn counters(all: &[Arc<Needs>]) -> Vec<Arc<dyn Counters>> {
    let memory = all.iter().any(|needs| needs.memory).then(|| Arc::new(Memory::new()) as Arc<dyn Counters>);
    let events = all.iter().filter_map(|needs| needs.events.clone()).reduce(|mut events, more| {
        events.extend(more);
        events
    });
    let levels = all.iter().any(|it| it.levels.contains(&true)).then(|| Arc::new(Levels::new()) as Arc<dyn Counters>);
    memory.into_iter().chain(levels).chain(events.iter().flat_map(Chosen::sources)).collect()
}
