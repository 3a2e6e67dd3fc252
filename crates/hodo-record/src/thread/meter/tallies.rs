//! Counts and amounts that belong to a place in the tree, but are no visits.

use hodo_format::layout::{LINE_WORDS, cell};
use hodo_format::log::{Detached, Note};
use hodo_format::record::{self, ROOT, Record, Subject};

use super::{Meter, add, spread};
use crate::mapping::Words;
use crate::process;
use crate::ranges::Begin;
use crate::store::Full;
use crate::thread::tree::{Line, Tree};

#[inline(always)]
fn count(line: Line, amount: Option<u64>) {
    add(&line[cell::ENDED], 1);
    if let Some(amount) = amount {
        spread(&line[cell::TOTAL..], amount);
    }
}

impl Meter {
    /// Counts one more for `subject` in the current slot, with its amount if that is known.
    pub fn tally(&mut self, tree: &Tree, subject: Subject, amount: Option<u64>) {
        self.find_tally(tree, subject).inspect(|line| count(line, amount));
    }

    /// The same for a tally that was used lately. If it is another, nothing changes.
    #[inline(always)]
    pub fn tally_quickly(&self, tree: &Tree, subject: Subject, amount: Option<u64>) -> Option<()> {
        count(self.recent_tallies.get(tree.current, self.stamp, subject)?, amount);
        Some(())
    }

    /// Counts a value of `attribute` that begins or is set in the current slot.
    pub fn tally_begin(&mut self, tree: &Tree, attribute: u32) {
        self.find_tally(tree, Subject::Visits(attribute)).inspect(|words| add(&words[cell::BEGUN], 1));
    }

    /// A detached range counts for the thread and the node that it started in.
    fn detached_tally(&mut self, Begin { thread, node, .. }: Begin) -> Option<Line> {
        let (key, is_own) = ((thread, node, Subject::Detached), thread == self.thread);
        self.recent_tallies.get(node, self.stamp, Subject::Detached).filter(|_| is_own).or_else(|| {
            let words = self.tallies.get(&key).copied().or_else(|| self.add_tally_for(key, (thread, node, ROOT)).ok());
            let line = words?.first_chunk()?;
            is_own.then(|| self.recent_tallies.put(node, self.stamp, Subject::Detached, line));
            Some(line)
        })
    }

    pub fn start_detached(&mut self, begin: Begin) -> Option<()> {
        let words = self.detached_tally(begin)?;
        add(&words[cell::SINCE], begin.time);
        add(&words[cell::BEGUN], 1);
        Some(())
    }

    pub fn end_detached(&mut self, tree: &Tree, begin: Begin, now: u64) -> Option<()> {
        if !begin.is_due {
            self.start_detached(begin)?;
        }
        let Begin { thread, node, time: start, .. } = begin;
        let (words, length) = (self.detached_tally(begin)?, now.saturating_sub(start));
        add(&words[cell::ENDED], 1);
        add(&words[cell::SINCE], start.wrapping_neg());
        spread(&words[cell::TOTAL..], length);
        if length >= self.resolution {
            self.trace(tree, self.last, Note::Detached(Detached { thread, node, start, length }));
            self.mind_size();
        }
        Some(())
    }

    fn find_tally(&mut self, tree: &Tree, subject: Subject) -> Option<Line> {
        self.recent_tallies.get(tree.current, self.stamp, subject).or_else(|| {
            let key = (tree.current, self.tags, subject);
            let line = self.tallies.get(&key).copied().or_else(|| self.add_tally(key).ok())?.first_chunk()?;
            self.recent_tallies.put(tree.current, self.stamp, subject, line);
            Some(line)
        })
    }

    #[cold]
    fn add_tally(&mut self, key: (u32, u32, Subject)) -> Result<Words, Full> {
        self.add_tally_for(key, (self.thread, self.node, self.tags))
    }

    #[cold]
    fn add_tally_for(
        &mut self,
        key: (u32, u32, Subject),
        (thread, node, tags): (u32, u32, u32),
    ) -> Result<Words, Full> {
        let mut process = process::lock();
        let (offset, words) = process.store()?.words(LINE_WORDS)?;
        let epoch = self.epoch;
        process.append(&Record::Tally(record::Cell { thread, node, tags, epoch, offset, spreads: 0 }, key.2))?;
        self.tallies.insert(key, words);
        Ok(words)
    }
}
