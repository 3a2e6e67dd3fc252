use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hodo_format::log::{Event, MAX_VISIT_EVENT, Note};

use crate::store::Journal;
use crate::{KeepErrno, process};

const FIRST_BLOCK: usize = 1 << 10;
const LARGEST_BLOCK: usize = 256 << 10;
/// A power of two, so that a mask can stand in for a bounds check.
const WINDOW: usize = (MAX_VISIT_EVENT + 1).next_power_of_two();

/// Writes a thread's events. Once one is lost, all later ones are, so that the log never has a hole.
pub struct Log {
    block: Journal,
    /// The rest of a block that an earlier thread began, until this one needs it.
    inherited: Journal,
    next_size: usize,
    thread: u32,
    /// The time of the latest event.
    time: u64,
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
            stopped: false,
            lost,
            attributes: 0,
            scratch: Vec::new(),
        }
    }

    pub fn hand_to(&mut self, thread: u32) {
        if !self.block.free().is_empty() {
            self.inherited = std::mem::take(&mut self.block);
        }
        (self.thread, self.time) = (thread, 0);
    }

    /// Writes an enter or a leave. Returns whether that took a new block.
    #[inline(always)]
    pub fn write_visit(&mut self, time: u64, event: Event<'static>) -> bool {
        let Some(window) = self.block.free().first_chunk::<WINDOW>() else {
            self.write(time, &event);
            return true;
        };
        let (time, mut count) = (time.max(self.time), 0);
        event.encode(time - self.time, |byte| {
            window[count % WINDOW].store(byte, Relaxed);
            count += 1;
        });
        self.block.publish(count);
        self.time = time;
        // It owns nothing, and saying so keeps a call to its destructor out of the hot path.
        std::mem::forget(event);
        false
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

    #[inline(never)]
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
        if self.block.free().len() < self.scratch.len() {
            let size = self.next_size.max(self.scratch.len());
            self.next_size = (2 * self.next_size).min(LARGEST_BLOCK);
            self.block = process::lock().store().and_then(|store| store.log_block(size, full)).unwrap_or_default();
        }
        self.block.write(&self.scratch).is_ok()
    }

    fn stop(&mut self) {
        (self.stopped, self.block) = (true, Journal::default());
    }
}
