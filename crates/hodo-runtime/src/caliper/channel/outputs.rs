//! Runs a channel's queries, and writes their results.
//!
//! All that takes [`Ranks`] is collective, and makes the same collective calls on each rank whatever fails.

use std::io::{self, Write};

use hodo_config::{Content, Output, Series, Stages, Target};
use hodo_query::calql::{Aggregate, Comparison, Condition};
use hodo_query::{Attribute, Entry, Error, Properties, Query, QuerySpec, Ranks, Report, Result, Table, Type, Value};

use super::destination::{Destination, Sink};
use super::rows::Reading;
use crate::caliper::config::log;
use crate::caliper::state;

const SPOT_FORMAT_VERSION: i64 = 2;

/// Has the root write one output. See [`Destination::open`] for `apart`.
pub fn write(reading: &Reading, Output { target, content, .. }: &Output, ranks: &Ranks, apart: Option<u32>) {
    let is_made = ranks.is_root() && deliver(reading, target, apart, |out| make(reading, content, ranks, out));
    if !is_made && ranks.size() > 1 {
        _ = make(reading, content, ranks, &mut io::sink());
    }
}

/// Opens the target, has it filled, and says what fails. Returns whether it was opened.
pub fn deliver(
    reading: &Reading,
    target: &Target,
    apart: Option<u32>,
    fill: impl FnOnce(&mut Sink) -> Result<()>,
) -> bool {
    let name = &reading.channel.setup.name;
    let opened = Destination::open(target, reading, apart).map_err(|it| log::problem(&format!("{name}: {it}")));
    let Ok(mut destination) = opened else { return false };
    match fill(&mut destination.sink) {
        Ok(()) => log::detail(&format!("{name}: Wrote {}", destination.name)),
        Err(error) => log::problem(&format!("{name}: {} is incomplete: {error}", destination.name)),
    }
    true
}

/// Only the root's text has a meaning.
pub fn make(reading: &Reading, content: &Content, ranks: &Ranks, out: &mut dyn Write) -> Result<()> {
    match content {
        Content::Report(stages) => write_report(reading, stages, ranks, out),
        Content::Spot { profile, options } => write_spot(reading, profile, options, ranks, out),
        Content::Loops { summary, series } => write_loops(reading, summary.as_ref(), *series, ranks, out),
    }
}

/// Gives the root's `last`, a query for the last of the stages, what all ranks feed to the first.
fn gather(
    stages: &Stages,
    last: &mut Query<'_>,
    ranks: &Ranks,
    feed: impl FnOnce(&mut Query<'_>) -> Result<()>,
) -> Result<()> {
    let fed = state::guarded(|| {
        let Some(mut local) = stages.cross.as_ref().map(|_| Query::new(&stages.local)) else { return feed(last) };
        feed(&mut local)?;
        last.push_table(&local.finish()?, &[])
    });
    let fed = fed.unwrap_or_else(|| Err(Error::Ranks(format!("rank {} could not make its rows", ranks.rank()))));
    // The root's globals stand, and those that it lacks come from the others.
    let own = if ranks.is_root() && ranks.size() > 1 { last.context().globals().to_vec() } else { Vec::new() };
    last.gather(ranks, fed)?;
    own.into_iter().for_each(|global| last.context_mut().add_global(global));
    Ok(())
}

fn run(stages: &Stages, ranks: &Ranks, feed: impl FnOnce(&mut Query<'_>) -> Result<()>) -> Result<Table> {
    let mut last = Query::new(stages.last());
    gather(stages, &mut last, ranks, feed)?;
    last.finish()
}

pub fn write_report(reading: &Reading, stages: &Stages, ranks: &Ranks, out: &mut dyn Write) -> Result<()> {
    let mut report = Report::among(ranks, stages.last(), out);
    gather(stages, report.query(), ranks, |query| reading.feed(query))?;
    let is_checked = reading.channel.setup.checks_names && stages.cross.is_none() && ranks.is_root();
    for warning in report.finish()?.iter().filter(|_| is_checked) {
        log::problem(&format!("{}: warning: {warning}", reading.channel.setup.name));
    }
    Ok(())
}

/// The name of each loop that had iterations on some rank, and how many of them make a block.
fn blocks(reading: &Reading, series: &Series, ranks: &Ranks) -> Result<Vec<(String, u64)>> {
    let local = QuerySpec::parse("aggregate count(), sum(loop.iterations) where loop group by loop")?;
    let cross = Some(QuerySpec::parse("aggregate max(count), max(sum#loop.iterations) group by loop")?);
    let totals = run(&Stages { local, cross }, ranks, |query| reading.feed_loops(query, None))?;
    let mut blocks = Vec::new();
    totals.for_each_row(|row| {
        let value = |name| totals.context().value(row, name);
        let number = |name| value(name).and_then(Value::as_integer).unwrap_or(0) as u64;
        let (name, iterations) =
            (value("loop").map(Value::to_string).unwrap_or_default(), number("max#sum#loop.iterations"));
        let is_too_long = (1..number("max#count")).contains(&series.most_rows);
        let size = if is_too_long { (iterations / series.most_rows).max(1) } else { 1 };
        blocks.extend((iterations > 0).then_some((name, size)));
        Ok(())
    })?;
    Ok(blocks)
}

/// The name and the time series of each loop that had iterations.
fn time_series(reading: &Reading, series: &Series, ranks: &Ranks) -> Result<Vec<(String, Table)>> {
    let found = blocks(reading, series, ranks);
    let told = ranks.broadcast(postcard::to_allocvec(found.as_deref().unwrap_or_default()).unwrap_or_default())?;
    let of_loop = |(name, size): (String, u64)| {
        let mut stages = series.stages.clone();
        stages.local.extend(&format!("let {}=truncate(loop.start_iteration,{size})", series.block))?;
        let test = Some((Comparison::Equal, name.clone()));
        stages.local.conditions.push(Condition { name: "loop".into(), test, negated: false });
        Ok((name, run(&stages, ranks, |query| reading.feed_loops(query, None))?))
    };
    let all: Vec<_> = postcard::from_bytes::<Vec<_>>(&told).unwrap_or_default().into_iter().map(of_loop).collect();
    found.and(all.into_iter().collect())
}

fn write_loops(
    reading: &Reading,
    summary: Option<&Stages>,
    with_series: bool,
    ranks: &Ranks,
    out: &mut dyn Write,
) -> Result<()> {
    let summary = summary.map(|summary| run(summary, ranks, |query| reading.feed(query)));
    let series = reading.channel.setup.series.as_ref().filter(|_| with_series);
    let tables = series.map_or(Ok(Vec::new()), |series| time_series(reading, series, ranks))?;
    // One write, so that the tables of many processes do not mix.
    let mut text = Vec::new();
    if let Some(summary) = summary {
        text.extend(b"\nLoop summary:\n------------\n\n");
        summary?.write(&mut text)?;
    }
    for (name, table) in tables {
        text.extend(format!("\nIteration summary ({}):\n-----------------\n\n", hodo_text::printable(&name)).bytes());
        table.write(&mut text)?;
    }
    out.write_all(&text).map_err(Error::Write)
}

fn write_spot(reading: &Reading, profile: &Stages, options: &str, ranks: &Ranks, out: &mut dyn Write) -> Result<()> {
    let regions = run(profile, ranks, |query| reading.feed(query));
    let series = reading.channel.setup.companion.as_ref().and_then(|companion| companion.series.as_ref());
    let tables = series.map_or(Ok(Vec::new()), |series| time_series(reading, series, ranks))?;

    let mut report = Report::new(&QuerySpec::default(), out);
    let mut add = |channel: &str, table: &Table| {
        let context = report.query().context_mut();
        let attribute = context.define(Attribute::new("spot.channel", Type::String, Properties::SKIP_EVENTS));
        let label = Entry::Node(context.child(None, attribute, channel.into()));
        report.query().push_table(table, &[label])
    };
    add("regionprofile", &regions?)?;
    tables.iter().try_for_each(|(_, table)| add("timeseries", table))?;

    let metrics =
        |stages: &Stages| stages.last().aggregates.iter().map(Aggregate::result_name).collect::<Vec<_>>().join(",");
    let series_metrics = series.filter(|_| !tables.is_empty()).map(|series| metrics(&series.stages));
    let context = report.query().context_mut();
    context.set_global("spot.metrics", metrics(profile).into());
    context.set_global("spot.timeseries.metrics", series_metrics.unwrap_or_default().into());
    context.set_global("spot.format.version", Value::Int(SPOT_FORMAT_VERSION));
    context.set_global("spot.options", options.into());
    context.set_global(
        "spot.channels",
        if series.is_some() { "regionprofile,timeseries" } else { "regionprofile" }.into(),
    );
    report.finish().map(drop)
}
