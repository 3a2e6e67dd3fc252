//! What the samples say: the table of functions, and the tree of calls.

use hodo_query::profile::{Interner, Profile};
use serde_json::{Value, json};

use super::document::short;
use super::regions::Regions;
use super::table::{Row, Table, largest, shortened, words};
use crate::Selection;
use crate::terminal::tables::{file_and_line, weight};
use crate::terminal::units::{counted, share};
use crate::totals::{FunctionTotal, heaviest};

pub const MOST: usize = 2_000;
const MOST_FRAMES: usize = 12_000;
const WAY_OUT: &str = "--function and --region show others.";

/// The unit of samples' weights.
pub fn unit(profile: &Profile) -> &'static str {
    if profile.run.sampled_event.is_some() { "count" } else { "s" }
}

fn about(selection: &Selection<'_>) -> String {
    let (all, whole) = selection.sample_counts();
    let what = selection.profile.run.sampled_event.as_deref().unwrap_or("of CPU time");
    let cut =
        if whole < all { format!(", {} cut short", counted(all - whole, "stack", "stacks")) } else { String::new() };
    let lost = Some(selection.profile.run.lost_sample_count()).filter(|&lost| lost > 0);
    let lost = lost.map(|lost| format!("; {} lost", counted(lost, "more was", "more were"))).unwrap_or_default();
    format!("{} {what} in {}{cut}{lost}.", weight(selection, selection.sampled()), counted(all, "sample", "samples"))
}

/// `totals` are all functions, in the order of their own weights.
pub fn table(selection: &Selection<'_>, totals: &[FunctionTotal<'_>], regions: &Regions) -> Option<Value> {
    let (profile, whole, shown) = (selection.profile, selection.sampled(), &totals[..totals.len().min(MOST)]);
    let mut table =
        Table::new(shown, |it| Row { name: short(&it.function.name), total: it.total, own: it.own, ..Row::default() });
    table.column(("Share", "share", "Its own part of all samples"), |it| share(it.own, whole));
    table.column(("Self", unit(profile), "In the function itself"), |it| it.own);
    table.column(("Total", unit(profile), "With the functions that it calls"), |it| it.total);
    table.spread("Self", unit(profile), |it| it.ranks);
    table.column(("Region", "text", "Where it mostly ran"), |it| regions.link(profile, heaviest(&it.regions)?));
    table.column(("Line", "text", "Its hottest"), |it| heaviest(&it.lines).map(|at| words(&file_and_line(at))));
    table.column(("Module", "text", "Its executable or library"), |it| words(&it.function.module));
    let note = shortened(shown.len(), totals.len(), "functions", WAY_OUT);
    table.finish("Function", whole, &about(selection), note.into_iter().collect())
}

/// Each frame has its caller's place, its function's, its total and its own weight.
pub fn stacks(selection: &Selection<'_>) -> Option<Value> {
    let branches = selection.branches();
    let kept = largest(branches.iter().map(|branch| branch.total), MOST_FRAMES);
    let (mut functions, mut callers, mut frames) = (Interner::<_, Value>::default(), Vec::new(), Vec::new());
    for branch in kept.iter().map(|&place| &branches[place]) {
        let function = functions.number_with(branch.function, |&function| {
            let function = &selection.profile.functions[function];
            json!({"name": short(&function.name), "detail": short(&function.module)})
        });
        callers.truncate(branch.depth);
        frames.push(json!([callers.last(), function, branch.total, branch.own]));
        callers.push(frames.len() - 1);
    }
    let notes = Vec::from_iter(shortened(kept.len(), branches.len(), "frames", WAY_OUT));
    (!frames.is_empty()).then(|| {
        json!({
            "unit": unit(selection.profile), "whole": selection.sampled(), "about": about(selection), "notes": notes,
            "functions": functions.items, "frames": frames,
        })
    })
}
