//! The tables that describe the run, and those that sum it up.

use std::collections::BTreeSet;
use std::io;
use std::ops::RangeInclusive;

use foldhash::HashMap;
use hodo_format::counter::Counter;
use hodo_format::record::Status;
use hodo_query::profile::gpu::{Device, Totals, Work};
use hodo_query::profile::{Amounts, ByPath, Ending, Messages, Quantity, ROOT, Rank, Tally, widen};

use super::{Sink, node, row};
use crate::times::Times;
use crate::{Selection, counts};

pub fn write(selection: &Selection<'_>, window: &RangeInclusive<u64>, sink: &mut impl Sink) -> io::Result<()> {
    run(selection, window, sink)?;
    trees(selection, sink)?;
    threads(selection, sink)?;
    gpus(selection, sink)
}

/// The exit code and the signal.
fn status(ending: Ending) -> (Option<i32>, Option<i32>) {
    match ending {
        Ending::Ended(Status::Code(code)) => (Some(code), None),
        Ending::Ended(Status::Signal(signal)) => (None, Some(signal)),
        Ending::Running | Ending::Detached { .. } | Ending::Unknown => (None, None),
    }
}

fn seconds(ns: u64) -> f64 {
    ns as f64 / 1e9
}

fn run(selection: &Selection<'_>, window: &RangeInclusive<u64>, sink: &mut impl Sink) -> io::Result<()> {
    let (profile, run) = (selection.profile, &selection.profile.run);
    let command = shlex::try_join(run.command.iter().map(String::as_str)).unwrap_or_else(|_| run.command.join(" "));
    let ((code, signal), to_ns) = (status(run.ending), Some(*window.end()).filter(|&ns| ns < u64::MAX));
    let (is_running, is_traced) = (run.ending == Ending::Running, profile.sources.is_traced());
    row!(
        sink,
        Run,
        &command,
        &run.host,
        &run.cpu,
        run.start_unix_ns,
        run.wall_s,
        run.processes,
        code,
        signal,
        is_running,
        is_traced,
        run.sampled_event.as_ref(),
        *window.start(),
        to_ns
    )?;
    run.metadata.iter().try_for_each(|(name, (_, value))| row!(sink, Metadata, name, value))?;
    for Rank { number, host, pid, ending, start_s, wall_s, usage } in
        selection.ranks.iter().filter_map(|&it| profile.rank(it))
    {
        let ((code, signal), peak) = (status(*ending), usage.map(|it| it.peak_resident_bytes));
        let (user_s, system_s) = usage.map(|it| (seconds(it.user_ns), seconds(it.system_ns))).unzip();
        row!(sink, Ranks, *number, host, *pid, *start_s, *wall_s, code, signal, user_s, system_s, peak)?;
    }
    let figures = counts::of_run(profile);
    profile.counters.iter().try_for_each(|counter @ Counter { name, event, unit, is_level, scope, .. }| {
        let figure = figures.iter().find(|figure| figure.counter == counter);
        let (total, coverage) = (figure.and_then(|it| it.amount()), figure.map(|it| it.coverage));
        row!(sink, Counters, name, event, unit, *is_level, serde_json::json!(scope).as_str(), total, coverage)
    })
}

fn trees(selection: &Selection<'_>, sink: &mut impl Sink) -> io::Result<()> {
    let profile = selection.profile;
    for (number, path) in profile.paths.iter().enumerate().skip(1) {
        let (whole, adapter) = (profile.path_names(number).join("/"), path.origin.map(|it| it.adapter.name));
        row!(sink, Regions, number, node(path.parent), &path.name, &whole, adapter)?;
    }
    let weights: HashMap<_, _> = selection.functions().iter().map(|it| (it.function, (it.own, it.total))).collect();
    for (number, function) in profile.functions.iter().enumerate() {
        let (own, total) = weights.get(function).copied().unzip();
        row!(sink, Functions, number, &function.name, &function.module, own, total)?;
    }
    profile.calls.iter().enumerate().skip(1).try_for_each(|(number, call)| {
        let (file, line) = call.source.as_ref().map(|(file, line)| (&**file, *line)).unzip();
        row!(sink, Stacks, number, node(call.parent), call.function, call.inlined, file, line)
    })
}

fn threads(selection: &Selection<'_>, sink: &mut impl Sink) -> io::Result<()> {
    let (mut times, mut details) = (Times::default(), ByPath::<(Option<(f64, f64)>, bool)>::default());
    for (&number, thread) in selection.threads.iter().zip(selection.threads()) {
        row!(sink, Threads, number, thread.rank, &thread.observer.host, thread.pid, thread.tid, &thread.name)?;
        details.clear();
        for visits in selection.visits(thread) {
            *details.at(visits.path) = (visits.range_s, visits.open);
            for counted in visits.counts {
                let counter = &selection.profile.counters[counted.counter];
                // A level is the highest reading, however many were missed.
                let count = counted.count.estimate().map(|it| if counter.is_level { counted.count.count } else { it });
                let value = count.map(|count| count as f64 * counter.scale);
                row!(sink, Counts, number, visits.path, &counter.name, value, counted.count.coverage())?;
            }
        }
        for ranges in selection.detached(thread) {
            let (range_s, is_open) = details.at(ranges.path);
            (*range_s, *is_open) = (widen(*range_s, ranges.range_s), *is_open || ranges.unended > 0);
        }
        selection.sum_lane(&[thread], &mut times);
        for &(path, time) in times.items().iter().filter(|(path, _)| *path != ROOT) {
            let (range_s, is_open) = details.get(path).copied().unwrap_or_default();
            let (min_s, max_s) = range_s.unzip();
            row!(
                sink,
                Statistics,
                number,
                path,
                time.calls,
                time.inclusive_s,
                time.exclusive_s,
                min_s,
                max_s,
                is_open
            )?;
        }
        for Amounts { path, quantity, tally: Tally { count, sum, min, max } } in selection.amounts(thread) {
            let bytes = (quantity != Quantity::InUse).then_some(sum);
            row!(sink, Amounts, number, node(path), quantity.name(), count, bytes, min, max)?;
        }
        for &Messages { path, to, tally } in selection.messages(thread) {
            row!(sink, Traffic, number, node(path), to, tally.count, tally.sum)?;
        }
    }
    Ok(())
}

fn gpus(selection: &Selection<'_>, sink: &mut impl Sink) -> io::Result<()> {
    let (gpu, mut streams) = (&selection.profile.gpu, BTreeSet::new());
    for &&Work { stream, launch, kind, name, totals } in &selection.gpu_work {
        let Totals { count, total_ns, shortest_ns, longest_ns, bytes, .. } = totals;
        let (thread, region) = (launch.map(|it| it.thread), launch.and_then(|it| node(it.path)));
        let [time_s, min_s, max_s] = [total_ns, shortest_ns, longest_ns].map(seconds);
        let (name, bytes) = (&gpu.names[name], (bytes > 0).then_some(bytes));
        row!(sink, GpuWork, stream, thread, region, kind.name(), name, count, time_s, min_s, max_s, bytes)?;
        streams.insert(stream);
    }
    streams.into_iter().try_for_each(|it| row!(sink, GpuStreams, it, gpu.streams[it].device, gpu.streams[it].id))?;
    selection.gpu_devices().into_iter().try_for_each(|(number, device)| {
        let Device { vendor, index, name, host, pid, rank, busy_s, .. } = device;
        row!(sink, GpuDevices, number, *rank, host, *pid, vendor.name(), *index, name, *busy_s)
    })
}
