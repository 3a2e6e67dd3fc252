//! One value from one file of sysfs. A file that is missing or makes no sense gives nothing.

use std::path::Path;

/// More than any kernel supports. It bounds what a damaged list can allocate.
const MOST_CPUS: usize = 1 << 16;

pub fn text(path: impl AsRef<Path>) -> Option<String> {
    Some(std::fs::read_to_string(path).ok()?.trim().to_owned()).filter(|text| !text.is_empty())
}

/// The kernel writes 0 for some sizes that it does not know.
pub fn positive(path: impl AsRef<Path>) -> Option<u32> {
    text(path)?.parse().ok().filter(|&number| number > 0)
}

/// The numbers in a list such as `0-3,8`.
pub fn cpu_list(path: impl AsRef<Path>) -> Vec<u32> {
    let list = text(path).unwrap_or_default();
    let ranges = list.split(',').filter_map(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(first.parse().ok()?..=last.parse::<u32>().ok()?)
    });
    ranges.flatten().take(MOST_CPUS).collect()
}
