use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hodo_format::log::{Event, Note, short_enter, short_leave};

use crate::journal::Journal;
use crate::{KeepErrno, process};

const FIRST_BLOCK: usize = 1 << 10;
const LARGEST_BLOCK: usize = 256 << 10;

/// Writes a thread's events. Once one is lost, all later ones are, so that the log never has a hole.
pub struct Log {
    block: Journal,
    /// The rest of a block that an earlier thread began, until this one needs it.
    inherited: Journal,
    next_size: usize,
    thread: u32,
    /// The time of the latest event.
    time: u64,
    /// Set when a block is added.
    pub grew: bool,
    stopped: bool,
    lost: &'static AtomicU64,
    /// How many attributes the part is known to define.
    attributes: u32,
    scratch: Vec<u8>,
}

impl Log {
    pub fn new(lost: &'static AtomicU64) -> Self {
        Self {
            block: Journal::default(),
            inherited: Journal::default(),
            next_size: FIRST_BLOCK,
            thread: 0,
            time: 0,
            grew: false,
            stopped: false,
            lost,
            attributes: 0,
            scratch: Vec::new(),
        }
    }

    pub fn hand_to(&mut self, thread: u32) {
        if self.block.room() > 0 {
            self.inherited = std::mem::take(&mut self.block);
        }
        (self.thread, self.time) = (thread, 0);
    }

    pub fn enter(&mut self, time: u64, node: u32) {
        self.enter_quickly(time, node).unwrap_or_else(|| self.write(time, &Event::Enter(node)));
    }

    pub fn leave(&mut self, time: u64) {
        self.leave_quickly(time).unwrap_or_else(|| self.write(time, &Event::Leave));
    }

    /// Writes nothing unless the event is short and fits. An earlier time wraps to a long delay.
    #[inline(always)]
    pub fn enter_quickly(&mut self, time: u64, node: u32) -> Option<()> {
        self.write_short(time, short_enter(time.wrapping_sub(self.time), node)?)
    }

    #[inline(always)]
    pub fn leave_quickly(&mut self, time: u64) -> Option<()> {
        self.write_short(time, short_leave(time.wrapping_sub(self.time))?)
    }

    #[inline(always)]
    fn write_short<const N: usize>(&mut self, time: u64, (bytes, count): ([u8; N], usize)) -> Option<()> {
        self.block.write_prefix(bytes, count)?;
        self.time = time;
        Some(())
    }

    /// Writes a note that names attributes up to `newest_attribute`.
    pub fn write_note(&mut self, time: u64, note: Note<'_>, newest_attribute: u32) {
        if newest_attribute >= self.attributes && !self.stopped {
            self.attributes = process::lock().attributes_written();
            if newest_attribute >= self.attributes {
                self.stop();
            }
        }
        self.write(time, &Event::Note(note));
    }

    fn write(&mut self, time: u64, event: &Event<'_>) {
        let _errno = KeepErrno::new();
        let time = time.max(self.time);
        self.scratch.clear();
        event.encode(time - self.time, |byte| self.scratch.push(byte));
        self.time = time;
        if self.stopped || (self.block.write(&self.scratch).is_err() && !self.write_in_next_block(event)) {
            self.stop();
            self.lost.fetch_add(1, Relaxed);
        }
    }

    fn write_in_next_block(&mut self, event: &Event<'_>) -> bool {
        self.scratch.clear();
        for event in [&Event::Note(Note::Switch { thread: self.thread, time: self.time }), event] {
            event.encode(0, |byte| self.scratch.push(byte));
        }
        let full = std::mem::replace(&mut self.block, std::mem::take(&mut self.inherited));
        if self.block.room() < self.scratch.len() {
            let size = self.next_size.max(self.scratch.len());
            self.grew = true;
            self.next_size = (2 * self.next_size).min(LARGEST_BLOCK);
            self.block = process::lock().store().and_then(|store| store.log_block(size)).unwrap_or_default();
            self.block.succeed(full);
        }
        self.block.write(&self.scratch).is_ok()
    }

    fn stop(&mut self) {
        (self.stopped, self.block) = (true, Journal::default());
    }
}
