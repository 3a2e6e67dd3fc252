//! The tables of the terminal report.

use std::io;

use hodo_query::profile::{Profile, Thread};

use super::page::{FAINT, Page, Row};
use super::units::{self, percent, share, time};
use super::{gpu, ranks};
use crate::Selection;
use crate::regions::RegionTotal;

/// The name of the root, where it has a row.
pub const OUTSIDE: &str = "[outside regions]";
const MOST_LEVELS: usize = 5;

/// Which rows a table shows.
#[derive(Clone, Copy)]
pub struct Limit {
    pub rows: usize,
    pub least_share: f64,
    /// The flag that shows the others.
    pub hint: &'static str,
    /// Whether the shares are drawn.
    pub bars: bool,
    /// How many of the first columns matter more than long names.
    pub essential: usize,
}

impl Limit {
    pub const NONE: Self = Self { rows: usize::MAX, least_share: 0.0, hint: "", bars: false, essential: 0 };

    /// The rows of the most weight, in their order.
    pub fn choose(&self, mut rows: Vec<Row>, weigh: impl Fn(usize, &Row) -> f64) -> Vec<Row> {
        let claims = claims(&rows, weigh);
        let weight = |index: usize| claims[index];
        let mut ranking: Vec<_> = (0..rows.len()).filter(|&index| weight(index) >= self.least_share).collect();
        ranking.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
        ranking.truncate(self.rows);
        ranking.sort_unstable();
        ranking.into_iter().map(|index| std::mem::take(&mut rows[index])).collect()
    }
}

/// Keeps the rows with the largest shares, in their order. In a tree these include their ancestors.
pub fn show(page: &mut Page<'_>, headings: &[&str], title: &str, rows: Vec<Row>, limit: Limit) -> io::Result<()> {
    let all = rows.len();
    show_some(page, headings, title, (rows, all), limit)
}

/// [`show`] for the largest rows of so many.
pub fn show_some(
    page: &mut Page<'_>,
    headings: &[&str],
    title: &str,
    (rows, all): (Vec<Row>, usize),
    limit: Limit,
) -> io::Result<()> {
    if all == 0 {
        return Ok(());
    }
    let kept = limit.choose(rows, |_, row| row.share);
    page.blank()?;
    page.table(headings, title, &kept, limit.bars, limit.essential)?;
    if kept.len() < all {
        page.line(FAINT, &format!("{} more: {}", units::count((all - kept.len()) as u64), limit.hint))?;
    }
    Ok(())
}

/// For each row, the largest weight in it or below it. A detached region can be larger than the one around it.
fn claims(rows: &[Row], weigh: impl Fn(usize, &Row) -> f64) -> Vec<f64> {
    let (mut claims, mut later) = (vec![0.0; rows.len()], Vec::<(usize, f64)>::new());
    for (index, (row, claim)) in rows.iter().zip(&mut claims).enumerate().rev() {
        let below = std::iter::from_fn(|| later.pop_if(|(depth, _)| *depth > row.depth));
        *claim = below.fold(weigh(index, row), |most, (_, weight)| most.max(weight));
        later.push((row.depth, *claim));
    }
    claims
}

pub fn file_and_line((file, line): (&str, u32)) -> String {
    format!("{}:{line}", file.rsplit('/').next().unwrap_or(file))
}

/// A weight of samples: a time, or a count of the event that they were taken on.
pub fn weight(selection: &Selection<'_>, weight: f64) -> String {
    if selection.profile.run.sampled_event.is_some() { units::count(weight as u64) } else { time(weight) }
}

pub fn weight_heading(selection: &Selection<'_>, whose: &str) -> String {
    format!("{whose} {}", if selection.profile.run.sampled_event.is_some() { "events" } else { "time" })
}

pub fn sampled_title(subject: &str, selection: &Selection<'_>) -> String {
    let (all, whole) = selection.sample_counts();
    // Rounding down keeps "100%" for when it is true.
    let whole = (1000.0 * share(whole as f64, all as f64)).floor() / 10.0;
    let event = selection.profile.run.sampled_event.as_ref().map(|event| format!(" by {event}")).unwrap_or_default();
    let lost = selection.profile.run.lost_sample_count();
    let lost = if lost > 0 { format!(", {} lost", units::count(lost)) } else { String::new() };
    format!("{subject}{event} ({}, {whole}% whole{lost})", units::counted(all, "stack", "stacks"))
}

/// Each region's part of the measured time.
pub fn region_shares(selection: &Selection<'_>) -> impl Iterator<Item = f64> {
    selection.regions().iter().map(|total| share(total.inclusive_s, selection.root().inclusive_s))
}

/// The last few names of a path, which come innermost first.
pub fn short_path<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let mut shown: Vec<_> = names.by_ref().take(MOST_LEVELS).collect();
    shown.extend(names.next().map(|_| "..."));
    shown.reverse();
    shown.join("/")
}

pub fn region_name(selection: &Selection<'_>, total: &RegionTotal) -> String {
    let (detached, open) = (total.detached_s.map_or("", |_| " (detached)"), if total.open { " (open)" } else { "" });
    let recursive = if selection.is_recursive(total.path) { " (recursive)" } else { "" };
    format!("{}{recursive}{detached}{open}", selection.profile.paths[total.path].name)
}

pub fn regions(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let (totals, root) = (selection.regions(), selection.root());
    if root.ranks.is_some() {
        return ranks::regions(page, selection, limit);
    }
    let in_parallel = totals.iter().any(|total| total.lanes > 1);
    let rows = totals.iter().zip(region_shares(selection)).map(|(total, share)| {
        let [min, max] = total.range_s.map_or(["-".into(), "-".into()], |(min, max)| [time(min), time(max)]);
        let (wall, on_gpu) =
            (in_parallel.then(|| time(total.wall_s)), gpu::region_cell(selection, &total.inclusive_gpu, 1));
        let times = [Some(time(total.inclusive_s)), wall, Some(time(total.exclusive_s)), on_gpu];
        Row {
            numbers: times.into_iter().flatten().chain([units::count(total.calls), min, max]).collect(),
            share,
            depth: total.depth,
            name: region_name(selection, total),
            notes: (total.threads > 1)
                .then(|| format!("{} threads", units::count(total.threads as u64)))
                .into_iter()
                .collect(),
        }
    });
    let times = [Some("inclusive"), in_parallel.then_some("wall"), Some("exclusive"), gpu::region_heading(selection)];
    let headings: Vec<_> = times.into_iter().flatten().chain(["calls", "min", "max"]).collect();
    let essential = if headings.len() > 5 { 4 } else { 0 };
    let title = format!("region (100% = {}{})", time(root.inclusive_s), if in_parallel { ", all threads" } else { "" });
    gpu::show_regions(page, selection, (&headings, &title), rows.collect(), Limit { essential, ..limit })
}

pub fn lines(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let whole = selection.sampled();
    let mut rows = Vec::new();
    for total in selection.functions() {
        let row = |name, amount, notes| Row {
            numbers: vec![percent(amount, whole), weight(selection, amount)],
            share: share(amount, whole),
            depth: 0,
            name,
            notes,
        };
        let function = &total.function.name;
        rows.extend(
            total
                .lines
                .iter()
                .map(|(&at, &amount)| row(file_and_line(at), amount, vec![function.clone(), at.0.into()])),
        );
        let unplaced = total.own - total.lines.values().sum::<f64>();
        rows.extend((unplaced > 1e-9).then(|| row(function.clone(), unplaced, vec!["no line information".into()])));
    }
    rows.sort_by(|a, b| b.share.total_cmp(&a.share));
    show(page, &["self", &weight_heading(selection, "self")], &sampled_title("line", selection), rows, limit)
}

pub fn call_tree(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let whole = selection.sampled();
    let rows = selection.branches().into_iter().map(|branch| {
        let function = &selection.profile.functions[branch.function];
        Row {
            numbers: vec![percent(branch.total, whole), percent(branch.own, whole), weight(selection, branch.total)],
            share: share(branch.total, whole),
            depth: branch.depth,
            name: function.name.clone(),
            notes: vec![if branch.inlined { "inlined".into() } else { function.module.clone() }],
        }
    });
    show(
        page,
        &["total", "self", &weight_heading(selection, "total")],
        &sampled_title("call", selection),
        rows.collect(),
        limit,
    )
}

pub fn thread_name(profile: &Profile, thread: &Thread) -> String {
    let rank = thread.rank.filter(|_| profile.ranks.len() > 1).map(|rank| format!("rank {rank}, ")).unwrap_or_default();
    format!("{} ({rank}process {}, thread {})", thread.name, thread.pid, thread.tid)
}

pub fn threads(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let in_regions_s = |selection: &Selection<'_>| {
        selection.threads().flat_map(|it| selection.visits(it)).fold(0.0, |sum, row| sum + row.exclusive_s)
    };
    let sampled = selection.profile.run.sampling.is_some();
    let size = |selection: &Selection<'_>| if sampled { selection.sampled() } else { in_regions_s(selection) };
    let whole = size(selection);
    let rows = selection.per_thread().map(|(thread, own)| Row {
        numbers: vec![if sampled { weight(selection, own.sampled()) } else { "-".into() }, time(in_regions_s(&own))],
        share: share(size(&own), whole),
        depth: 0,
        name: thread_name(selection.profile, thread),
        notes: own.functions().first().map(|hottest| hottest.function.name.clone()).into_iter().collect(),
    });
    show(page, &["sampled", "in regions"], "thread, and its hottest function", rows.collect(), limit)
}
