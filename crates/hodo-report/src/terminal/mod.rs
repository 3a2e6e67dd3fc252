//! The report for people.

mod adapters;
pub(crate) mod counters;
mod findings;
mod functions;
pub(crate) mod gpu;
pub(crate) mod overview;
pub(crate) mod page;
mod programs;
pub(crate) mod ranks;
pub(crate) mod sensors;
pub(crate) mod tables;
pub(crate) mod units;

use std::io::{self, Write};

use hodo_format::adapters::{MPI, OPENMP, PTHREAD};
use hodo_query::profile::{Path, Quantity};

use self::page::{PLAIN, Page, STRONG};
use self::tables::Limit;
use crate::{Filter, Selection};

/// The lines that a summary needs beside its tables' rows.
const FRAME_LINES: usize = 15;
const FEWEST_ROWS: usize = 10;
const MOST_ROWS: usize = 40;
const MOST_FUNCTIONS: usize = 15;
/// The rows of each adapter's table in a summary.
const FEW_ROWS: usize = 4;
/// A call tree hides lighter branches unless it is told otherwise.
const LEAST_BRANCH_PERCENT: f64 = 0.5;
/// A summary with more devices shows their models instead.
const MOST_DEVICES: usize = 8;
const MOST_KERNELS: usize = 8;
const FILTERED: &str = "Nothing passes the filters.";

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
    #[value(alias = "flat")]
    Functions,
    /// The tree of calls.
    Tree,
    /// Source lines by their own time.
    Lines,
    /// Threads.
    Threads,
    /// Ranks.
    Ranks,
    /// MPI calls, and who sent how much to whom.
    Mpi,
    /// Work and waits in OpenMP's parallel regions.
    Openmp,
    /// Waits for locks, conditions and threads.
    Locks,
    /// File I/O by region.
    Io,
    /// Allocations by region.
    Allocations,
    /// GPUs: how busy they were, their kernels and copies, and who launched those.
    Gpu,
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
        sensors::write(page, selection.profile, options.view == View::Summary)?;
    }
    if let Some(reason) = why_empty(selection, options.view) {
        page.blank()?;
        page.paragraph(PLAIN, reason)?;
    } else if options.per_thread && !matches!(options.view, View::Threads | View::Ranks) {
        for (thread, own) in selection.per_thread() {
            page.blank()?;
            page.line(STRONG, &tables::thread_name(selection.profile, thread))?;
            body(page, &own, options)?;
        }
    } else {
        body(page, selection, options)?;
    }
    overview::foot(page, selection.profile)
}

/// For the view of an adapter: whether the selection has rows for it, and what to say if the whole run has none.
fn of_adapter(selection: &Selection<'_>, view: View) -> Option<(bool, &'static str)> {
    let has =
        |is_one: fn(&Path) -> bool| selection.regions().iter().any(|it| is_one(&selection.profile.paths[it.path]));
    Some(match view {
        View::Ranks => (!selection.ranks.is_empty(), "The program did not run as the ranks of a job."),
        View::Mpi => (has(|path| path.is_from(&MPI)), "No MPI calls were measured."),
        View::Openmp => (has(|path| path.is_from(&OPENMP)), "No parallel regions were measured: see --with openmp."),
        View::Locks => (has(|path| path.is_from(&PTHREAD)), "No waits were measured: see --with pthread."),
        View::Io => (has(adapters::is_file_call), "No file I/O was measured: see --with io."),
        View::Gpu => (!selection.gpu_work.is_empty(), "No GPU work was measured."),
        View::Allocations => (
            selection.root().inclusive_amounts.contains_key(&Quantity::Allocated),
            "No allocations were measured: see --with malloc.",
        ),
        _ => return None,
    })
}

pub(crate) fn why_empty(selection: &Selection<'_>, view: View) -> Option<&'static str> {
    let profile = selection.profile;
    if let Some((has_rows, reason)) = of_adapter(selection, view) {
        let is_filtered = || matches!(of_adapter(&Selection::new(profile, &Filter::default()), view), Some((true, _)));
        return (!has_rows).then(|| if is_filtered() { FILTERED } else { reason });
    }
    let (wants_regions, wants_samples) =
        (!matches!(view, View::Functions | View::Tree | View::Lines), !matches!(view, View::Regions | View::Counters));
    let any = |regions: bool, samples: usize| (wants_regions && regions) || (wants_samples && samples > 0);
    Some(match view {
        View::Counters if profile.counters.is_empty() => "Nothing was counted: see --counters in hodo run --help.",
        View::Summary if !selection.gpu_work.is_empty() => return None,
        _ if any(selection.has_visits(), selection.samples.len()) => return None,
        _ if any(profile.threads.iter().any(|thread| thread.visits().len() > 0), profile.samples.len()) => FILTERED,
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
        essential: 0,
    };
    let all = limit(usize::MAX, 0.0, "see --top and --min-percent");
    match options.view {
        View::Summary => {
            let rows = options
                .screen
                .lines
                .map_or(MOST_ROWS, |lines| lines.saturating_sub(FRAME_LINES).clamp(FEWEST_ROWS, MOST_ROWS));
            let folded = selection.folded();
            let folded = folded.as_ref().unwrap_or(selection);
            let for_regions =
                if selection.samples.is_empty() { rows } else { (rows * 3 / 5).min(folded.regions().len() + 1) };
            // Without annotations, the table of MPI calls says all that the one of regions would.
            let only_mpi = ranks::has_only_mpi(selection);
            if !only_mpi {
                tables::regions(page, folded, limit(for_regions, 0.0, "hodo report --view regions"))?;
            }
            counters::regions(page, folded, limit(for_regions.min(FEWEST_ROWS), 0.0, "hodo report --view counters"))?;
            let hint = "hodo report --view gpu";
            gpu::devices(page, selection, Limit { rows: MOST_DEVICES, ..limit(0, 0.0, hint) })?;
            gpu::activities(page, selection, limit(MOST_KERNELS, 0.0, hint), limit(FEW_ROWS, 0.0, hint))?;
            let for_mpi = if only_mpi { for_regions.min(FEWEST_ROWS) } else { FEW_ROWS };
            adapters::mpi(page, selection, limit(for_mpi, 0.0, "hodo report --view mpi"))?;
            ranks::messages(page, selection, limit(FEW_ROWS, 0.0, "hodo report --view mpi"))?;
            adapters::openmp(page, selection, false, limit(FEW_ROWS, 0.0, "hodo report --view openmp"))?;
            adapters::locks(page, folded, limit(FEW_ROWS, 0.0, "hodo report --view locks"))?;
            adapters::files(page, folded, limit(FEW_ROWS, 0.0, "hodo report --view io"))?;
            adapters::allocations(page, folded, limit(FEW_ROWS, 0.0, "hodo report --view allocations"))?;
            programs::write(page, selection, limit(FEW_ROWS, 0.0, "hodo report --view threads"))?;
            functions::write(
                page,
                selection,
                false,
                limit((rows - for_regions).min(MOST_FUNCTIONS), 0.1, "hodo report --view functions"),
            )
        }
        View::Regions => tables::regions(page, selection, all),
        View::Counters => counters::regions(page, selection, all),
        View::Functions => functions::write(page, selection, true, all),
        View::Tree => tables::call_tree(page, selection, limit(usize::MAX, LEAST_BRANCH_PERCENT, all.hint)),
        View::Lines => tables::lines(page, selection, all),
        View::Threads => tables::threads(page, selection, all),
        View::Ranks => ranks::list(page, selection, all),
        View::Mpi => {
            adapters::mpi(page, selection, all)?;
            ranks::messages(page, selection, limit(MOST_ROWS, 0.0, all.hint))
        }
        View::Openmp => adapters::openmp(page, selection, true, all),
        View::Locks => adapters::locks(page, selection, all),
        View::Io => adapters::files(page, selection, all),
        View::Allocations => adapters::allocations(page, selection, all),
        View::Gpu => {
            gpu::devices(page, selection, all)?;
            gpu::activities(page, selection, all, all)?;
            gpu::by_region(page, selection, all)?;
            gpu::streams(page, selection, limit(MOST_ROWS, 0.0, all.hint))
        }
    }
}
