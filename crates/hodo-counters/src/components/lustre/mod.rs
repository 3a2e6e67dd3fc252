//! Traffic of this Lustre client, from the statistics of each mount.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::files::{Advice, Files, Gauge, Offer, Parsed, Source, list, number, row};
use crate::{Error, ErrorKind, Kind, Result, Sysroot};

pub const FILES: Files = Files { name: "lustre", description: "Traffic of this Lustre client", offers };

const ADVICE: Advice = Advice {
    absent: "mount a Lustre file system",
    forbidden: "newer clients keep their statistics in debugfs: run as root, with /sys/kernel/debug mounted",
};

/// Older clients keep the statistics in the first, newer ones in the second. All may read the third.
const PLACES: [&str; 3] = ["proc/fs/lustre/llite", "sys/kernel/debug/lustre/llite", "sys/fs/lustre/llite"];

struct Statistic {
    suffix: &'static str,
    description: &'static str,
    unit: &'static str,
    file: &'static str,
    /// The spellings of its row.
    labels: &'static [&'static str],
    /// A row goes on `COUNT samples [UNIT] MIN MAX SUM`.
    column: usize,
}

const STATISTICS: [Statistic; 3] = [
    Statistic {
        suffix: "llread",
        description: "Bytes read",
        unit: "bytes",
        file: "stats",
        labels: &["read_bytes"],
        column: 5,
    },
    Statistic {
        suffix: "llwrite",
        description: "Bytes written",
        unit: "bytes",
        file: "stats",
        labels: &["write_bytes"],
        column: 5,
    },
    Statistic {
        suffix: "wrong_readahead",
        description: "Pages read ahead and discarded unused",
        unit: "pages",
        file: "read_ahead_stats",
        labels: &["read but discarded", "read_but_discarded"],
        column: 0,
    },
];

fn offers(root: &Sysroot) -> Result<Vec<Offer>> {
    let mut mounts: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
    for place in PLACES.map(|place| root.join(place)) {
        for mount in list(&place, &ADVICE).unwrap_or_default() {
            let directory = place.join(&mount);
            if list(&directory, &ADVICE).is_ok() {
                mounts.entry(mount).or_default().push(directory);
            }
        }
    }
    if mounts.is_empty() {
        return Err(ADVICE.lacks("no Lustre file system is mounted"));
    }
    let mut offers = Vec::new();
    for (mount, directories) in &mounts {
        // A mount's name ends in a kernel address, which differs from node to node.
        let is_only_mount = mounts.keys().filter(|other| file_system(other) == file_system(mount)).count() == 1;
        for statistic in &STATISTICS {
            let mut sources = directories.iter().map(|directory| Source::new(directory.join(statistic.file), &ADVICE));
            let Some(source) = sources.find(Source::exists) else { continue };
            let Statistic { suffix, description, unit, .. } = statistic;
            let gauge = Gauge::parsed(source, |content| statistic.parse(content));
            let offer =
                Offer::new(Kind::Sum, format!("{mount}_{suffix}"), format!("{description} on {mount}"), unit, gauge);
            offers.push(offer.also_named(is_only_mount.then(|| format!("{}_{suffix}", file_system(mount)))));
        }
    }
    let hidden = || Error::new(ErrorKind::Forbidden, "Lustre's statistics are out of reach").cured_by(ADVICE.forbidden);
    if offers.is_empty() { Err(hidden()) } else { Ok(offers) }
}

fn file_system(mount: &str) -> &str {
    mount.rsplit_once('-').map_or(mount, |(name, _)| name)
}

impl Statistic {
    fn parse(&self, content: &[u8]) -> Parsed<u64> {
        match self.labels.iter().find_map(|label| row(content, label)) {
            Some(mut columns) => number(columns.nth(self.column).unwrap_or_default()),
            // Lustre leaves a row out until it has a sample.
            None if content.starts_with(b"snapshot_time") => Ok(0),
            None => Err("does not hold Lustre's statistics".into()),
        }
    }
}
