//! The table of functions, and what would make it say more.

use std::collections::BTreeMap;
use std::io;

use hodo_query::profile::{OWN_WORK, Profile, ROOT};

use super::page::{FAINT, Page, Row};
use super::ranks;
use super::tables::{Limit, file_and_line, sampled_title, show, weight, weight_heading};
use super::units::{percent, share};
use crate::Selection;
use crate::totals::{FunctionTotal, heaviest};

/// The share of the samples that is worth advice.
const NOTABLE_SHARE: f64 = 0.10;
const PYTHON_INTERPRETER: &str = "_PyEval_EvalFrameDefault";

/// Where the function is, and where it mostly ran, as far as its name does not tell.
fn function_notes(profile: &Profile, total: &FunctionTotal<'_>) -> Vec<String> {
    let FunctionTotal { function, lines, named_callers, regions, .. } = total;
    let place = match heaviest(lines) {
        Some(line) => Some(file_and_line(line)),
        None if function.is_unnamed() => heaviest(named_callers).map(|caller| format!("under {caller}")),
        None => Some(function.module.clone()),
    };
    let region = heaviest(regions).filter(|&path| path != ROOT).map(|path| &profile.paths[path].name);
    place.into_iter().chain(region.filter(|&name| *name != function.name).map(|name| format!("in {name}"))).collect()
}

fn advice(selection: &Selection<'_>, totals: &[FunctionTotal<'_>]) -> Vec<String> {
    let (whole, mut unnamed) = (selection.sampled(), BTreeMap::<&str, f64>::new());
    for total in totals.iter().filter(|total| total.function.is_unnamed()) {
        *unnamed.entry(&total.function.module).or_default() += total.own;
    }
    let stripped = heaviest(&unnamed).filter(|module| share(unnamed[module], whole) >= NOTABLE_SHARE).map(|module| {
        let part = percent(unnamed[module], whole);
        format!("{part} is in functions of {module} that have no symbols: install its debug symbols, and run again.")
    });
    let interprets = |total: &FunctionTotal<'_>| total.function.name == PYTHON_INTERPRETER && total.total > whole / 2.0;
    let has_own_regions = selection.profile.paths[1..].iter().any(|path| path.origin.is_none());
    let python = (!has_own_regions && totals.iter().any(interprets))
        .then(|| "To see Python's own functions, run the script with `python -m hodo`.".into());
    let own = totals.iter().find(|total| total.function.name == OWN_WORK && share(total.own, whole) >= NOTABLE_SHARE);
    let own = own.map(|_| {
        format!("{OWN_WORK} is the cost of measuring, which lengthens the regions too. Measure less to lower it.")
    });
    [own, stripped, python].into_iter().flatten().collect()
}

pub fn write(page: &mut Page<'_>, selection: &Selection<'_>, with_callers: bool, limit: Limit) -> io::Result<()> {
    let (whole, by_rank) = (selection.sampled(), selection.ranks.len() > 1);
    let totals = selection.functions();
    let rows = totals.iter().filter(|total| with_callers || total.own > 0.0).map(|total| {
        let own = match by_rank {
            true => ranks::spread_cells(total.ranks, |it| weight(selection, it)).into(),
            false => vec![weight(selection, total.own)],
        };
        Row {
            numbers: [vec![percent(total.own, whole), percent(total.total, whole)], own].concat(),
            share: share(total.own, whole),
            depth: 0,
            name: total.function.name.clone(),
            notes: function_notes(selection.profile, total),
        }
    });
    let own = weight_heading(selection, "self");
    let headings = [vec!["self", "total"], if by_rank { ranks::SPREAD_HEADINGS.into() } else { vec![&*own] }].concat();
    let limit = Limit { essential: if by_rank { 5 } else { 0 }, ..limit };
    show(page, &headings, &sampled_title("function", selection), rows.collect(), limit)?;
    advice(selection, &totals).iter().try_for_each(|text| page.paragraph(FAINT, text))
}
