//! The tables of GPU work. One that has no rows is left out.

use std::collections::BTreeMap;
use std::io;

use hodo_query::profile::ROOT;
use hodo_query::profile::gpu::{Device, Kind, Totals};

use super::page::{FAINT, Page, Row};
use super::tables::{Limit, OUTSIDE, region_name, show, show_some};
use super::units::{bytes, count, counted, percent, share, time};
use crate::Selection;
use crate::gpu::{Activity, is_gpu_call, sum};
use crate::regions::RegionTotal;

const NONE: &str = "-";
const UNKNOWN: &str = "[launch unknown]";
/// A smaller doubt changes no digit of a share.
const NOTABLE_DOUBT: f64 = 0.0005;

/// The cell of a region's GPU time, divided among `ranks`; none if there is no such column.
pub fn region_cell(selection: &Selection<'_>, region: &Totals, ranks: usize) -> Option<String> {
    let text = || if region.count == 0 { NONE.into() } else { time(region.seconds() / ranks.max(1) as f64) };
    region_heading(selection).map(|_| text())
}

pub fn region_heading(selection: &Selection<'_>) -> Option<&'static str> {
    (selection.root().inclusive_gpu.count > 0).then_some("GPU")
}

/// [`show`] for the regions and some rows after them. A launch returns at once, so GPU time also keeps a row.
pub fn show_regions(
    page: &mut Page<'_>,
    selection: &Selection<'_>,
    (headings, title): (&[&str], &str),
    rows: Vec<Row>,
    limit: Limit,
) -> io::Result<()> {
    let (all, whole_s) = (rows.len(), selection.root().inclusive_gpu.seconds());
    let on_gpu = |index| selection.regions().get(index).map_or(0.0, |it: &RegionTotal| it.inclusive_gpu.seconds());
    let kept = limit.choose(rows, |index, row| row.share.max(share(on_gpu(index), whole_s)));
    show_some(page, headings, title, (kept, all), Limit { least_share: 0.0, ..limit })
}

fn device_row(devices: &[&Device], name: String, mut notes: Vec<String>) -> Row {
    let total = |of: fn(&Device) -> f64| devices.iter().map(|device| of(device)).sum::<f64>();
    let (busy_s, doubt_s, life_s) = (total(|it| it.busy_s), total(|it| it.doubt_s), total(|it| it.life_s));
    if share(doubt_s, life_s) >= NOTABLE_DOUBT {
        notes.insert(0, format!("up to {} busy", percent(busy_s + doubt_s, life_s)));
    }
    let numbers = vec![
        percent(busy_s, life_s),
        percent((life_s - busy_s).max(0.0), life_s),
        time(busy_s / devices.len() as f64),
        percent(busy_s, total(|it| it.span_s)),
    ];
    Row { numbers, share: share(busy_s, life_s), depth: 0, name, notes }
}

pub fn model(device: &Device) -> String {
    if device.name.is_empty() { format!("{} GPU", device.vendor.name().to_uppercase()) } else { device.name.clone() }
}

pub fn owner(device: &Device) -> String {
    device.rank.map_or_else(|| format!("process {}", device.pid), |rank| format!("rank {rank}"))
}

/// Each device; or each model, if there are too many devices for the limit.
pub fn devices(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let devices: Vec<_> = selection.gpu_devices().into_iter().map(|(_, device)| device).collect();
    let rows: Vec<_> = if devices.len() <= limit.rows {
        let is_alone = selection.profile.run.processes == 1;
        let row = |&device| {
            let notes = (!is_alone).then(|| owner(device)).into_iter().collect();
            device_row(&[device], format!("{}: {}", device.index, model(device)), notes)
        };
        devices.iter().map(row).collect()
    } else {
        let mut models = BTreeMap::<_, Vec<_>>::new();
        devices.iter().for_each(|&device| models.entry(model(device)).or_default().push(device));
        let row = |(model, mut alike): (String, Vec<&Device>)| {
            alike.sort_by(|a, b| share(a.busy_s, a.life_s).total_cmp(&share(b.busy_s, b.life_s)));
            let ends = [alike[0], alike[alike.len() - 1]];
            let [least, most] = ends.map(|it| format!("{} in {}", percent(it.busy_s, it.life_s), owner(it)));
            device_row(&alike, format!("{} × {model}", alike.len()), vec![format!("{least} to {most}")])
        };
        models.into_iter().map(row).collect()
    };
    if rows.is_empty() {
        return Ok(());
    }
    let limit = Limit { least_share: 0.0, essential: 4, ..limit };
    show(page, &["busy", "idle", "busy for", "busy in use"], "GPU", rows, limit)?;
    if selection.omits_gpu_work() { page.line(FAINT, "These include the work that is not selected.") } else { Ok(()) }
}

fn launched_in(selection: &Selection<'_>, activity: &Activity<'_>) -> Vec<String> {
    let more = match activity.regions.len() {
        1 => String::new(),
        regions => format!(" and {} more", count(regions as u64 - 1)),
    };
    let region = activity.main_region().filter(|&path| path != ROOT);
    region.map(|path| format!("in {}{more}", selection.profile.paths[path].name)).into_iter().collect()
}

fn whole(selection: &Selection<'_>, whole_s: f64) -> String {
    format!("100% = {} on GPUs{}", time(whole_s), if selection.ranks.len() > 1 { ", all ranks" } else { "" })
}

/// The kernels, and then the copies and other work.
pub fn activities(page: &mut Page<'_>, selection: &Selection<'_>, kernels: Limit, others: Limit) -> io::Result<()> {
    let (all, whole_s) = (selection.gpu_activities(), sum(selection.gpu_work.iter().copied()).seconds());
    let row = |activity: &Activity<'_>, more: &[String]| {
        let seconds = activity.totals.seconds();
        Row {
            numbers: [&[percent(seconds, whole_s), time(seconds), count(activity.totals.count)], more].concat(),
            share: share(seconds, whole_s),
            depth: 0,
            name: activity.name.into(),
            notes: launched_in(selection, activity),
        }
    };
    let kernel = |activity: &Activity<'_>| {
        let Totals { count, total_ns, shortest_ns, longest_ns, .. } = activity.totals;
        row(activity, &[total_ns as f64 / count as f64, shortest_ns as f64, longest_ns as f64].map(|ns| time(ns / 1e9)))
    };
    let rows = all.iter().filter(|it| it.kind == Kind::Kernel).map(kernel).collect();
    let (headings, title) = (["share", "time", "calls", "mean", "min", "max"], whole(selection, whole_s));
    show(page, &headings, &format!("kernel ({title})"), rows, Limit { essential: 4, ..kernels })?;

    let other = |activity: &Activity<'_>| {
        let totals = &activity.totals;
        let volume = match totals.sized {
            0 => NONE.into(),
            sized => format!("{}{}", if sized < totals.count { ">" } else { "" }, bytes(totals.bytes)),
        };
        row(activity, &[volume, totals.bandwidth().map_or(NONE.into(), |rate| format!("{}/s", bytes(rate as u64)))])
    };
    let rows = all.iter().filter(|it| it.kind != Kind::Kernel).map(other).collect();
    let headings = ["share", "time", "calls", "bytes", "bandwidth"];
    show(page, &headings, "copies and other GPU work", rows, Limit { essential: 5, ..others })
}

/// The tree of the regions that launched something, with that work as its leaves.
pub fn by_region(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let (profile, all) = (selection.profile, selection.gpu_activities());
    let whole_s = sum(selection.gpu_work.iter().copied()).seconds();
    let mut leaves = BTreeMap::<_, Vec<_>>::new();
    for activity in &all {
        activity
            .regions
            .iter()
            .for_each(|(&path, totals)| leaves.entry(path).or_default().push((activity.name, totals)));
    }
    let row = |totals: &Totals, cpu_s: Option<f64>, depth, name: String| Row {
        numbers: vec![
            percent(totals.seconds(), whole_s),
            time(totals.seconds()),
            cpu_s.map_or(String::new(), time),
            count(totals.count),
        ],
        share: share(totals.seconds(), whole_s),
        depth,
        name,
        notes: Vec::new(),
    };
    let mut rows = Vec::new();
    let mut add = |head: Row, path| {
        let (depth, mut own) = (head.depth + 1, leaves.remove(&path).unwrap_or_default());
        own.sort_by_key(|(_, totals)| std::cmp::Reverse(totals.total_ns));
        rows.push(head);
        rows.extend(own.into_iter().map(|(name, totals)| row(totals, None, depth, format!("» {name}"))));
    };
    // A callback's region may lie inside a vendor's call, which then needs a row.
    let mut has_row = vec![false; profile.paths.len()];
    for region in selection.regions().iter().rev().filter(|region| region.inclusive_gpu.count > 0) {
        has_row[region.path] |= !is_gpu_call(&profile.paths[region.path]);
        has_row[profile.paths[region.path].parent] |= has_row[region.path];
    }
    for region in selection.regions().iter().filter(|region| has_row[region.path]) {
        let name = region_name(selection, region);
        add(row(&region.inclusive_gpu, Some(region.inclusive_s), region.depth, name), Some(region.path));
    }
    for (path, name) in [(Some(ROOT), OUTSIDE), (None, UNKNOWN)] {
        let mut totals = Totals::default();
        all.iter().filter_map(|activity| activity.regions.get(&path)).for_each(|own| totals.add(own));
        if totals.count > 0 {
            add(row(&totals, None, 0, name.into()), path);
        }
    }
    let headings = ["share", "GPU", "CPU", "operations"];
    show(page, &headings, "region, and » what it launched", rows, Limit { essential: 3, ..limit })
}

/// The streams, where there are several.
pub fn streams(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let (streams, mut rows) = (selection.gpu_streams(), Vec::new());
    for (number, device) in selection.gpu_devices().into_iter().filter(|(number, _)| streams[number].len() > 1) {
        rows.extend(streams[&number].iter().map(|(id, totals)| Row {
            numbers: vec![time(totals.seconds()), percent(totals.seconds(), device.life_s)],
            share: share(totals.seconds(), device.life_s),
            depth: 0,
            name: format!("{} of GPU {}", id.map_or("all later ones".into(), |id| id.to_string()), device.index),
            notes: vec![owner(device), counted(totals.count, "operation", "operations")],
        }));
    }
    show(page, &["time", "of the run"], "stream", rows, limit)
}
