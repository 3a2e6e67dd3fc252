//! The report for people.

mod counters;
mod findings;
mod overview;
mod page;
mod tables;
pub(crate) mod units;

use std::io::{self, Write};

use self::page::{PLAIN, Page, STRONG};
use self::tables::Limit;
use crate::Selection;

/// The lines that a summary needs beside its tables' rows.
const FRAME_LINES: usize = 15;
const FEWEST_ROWS: usize = 10;
const MOST_ROWS: usize = 40;
const MOST_FUNCTIONS: usize = 15;
/// A call tree hides lighter branches unless it is told otherwise.
const LEAST_BRANCH_PERCENT: f64 = 0.5;

/// What to show between the head and the foot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum View {
    /// The largest regions and the hottest functions, on one screen.
    #[default]
    Summary,
    /// The tree of regions.
    Regions,
    /// What was counted, in the whole run and in each region.
    Counters,
    /// Functions by their own time.
    Flat,
    /// The tree of calls.
    Tree,
    /// Source lines by their own time.
    Lines,
    /// Threads.
    Threads,
}

/// What the output can show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    /// Its width; without one, nothing is shortened.
    pub columns: Option<usize>,
    /// Its height.
    pub lines: Option<usize>,
    /// Whether it takes colours.
    pub colour: bool,
}

/// How to present a selection.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// What to show.
    pub view: View,
    /// Whether to show it for each thread.
    pub per_thread: bool,
    /// The most rows in a table.
    pub top: Option<usize>,
    /// The least share of a row.
    pub min_percent: Option<f64>,
    /// Where it goes.
    pub screen: Screen,
}

/// Writes the report.
pub fn write(selection: &Selection<'_>, options: &Options, out: &mut dyn Write) -> io::Result<()> {
    let page = &mut Page::new(out, options.screen);
    overview::head(page, selection.profile)?;
    if options.view == View::Summary {
        findings::write(page, selection)?;
    }
    if matches!(options.view, View::Summary | View::Counters) {
        counters::whole_run(page, selection.profile)?;
    }
    if let Some(reason) = why_empty(selection, options.view) {
        page.blank()?;
        page.paragraph(PLAIN, reason)?;
    } else if options.per_thread && options.view != View::Threads {
        for (thread, own) in selection.per_thread() {
            page.blank()?;
            page.line(STRONG, &tables::thread_name(thread))?;
            body(page, &own, options)?;
        }
    } else {
        body(page, selection, options)?;
    }
    overview::foot(page, selection.profile)
}

fn why_empty(selection: &Selection<'_>, view: View) -> Option<&'static str> {
    let profile = selection.profile;
    let (wants_regions, wants_samples) =
        (!matches!(view, View::Flat | View::Tree | View::Lines), !matches!(view, View::Regions | View::Counters));
    let any = |regions: bool, samples: usize| (wants_regions && regions) || (wants_samples && samples > 0);
    Some(match view {
        View::Counters if profile.counters.is_empty() => "Nothing was counted: see --counters in hodo run --help.",
        _ if any(selection.has_visits(), selection.samples.len()) => return None,
        _ if any(profile.threads.iter().any(|thread| thread.visits().len() > 0), profile.samples.len()) => {
            "Nothing passes the filters."
        }
        View::Regions | View::Counters => "The program has no regions.",
        View::Summary if !profile.totals.is_empty() => return None,
        _ if profile.run.sampled_event.is_some() => "No sample was due: the event was too rare. See --every.",
        _ if profile.run.sampling.is_some() => {
            "No sample was due: the program used too little CPU time outside the kernel."
        }
        _ => "The run was not sampled.",
    })
}

fn body(page: &mut Page<'_>, selection: &Selection<'_>, options: &Options) -> io::Result<()> {
    let limit = |rows, percent, hint| Limit {
        rows: options.top.unwrap_or(rows),
        least_share: options.min_percent.unwrap_or(percent) / 100.0,
        hint,
        bars: true,
    };
    let all = limit(usize::MAX, 0.0, "see --top and --min-percent");
    match options.view {
        View::Summary => {
            let rows = options
                .screen
                .lines
                .map_or(MOST_ROWS, |lines| lines.saturating_sub(FRAME_LINES).clamp(FEWEST_ROWS, MOST_ROWS));
            let for_regions =
                if selection.samples.is_empty() { rows } else { (rows * 3 / 5).min(selection.regions().len()) };
            tables::regions(page, selection, limit(for_regions, 0.0, "hodo report --view regions"))?;
            counters::regions(
                page,
                selection,
                limit(for_regions.min(FEWEST_ROWS), 0.0, "hodo report --view counters"),
            )?;
            tables::functions(
                page,
                selection,
                false,
                limit((rows - for_regions).min(MOST_FUNCTIONS), 0.1, "hodo report --view flat"),
            )
        }
        View::Regions => tables::regions(page, selection, all),
        View::Counters => counters::regions(page, selection, all),
        View::Flat => tables::functions(page, selection, true, all),
        View::Tree => tables::call_tree(page, selection, limit(usize::MAX, LEAST_BRANCH_PERCENT, all.hint)),
        View::Lines => tables::lines(page, selection, all),
        View::Threads => tables::threads(page, selection, all),
    }
}
