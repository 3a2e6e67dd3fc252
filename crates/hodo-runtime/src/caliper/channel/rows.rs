//! What a channel has measured, as the rows and globals that Caliper's services would give.

use std::sync::Arc;

use hodo_config::Plan;
use hodo_format::Part;
use hodo_format::record::{self, LostSamples, Rank};
use hodo_query::recording::{self, Metric, Selection};
use hodo_query::{Attribute, AttributeId, Context, Entry, NodeId, Properties, Query, QuerySpec, Result, Type, Value};
use hodo_record::clock::Ticker;
use hodo_record::gpu::Occasion;

use super::loops::{Monitor, Snapshot};
use super::registry::{Channel, Origin};
use super::{job, memory};
use crate::adapters::adiak;
use crate::caliper::annotate::{CALIPER_VERSION, INVALID_ID, Id};
use crate::caliper::config::log;
use crate::caliper::{services, state};
use crate::sampling;

/// A channel at one moment. Making and writing its rows holds no lock.
pub struct Reading {
    pub channel: Channel,
    origin: Origin,
    regions: Option<Arc<Part>>,
    samples: Option<Part>,
    from_adiak: Vec<adiak::Pair>,
    now: u64,
    is_final: bool,
    is_forked: bool,
}

/// One of the recorder's values as a query's.
fn translate(context: &mut Context, entry: &record::Entry) -> Option<(AttributeId, Value)> {
    let known = |id| hodo_record::Attribute::get(id).map(|attribute| &attribute.definition);
    let attribute = known(entry.attribute)?;
    Some((recording::define(context, attribute, known), recording::value(attribute.kind, &entry.value)))
}

impl Reading {
    /// Nothing if the channel never ran, or if this is a forked child that has done nothing of its own.
    pub fn of(id: Id, is_final: bool) -> Option<Self> {
        let (mut channel, earlier, is_forked) = state::with(|state| {
            Some((state.channels.get(id)?.clone(), state.channels.part.clone(), state.channels.is_forked))
        })??;
        let origin = channel.origin?;
        channel.monitor.iter_mut().filter(|_| is_final).for_each(Monitor::finish);
        let mut samples = channel.setup.sampling.and_then(|_| sampling::read());
        samples.iter_mut().filter(|_| channel.needs.source_lines).for_each(sampling::add_source_lines);
        if channel.needs.gpu {
            hodo_record::gpu::drain(Occasion::Flush);
        }
        // A GPU's records may come long after the epoch that launched their work.
        let regions =
            earlier.filter(|part| !channel.needs.gpu && channel.is_within(part)).or_else(|| read_recorder(&channel));
        let complain = |text: String| log::problem(&format!("{}: {text}", channel.setup.name));
        for LostSamples { count, cause } in samples.iter().flat_map(|part| &part.lost_samples) {
            complain(format!("the output lacks {count} samples: {cause}"));
        }
        for (cause, count) in regions.iter().filter(|_| channel.needs.gpu).flat_map(|part| part.gpu.lost()) {
            complain(format!("the output lacks {count} of the GPU records: {cause}"));
        }
        if regions.is_none() && !is_forked && (channel.needs.statistics || channel.needs.log) {
            complain("the output lacks its regions: the recorder cannot be read, as in a signal handler".into());
        }
        let has_snapshots = channel.monitor.as_ref().is_some_and(|monitor| !monitor.snapshots.is_empty());
        let from_adiak = adiak::list(&channel.setup.hooked.adiak_categories, is_final);
        let reading =
            Self { channel, origin, regions, samples, from_adiak, now: Ticker::get().now(), is_final, is_forked };
        if reading.channel.setup.hooked.exports_to_adiak {
            let mut context = Context::default();
            reading.describe(&mut context);
            services::adiak::export(&context, &reading.from_adiak);
        }
        (!is_forked || reading.regions.is_some() || has_snapshots).then_some(reading)
    }

    /// A channel that has not run.
    pub fn idle(plan: Plan) -> Self {
        let (channel, origin) = (Channel::new(INVALID_ID, plan), Origin::now());
        Self {
            channel,
            origin,
            regions: None,
            samples: None,
            from_adiak: Vec::new(),
            now: 0,
            is_final: true,
            is_forked: false,
        }
    }

    fn place(&self) -> Option<Rank> {
        if self.channel.setup.ranked { Some(job::likely_place()) } else { job::place() }
    }

    /// Sets the globals. Returns those of the whole process, which every row has too.
    pub fn describe(&self, context: &mut Context) -> Option<NodeId> {
        context.set_global("cali.caliper.version", CALIPER_VERSION.to_string_lossy().as_ref().into());
        // A channel has only those of Adiak's values that it imports.
        for entry in hodo_record::metadata().into_iter().filter(|entry| !adiak::has_made(entry)) {
            translate(context, &entry).into_iter().for_each(|(id, value)| context.add_global(Entry::Value(id, value)));
        }
        let shared = context.globals().to_vec().into_iter().fold(None, |chain, global| match global {
            Entry::Value(id, value) => Some(context.child(chain, id, value)),
            Entry::Node(_) => chain,
        });
        services::adiak::import(context, &self.from_adiak);
        context.set_global("cali.channel", self.channel.setup.name.as_str().into());
        context.set_global("starttime.sec", (self.origin.unix_ns / 1_000_000_000).into());
        context.set_global("starttime.nsec", (self.origin.unix_ns % 1_000_000_000).into());
        if let Some((_, period_ns)) = self.channel.setup.sampling {
            context.set_global("sample.frequency", Value::Int((1e9 / period_ns as f64).round() as i64));
        }
        for (name, value) in self.channel.setup.metadata.iter().chain(&self.channel.metadata) {
            context.set_global(name, value.as_str().into());
        }
        recording::rank_entry(context, self.place());
        shared
    }

    /// Pushes the globals and all rows into a new query.
    pub fn feed(&self, query: &mut Query<'_>) -> Result<()> {
        let base = self.describe(query.context_mut());
        let rank = recording::rank_entry(query.context_mut(), self.place());
        query.with_common(rank.into_iter().collect(), |query| self.feed_rows(query, base))
    }

    fn feed_rows(&self, query: &mut Query<'_>, base: Option<NodeId>) -> Result<()> {
        let (setup, needs) = (&self.channel.setup, &self.channel.needs);
        if let Some(part) = self.regions.as_ref().filter(|_| needs.statistics) {
            self.select(base, |selection| recording::push_totals(part, selection, query))?;
        }
        if let Some(part) = self.regions.as_ref().filter(|_| needs.gpu) {
            let push =
                if setup.traces && needs.log { recording::push_gpu_operations } else { recording::push_gpu_totals };
            self.select(base, |selection| push(part, selection, query))?;
        }
        if setup.aggregates {
            self.feed_summed_snapshots(query)?;
        }
        if setup.traces { self.feed_snapshots(query, base, needs.log) } else { Ok(()) }
    }

    fn select<R>(&self, base: Option<NodeId>, work: impl FnOnce(&Selection<'_>) -> R) -> R {
        work(&Selection {
            epochs: &self.channel.epochs,
            now: self.now,
            origin_ns: self.origin.monotonic_ns,
            filter: &self.channel.setup.filter,
            keeps: &|attribute| self.channel.needs.keeps(attribute),
            shows: &|name| self.channel.needs.shows(name),
            base,
            reader: Some(self.channel.id),
            closes_open: self.is_final,
            counts_inherited: !self.is_forked,
            columns: self.channel.setup.columns,
        })
    }

    fn feed_snapshots(&self, query: &mut Query<'_>, base: Option<NodeId>, reads_log: bool) -> Result<()> {
        let setup = &self.channel.setup;
        if let Some(regions) = &self.regions {
            if reads_log {
                self.select(base, |selection| recording::push_events(regions, selection, query))?;
            }
            if let Some((samples, sampling)) = self.samples.as_ref().zip(setup.sampling) {
                self.select(base, |selection| recording::push_samples(samples, regions, selection, sampling, query))?;
            }
        }
        if setup.loop_monitor.is_some() { self.feed_loops(query, base) } else { Ok(()) }
    }

    /// The aggregate service, for the snapshots that the recorder's statistics do not cover.
    fn feed_summed_snapshots(&self, query: &mut Query<'_>) -> Result<()> {
        let mut single = Query::new(&QuerySpec::default());
        let base = self.describe(single.context_mut());
        self.feed_snapshots(&mut single, base, self.channel.needs.log && !self.channel.needs.statistics)?;
        let single = single.finish()?;
        if single.is_empty() {
            return Ok(());
        }
        let mut spec = QuerySpec::parse("aggregate count() group by path")?;
        for (_, Attribute { name, properties, .. }) in single.context().attributes() {
            if !properties.has(Properties::AS_VALUE) || self.channel.setup.keys.contains(name) {
                spec.group_by.get_or_insert_default().push(name.clone());
            } else if properties.has(Properties::AGGREGATABLE) {
                spec.extend(&format!("aggregate min({name:?}), max({name:?}), sum({name:?}), avg({name:?})"))?;
            }
        }
        let mut summed = Query::new(&spec);
        summed.push_table(&single, &[])?;
        query.push_table(&summed.finish()?, &[])
    }

    /// Pushes the snapshots of the loop monitor.
    pub fn feed_loops(&self, query: &mut Query<'_>, base: Option<NodeId>) -> Result<()> {
        let mut snapshots = self.channel.monitor.iter().flat_map(|monitor| &monitor.snapshots);
        snapshots.try_for_each(|snapshot| {
            let row = self.loop_row(query.context_mut(), base, snapshot);
            query.push(&row)
        })
    }

    fn loop_row(&self, context: &mut Context, mut chain: Option<NodeId>, snapshot: &Snapshot) -> Vec<Entry> {
        let mut row = Vec::new();
        for entry in &snapshot.context {
            let Some((id, value)) = translate(context, entry) else { continue };
            match context.attribute(id).properties.has(Properties::AS_VALUE) {
                true => row.insert(0, Entry::Value(id, value)),
                false => chain = Some(context.child(chain, id, value)),
            }
        }
        row.splice(..0, chain.map(Entry::Node));
        let mut add = |metric: Metric<'_>, value: Value| row.push(Entry::Value(metric.define(context), value));
        add(Metric::amount("loop.iterations", Type::Int), Value::Int(snapshot.iterations));
        if let Some(first) = snapshot.first_iteration {
            add(Metric::label("loop.start_iteration", Type::Int), Value::Int(first));
        }
        if self.channel.setup.columns.time {
            add(Metric::OFFSET, (snapshot.end_ns - self.origin.monotonic_ns).into());
            add(Metric::DURATION, snapshot.duration_ns.into());
        }
        for (name, pages) in memory::NAMES.into_iter().zip(snapshot.pages.into_iter().flatten()) {
            add(Metric::amount(name, Type::UInt), pages.into());
        }
        row
    }
}

fn read_recorder(channel: &Channel) -> Option<Arc<Part>> {
    let complain = |text: String| log::problem(&format!("{}: {text}", channel.setup.name));
    let part = Arc::new(hodo_record::read()?.map_err(|error| complain(format!("the recording {error}"))).ok()?);
    let lost = part.losses.visits + if channel.needs.log { part.losses.events + part.gpu.losses.unlogged } else { 0 };
    if lost > 0 {
        complain(format!("the output lacks {lost} visits or events for which the recorder had no room"));
    }
    state::with(|state| state.channels.part = Some(part.clone()));
    Some(part)
}
