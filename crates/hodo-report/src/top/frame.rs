//! One screenful.

use std::collections::HashMap;
use std::io::{self, Write};

use super::snapshot::{Item, Items, Snapshot, Worker};
use crate::terminal::Screen;
use crate::terminal::overview::{command, cpu_s, ending};
use crate::terminal::page::{ALERT, FAINT, PLAIN, Page, Row, STRONG};
use crate::terminal::units::{bytes, count, counted, percent, share, time};

/// The rows of each of several tables where the output has no height.
const USUAL_ROWS: usize = 10;
const MOST_WARNINGS: usize = 2;
/// A table has a blank line and a heading.
const TABLE_LINES: usize = 2;

/// Which tables to show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Panel {
    /// The first rows of each.
    #[default]
    Summary,
    /// Where each thread is.
    Threads,
    /// The hottest regions.
    Regions,
    /// The hottest functions.
    Functions,
}

/// What comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// The most time of its own; the busiest thread.
    #[default]
    #[value(name = "self")]
    Own,
    /// The most time with all that it calls; threads by rank.
    Total,
    /// The most calls; threads by rank.
    Calls,
}

/// What the user chose.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Look {
    /// Which tables to show
    #[arg(long = "view", value_name = "VIEW", value_enum, default_value_t)]
    pub panel: Panel,
    /// What comes first
    #[arg(long = "sort", value_enum, default_value_t)]
    pub order: Order,
    /// Cover the run since its start, not the last interval
    #[arg(long)]
    pub since_start: bool,
}

struct Table {
    panel: Panel,
    headings: Vec<&'static str>,
    title: &'static str,
    rows: Vec<Row>,
}

/// Writes `now`, less what `before` had already. Once the run has ended, it is shown whole.
pub fn write(
    now: &Snapshot,
    before: Option<&Snapshot>,
    look: Look,
    screen: Screen,
    out: &mut dyn Write,
) -> io::Result<()> {
    let before = before.filter(|before| !look.since_start && now.is_running() && now.follows(before));
    let span_s = now.run.wall_s - before.map_or(0.0, |before| before.run.wall_s);
    let mut text = Vec::new();
    head(&mut Page::new(&mut text, screen), now, before.map(|_| span_s))?;
    out.write_all(&text)?;

    let weight = |weight: f64| if now.run.sampled_event.is_some() { count(weight as u64) } else { time(weight) };
    let regions =
        hottest(&now.regions, before.map(|it| &it.regions), look.order, |it| vec![time(it.own), count(it.calls)]);
    let functions = hottest(&now.functions, before.map(|it| &it.functions), look.order, |it| vec![weight(it.own)]);
    let own = if now.run.sampled_event.is_some() { "self events" } else { "self time" };
    let mut tables = vec![
        threads(now, before, span_s, look.order),
        Table {
            panel: Panel::Regions,
            headings: vec!["self", "total", "self time", "calls"],
            title: "region",
            rows: regions,
        },
        Table { panel: Panel::Functions, headings: vec!["self", "total", own], title: "function", rows: functions },
    ];
    tables.retain(|table| !table.rows.is_empty() && [Panel::Summary, table.panel].contains(&look.panel));

    let page = &mut Page::new(out, screen);
    if tables.is_empty() {
        page.blank()?;
        return page.line(PLAIN, "Nothing was measured in this time.");
    }
    let used = text.iter().filter(|&&byte| byte == b'\n').count() + TABLE_LINES * tables.len();
    let mut wanted = Vec::from_iter(tables.iter().map(|table| table.rows.len()));
    match screen.lines {
        Some(lines) => wanted = divide(lines.saturating_sub(used), &wanted),
        None if look.panel == Panel::Summary => wanted.iter_mut().for_each(|rows| *rows = USUAL_ROWS.min(*rows)),
        None => {}
    }
    for (table, rows) in tables.iter().zip(wanted) {
        let all = table.rows.len();
        let some = if rows < all { format!(" ({rows} of {})", count(all as u64)) } else { String::new() };
        page.blank()?;
        page.table(
            &table.headings,
            &format!("{}{some}", table.title),
            &table.rows[..rows],
            table.panel != Panel::Threads,
            0,
        )?;
    }
    Ok(())
}

/// Deals out lines in turn to the tables that still want some.
fn divide(room: usize, wanted: &[usize]) -> Vec<usize> {
    let mut given = vec![0; wanted.len()];
    for _ in 0..room {
        let neediest =
            (0..wanted.len()).filter(|&table| given[table] < wanted[table]).min_by_key(|&table| given[table]);
        neediest.inspect(|&table| given[table] += 1);
    }
    given
}

fn head(page: &mut Page<'_>, now: &Snapshot, interval_s: Option<f64>) -> io::Result<()> {
    let run = &now.run;
    page.line(STRONG, &command(run))?;
    let seconds = run.wall_s as u64;
    let clock = format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    let mut facts =
        vec![ending(run.ending), format!("{} elapsed", if seconds < 60 { time(run.wall_s) } else { clock })];
    facts.extend(run.usage.iter().flat_map(|usage| {
        let (used, peak) = (time(cpu_s(usage)), bytes(usage.peak_resident_bytes));
        match now.load.filter(|_| now.is_running()) {
            Some(load) => {
                [format!("{:.0}% CPU", 100.0 * load), format!("{} memory ({peak} peak)", bytes(usage.resident_bytes))]
            }
            None => [format!("{used} CPU"), format!("{peak} peak memory")],
        }
    }));
    facts.extend(now.job.clone());
    facts.extend((now.workers.len() > 1).then(|| counted(now.workers.len() as u64, "thread", "threads")));
    page.flow(PLAIN, " · ", facts)?;
    now.warnings.iter().take(MOST_WARNINGS).try_for_each(|text| page.line(ALERT, &format!("warning: {text}")))?;
    let span = interval_s.map_or("since the start".into(), |seconds| format!("the last {}", time(seconds)));
    page.line(FAINT, &format!("{span} · {}, run {}", run.recording.display(), run.number.0))
}

fn hottest(now: &Items, before: Option<&Items>, order: Order, cells: impl Fn(&Item) -> Vec<String>) -> Vec<Row> {
    let whole = now.whole - before.map_or(0.0, |before| before.whole);
    let since = |(key, item): (&u64, &Item)| match before.and_then(|before| before.by_key.get(key)) {
        Some(Item { own, total, calls, .. }) => {
            let (own, total) = ((item.own - own).max(0.0), (item.total - total).max(0.0));
            Item { own, total, calls: item.calls.saturating_sub(*calls), ..item.clone() }
        }
        None => item.clone(),
    };
    // The clock's calibration moves the times of finished regions a little.
    let mut items: Vec<_> =
        now.by_key.iter().map(since).filter(|it| it.calls > 0 || it.total > 1e-3 * whole.max(1e-3)).collect();
    let rank = |item: &Item| match order {
        Order::Own => (item.own, item.total),
        Order::Total => (item.total, item.own),
        Order::Calls => (item.calls as f64, item.own),
    };
    items.sort_by(|a, b| {
        rank(b).0.total_cmp(&rank(a).0).then(rank(b).1.total_cmp(&rank(a).1)).then(a.name.cmp(&b.name))
    });
    let row = |item: Item| Row {
        numbers: [vec![percent(item.own, whole), percent(item.total, whole)], cells(&item)].concat(),
        share: share(if order == Order::Total { item.total } else { item.own }, whole),
        depth: 0,
        name: item.name,
        notes: vec![item.note],
    };
    items.into_iter().map(row).collect()
}

fn threads(now: &Snapshot, before: Option<&Snapshot>, span_s: f64, order: Order) -> Table {
    let earlier: HashMap<_, _> = before.iter().flat_map(|it| &it.workers).map(|it| (it.key, &it.functions)).collect();
    let (has_ranks, has_cpu) = (now.job.is_some(), now.run.sampling.is_some() && now.run.sampled_event.is_none());
    let row = |worker: &Worker| {
        let then = |function| earlier.get(&worker.key).and_then(|it| it.get(function)).unwrap_or(&0.0);
        let weights = || worker.functions.iter().map(|(function, weight)| (function, weight - then(function)));
        let hottest = weights().filter(|it| it.1 > 1e-9).max_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(b.0)));
        let function = hottest.and_then(|(function, _)| now.functions.by_key.get(function)).map(|it| it.name.clone());
        let busy = share(weights().map(|it| it.1).sum::<f64>().max(0.0) + 0.0, span_s);
        let rank = has_ranks.then(|| worker.rank.map_or("-".into(), |rank| rank.to_string()));
        let place = Vec::from_iter(worker.region.iter().cloned().chain(function)).join(" · ");
        Row {
            numbers: rank
                .into_iter()
                .chain([worker.tid.to_string()])
                .chain(has_cpu.then(|| format!("{:.0}%", 100.0 * busy)))
                .collect(),
            share: busy,
            depth: 0,
            name: if place.is_empty() { "-".into() } else { place },
            notes: vec![worker.name.clone()],
        }
    };
    let mut rows: Vec<_> = now.workers.iter().map(row).collect();
    if order == Order::Own {
        // In steps, so that equally busy threads keep their places.
        rows.sort_by_key(|row| (std::cmp::Reverse((row.share * 10.0).round() as u64), row.name == "-"));
    }
    let headings = [has_ranks.then_some("rank"), Some("thread"), has_cpu.then_some("CPU")];
    Table {
        panel: Panel::Threads,
        headings: headings.into_iter().flatten().collect(),
        title: "region now · hottest function",
        rows,
    }
}
