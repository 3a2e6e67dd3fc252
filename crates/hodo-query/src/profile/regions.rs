//! Merges the parts' context trees and cells, by the names of the regions.

use foldhash::HashMap;
use hodo_format::Part;
use hodo_format::directory::PartName;
use hodo_format::record::property;

use super::counts::{Counted, Counts};
use super::merge::{ProcessKey, Threads};
use super::{Interner, Path, ROOT, Visits, widen};

pub(super) struct Regions {
    paths: Interner<Path>,
    visits: Interner<(usize, usize), Visits>,
    /// For each part, the path of each of its nodes.
    node_paths: HashMap<(ProcessKey, u32), Vec<usize>>,
}

impl Default for Regions {
    fn default() -> Self {
        Self {
            paths: Interner::with_root(Path::default()),
            visits: Interner::default(),
            node_paths: HashMap::default(),
        }
    }
}

impl Regions {
    /// Visits that are still open last until `end_ns`.
    pub fn add(&mut self, name: &PartName, part: &Part, end_ns: u64, threads: &mut Threads, counts: &mut Counts) {
        if part.threads.is_empty() {
            return;
        }
        let mut paths = vec![ROOT];
        for node in &part.nodes[1..] {
            let nested = part.attributes[node.entry.attribute as usize].properties & property::NESTED != 0;
            let parent = paths[node.parent as usize];
            paths.push(if nested {
                self.paths.number(Path { parent, name: part.display(&node.entry) })
            } else {
                parent
            });
        }
        let seconds = |ticks| part.clock.length_ns(ticks) / 1e9;
        let numbers: Vec<_> = part
            .threads
            .iter()
            .map(|history| threads.number(&name.host, name.pid, history.thread.tid, &history.thread.name))
            .collect();

        let mut begun = foldhash::HashSet::default();
        for cell in part.statistics.iter().filter(|cell| paths[cell.key.node as usize] != ROOT) {
            let visits = self.visits(numbers[cell.key.thread as usize], paths[cell.key.node as usize]);
            visits.calls = visits.calls.saturating_add(cell.begun);
            visits.exclusive_s += seconds(cell.exclusive);
            visits.range_s =
                widen(visits.range_s, cell.visits.map(|spread| (seconds(spread.min), seconds(spread.max))));
            let read = part.epochs[cell.key.epoch as usize].counters.iter().zip(&cell.counts);
            for (counter, &(_, count)) in read.filter(|(_, (spread, count))| spread.is_some() || count.enabled_ns > 0) {
                Counted { counter: counts.number(counter), count, seconds: seconds(cell.exclusive) }
                    .add_to(&mut visits.counts, counter);
            }
            if cell.begun > 0 {
                begun.insert((cell.key.thread, cell.key.node));
            }
        }
        for (index, history) in (0..).zip(&part.threads) {
            let (thread, position) = (numbers[index as usize], history.position);
            threads.saw(
                thread,
                &name.host,
                [history.thread.start, position.time].map(|it| part.clock.instant_ns(it)).into(),
            );
            // A visit that a forked child inherited is its parent's to end.
            for node in part.ancestry(position.node).filter(|&node| begun.contains(&(index, node))) {
                self.visits(thread, paths[node as usize]).open = true;
            }
            if !history.ended && paths[position.node as usize] != ROOT {
                let rest_ns = end_ns.saturating_sub(part.clock.instant_ns(position.time));
                self.visits(thread, paths[position.node as usize]).exclusive_s += rest_ns as f64 / 1e9;
            }
        }
        self.node_paths.insert(((name.host.clone(), name.pid), name.serial), paths);
    }

    fn visits(&mut self, thread: usize, path: usize) -> &mut Visits {
        self.visits.item_with((thread, path), |_| Visits { thread, path, ..Visits::default() })
    }

    /// The path of a node in the regions part that has this process and serial number.
    pub fn path(&self, process: ProcessKey, serial: u32, node: u32) -> Option<usize> {
        self.node_paths.get(&(process, serial))?.get(node as usize).copied()
    }

    pub fn finish(self) -> (Vec<Path>, Vec<Visits>) {
        (self.paths.items, self.visits.items)
    }
}
