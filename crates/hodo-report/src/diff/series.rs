//! The summary of repeated runs: how much they differ among themselves.

use std::collections::BTreeSet;
use std::io::{self, Write};

use hodo_format::directory::Run;

use super::measures::{Catalog, Key, Kind, Metric};
use super::statistics::Summary;
use super::{likeness, tables, words};
use crate::terminal::Screen;
use crate::terminal::overview::{command, ending};
use crate::terminal::page::{ALERT, FAINT, PLAIN, Page, Row, STRONG};
use crate::terminal::units::{counted, percent};

/// How many regions, functions and kernels are shown.
const LARGEST: usize = 5;

/// Writes the mean and the spread of the largest times of these runs.
pub fn write_series(runs: &[Run], screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let (mut catalog, mut warnings) = (Catalog::default(), Vec::new());
    let read = |run| crate::read(run).map(|profile| catalog.measure(&profile)).map_err(io::Error::other);
    let all: Vec<_> = runs.iter().map(read).collect::<Result<_, _>>()?;
    let Some(last) = all.last() else { return Ok(()) };
    let page = &mut Page::new(out, screen);
    page.line(STRONG, &command(&last.run))?;
    let asked = last.run.series.as_ref().map_or(all.len() as u64, |series| series.rounds.into());
    page.flow(PLAIN, " · ", [format!("{} of {}", all.len(), counted(asked, "run", "runs")), ending(last.run.ending)])?;
    let (place, of_last) = (words::side(&all).swap_remove(0), last.warnings.clone());
    let whole = likeness::without_failures("series", all, &mut warnings);

    let keys: BTreeSet<Key> = whole.iter().flat_map(|run| run.values.keys().copied()).collect();
    for kind in [Kind::Run, Kind::Region, Kind::Gpu, Kind::Function] {
        let summary = |&key: &Key| (key, Summary::of(&Vec::from_iter(whole.iter().filter_map(|run| run.get(key)))));
        let is_shown = |key: &&Key| catalog.subject(key.0).kind == kind && (kind == Kind::Run || key.1 == Metric::Time);
        let mut found: Vec<_> = keys.iter().filter(is_shown).map(summary).collect();
        let title = |metric| tables::title(&catalog, &whole[0], (kind, metric));
        if kind != Kind::Run {
            found.sort_by(|a, b| b.1.mean.total_cmp(&a.1.mean));
            found.truncate(LARGEST);
            found.retain(|(_, it)| whole[0].is_notable(kind, it.mean));
        }
        let row = |((subject, metric), it): (Key, Summary)| {
            let [mean, least, most] =
                [it.mean, it.least, it.most].map(|it| words::amount(&catalog, &whole[0], (kind, metric), it));
            let deviation = it.deviation().map_or("-".into(), |deviation| percent(deviation, it.mean));
            let name = if kind == Kind::Run { title(metric) } else { words::name(&catalog, subject) };
            Row { numbers: vec![mean, deviation, least, most], name, ..Row::default() }
        };
        let rows: Vec<_> = found.into_iter().map(row).collect();
        if !rows.is_empty() {
            let title = if kind == Kind::Run { "whole run".into() } else { title(Metric::Time) };
            page.blank()?;
            page.table(&["mean", "deviation", "min", "max"], &title, &rows, false, 4)?;
        }
    }
    page.blank()?;
    warnings.iter().chain(&of_last).try_for_each(|text| page.paragraph(ALERT, &format!("warning: {text}")))?;
    page.line(FAINT, &place)
}
