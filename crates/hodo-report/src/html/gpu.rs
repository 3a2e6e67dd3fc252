//! The tables of GPUs and of their work.

use hodo_query::profile::gpu::Totals;
use serde_json::Value;

use super::document::short;
use super::regions::Regions;
use super::table::{Row, Table, largest, shortened, words};
use crate::Selection;
use crate::gpu::{Activity, sum};
use crate::terminal::gpu::{model, owner};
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
