//! Which cell a slot's time goes to: each epoch and each set of tags has its own.

use std::sync::atomic::Ordering::{Relaxed, Release};

use hodo_format::layout::{LINE_WORDS, cell, header, state};
use hodo_format::log::Note;
use hodo_format::record::{self, Entry, Node, ROOT, Record};

use super::{Meter, add};
use crate::Demand;
use crate::mapping::Words;
use crate::process::{self, Process};
use crate::store::Full;
use crate::thread::recent::Recent;
use crate::thread::tree::{NO_CELL, TOP, Tree};

/// Taking a sample makes its interval longer than this, so shorter ones need no place in the ring.
const SAMPLE_NS: u64 = 400;
/// How long the ring should remember: longer than a sampler sleeps.
const RING_PATIENCE_NS: u64 = 200_000_000;
/// Without a ring, intervals of this length are the occasion to check the clock's calibration.
const LEISURE_NS: u64 = 5_000;

impl Meter {
    /// Counts the time up to `start` for the epoch that ends there.
    pub fn close_epoch(&mut self, tree: &Tree, start: u64) {
        self.charge(tree.current, start.max(self.last));
        // No event ended that interval.
        add(&self.cell[cell::INTERVALS], u64::MAX);
    }

    /// Starts measuring at `start`. The visits that are open give time, but no calls.
    pub fn resume(&mut self, tree: &mut Tree, start: u64) {
        self.last = self.last.max(start);
        self.resumed = self.last;
        self.seat.state[state::LAST].store(self.last, Release);
        for index in tree.ancestry(tree.current).collect::<Vec<_>>() {
            tree.slot_mut(index).since = 0;
        }
    }

    pub fn suspend(&mut self) {
        if std::mem::replace(&mut self.logged, TOP) != TOP {
            self.seat.log.write_note(self.last, Note::Suspend, 0);
        }
        self.move_to(&NO_CELL, ROOT);
        self.seat.state[state::TAGS].store(ROOT.into(), Release);
        self.counting.choose(&[]);
    }

    /// [`Self::retag`] must follow.
    pub fn open_epoch(&mut self, epoch: u32, demand: Demand) {
        let mut process = process::lock();
        self.calibration_due = process.calibrate();
        let clock = process.store().map(|store| store.calibration()).unwrap_or_default();
        (self.sample_ticks, self.ring_patience) = (clock.length_ticks(SAMPLE_NS), clock.length_ticks(RING_PATIENCE_NS));
        self.notable = match (demand.detailed(), demand.sampled) {
            (true, _) => 0,
            (_, true) => self.sample_ticks,
            _ => clock.length_ticks(LEISURE_NS),
        };
        (self.clock, self.resolution) = (clock, process.resolution(&demand));
        drop(process);
        (self.epoch, self.demand) = (epoch, demand);
        self.cells.clear();
        self.tallies.clear();
        self.counting.choose(&self.demand.counters);
    }

    /// Makes `entries` the tags of the interval that is under way.
    pub fn retag(&mut self, tree: &mut Tree, mut entries: Vec<Entry>) {
        entries.sort_by_key(|entry| entry.attribute);
        let link = |parent, entry| process::lock().node(Node { parent, entry });
        self.tags = entries.into_iter().try_fold(ROOT, link).unwrap_or_else(|Full| {
            process::lock().count_loss(header::LOST_RECORDS);
            ROOT
        });
        self.seat.state[state::TAGS].store(self.tags.into(), Release);
        self.stamp = self.stamp.checked_add(1).unwrap_or_else(|| {
            tree.slots.iter_mut().for_each(|slot| slot.stamp = 0);
            self.recent_tallies = Recent::new();
            1
        });
        self.rest_in(tree, tree.current);
    }

    /// Finds or makes the cell of slot `index` for the present tags and epoch.
    #[cold]
    pub(super) fn bind(&mut self, tree: &mut Tree, index: u32) -> Result<(), Full> {
        let words = match self.cells.get(&(index, self.tags)) {
            Some(&words) => words,
            None => {
                let mut counting = std::mem::take(&mut self.counting);
                let spreads = if self.demand.detailed() { 1 + counting.latest.len() } else { 0 };
                let added = counting.excluding(|| self.add_cell(&mut process::lock(), tree, index, spreads));
                self.counting = counting;
                added?
            }
        };
        let slot = tree.slot_mut(index);
        (slot.cell, slot.stamp) = (words.first_chunk().ok_or(Full)?, self.stamp);
        Ok(())
    }

    fn add_cell(&mut self, process: &mut Process, tree: &mut Tree, index: u32, spreads: usize) -> Result<Words, Full> {
        let unnumbered: Vec<_> = tree.ancestry(index).take_while(|&index| tree.slot(index).node == ROOT).collect();
        for &index in unnumbered.iter().rev() {
            let slot = tree.slot(index);
            let entry = Entry { attribute: slot.attribute, value: slot.value.bytes().to_vec() };
            tree.slot_mut(index).node = process.node(Node { parent: tree.slot(slot.parent).node, entry })?;
        }
        let (offset, words) = process.store()?.words(LINE_WORDS + cell::detail_words(spreads))?;
        // The first store to a page is a fault, which must not be the region's.
        [words.first(), words.last()].into_iter().flatten().for_each(|word| word.store(0, Relaxed));
        let (thread, node, tags, epoch) = (self.thread, tree.slot(index).node, self.tags, self.epoch);
        process.append(&Record::Cell(record::Cell { thread, node, tags, epoch, offset, spreads: spreads as u32 }))?;
        self.cells.insert((index, tags), words);
        Ok(words)
    }
}
