//! What the GPUs' sensors read.

use std::io;

use hodo_format::sensor::Measure;
use hodo_query::profile::{Profile, Readings, WatchedGpu};

use super::page::{Page, Row};
use super::tables::{Limit, show};
use super::units;

/// A summary shows the busiest GPUs.
const FEW: usize = 8;
const SPARKLINE_CELLS: usize = 16;
/// Readings that cover less of the run say so.
const MOST_OF_THE_RUN: f64 = 0.9;

type Cell = fn(&WatchedGpu) -> Option<String>;

const COLUMNS: [(&str, Cell); 6] = [
    ("mean use", |gpu| Some(format!("{:.0}%", gpu.get(Measure::Use)?.mean))),
    ("peak use", |gpu| Some(format!("{:.0}%", gpu.get(Measure::Use)?.peak))),
    ("peak memory", |gpu| Some(units::bytes(gpu.get(Measure::Memory)?.peak as u64))),
    ("mean power", |gpu| Some(format!("{} W", units::decimal(gpu.get(Measure::Power)?.mean)))),
    ("energy", energy),
    ("hottest", |gpu| Some(format!("{:.0} °C", gpu.get(Measure::Temperature)?.peak))),
];

pub fn energy(gpu: &WatchedGpu) -> Option<String> {
    let (joules, is_estimate) = gpu.energy()?;
    Some(format!("{}{}", if is_estimate { "~" } else { "" }, units::amount((joules * 1e6) as u64, 1.0, "uJ")))
}

fn sparkline(series: &Readings) -> String {
    let cells = series.points.chunks(series.points.len().div_ceil(SPARKLINE_CELLS).max(1));
    let means = cells.map(|cell| cell.iter().map(|(_, value)| value).sum::<f64>() / cell.len() as f64);
    units::sparkline(&means.collect::<Vec<_>>())
}

pub fn write(page: &mut Page<'_>, profile: &Profile, is_summary: bool) -> io::Result<()> {
    let gpus = &profile.sensors;
    let columns: Vec<_> = COLUMNS.iter().filter(|(_, cell)| gpus.iter().any(|gpu| cell(gpu).is_some())).collect();
    let has_hosts = gpus.iter().any(|gpu| gpu.host != gpus[0].host);
    let row = |gpu: &WatchedGpu| {
        let is_partial = gpu.seconds() < MOST_OF_THE_RUN * profile.run.wall_s;
        let notes = [
            gpu.get(Measure::Use).filter(|series| series.points.len() >= SPARKLINE_CELLS / 4).map(sparkline),
            is_partial.then(|| format!("over {}", units::time(gpu.seconds()))),
            Some(gpu.model.clone()),
        ];
        Row {
            numbers: columns.iter().map(|(_, cell)| cell(gpu).unwrap_or("-".into())).collect(),
            share: gpu.get(Measure::Use).map_or(0.0, |series| series.mean / 100.0),
            name: if has_hosts { format!("{} on {}", gpu.name, gpu.host) } else { gpu.name.clone() },
            notes: notes.into_iter().flatten().collect(),
            ..Row::default()
        }
    };
    let limit = Limit { rows: if is_summary { FEW } else { usize::MAX }, hint: "--view counters", ..Limit::NONE };
    let headings: Vec<_> = columns.iter().map(|(heading, _)| *heading).collect();
    show(page, &headings, "GPU (all its users)", gpus.iter().map(row).collect(), limit)
}
