//! Runs a channel's queries, and writes their results.

use std::io::Write;

use hodo_config::{Content, Output, Series, Stages};
use hodo_query::calql::{Aggregate, Comparison, Condition};
use hodo_query::{Attribute, Entry, Error, Properties, Query, QuerySpec, Report, Result, Table, Type, Value};

use super::destination::Destination;
use super::rows::Reading;
use crate::caliper::config::log;

const SPOT_FORMAT_VERSION: i64 = 2;

/// Writes each output. One that fails says so, and does not stop the others.
pub fn write_all(reading: &Reading) {
    let name = &reading.channel.setup.name;
    log::detail(&format!("{name}: Flushing Caliper data"));
    for Output { target, content } in &reading.channel.setup.outputs {
        let mut destination = match Destination::open(target, reading) {
            Ok(destination) => destination,
            Err(problem) => {
                log::problem(&format!("{name}: {problem}"));
                continue;
            }
        };
        let written = match content {
            Content::Report(stages) => write_report(reading, stages, &mut destination.sink),
            Content::Spot { profile, options } => write_spot(reading, profile, options, &mut destination.sink),
            Content::Loops { summary, series } => {
                write_loops(reading, summary.as_ref(), *series, &mut destination.sink)
            }
        };
        match written {
            Ok(()) => log::detail(&format!("{name}: Wrote {}", destination.name)),
            Err(error) => log::problem(&format!("{name}: {} is incomplete: {error}", destination.name)),
        }
    }
}

fn run(stages: &Stages, feed: impl FnOnce(&mut Query<'_>) -> Result<()>) -> Result<Table> {
    let mut local = Query::new(&stages.local);
    feed(&mut local)?;
    let local = local.finish()?;
    let Some(mut cross) = stages.cross.as_ref().map(Query::new) else { return Ok(local) };
    cross.push_table(&local, &[])?;
    cross.finish()
}

pub fn write_report(reading: &Reading, stages: &Stages, out: &mut dyn Write) -> Result<()> {
    if stages.cross.is_some() {
        return run(stages, |query| reading.feed(query))?.write(out);
    }
    let mut report = Report::new(&stages.local, out);
    reading.feed(report.query())?;
    for warning in report.finish()?.iter().filter(|_| reading.channel.setup.checks_names) {
        log::problem(&format!("{}: warning: {warning}", reading.channel.setup.name));
    }
    Ok(())
}

/// The name and the time series of each loop that had iterations.
fn time_series(reading: &Reading, series: &Series) -> Result<Vec<(String, Table)>> {
    let totals = QuerySpec::parse("aggregate count(), sum(loop.iterations) where loop group by loop")?;
    let totals = run(&Stages { local: totals, cross: None }, |query| reading.feed_loops(query, None))?;
    let mut tables = Vec::new();
    totals.for_each_row(|row| {
        let value = |name| totals.context().value(row, name);
        let number = |name| value(name).and_then(Value::as_integer).unwrap_or(0) as u64;
        let (name, iterations) =
            (value("loop").map(Value::to_string).unwrap_or_default(), number("sum#loop.iterations"));
        let is_too_long = (1..number("count")).contains(&series.most_rows);
        let block_size = if is_too_long { (iterations / series.most_rows).max(1) } else { 1 };

        let mut stages = series.stages.clone();
        stages.local.extend(&format!("let {}=truncate(loop.start_iteration,{block_size})", series.block))?;
        let test = Some((Comparison::Equal, name.clone()));
        stages.local.conditions.push(Condition { name: "loop".into(), test, negated: false });
        if iterations > 0 {
            tables.push((name, run(&stages, |query| reading.feed_loops(query, None))?));
        }
        Ok(())
    })?;
    Ok(tables)
}

fn write_loops(reading: &Reading, summary: Option<&Stages>, with_series: bool, out: &mut dyn Write) -> Result<()> {
    // One write, so that the tables of many processes do not mix.
    let mut text = Vec::new();
    if let Some(summary) = summary {
        text.extend(b"\nLoop summary:\n------------\n\n");
        run(summary, |query| reading.feed(query))?.write(&mut text)?;
    }
    if let Some(series) = reading.channel.setup.series.as_ref().filter(|_| with_series) {
        for (name, table) in time_series(reading, series)? {
            text.extend(
                format!("\nIteration summary ({}):\n-----------------\n\n", hodo_text::printable(&name)).bytes(),
            );
            table.write(&mut text)?;
        }
    }
    out.write_all(&text).map_err(Error::Write)
}

fn write_spot(reading: &Reading, profile: &Stages, options: &str, out: &mut dyn Write) -> Result<()> {
    let mut report = Report::new(&QuerySpec::default(), out);
    let mut add = |channel: &str, table: &Table| {
        let context = report.query().context_mut();
        let attribute = context.define(Attribute::new("spot.channel", Type::String, Properties::SKIP_EVENTS));
        let label = Entry::Node(context.child(None, attribute, channel.into()));
        report.query().push_table(table, &[label])
    };
    add("regionprofile", &run(profile, |query| reading.feed(query))?)?;
    let series = reading.channel.setup.companion.as_ref().and_then(|companion| companion.series.as_ref());
    let tables = series.map_or(Ok(Vec::new()), |series| time_series(reading, series))?;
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
