//! Turns a thread's movements in its tree into counts, times and log events.

mod epochs;
mod tallies;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::Duration;

use foldhash::HashMap;
use hodo_format::Calibration;
use hodo_format::gpu::Site;
use hodo_format::layout::{LINE_WORDS, cell, header, state};
use hodo_format::log::Note;
use hodo_format::record::{self, ROOT, Record, Subject};
use smallvec::SmallVec;

use super::calls::ROUND;
use super::counting::Counting;
use super::log::Log;
use super::recent::Recent;
use super::ring::Ring;
use super::tree::{Line, NO_CELL, Slot, TOP, Tree};
use crate::clock::Ticker;
use crate::mapping::Words;
use crate::process;
use crate::store::{Full, Store};
use crate::{Demand, KeepErrno};

/// A thread's storage that does not outlive it, and so can pass to a later thread.
pub struct Seat {
    pub offset: u64,
    state: Line,
    ring: Ring,
    log: Log,
}

impl Seat {
    pub fn new(store: &mut Store) -> Result<Self, Full> {
        let (offset, words) = store.words(LINE_WORDS)?;
        let log = Log::new(store.header_word(header::LOST_EVENTS));
        Ok(Self { offset, state: words.first_chunk().ok_or(Full)?, ring: Ring::default(), log })
    }
}

pub struct Meter {
    ticker: Ticker,
    /// The time of the latest event.
    last: u64,
    /// The innermost slot's cell and node.
    cell: Line,
    node: u32,
    /// Changes with the tags and the epoch.
    stamp: u32,
    /// The innermost open slot whose begin is in the log, as are those of its ancestors.
    logged: u32,
    /// Intervals of this length need more than the usual two additions.
    notable: u64,
    resolution: u64,
    seat: Seat,

    thread: u32,
    epoch: u32,
    tags: u32,
    demand: Demand,
    /// When measuring last began.
    resumed: u64,
    clock: Calibration,
    sample_ticks: u64,
    ring_patience: u64,
    calibration_due: u64,
    /// This epoch's cells by slot and tags, each with its spreads.
    cells: HashMap<(u32, u32), Words>,
    /// This epoch's tallies by slot, tags and subject; those of detached ranges by thread and node.
    tallies: HashMap<(u32, u32, Subject), Words>,
    recent_tallies: Recent,
    counting: Counting,
}

#[inline(always)]
pub fn add(word: &AtomicU64, amount: u64) {
    // Only this thread writes the word, so it needs no atomic addition.
    word.store(word.load(Relaxed).wrapping_add(amount), Relaxed);
}

/// Adds `amount` to a sum, an inverted minimum and a maximum.
#[inline(always)]
pub fn spread(words: &[AtomicU64], amount: u64) {
    add(&words[0], amount);
    for (word, candidate) in words[1..cell::SPREAD_WORDS].iter().zip([!amount, amount]) {
        if candidate > word.load(Relaxed) {
            word.store(candidate, Relaxed);
        }
    }
}

fn own_name() -> String {
    rustix::thread::name().map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
}

impl Meter {
    pub fn new(start: u64, is_named: bool) -> Result<Self, Full> {
        let (thread, mut seat) = process::lock().add_thread(start, is_named.then(own_name).unwrap_or_default())?;
        seat.log.hand_to(thread);
        Ok(Self {
            ticker: Ticker::get(),
            last: start,
            cell: &NO_CELL,
            node: ROOT,
            stamp: 0,
            logged: TOP,
            notable: 0,
            resolution: 0,
            seat,
            thread,
            epoch: 0,
            tags: ROOT,
            demand: Demand::default(),
            resumed: start,
            clock: Calibration::default(),
            sample_ticks: 0,
            ring_patience: 0,
            calibration_due: 0,
            cells: HashMap::default(),
            tallies: HashMap::default(),
            recent_tallies: Recent::new(),
            counting: Counting::default(),
        })
    }

    /// Counters of different processors may differ by a few ticks; a thread's time must not run backwards.
    #[inline(always)]
    pub fn now(&self) -> u64 {
        self.ticker.now().max(self.last)
    }

    /// Begins a visit to `child`. Fails if there is no room to count it.
    #[inline(always)]
    pub fn enter(&mut self, tree: &mut Tree, child: u32) -> Result<(), Full> {
        if tree.slot(child).stamp != self.stamp {
            self.bind(tree, child)?;
        }
        let now = self.now();
        self.charge(tree.current, now);
        self.count_begin(tree.slot_mut(child), now);
        if self.tracing() {
            self.logged = child;
            self.seat.log.enter(now, self.node);
        }
        Ok(())
    }

    /// Ends the visit to the current slot.
    #[inline(always)]
    pub fn leave(&mut self, tree: &mut Tree) {
        let now = self.now();
        self.charge(tree.current, now);
        let &Slot { since, parent, .. } = tree.slot(tree.current);
        self.count_end(since, now);
        if self.logged != tree.current && now - since >= self.resolution {
            self.log_open_visits(tree);
        }
        if self.logged == tree.current {
            self.logged = parent;
            self.seat.log.leave(now);
        }
        self.rest_in(tree, parent);
    }

    /// The time, if it needs no call and ends an interval that needs nothing but counting.
    ///
    /// A caller for whom the general way is dear is `PATIENT`, and also takes one that needs a place in the ring.
    #[inline(always)]
    fn now_quickly<const PATIENT: bool>(&mut self) -> Option<u64> {
        let now = self.ticker.now_quickly()?;
        // A time before the latest wraps to a long interval.
        if now.wrapping_sub(self.last) >= self.notable {
            (PATIENT && self.notable > 0 && now >= self.last && now < self.calibration_due).then_some(())?;
            if self.demand.sampled {
                self.seat.ring.push_quickly(now, self.node, self.ring_patience)?;
            }
        }
        Some(now)
    }

    /// [`Self::enter`] for the usual case. If it is another, nothing changes.
    #[inline(always)]
    pub fn enter_quickly<const PATIENT: bool>(&mut self, child: &mut Slot, index: u32) -> Option<()> {
        (child.stamp == self.stamp).then_some(())?;
        let now = self.now_quickly::<PATIENT>()?;
        if self.tracing() {
            self.seat.log.enter_quickly(now, child.node)?;
            self.logged = index;
        }
        self.count_interval(now);
        self.count_begin(child, now);
        Some(())
    }

    /// [`Self::leave`] for the usual case. If it is another, nothing changes.
    #[inline(always)]
    pub fn leave_quickly<const PATIENT: bool>(&mut self, current: &Slot, index: u32, parent: &Slot) -> Option<()> {
        (parent.stamp == self.stamp).then_some(())?;
        let now = self.now_quickly::<PATIENT>()?;
        if self.logged == index {
            self.seat.log.leave_quickly(now)?;
            self.logged = current.parent;
        } else if now - current.since >= self.resolution {
            return None;
        }
        self.count_interval(now);
        self.count_end(current.since, now);
        self.move_to(parent.cell, parent.node);
        Some(())
    }

    /// Like [`Self::leave`], for a visit that goes on elsewhere. Returns whether its call could be taken back.
    pub fn withdraw(&mut self, tree: &mut Tree) -> bool {
        let line = self.cell;
        let was_counted = line[cell::BEGUN].load(Relaxed) > line[cell::ENDED].load(Relaxed);
        if was_counted {
            self.uncount_begin();
        }
        self.leave_untimed(tree);
        add(&line[cell::ENDED], u64::MAX);
        was_counted
    }

    /// Like [`Self::leave`], for a visit whose length is not that of a whole one.
    pub fn leave_untimed(&mut self, tree: &mut Tree) {
        let line = self.cell;
        let before = line.each_ref().map(|word| word.load(Relaxed));
        self.leave(tree);
        for word in [cell::TOTAL, cell::INVERTED_MIN, cell::MAX] {
            line[word].store(before[word], Relaxed);
        }
    }

    pub fn uncount_begin(&self) {
        add(&self.cell[cell::BEGUN], u64::MAX);
    }

    /// Whether the end of the current visit completes a [`ROUND`].
    #[inline(always)]
    pub fn ends_round(&self) -> bool {
        self.cell[cell::ENDED].load(Relaxed) % ROUND == ROUND - 1
    }

    /// Of the ended visits to the current slot.
    pub fn mean_visit(&self) -> Duration {
        let ticks = self.cell[cell::TOTAL].load(Relaxed) / self.cell[cell::ENDED].load(Relaxed).max(1);
        Duration::from_nanos(self.clock.length_ns(ticks) as u64)
    }

    /// Counts the time since the latest event for the innermost slot, `current`.
    #[inline(always)]
    pub fn charge(&mut self, current: u32, now: u64) {
        let length = now - self.last;
        if length >= self.notable {
            self.note_interval(current, now, length);
        }
        self.count_interval(now);
    }

    #[inline(always)]
    fn count_interval(&mut self, now: u64) {
        let line = self.cell;
        add(&line[cell::EXCLUSIVE], now - self.last);
        add(&line[cell::INTERVALS], 1);
        self.last = now;
        self.seat.state[state::LAST].store(now, Release);
    }

    #[inline(always)]
    fn count_begin(&mut self, slot: &mut Slot, now: u64) {
        let (line, node) = (slot.cell, slot.node);
        slot.since = now;
        add(&line[cell::BEGUN], 1);
        line[cell::SINCE].store(now, Relaxed);
        self.move_to(line, node);
    }

    #[inline(always)]
    fn count_end(&self, since: u64, now: u64) {
        let line = self.cell;
        add(&line[cell::ENDED], 1);
        if since != 0 {
            spread(&line[cell::TOTAL..], now - since);
        }
    }

    #[inline(always)]
    fn move_to(&mut self, cell: Line, node: u32) {
        (self.cell, self.node) = (cell, node);
        self.seat.state[state::NODE].store(node.into(), Release);
    }

    /// Makes `index`, which is open, the slot that time goes to.
    #[inline(always)]
    fn rest_in(&mut self, tree: &mut Tree, index: u32) {
        if tree.slot(index).stamp != self.stamp && self.bind(tree, index).is_err() {
            tree.slot_mut(index).cell = &NO_CELL;
            process::lock().count_loss(header::LOST_RECORDS);
        }
        let slot = tree.slot(index);
        self.move_to(slot.cell, slot.node);
    }

    /// A visit is known to be long only when it or one inside it ends, so its begin is logged late.
    /// The log stays in time order: whatever was logged since that begin would have logged it first.
    #[inline(never)]
    fn log_open_visits(&mut self, tree: &Tree) {
        let _errno = KeepErrno::new();
        let missing: SmallVec<[u32; 8]> =
            tree.ancestry(tree.current).take_while(|&index| index != self.logged).collect();
        for &index in missing.iter().rev().take_while(|&&index| tree.slot(index).node != ROOT) {
            match tree.slot(index) {
                Slot { since: 0, node, .. } => self.seat.log.write_note(self.resumed, Note::Resume(*node), 0),
                Slot { since, node, .. } => self.seat.log.enter(*since, *node),
            }
            self.logged = index;
        }
        self.mind_size();
    }

    fn mind_size(&mut self) {
        if std::mem::take(&mut self.seat.log.grew) {
            self.resolution = process::lock().resolution(&self.demand);
        }
    }

    #[inline(never)]
    fn note_interval(&mut self, current: u32, now: u64, length: u64) {
        if self.demand.detailed() {
            self.add_details(current, now, length);
        }
        if self.demand.sampled && length >= self.sample_ticks {
            self.seat.ring.push(now, self.node, self.ring_patience, self.seat.state);
        }
        if now >= self.calibration_due {
            self.calibration_due = self.counting.excluding(|| process::lock().calibrate());
        }
    }

    fn add_details(&mut self, current: u32, now: u64, length: u64) {
        let counts_events = self.counts_events();
        if counts_events {
            self.counting.read((self.clock.length_ns(length) as u64).max(1));
        }
        let words = self.cells.get(&(current, self.tags));
        if let Some((time, counters)) = words.and_then(|words| words[LINE_WORDS..].split_at_checked(cell::SPREAD_WORDS))
        {
            spread(time, length);
            for (words, count) in counters.chunks_exact(cell::COUNTER_WORDS).zip(&self.counting.latest) {
                if count.estimate().is_some() {
                    spread(words, count.count);
                }
                add(&words[cell::SPREAD_WORDS], count.enabled_ns);
                add(&words[cell::SPREAD_WORDS + 1], count.running_ns);
            }
        }
        if counts_events && self.tracing() {
            self.seat.log.write_note(now, Note::Counts(self.epoch, self.counting.latest.clone()), 0);
        }
    }

    pub fn counts_events(&self) -> bool {
        !self.counting.latest.is_empty()
    }

    pub fn counts_changes(&self) -> bool {
        self.demand.changes
    }

    #[inline(always)]
    pub fn tracing(&self) -> bool {
        self.resolution == 0
    }

    pub fn last(&self) -> u64 {
        self.last
    }

    /// Where the thread is, its epoch, and the time of its latest event.
    #[inline]
    pub fn site(&self) -> (Site, u32, u64) {
        (Site { thread: self.thread, node: self.node, tags: self.tags }, self.epoch, self.last)
    }

    /// Adds a note to the trace.
    pub fn trace(&mut self, tree: &Tree, time: u64, note: Note<'_>) {
        if self.logged != tree.current {
            self.log_open_visits(tree);
        }
        let newest_attribute = match &note {
            Note::Push(id, _) | Note::Set(id, _) | Note::Pop(id) => *id,
            Note::Context(entries) | Note::Mark(entries) => {
                entries.iter().map(|entry| entry.attribute).max().unwrap_or(0)
            }
            Note::Switch { .. } | Note::Resume(_) | Note::Suspend | Note::Counts(..) => 0,
            Note::Message(_) | Note::Detached(_) => 0,
        };
        self.seat.log.write_note(time, note, newest_attribute);
    }

    pub fn record_name(&self) {
        _ = process::lock().append(&Record::ThreadName(self.thread, own_name()));
    }

    /// Records the thread's end, and passes its storage on.
    pub fn retire(mut self) {
        let end = record::ThreadEnd { thread: self.thread, time: self.last, node: self.node };
        self.move_to(&NO_CELL, ROOT);
        self.seat.state[state::TAGS].store(ROOT.into(), Release);
        process::lock().remove_thread(end, self.seat);
    }
}
