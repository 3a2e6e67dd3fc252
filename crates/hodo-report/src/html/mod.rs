//! The report as one web page that needs nothing else. This side gives numbers and names; `page/` draws them.
//!
//! Every section has a limit, so the page's size has one too. A section that meets its limit says so in its `notes`.

mod document;
mod functions;
mod gpu;
mod lanes;
mod plots;
mod ranks;
mod regions;
mod run;
mod source;
mod spans;
mod table;
mod timeline;

use std::io::{self, Write};
use std::ops::RangeInclusive;

use serde_json::json;

use crate::findings::{self, Finding};
use crate::terminal::{self, View};
use crate::{Filter, Selection};

/// What goes into the page.
#[derive(Clone, Debug)]
pub struct Options<'a> {
    /// What the selection was made with.
    pub filter: &'a Filter,
    /// The stretch that the timeline covers, in nanoseconds since the run's start.
    pub window: RangeInclusive<u64>,
    /// Whether to quote hot lines from this machine's source files.
    pub with_source: bool,
}

/// Writes the page, and returns the files that it quotes, the hottest first.
pub fn write(selection: &Selection<'_>, options: &Options<'_>, out: &mut dyn Write) -> io::Result<Vec<String>> {
    let (found, totals) = (findings::find(selection), selection.functions());
    let (regions, functions) = (regions::table(selection, &found), &totals[..totals.len().min(functions::MOST)]);
    let activities = selection.gpu_activities();
    let kernels = activities.iter().take(gpu::MOST_KERNELS).map(|activity| activity.name).zip(0..).collect();
    let rows = lanes::Rows { regions: &regions.rows, functions, kernels };
    let mut warnings = run::warnings(selection.profile);
    let (timeline, spans) = timeline::gather(selection, &options.window, &found, &rows, &mut warnings);
    let finding = |Finding { path, at_stake_s, share, headline, evidence, next_step, .. }: &Finding| {
        json!({
            "headline": headline, "evidence": evidence, "next_step": next_step, "at_stake_s": at_stake_s,
            "share": share, "region": regions.row_of(*path),
        })
    };
    let (source, quoted) = options.with_source.then(|| source::excerpts(selection, &totals)).flatten().unzip();
    let report = json!({
        "run": run::facts(selection.profile, options.filter),
        "nothing": terminal::why_empty(selection, View::Summary),
        "findings": found.iter().map(finding).collect::<Vec<_>>(),
        "stacks": functions::stacks(selection),
        "timeline": timeline,
        "kernels": gpu::kernels(selection, &activities, &regions),
        "devices": gpu::devices(selection),
        "sensors": gpu::sensors(selection.profile),
        "balance": ranks::balance(selection, &regions),
        "messages": ranks::messages(selection),
        "functions": functions::table(selection, &totals, &regions),
        "source": source,
        "ranks": ranks::table(selection),
        "regions": regions.table,
        "warnings": warnings,
    });
    document::write(report, &spans, out).map(|()| quoted.unwrap_or_default())
}
