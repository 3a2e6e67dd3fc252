//! The tables of GPUs, of their work and of their sensors.

use hodo_format::sensor::Measure;
use hodo_query::profile::gpu::Totals;
use hodo_query::profile::{Profile, WatchedGpu};
use serde_json::{Value, json};

use super::document::short;
use super::regions::Regions;
use super::table::{Row, Table, largest, shortened, words};
use crate::Selection;
use crate::gpu::{Activity, sum};
use crate::terminal::gpu::{model, owner};
use crate::terminal::sensors::energy;
use crate::terminal::units::{share, time};

pub const MOST_KERNELS: usize = 2_000;
const MOST_DEVICES: usize = 1_000;

/// `all` are the kernels and other work, the longest first.
pub fn kernels(selection: &Selection<'_>, all: &[Activity<'_>], regions: &Regions) -> Option<Value> {
    let (shown, whole_s) = (&all[..all.len().min(MOST_KERNELS)], sum(selection.gpu_work.iter().copied()).seconds());
    let mut table = Table::new(shown, |Activity { name, totals, .. }| Row {
        name: short(name),
        total: totals.seconds(),
        own: totals.seconds(),
        ..Row::default()
    });
    table.column(("Share", "share", "Of the time of all work on GPUs"), |it| share(it.totals.seconds(), whole_s));
    table.column(("Time", "s", "On the GPU"), |it| it.totals.seconds());
    table.column(("Calls", "count", "Operations of all streams"), |it| it.totals.count);
    table.column(("Each", "s", "The mean of one operation"), |it| share(it.totals.seconds(), it.totals.count as f64));
    table.column(("Shortest", "s", "One operation"), |it| it.totals.shortest_ns as f64 / 1e9);
    table.column(("Longest", "s", "One operation"), |it| it.totals.longest_ns as f64 / 1e9);
    table.spread("Time", "s", |it| it.ranks);
    let bytes = |Totals { sized, bytes, .. }| (sized > 0).then_some(bytes);
    table.column(("Bytes", "bytes", "Of the operations whose size is known"), |it| bytes(it.totals));
    table.column(("Bandwidth", "bytes/s", "While they ran"), |it| it.totals.bandwidth());
    table.column(("Region", "text", "What launched most of it"), |it| {
        regions.link(selection.profile, it.main_region()?)
    });
    let about = format!("Time on GPUs, with copies, summed over streams. 100% is {}.", time(whole_s));
    let note = shortened(shown.len(), all.len(), "kernels", "--region shows others.");
    table.finish("Kernel or copy", whole_s, &about, note.into_iter().collect())
}

pub fn devices(selection: &Selection<'_>) -> Option<Value> {
    let all = selection.gpu_devices();
    let kept = largest(all.iter().map(|(_, device)| device.busy_s), MOST_DEVICES);
    let kept: Vec<_> = kept.into_iter().map(|place| all[place].1).collect();
    let mut table = Table::new(&kept, |it| Row::plain(format!("{}: {}", it.index, short(&model(it)))));
    table.column(("Busy", "share", "While at least one operation ran, of its process's life"), |it| {
        share(it.busy_s, it.life_s)
    });
    table.column(("Busy for", "s", "While at least one operation ran"), |it| it.busy_s);
    table.column(("Or more by", "s", "Records that came very late may add this much"), |it| {
        (it.doubt_s > 0.0).then_some(it.doubt_s)
    });
    table.column(("Once in use", "share", "Busy between its first operation and its last"), |it| {
        share(it.busy_s, it.span_s)
    });
    table.column(("Used by", "text", "The work of other processes is not known"), |it| words(&owner(it)));
    table.column(("Host", "text", "Where it is"), |it| words(&it.host));
    let unselected = selection.omits_gpu_work().then(|| "These include the work that is not selected.".into());
    let note = shortened(kept.len(), all.len(), "GPUs, by their busy time", "--rank shows others.");
    table.finish("GPU", 1.0, "", note.into_iter().chain(unselected).collect())
}

pub fn sensors(Profile { sensors: all, .. }: &Profile) -> Option<Value> {
    let mean = |gpu: &WatchedGpu, measure| Some(gpu.get(measure)?.mean);
    let peak = |gpu: &WatchedGpu, measure| Some(gpu.get(measure)?.peak);
    let kept = largest(all.iter().map(|gpu| mean(gpu, Measure::Use).unwrap_or(0.0)), MOST_DEVICES);
    let kept: Vec<_> = kept.into_iter().map(|place| &all[place]).collect();
    let mut table = Table::new(&kept, |it| Row::plain(short(&it.name)));
    table.column(("Mean use", "share", "While it was watched"), |it| Some(mean(it, Measure::Use)? / 100.0));
    table.column(("Peak use", "share", "The highest reading"), |it| Some(peak(it, Measure::Use)? / 100.0));
    table.column(("Peak memory", "bytes", "The highest reading"), |it| peak(it, Measure::Memory));
    table.column(("Mean power", "W", "While it was watched"), |it| mean(it, Measure::Power));
    table.column(("Energy", "J", "~ marks mean power times time"), |it| {
        Some(json!({"value": it.energy()?.0, "text": energy(it)}))
    });
    table.column(("Hottest", "°C", "The highest reading"), |it| peak(it, Measure::Temperature));
    table.column(("Mean clock", "MHz", "While it was watched"), |it| mean(it, Measure::Clock));
    table.column(("Watched", "s", "From the first reading to the last"), |it| it.seconds());
    table.column(("Model", "text", "As its driver names it"), |it| words(&it.model));
    table.column(("Host", "text", "Where it is"), |it| words(&it.host));
    let note = shortened(kept.len(), all.len(), "GPUs, by their mean use", "The JSON report has the others.");
    table.finish("GPU", 1.0, "Of the whole GPU, with its other users.", note.into_iter().collect())
}
