//! Folds deep recursion, each level of which is a path of its own and would take a row.

use foldhash::{HashMap, HashSet};
use hodo_query::profile::{Path, ROOT, ancestry};

use crate::totals::depth_first;

/// A region that lies inside itself no more often than this keeps its levels.
const MOST_LEVELS: usize = 3;

/// A tree of regions in which the inner levels of a recursion count as its outermost.
pub struct Folding {
    /// For each path, the one that stands for it.
    pub places: Vec<usize>,
    /// Those that have taken in inner levels of themselves, and those through which they reach these levels.
    pub recursive: HashSet<usize>,
}

/// What makes two paths the same region.
fn identity(path: &Path) -> (&str, Option<&str>) {
    (&path.name, path.origin.map(|origin| origin.attribute))
}

fn deeply_recursive(paths: &[Path]) -> HashSet<(&str, Option<&str>)> {
    let (mut stack, mut levels, mut found) = (Vec::new(), HashMap::<_, usize>::default(), HashSet::default());
    for (path, depth) in depth_first((1..paths.len()).map(|path| (path, paths[path].parent))) {
        stack.drain(depth..).for_each(|left| *levels.entry(left).or_default() -= 1);
        let region = identity(&paths[path]);
        let level = levels.entry(region).or_default();
        *level += 1;
        found.extend((*level > MOST_LEVELS).then_some(region));
        stack.push(region);
    }
    found
}

impl Folding {
    /// Nothing if no recursion is deep.
    pub fn of(paths: &[Path]) -> Option<Self> {
        let deep = Some(deeply_recursive(paths)).filter(|deep| !deep.is_empty())?;
        let (mut places, mut recursive, mut children) = (vec![ROOT], HashSet::default(), HashMap::default());
        for (number, path) in paths.iter().enumerate().skip(1) {
            let (parent, region) = (places[path.parent], identity(path));
            let around = || ancestry(parent, |it| places[paths[it].parent]);
            let outer = deep.contains(&region).then(|| around().find(|&it| identity(&paths[it]) == region)).flatten();
            if let Some(outer) = outer {
                recursive.extend(around().take_while(|&it| it != outer).chain([outer]));
            }
            places.push(outer.unwrap_or_else(|| *children.entry((parent, region)).or_insert(number)));
        }
        Some(Self { places, recursive })
    }
}
