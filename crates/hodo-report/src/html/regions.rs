//! The tree of regions.

use std::collections::BTreeSet;

use foldhash::HashMap;
use hodo_query::profile::{Profile, Quantity, ROOT, ancestry};
use serde_json::{Value, json};

use super::document::short;
use super::table::{Row, Table, largest, shortened};
use crate::Selection;
use crate::counts::Figure;
use crate::derived::derive;
use crate::findings::Finding;
use crate::regions::RegionTotal;
use crate::terminal::counters::amount;
use crate::terminal::tables::OUTSIDE;
use crate::terminal::units::{decimal, share, time};

/// With many counters, fewer: the table has at most so many cells for them.
const MOST_REGIONS: usize = 5_000;
const MOST_COUNTER_CELLS: usize = 60_000;

const QUANTITIES: [(Quantity, &str, &str); 9] = [
    (Quantity::Sent, "Sent", "Bytes of point-to-point messages"),
    (Quantity::Received, "Received", "Bytes of point-to-point messages"),
    (Quantity::Collective, "Collective", "Bytes given to collective calls"),
    (Quantity::OneSided, "One-sided", "Bytes moved by one-sided calls"),
    (Quantity::Read, "Read", "Bytes read from files"),
    (Quantity::Written, "Written", "Bytes written to files"),
    (Quantity::Allocated, "Allocated", "Bytes of all allocations"),
    (Quantity::KokkosCopied, "Kokkos copied", "Bytes of deep copies"),
    (Quantity::KokkosAllocated, "Kokkos allocated", "Bytes of Kokkos's allocations"),
];

/// The table, and where other sections find a region in it.
pub struct Regions {
    pub table: Option<Value>,
    /// By path. The root's row is the time outside regions.
    pub rows: HashMap<usize, usize>,
}

impl Regions {
    /// The row of a region; the root is none.
    pub fn row_of(&self, path: usize) -> Option<usize> {
        self.rows.get(&path).copied().filter(|_| path != ROOT)
    }

    /// A cell that names a region, and leads to it if it has a row.
    pub fn link(&self, profile: &Profile, path: usize) -> Option<Value> {
        (path != ROOT).then(|| json!({"value": short(&profile.paths[path].name), "region": self.row_of(path)}))
    }
}

/// The largest regions and those of findings, with the regions around them.
fn choose<'s>(selection: &'s Selection<'_>, findings: &[Finding]) -> Vec<&'s RegionTotal> {
    let (profile, all) = (selection.profile, selection.regions());
    let most = MOST_REGIONS.min(MOST_COUNTER_CELLS / (2 * profile.counters.len()).max(1));
    let (whole_s, gpu_s) = (selection.root().inclusive_s, selection.root().inclusive_gpu.seconds());
    let sizes = all.iter().map(|it| share(it.inclusive_s, whole_s).max(share(it.inclusive_gpu.seconds(), gpu_s)));
    let large = largest(sizes, most).into_iter().map(|place| all[place].path);
    let mut chosen = BTreeSet::new();
    for path in large.chain(findings.iter().map(|finding| finding.path)) {
        ancestry(path, |path| profile.paths[path].parent).all(|path| chosen.insert(path));
    }
    all.iter().filter(|region| chosen.contains(&region.path)).collect()
}

pub fn table(selection: &Selection<'_>, findings: &[Finding]) -> Regions {
    let (profile, root, mut chosen) = (selection.profile, selection.root(), choose(selection, findings));
    let note = shortened(chosen.len(), selection.regions().len(), "regions", "--region shows others.");
    let RegionTotal { exclusive_s, exclusive_ranks: ranks, .. } = *root;
    let mut outside = RegionTotal::default();
    (outside.inclusive_s, outside.exclusive_s) = (exclusive_s, exclusive_s);
    (outside.ranks, outside.exclusive_ranks, outside.inclusive_gpu) = (ranks, ranks, root.gpu);
    chosen.extend((exclusive_s > 0.0).then_some(&outside));

    let rows: HashMap<_, _> = chosen.iter().enumerate().map(|(row, region)| (region.path, row)).collect();
    let mut regions = Regions { table: None, rows };
    let mut table = Table::new(&chosen, |region| Row {
        name: if region.path == ROOT { OUTSIDE.into() } else { short(&profile.paths[region.path].name) },
        parent: regions.row_of(profile.paths[region.path].parent),
        total: region.inclusive_s,
        own: region.exclusive_s,
        detached: region.detached_s,
        mark: match (region.detached_s, region.open) {
            (Some(_), true) => Some("detached, open"),
            (Some(_), false) => Some("detached"),
            (None, open) => open.then_some("open"),
        },
        is_plain: region.path == ROOT,
        ..Row::default()
    });
    let in_parallel = chosen.iter().any(|region| region.lanes > 1);
    table.column(("Share", "share", "Its inclusive time, of all measured time"), |it| {
        share(it.inclusive_s, root.inclusive_s)
    });
    table.column(("Inclusive", "s", "With the regions inside it"), |it| it.inclusive_s);
    table.column(("Exclusive", "s", "Without the regions inside it"), |it| it.exclusive_s);
    table.column(("Wall", "s", "The inclusive time of the busiest thread"), |it| {
        (in_parallel && it.path != ROOT).then_some(it.wall_s)
    });
    table.column(("Calls", "count", "Visits of all threads"), |it| (it.path != ROOT).then_some(it.calls));
    table.column(("GPU", "s", "The work that it and the regions inside it launched"), |it| {
        (it.inclusive_gpu.count > 0).then(|| it.inclusive_gpu.seconds())
    });
    table.spread("Inclusive time", "s", |it| it.ranks);
    counters(&mut table, profile, &chosen);
    table.column(("Shortest", "s", "Of the visits that ended"), |it| it.range_s.map(|(min, _)| min));
    table.column(("Longest", "s", "Of the visits that ended"), |it| it.range_s.map(|(_, max)| max));
    for (quantity, title, help) in QUANTITIES {
        table.column((title, "bytes", help), |it| it.inclusive_amounts.get(&quantity).map(|tally| tally.sum));
    }
    table.column(("Most in use", "bytes", "The most that one process had allocated"), |it| {
        it.inclusive_amounts.get(&Quantity::InUse).map(|tally| tally.max)
    });

    let summed = match (root.ranks, in_parallel) {
        (Some(_), _) => ", summed over ranks",
        (None, true) => ", summed over threads",
        (None, false) => "",
    };
    let about = format!("Wall time{summed}. 100% is {}.", time(root.inclusive_s));
    regions.table = table.finish("Region", root.inclusive_s, &about, note.into_iter().collect());
    regions
}

/// For each counter: its inclusive counts, then what follows from them.
fn counters(table: &mut Table<'_, &RegionTotal>, profile: &Profile, regions: &[&RegionTotal]) {
    let figures: Vec<_> = regions.iter().map(|region| region.figures(profile)).collect();
    let derived: Vec<_> = figures.iter().map(|figures| derive(figures)).collect();
    for counter in &profile.counters {
        let cell = |all: &Vec<Figure<'_>>| {
            let own = all.iter().find(|it| it.counter.name == counter.name && it.count.is_some());
            json!(own.map(|figure| json!({"value": figure.amount(), "text": amount(figure)})))
        };
        let help = match counter.is_level {
            true => "The highest reading",
            false => "Inclusive. ~ marks a count that was scaled up, ≥ a lower bound",
        };
        table.cells((&short(&counter.name), "", help), figures.iter().map(cell).collect());

        let own = || derived.iter().map(|all| all.iter().find(|it| it.counter == counter.name));
        if let Some(unit) = own().flatten().next().map(|it| it.unit) {
            let cells = own().map(|it| it.filter(|it| it.unit == unit));
            let cells = cells.map(|it| json!(it.map(|it| json!({"value": it.value, "text": decimal(it.value)}))));
            table.cells((unit, "", &format!("From {}", counter.name)), cells.collect());
        }
    }
}
