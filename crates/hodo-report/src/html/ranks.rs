//! The sections of a job: its ranks, each one's time in each region, and their messages.

use std::collections::BTreeSet;

use hodo_query::profile::Rank;
use serde_json::{Value, json};

use super::regions::Regions;
use super::table::{Row, Table, largest, shortened, words};
use crate::Selection;
use crate::terminal::overview::{cpu_s, ending};
use crate::terminal::ranks::mpi_times;
use crate::terminal::units::{bytes, count, counted, share};

const MOST_REGIONS: usize = 16;
/// Regions in which no rank spends this share of a rank's time get no row in the heat map.
const LEAST_SHARE: f64 = 0.001;
const MOST_COLUMNS: usize = 256;
const MOST_PEERS: usize = 128;
const MOST_LISTED: usize = 1_000;

/// How many of `ranks` share a bin, and each bin's first and last.
fn bins(ranks: &[u32], most: usize) -> (usize, Vec<[u32; 2]>) {
    let width = ranks.len().div_ceil(most).next_power_of_two();
    (width, ranks.chunks(width).map(|bin| [bin[0], bin[bin.len() - 1]]).collect())
}

/// Exclusive time by region and rank. A bin shows its most unusual rank, since a mean would hide one among many.
pub fn balance(selection: &Selection<'_>, regions: &Regions) -> Option<Value> {
    let mean_s = selection.root().ranks?.mean;
    let all = selection.regions().iter().chain([selection.root()]);
    let mut shown: Vec<_> =
        all.filter_map(|it| Some((it.path, *regions.rows.get(&it.path)?, it.exclusive_ranks?))).collect();
    shown.retain(|(.., spread)| spread.max >= LEAST_SHARE * mean_s);
    shown.sort_by(|a, b| b.2.max.total_cmp(&a.2.max));
    let note = shortened(MOST_REGIONS, shown.len(), "regions here", "The table of regions has the others' spread.");
    shown.truncate(MOST_REGIONS);

    let mut times = vec![vec![0.0; selection.ranks.len()]; shown.len()];
    selection.for_each_rank(|rank, of_rank| {
        let Some(place) = selection.place_of(rank) else { return };
        for (row, (path, ..)) in times.iter_mut().zip(&shown) {
            row[place] = of_rank.get(*path).map_or(0.0, |time| time.exclusive_s);
        }
    });
    let (width, bins) = bins(&selection.ranks, MOST_COLUMNS);
    let rows = shown.iter().zip(&times).map(|((_, row, spread), times)| {
        let distance = |(seconds, _): &(&f64, &u32)| (*seconds - spread.mean).abs();
        let bins = times.chunks(width).zip(selection.ranks.chunks(width));
        let farthest = bins
            .filter_map(|(times, ranks)| times.iter().zip(ranks).max_by(|a, b| distance(a).total_cmp(&distance(b))));
        let (times, ranks): (Vec<f64>, Vec<u32>) = farthest.unzip();
        json!({"region": row, "mean": spread.mean, "times": times, "ranks": ranks})
    });
    let binned =
        (width > 1).then(|| format!("A column stands for {width} ranks, and shows the one farthest from the mean."));
    (!shown.is_empty()).then(|| {
        json!({
            "about": "Exclusive time by region and rank.", "notes": binned.into_iter().chain(note).collect::<Vec<_>>(),
            "mean_s": mean_s, "bins": bins, "rows": rows.collect::<Vec<_>>(),
        })
    })
}

/// Bytes and counts by sender, then receiver.
pub fn messages(selection: &Selection<'_>) -> Option<Value> {
    let peers: BTreeSet<_> = selection.pairs().flat_map(|((from, to), _)| [from, to]).collect();
    peers.first()?;
    let peers: BTreeSet<_> = peers.into_iter().chain(selection.ranks.iter().copied()).collect();
    let peers = Vec::from_iter(peers);
    let (width, bins) = bins(&peers, MOST_PEERS);
    let bin = |rank| peers.partition_point(|&peer| peer < rank) / width;
    let [mut sizes, mut counts] = [(); 2].map(|()| vec![0_u64; bins.len() * bins.len()]);
    for ((from, to), tally) in selection.pairs() {
        let cell = bin(from) * bins.len() + bin(to);
        (sizes[cell], counts[cell]) = (sizes[cell].saturating_add(tally.sum), counts[cell].saturating_add(tally.count));
    }
    let [size, sent] = [&sizes, &counts].map(|cells| cells.iter().copied().fold(0, u64::saturating_add));
    let binned = (width > 1)
        .then(|| format!("A cell sums {0} senders and {0} receivers. --rank shows fewer.", count(width as u64)));
    Some(json!({
        "about": format!("{} in {}, point to point.", bytes(size), counted(sent, "message", "messages")),
        "notes": Vec::from_iter(binned), "bins": bins, "bytes": sizes, "counts": counts,
    }))
}

/// Of many ranks, those that work longest outside MPI.
pub fn table(selection: &Selection<'_>) -> Option<Value> {
    selection.ranks.get(1)?;
    let times = mpi_times(selection);
    let times_of = |rank: &Rank| times.get(&Some(rank.number)).copied();
    let busy_s = |rank: &Rank| times_of(rank).map(|(in_mpi_s, whole_s)| whole_s - in_mpi_s);
    let all: Vec<_> = selection.ranks.iter().filter_map(|&number| selection.profile.rank(number)).collect();
    let kept = largest(all.iter().map(|rank| busy_s(rank).unwrap_or(rank.wall_s)), MOST_LISTED);
    let kept: Vec<_> = kept.into_iter().map(|place| all[place]).collect();
    let mut table = Table::new(&kept, |rank| Row::plain(format!("rank {}", rank.number)));
    table.column(("Outside MPI", "s", "Its measured time, less that in MPI's calls"), |rank| busy_s(rank));
    table
        .column(("In MPI", "share", "Of its measured time"), |rank| times_of(rank).map(|(part, all)| share(part, all)));
    table.column(("Wall", "s", "From its start to its end"), |rank| rank.wall_s);
    table.column(("CPU", "s", "User and system time"), |rank| rank.usage.as_ref().map(cpu_s));
    table.column(("Peak memory", "bytes", "Resident"), |rank| rank.usage.map(|usage| usage.peak_resident_bytes));
    table.column(("Host", "text", "Where it ran"), |rank| words(&rank.host));
    table.column(("End", "text", "How it ended"), |rank| words(&ending(rank.ending)));
    let note = shortened(kept.len(), all.len(), "ranks, by their time outside MPI", "--rank shows others.");
    table.finish("Rank", selection.root().inclusive_s, "", note.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_are_powers_of_two_wide() {
        assert_eq!(bins(&[0, 2, 5], 4), (1, vec![[0, 0], [2, 2], [5, 5]]));
        let (width, many) = bins(&Vec::from_iter(0..10_000), MOST_PEERS);
        assert_eq!((width, many.len(), many[1], many[78]), (128, 79, [128, 255], [9_984, 9_999]));
    }
}
