//! A comparison in tables, which the terminal and Markdown lay out.

use std::collections::{BTreeMap, BTreeSet};

use hodo_query::profile::ROOT;

use super::judging::{Change, Verdict};
use super::measures::{Catalog, Kind, Measured, Metric};
use super::{Diff, words};
use crate::terminal::units::counted;
use crate::totals::depth_first;

pub const HEADINGS: [&str; 6] = ["verdict", "A", "B", "change", "±", "by"];
/// The most changes in a table.
const MOST_CHANGES: usize = 15;
/// So many of the largest times are shown even if they are the same.
const LARGEST: usize = 3;

pub struct Table {
    pub title: String,
    pub lines: Vec<Line>,
    /// How many changes are not shown.
    pub hidden: usize,
}

pub struct Line {
    pub cells: [String; 6],
    /// Its whole name.
    pub name: String,
    /// In a tree, its depth and its own name.
    pub branch: Option<(usize, String)>,
    pub note: String,
}

/// What a table's rows are, or what a row of the whole run is.
pub fn title(catalog: &Catalog, run: &Measured, (kind, metric): (Kind, Metric)) -> String {
    let measure = match (kind, metric) {
        (Kind::Function, _) => run.run.sampled_event.as_deref().unwrap_or("self time"),
        (Kind::Run | Kind::Region, Metric::Time) => "wall time",
        (_, Metric::Time) => "time",
        (_, Metric::Cpu) => "CPU time",
        (_, Metric::Memory) => "peak memory",
        (_, Metric::Calls) => "calls",
        (_, Metric::Count(number)) => &catalog.counters.items[number].name,
    };
    match kind {
        Kind::Run => measure.into(),
        Kind::Region => format!("region ({measure})"),
        Kind::Function => format!("function ({measure})"),
        Kind::Gpu => format!("GPU work ({measure})"),
    }
}

pub fn tables(diff: &Diff, all: bool) -> Vec<Table> {
    let mut groups = BTreeMap::<_, Vec<&Change>>::new();
    for change in &diff.changes {
        groups.entry((change.kind != Kind::Run).then_some((change.metric, change.kind))).or_default().push(change);
    }
    let table = |(group, changes): (Option<(Metric, Kind)>, Vec<&Change>)| match group {
        None => {
            let name = |change: &Change| title(&diff.catalog, &diff.sides[0][0], (Kind::Run, change.metric));
            let lines = changes.into_iter().map(|change| Line { name: name(change), ..line(diff, change) });
            Table { title: "whole run".into(), lines: lines.collect(), hidden: 0 }
        }
        Some((metric, kind)) => table(diff, (kind, metric), changes, all),
    };
    groups.into_iter().map(table).filter(|table| !table.lines.is_empty()).collect()
}

fn table(diff: &Diff, group @ (kind, metric): (Kind, Metric), mut changes: Vec<&Change>, all: bool) -> Table {
    // The table of times tells what is new.
    let is_news = |it: &Change| match it.verdict {
        Verdict::New | Verdict::Vanished if metric == Metric::Calls => false,
        verdict => verdict != Verdict::Same,
    };
    let mut shown = BTreeSet::new();
    changes.sort_by(|a, b| b.size().total_cmp(&a.size()));
    let is_large = |place, size| place < LARGEST && metric == Metric::Time && diff.sides[0][0].is_notable(kind, size);
    shown
        .extend((0..).zip(&changes).filter(|(place, it)| all || is_large(*place, it.size())).map(|(_, it)| it.subject));
    changes.sort_by(|a, b| b.difference().abs().total_cmp(&a.difference().abs()));
    shown.extend(changes.iter().filter(|it| is_news(it) && it.is_origin).take(MOST_CHANGES).map(|it| it.subject));

    let is_tree = kind == Kind::Region && metric != Metric::Calls;
    let lines = if is_tree {
        for subject in shown.clone() {
            diff.catalog.ancestry(subject).skip(1).take_while(|&outer| shown.insert(outer)).for_each(drop);
        }
        let by_subject: BTreeMap<_, _> = changes.iter().map(|it| (it.subject, it)).collect();
        let branch = |(subject, depth): (usize, usize)| {
            let branch = Some((depth, diff.catalog.subject(subject).name.clone()));
            Some(Line { branch, ..line(diff, by_subject.get(&subject)?) })
        };
        let order = depth_first(shown.iter().map(|&subject| (subject, diff.catalog.subject(subject).parent)));
        order.into_iter().filter_map(branch).collect()
    } else {
        changes.iter().filter(|it| shown.contains(&it.subject)).map(|change| line(diff, change)).collect()
    };
    let hidden = changes.iter().filter(|it| is_news(it) && !shown.contains(&it.subject)).count();
    Table { title: title(&diff.catalog, &diff.sides[0][0], group), lines, hidden }
}

fn line(diff: &Diff, change: &Change) -> Line {
    let amount = |amount| words::amount(&diff.catalog, &diff.sides[0][0], (change.kind, change.metric), amount);
    let [a, b] = change.sides.map(|side| amount(side.mean));
    let is_inherited =
        change.subject != ROOT && matches!(change.verdict, Verdict::More | Verdict::Less) && !change.is_origin;
    let margin = change.margin.and_then(|margin| change.relative(margin));
    let margin = margin.map(|share| if share < 10.0 { format!("{:.1}%", 100.0 * share) } else { ">999%".into() });
    let outliers = change.outliers.iter().sum::<usize>() as u64;
    Line {
        cells: [
            format!("{}{}", words::verdict(change), if is_inherited { " inside" } else { "" }),
            a,
            b,
            words::growth(change).unwrap_or("-".into()),
            margin.unwrap_or("-".into()),
            words::difference(diff, change),
        ],
        name: words::name(&diff.catalog, change.subject),
        branch: None,
        note: if outliers > 0 {
            format!("without {}", counted(outliers, "outlier", "outliers"))
        } else {
            String::new()
        },
    }
}
