//! A table for what each adapter measured. One that has no rows is left out.

use std::collections::BTreeMap;
use std::io;

use hodo_format::adapters::{Adapter, IO, MPI, OPENMP, PTHREAD};
use hodo_query::profile::{Interner, Path, Profile, Quantity, ROOT, Tally, ancestry, widen};

use super::page::{Page, Row};
use super::ranks::{has_only_mpi, per_rank, spread_cells};
use super::tables::{Limit, OUTSIDE, show};
use super::units::{bytes, count, percent, share, time};
use crate::Selection;
use crate::regions::RegionTotal;
use crate::spread::Spreading;
use crate::times::Times;

const NONE: &str = "-";

fn largest_first(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort_by(|a, b| b.share.total_cmp(&a.share));
    rows
}

/// A region's name, and after it the one that encloses it.
fn place(profile: &Profile, path: usize) -> Row {
    let name = if path == ROOT { OUTSIDE.into() } else { profile.paths[path].name.clone() };
    Row { name, notes: within(profile, profile.paths[path].parent), ..Row::default() }
}

fn within(profile: &Profile, path: usize) -> Vec<String> {
    (path != ROOT).then(|| format!("in {}", profile.paths[path].name)).into_iter().collect()
}

fn regions_of<'s>(selection: &'s Selection<'_>, adapter: &'static Adapter) -> impl Iterator<Item = &'s RegionTotal> {
    selection.regions().iter().filter(move |region| selection.profile.paths[region.path].is_from(adapter))
}

fn sum_of(region: &RegionTotal, quantities: &[Quantity]) -> Tally {
    let mut sum = Tally::default();
    quantities.iter().filter_map(|quantity| region.amounts.get(quantity)).for_each(|&tally| sum.add(tally));
    sum
}

fn bytes_or_none(tally: Tally) -> String {
    if tally.count == 0 { NONE.into() } else { bytes(tally.sum) }
}

#[derive(Default)]
struct MpiCall<'a> {
    name: &'a str,
    calls: u64,
    seconds: f64,
    moved: Tally,
    ranks: Spreading,
}

/// Each MPI function, wherever it was called. Where there are no other regions, the rest of the time too.
pub fn mpi(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    use Quantity::{Collective, OneSided, Read, Received, Sent, Written};
    let (paths, mut calls) = (&selection.profile.paths, Interner::<&str, MpiCall<'_>>::default());
    let mut call_of_path = vec![None; paths.len()];
    for region in regions_of(selection, &MPI) {
        let number = calls.number_with(&paths[region.path].name, |name| MpiCall { name, ..MpiCall::default() });
        let call = &mut calls.items[number];
        (call.calls, call.seconds) = (call.calls.saturating_add(region.calls), call.seconds + region.inclusive_s);
        call.moved.add(sum_of(region, &[Sent, Received, Collective, OneSided, Read, Written]));
        call_of_path[region.path] = Some(number);
    }
    let mut calls = calls.items;
    if calls.is_empty() {
        return Ok(());
    }
    if selection.ranks.len() > 1 {
        selection.for_each_rank(|rank, times| {
            let Some(place) = selection.place_of(rank) else { return };
            let mut seconds = vec![0.0; calls.len()];
            for (path, time) in times.items() {
                call_of_path[*path].inspect(|&call| seconds[call] += time.inclusive_s);
            }
            calls.iter_mut().zip(seconds).for_each(|(call, seconds)| call.ranks.add(place, seconds));
        });
    }
    let (root, whole_s) = (selection.root(), selection.root().inclusive_s);
    let row = |name: &str, seconds, ranks, [calls, each, all]: [String; 3]| {
        let [_, max, max_rank, min, min_rank] = spread_cells(ranks, time);
        let mean = time(per_rank(selection, seconds));
        let numbers = match ranks {
            Some(_) => vec![percent(seconds, whole_s), mean, max, max_rank, calls, each, min, min_rank, all],
            None => vec![percent(seconds, whole_s), mean, calls, each, all],
        };
        Row { numbers, share: share(seconds, whole_s), name: name.into(), ..Row::default() }
    };
    let of_call = |call: &MpiCall<'_>| {
        let each = Tally { sum: call.moved.sum / call.calls.max(1), ..call.moved };
        let traffic = [count(call.calls), bytes_or_none(each), bytes_or_none(call.moved)];
        row(call.name, call.seconds, call.ranks.finish(&selection.ranks), traffic)
    };
    let outside = || row("[outside MPI]", root.exclusive_s, root.exclusive_ranks, [NONE; 3].map(Into::into));
    let rows = calls.iter().map(of_call).chain((root.exclusive_s > 0.0 && has_only_mpi(selection)).then(outside));
    let headings = match root.ranks {
        Some(_) => &["share", "mean", "max", "rank", "all calls", "per call", "min", "rank", "bytes"][..],
        None => &["share", "time", "calls", "per call", "bytes"],
    };
    let in_mpi = percent(calls.iter().map(|call| call.seconds).sum(), whole_s);
    let title = format!("MPI ({in_mpi} of {})", time(per_rank(selection, whole_s)));
    show(page, headings, &title, largest_first(rows.collect()), Limit { essential: 6, ..limit })
}

/// What the threads did in one parallel region.
#[derive(Default)]
struct Team {
    threads: usize,
    work_s: f64,
    wait_s: f64,
    /// The least and the most work of a thread.
    range_s: Option<(f64, f64)>,
}

/// For each path, the innermost parallel region that it is or lies in.
fn teams_of_paths(profile: &Profile) -> Vec<Option<usize>> {
    profile.paths.iter().enumerate().fold(Vec::new(), |mut teams, (number, path)| {
        teams.push(if path.is_a("omp.region") { Some(number) } else { teams.get(path.parent).copied().flatten() });
        teams
    })
}

/// One lane's work and waits in each parallel region.
fn work_and_waits(profile: &Profile, teams: &[Option<usize>], times: &Times) -> BTreeMap<usize, (f64, f64)> {
    let mut sums = BTreeMap::<_, (f64, f64)>::new();
    for (path, time) in times.items().iter().filter(|(_, time)| time.calls > 0 || time.exclusive_s > 0.0) {
        if let Some(team) = teams[*path] {
            let (work_s, wait_s) = sums.entry(team).or_default();
            *(if profile.paths[*path].is_a("omp.sync") { wait_s } else { work_s }) += time.exclusive_s;
        }
    }
    sums
}

/// Each parallel region; with `each_thread`, each of its threads too.
pub fn openmp(page: &mut Page<'_>, selection: &Selection<'_>, each_thread: bool, limit: Limit) -> io::Result<()> {
    if regions_of(selection, &OPENMP).next().is_none() {
        return Ok(());
    }
    let (profile, whole_s) = (selection.profile, selection.root().inclusive_s);
    let (of_paths, mut teams, mut threads) = (teams_of_paths(profile), BTreeMap::<_, Team>::new(), Vec::new());
    let add_lane = |thread, times: &Times| {
        let sums = work_and_waits(profile, &of_paths, times);
        for (&path, &(work_s, wait_s)) in &sums {
            let team = teams.entry(path).or_default();
            (team.threads, team.work_s, team.wait_s) = (team.threads + 1, team.work_s + work_s, team.wait_s + wait_s);
            team.range_s = widen(team.range_s, Some((work_s, work_s)));
        }
        threads.extend(
            sums.into_values().reduce(|a, b| (a.0 + b.0, a.1 + b.1)).filter(|_| each_thread).map(|sums| (thread, sums)),
        );
    };
    selection.walk(add_lane, |_, _| {});

    let row = |(&path, team): (&usize, &Team)| {
        let ((least_s, most_s), threads) = (team.range_s.unwrap_or_default(), team.threads as f64);
        Row {
            numbers: vec![
                time(team.work_s / threads),
                time(most_s),
                time(least_s),
                time(team.wait_s / threads),
                count(team.threads as u64),
            ],
            share: share(team.work_s + team.wait_s, whole_s),
            ..place(profile, path)
        }
    };
    let (headings, rows) =
        (["work", "max", "min", "waiting", "threads"], largest_first(teams.iter().map(row).collect()));
    show(page, &headings, "OpenMP (per thread)", rows, Limit { essential: 4, ..limit })?;

    let row = |(thread, (work_s, wait_s)): (_, (f64, f64))| Row {
        numbers: vec![time(work_s), time(wait_s)],
        share: share(work_s, work_s + wait_s),
        name: super::tables::thread_name(profile, thread),
        ..Row::default()
    };
    show(page, &["work", "waiting"], "thread, in all parallel regions", threads.into_iter().map(row).collect(), limit)
}

/// Each kind of wait in each region.
pub fn locks(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let (profile, whole_s) = (selection.profile, selection.root().inclusive_s);
    let row = |region: &RegionTotal| Row {
        numbers: vec![
            percent(region.inclusive_s, whole_s),
            time(region.inclusive_s),
            count(region.calls),
            region.range_s.map_or(NONE.into(), |(_, longest_s)| time(longest_s)),
        ],
        share: share(region.inclusive_s, whole_s),
        ..place(profile, region.path)
    };
    let rows = largest_first(regions_of(selection, &PTHREAD).map(row).collect());
    show(page, &["share", "waited", "waits", "longest"], "lock, condition or thread", rows, limit)
}

#[derive(Default)]
struct Transfers {
    calls: u64,
    seconds: f64,
    read: Tally,
    written: Tally,
}

pub fn is_file_call(path: &Path) -> bool {
    path.is_from(&IO) || (path.is_from(&MPI) && path.name.starts_with("MPI_File_"))
}

/// The file I/O that each region did itself, with or without MPI.
pub fn files(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let (profile, whole_s, mut callers) =
        (selection.profile, selection.root().inclusive_s, BTreeMap::<_, Transfers>::new());
    for region in selection.regions() {
        // What MPI does to carry out its call would count a second time.
        let parent = selection.parent(region.path);
        if is_file_call(&profile.paths[region.path]) && !is_file_call(&profile.paths[parent]) {
            let sum = callers.entry(parent).or_default();
            (sum.calls, sum.seconds) = (sum.calls.saturating_add(region.calls), sum.seconds + region.inclusive_s);
            sum.read.add(sum_of(region, &[Quantity::Read]));
            sum.written.add(sum_of(region, &[Quantity::Written]));
        }
    }
    let row = |(&path, sum): (&usize, &Transfers)| {
        let moved = sum.read.sum as f64 + sum.written.sum as f64;
        let bandwidth =
            if moved > 0.0 { format!("{}/s", bytes(share(moved, sum.seconds) as u64)) } else { NONE.into() };
        Row {
            numbers: vec![
                time(sum.seconds),
                count(sum.calls),
                bytes_or_none(sum.read),
                bytes_or_none(sum.written),
                bandwidth,
            ],
            share: share(sum.seconds, whole_s),
            ..place(profile, path)
        }
    };
    let rows = largest_first(callers.iter().map(row).collect());
    show(
        page,
        &["in I/O", "calls", "read", "written", "bandwidth"],
        "file I/O by region",
        rows,
        Limit { essential: 5, ..limit },
    )
}

/// What each region allocated itself. That includes the buffers that its calls of `fopen` or `printf` made.
pub fn allocations(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let root = selection.root();
    let whole = root.inclusive_amounts.get(&Quantity::Allocated).map_or(0, |tally| tally.sum);
    let (regions, mut owners) = (|| selection.regions().iter().chain([root]), BTreeMap::<_, Tally>::new());
    for region in regions() {
        let mut outwards = ancestry(region.path, |path| selection.parent(path));
        if let Some(&own) = region.amounts.get(&Quantity::Allocated) {
            let owner = outwards.find(|&path| !selection.profile.paths[path].is_from(&IO));
            owners.entry(owner.unwrap_or(ROOT)).or_default().add(own);
        }
    }
    let row = |region: &RegionTotal| {
        let own = owners.get(&region.path)?;
        let high_water = region.inclusive_amounts.get(&Quantity::InUse).map_or(NONE.into(), |tally| bytes(tally.max));
        Some(Row {
            numbers: vec![bytes(own.sum), count(own.count), high_water, bytes(own.max)],
            share: share(own.sum as f64, whole as f64),
            ..place(selection.profile, region.path)
        })
    };
    let rows = largest_first(regions().filter_map(row).collect());
    show(
        page,
        &["allocated", "blocks", "high water", "largest"],
        "allocations by region",
        rows,
        Limit { essential: 3, ..limit },
    )
}
