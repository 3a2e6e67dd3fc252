//! What sysfs says about the machine. A file that is missing or makes no sense gives nothing.

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

/// More than any kernel supports. It bounds what a damaged list can allocate.
pub const MOST_CPUS: u32 = 1 << 16;

/// Without the blanks around it.
pub fn content(path: impl AsRef<Path>) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.trim().to_owned())
}

/// The same, unless it is empty.
pub fn text(path: impl AsRef<Path>) -> Option<String> {
    content(path).filter(|text| !text.is_empty())
}

/// The kernel writes 0 for some sizes that it does not know.
pub fn positive(path: impl AsRef<Path>) -> Option<u32> {
    text(path)?.parse().ok().filter(|&number| number > 0)
}

/// The numbers in a list such as `0-3,8`.
pub fn cpu_list(path: impl AsRef<Path>) -> Vec<u32> {
    text(path).unwrap_or_default().split(',').filter_map(range).flatten().take(MOST_CPUS as usize).collect()
}

/// One item of such a list.
pub fn range(item: &str) -> Option<RangeInclusive<u32>> {
    let (first, last) = item.split_once('-').unwrap_or((item, item));
    Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
}

/// The names in a directory, sorted.
pub fn entries(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names
}
