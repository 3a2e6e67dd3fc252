//! Turns a part's cells and tallies into its threads' rows.

use std::mem;

use foldhash::{HashMap, HashSet};
use hodo_format::directory::PartName;
use hodo_format::record::Subject;
use hodo_format::{Part, Statistics, ThreadHistory};

use super::counts::{Counted, Counts};
use super::paths::{Paths, Places};
use super::processes::{ProcessKey, Threads};
use super::thread::Draft;
use super::warnings::Warnings;
use super::{Amounts, Detached, Messages, Quantity, ROOT, Tally, Thread, Unended, unended};

#[derive(Default)]
pub(super) struct Regions {
    pub paths: Paths,
    /// Of each part, by its process and serial number.
    pub places: HashMap<(ProcessKey, u32), Places>,
    draft: Draft,
}

/// One part, on its way into the rows.
struct Reading<'a> {
    part: &'a Part,
    places: &'a Places,
    /// Visits that are still open last until then.
    end_ns: u64,
}

impl Regions {
    /// Visits that are still open last until `end_ns`.
    pub fn add(
        &mut self,
        (name, part): (&PartName, &Part),
        end_ns: u64,
        threads: &mut Threads,
        counts: &mut Counts,
        warnings: &mut Warnings,
    ) {
        if part.threads.is_empty() {
            return;
        }
        let (process, places) = (threads.process(&name.host, name.pid), self.paths.add(part));
        if places.has_stray_spawner {
            warnings.add_of(process, "a thread's spawner is not in the recording, so its regions stand by themselves");
        }
        let reading = Reading { part, places: &places, end_ns };
        let mut cells: Vec<_> = part.statistics.iter().collect();
        if part.threads.len() > 1 {
            cells.sort_by_key(|cell| cell.key.thread);
        }
        let (mut rest, mut numbers) = (cells.as_slice(), Vec::new());
        for (index, history) in (0..).zip(&part.threads) {
            let own = rest.split_off(..rest.partition_point(|cell| cell.key.thread == index)).unwrap_or_default();
            let number = threads.number(process, history.thread.tid, &history.thread.name);
            let life_ns = [history.thread.start, history.position.time].map(|ticks| part.clock.instant_ns(ticks));
            let is_busy = !history.ended && places.path(history.position.node) != ROOT;
            threads.saw(number, life_ns.into(), if is_busy { end_ns } else { 0 });

            let thread = threads.at(number);
            self.draft.resume(mem::take(&mut thread.rows));
            let outside_s =
                reading.add_cells(own, &mut self.draft, counts) + reading.add_open(history, own, &mut self.draft);
            thread.outside_s += if thread.tid == thread.pid { outside_s } else { 0.0 };
            thread.rows = self.draft.finish();
            numbers.push(number);
        }
        let quantities: Vec<_> = part.attributes.iter().map(|it| Quantity::of_attribute(&it.name)).collect();
        for (subject, cell) in &part.tallies {
            reading.add_tally(*subject, cell, &quantities, threads.at(numbers[cell.key.thread as usize]));
        }
        for Unended { thread, node, count, start } in unended(part) {
            let total_s = count as f64 * end_ns.saturating_sub(part.clock.instant_ns(start)) as f64 / 1e9;
            let open = Detached { path: places.path(node), unended: count, total_s, range_s: None };
            threads.at(numbers[thread as usize]).detached.push(open);
        }
        self.places.insert((process, name.serial), places);
    }
}

impl Reading<'_> {
    /// Returns the time outside all regions.
    fn add_cells(&self, cells: &[&Statistics], draft: &mut Draft, counts: &mut Counts) -> f64 {
        let seconds = |ticks| self.part.clock.length_ns(ticks) / 1e9;
        let mut outside_s = 0.0;
        for cell in cells {
            let (Some(path), exclusive_s) = (self.places.owner(cell.key.node), seconds(cell.exclusive)) else {
                continue;
            };
            if path == ROOT {
                outside_s += exclusive_s;
                continue;
            }
            let numbers = draft.numbers.at(path);
            numbers.calls = numbers.calls.saturating_add(cell.begun);
            numbers.exclusive_s += exclusive_s;
            if let Some(spread) = cell.visits {
                numbers.shortest_s = numbers.shortest_s.min(seconds(spread.min));
                numbers.longest_s = numbers.longest_s.max(seconds(spread.max));
            }
            let read = self.part.epochs[cell.key.epoch as usize].counters.iter().zip(&cell.counts);
            for (counter, &(_, count)) in read.filter(|(_, (spread, count))| spread.is_some() || count.enabled_ns > 0) {
                Counted { counter: counts.number(counter), count, seconds: exclusive_s }
                    .add_to(draft.counts.at(path), counter);
            }
        }
        outside_s
    }

    /// Marks the visits that did not end, and gives out the time after the last event. Returns what of it was outside
    /// all regions, in a process that was stopped there: otherwise that is no part of what the program annotated.
    fn add_open(&self, history: &ThreadHistory, cells: &[&Statistics], draft: &mut Draft) -> f64 {
        let (part, position) = (self.part, history.position);
        let region = |node| self.places.owner(node).filter(|&path| path != ROOT);
        if self.places.path(position.node) != ROOT {
            // A visit that a forked child inherited is its parent's to end.
            let begun: HashSet<_> = cells.iter().filter(|cell| cell.begun > 0).map(|cell| cell.key.node).collect();
            let open = part.ancestry(position.node).filter(|node| begun.contains(node));
            open.filter_map(region).for_each(|path| _ = draft.open.at(path));
        }
        let rest_s = self.end_ns.saturating_sub(part.clock.instant_ns(position.time)) as f64 / 1e9;
        match self.places.owner(position.node).filter(|_| !history.ended) {
            Some(ROOT) if part.end.is_none() => return rest_s,
            Some(ROOT) | None => {}
            Some(path) => draft.numbers.at(path).exclusive_s += rest_s,
        }
        0.0
    }

    fn add_tally(&self, subject: Subject, cell: &Statistics, quantities: &[Option<Quantity>], thread: &mut Thread) {
        if subject == Subject::Detached {
            let seconds = |ticks| self.part.clock.length_ns(ticks) / 1e9;
            return thread.detached.push(Detached {
                path: self.places.path(cell.key.node),
                unended: 0,
                total_s: cell.visits.map_or(0.0, |spread| seconds(spread.sum)),
                range_s: cell.visits.map(|spread| (seconds(spread.min), seconds(spread.max))),
            });
        }
        let Some(sizes) = cell.visits.filter(|_| cell.ended > 0) else { return };
        let (path, tally) = (
            self.places.path(cell.key.node),
            Tally { count: cell.ended, sum: sizes.sum, min: sizes.min, max: sizes.max },
        );
        match subject {
            Subject::SentTo(to) => thread.messages.push(Messages { path, to, tally }),
            Subject::Amounts(attribute) => {
                thread.amounts.extend(quantities[attribute as usize].map(|quantity| Amounts { path, quantity, tally }));
            }
            Subject::Visits(_) | Subject::Detached => {}
        }
    }
}
