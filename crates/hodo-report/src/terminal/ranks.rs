//! The tables that compare ranks.

use std::io;

use hodo_format::adapters::MPI;
use hodo_format::record::Status;
use hodo_query::profile::{Ending, ROOT, Rank, Tally};

use super::gpu;
use super::overview::{cpu_s, ending};
use super::page::{Page, Row};
use super::tables::{Limit, OUTSIDE, region_name, region_shares, show, show_some};
use super::units::{self, bytes, percent, share, time};
use crate::Selection;
use crate::regions::RegionTotal;
use crate::spread::Spread;

/// Less time than this between regions gets no row.
const LEAST_OUTSIDE_SHARE: f64 = 0.005;
/// Of a region's share, spread and calls.
const USUAL_REGION_WIDTHS: [usize; 7] = [6, 7, 7, 4, 7, 4, 9];

/// Whether MPI calls are the only regions, as in a program without annotations.
pub fn has_only_mpi(selection: &Selection<'_>) -> bool {
    selection.regions().iter().all(|region| selection.profile.paths[region.path].is_from(&MPI))
}

pub fn per_rank(selection: &Selection<'_>, sum: f64) -> f64 {
    sum / selection.ranks.len().max(1) as f64
}

/// The mean, the most and its rank, the least and its rank.
pub fn spread_cells(spread: Option<Spread>, text: impl Fn(f64) -> String) -> [String; 5] {
    spread.map_or(["-"; 5].map(Into::into), |Spread { min, mean, max, min_rank, max_rank }| {
        [text(mean), text(max), max_rank.to_string(), text(min), min_rank.to_string()]
    })
}

pub const SPREAD_HEADINGS: [&str; 5] = ["mean", "max", "rank", "min", "rank"];

/// Inclusive time per rank.
pub fn regions(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let (root, whole_s) = (selection.root(), selection.root().inclusive_s);
    // Calls matter more than which rank needed the least.
    let is_wide = page.has_room(USUAL_REGION_WIDTHS.into_iter());
    let spread = SPREAD_HEADINGS.len() - usize::from(!is_wide);
    let numbers = |seconds, ranks, calls, exclusive_s, on_gpu: &_| {
        let on_gpu = gpu::region_cell(selection, on_gpu, selection.ranks.len());
        let rest = [calls, time(per_rank(selection, exclusive_s))];
        [&[percent(seconds, whole_s)], &spread_cells(ranks, time)[..spread], on_gpu.as_slice(), &rest].concat()
    };
    let outside = Row {
        numbers: numbers(root.exclusive_s, root.exclusive_ranks, "-".into(), root.exclusive_s, &root.gpu),
        share: share(root.exclusive_s, whole_s),
        name: OUTSIDE.into(),
        ..Row::default()
    };
    let outside = Some(outside).filter(|row| row.share >= LEAST_OUTSIDE_SHARE);
    let row = |(total, share): (&RegionTotal, f64)| Row {
        numbers: numbers(
            total.inclusive_s,
            total.ranks,
            units::count(total.calls),
            total.exclusive_s,
            &total.inclusive_gpu,
        ),
        share,
        depth: total.depth,
        name: region_name(selection, total),
        notes: (total.lanes > 1)
            .then(|| format!("{} threads, {} wall", total.lanes, time(total.wall_s)))
            .into_iter()
            .collect(),
    };
    let rows = selection.regions().iter().zip(region_shares(selection)).map(row).chain(outside).collect();
    let on_gpu = gpu::region_heading(selection);
    let headings = [&["share"], &SPREAD_HEADINGS[..spread], on_gpu.as_slice(), &["all calls", "exclusive"]].concat();
    let whose = if is_wide { " per rank" } else { "" };
    let title = format!("region (100% = {}{whose})", time(per_rank(selection, whole_s)));
    gpu::show_regions(page, selection, (&headings, &title), rows, Limit { essential: spread + 2, ..limit })
}

/// Each rank's time in MPI, and all its measured time.
pub fn mpi_times(selection: &Selection<'_>) -> foldhash::HashMap<Option<u32>, (f64, f64)> {
    let (profile, mut times) = (selection.profile, foldhash::HashMap::default());
    selection.for_each_rank(|rank, of_rank| {
        let in_mpi = of_rank.items().iter().filter(|(path, _)| profile.paths[*path].is_from(&MPI));
        let whole_s = of_rank.get(ROOT).map_or(0.0, |root| root.inclusive_s);
        times.insert(rank, (in_mpi.fold(0.0, |sum, (_, time)| sum + time.exclusive_s), whole_s));
    });
    times
}

/// Each rank, with how it spent its time.
pub fn list(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let (profile, times) = (selection.profile, mpi_times(selection));
    let ranks: Vec<_> = selection.ranks.iter().filter_map(|&number| profile.rank(number)).collect();
    let times_of = |rank: &Rank| times.get(&Some(rank.number)).copied().unwrap_or_default();
    let busy_s = |rank: &Rank| times_of(rank).1 - times_of(rank).0;
    let most_s = ranks.iter().map(|rank| busy_s(rank)).fold(0.0, f64::max);
    let row = |rank: &&Rank| {
        let (in_mpi_s, whole_s) = times_of(rank);
        let used = |figure: fn(&_) -> String| rank.usage.as_ref().map_or("-".into(), figure);
        Row {
            numbers: vec![
                time(busy_s(rank)),
                percent(in_mpi_s, whole_s),
                time(rank.wall_s),
                used(|usage| time(cpu_s(usage))),
                used(|usage| bytes(usage.peak_resident_bytes)),
            ],
            share: share(busy_s(rank), most_s),
            depth: 0,
            name: format!("rank {}", rank.number),
            notes: (rank.ending != Ending::Ended(Status::Code(0)))
                .then(|| ending(rank.ending))
                .into_iter()
                .chain([rank.host.clone()])
                .collect(),
        }
    };
    let headings = ["outside MPI", "in MPI", "wall", "CPU", "memory"];
    show(page, &headings, "rank", ranks.iter().map(row).collect(), Limit { essential: 4, ..limit })
}

/// The senders and receivers with the most bytes between them.
pub fn messages(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let mut pairs: Vec<_> = selection.pairs().collect();
    pairs.sort_by_key(|(_, tally)| std::cmp::Reverse((tally.sum, tally.count)));
    let whole: f64 = pairs.iter().map(|(_, tally)| tally.sum as f64).sum();
    let row = |&((from, to), Tally { count, sum, .. }): &((u32, u32), Tally)| Row {
        numbers: vec![bytes(sum), units::count(count), bytes(sum / count.max(1))],
        share: share(sum as f64, whole),
        name: format!("{from} → {to}"),
        ..Row::default()
    };
    let rows = pairs.iter().take(limit.rows).map(row).collect();
    show_some(page, &["sent", "messages", "each"], "from rank → to rank", (rows, pairs.len()), limit)
}
