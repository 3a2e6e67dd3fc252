//! Which programs a script or a build has spent its time in.

use std::collections::BTreeMap;
use std::io;

use super::page::{Page, Row};
use super::tables::{Limit, show, weight};
use super::units::{count, percent, share};
use crate::Selection;

/// Fewer are one program with its helpers.
const FEWEST_PROCESSES: usize = 4;

/// Nothing for ranks, which have tables of their own.
pub fn write(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let mut processes = BTreeMap::new();
    for row in selection.samples.iter().filter(|_| selection.ranks.is_empty()) {
        let thread = &selection.profile.threads[row.thread];
        let (name, sum) = processes.entry((&thread.observer.host, thread.pid)).or_insert((&thread.name, 0.0));
        *name = if thread.tid == thread.pid { &thread.name } else { name };
        *sum += row.weight;
    }
    if processes.len() < FEWEST_PROCESSES {
        return Ok(());
    }
    let mut programs = BTreeMap::<_, Vec<f64>>::new();
    processes.into_values().for_each(|(name, sum)| programs.entry(name).or_default().push(sum));
    let whole = selection.sampled();
    let row = |(name, weights): (&String, Vec<f64>)| {
        let (sum, most) = (weights.iter().sum(), weights.iter().copied().fold(0.0, f64::max));
        Row {
            numbers: vec![
                percent(sum, whole),
                weight(selection, sum),
                count(weights.len() as u64),
                weight(selection, most),
            ],
            share: share(sum, whole),
            name: name.clone(),
            ..Row::default()
        }
    };
    let mut rows: Vec<_> = programs.into_iter().map(row).collect();
    rows.sort_by(|a, b| b.share.total_cmp(&a.share));
    show(page, &["share", "sampled", "processes", "largest"], "program", rows, limit)
}
