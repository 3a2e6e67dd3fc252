//! Draws a thread's samples as a flame chart: a function is one slice for as long as consecutive samples have it.

use std::io;

use super::fields::event;
use super::packets::{Label, Packets, Place, Uuid};

pub struct Chart {
    uuid: Uuid,
    /// Outermost first.
    open: Vec<Label>,
    /// The time of the latest sample.
    until_ns: u64,
}

impl Chart {
    /// No slice begins before `first_ns`.
    pub fn new(uuid: Uuid, first_ns: u64) -> Self {
        Self { uuid, open: Vec::new(), until_ns: first_ns }
    }

    /// A sample covers the CPU time that it stands for. A much longer gap means that the thread did not run.
    pub fn add(&mut self, packets: &mut Packets<'_>, stack: &[Label], ns: u64, length_ns: u64) -> io::Result<()> {
        let ns = ns.max(self.until_ns);
        let begin_ns = ns.saturating_sub(length_ns).max(self.until_ns);
        let goes_on = !self.open.is_empty() && begin_ns - self.until_ns <= length_ns / 2;
        let shared = if goes_on { self.open.iter().zip(stack).take_while(|(a, b)| a == b).count() } else { 0 };
        self.close(packets, shared)?;
        let when = (Place::Track(self.uuid), if goes_on { self.until_ns } else { begin_ns });
        stack[shared..].iter().try_for_each(|&label| packets.event(when, event::BEGIN, Some(label), |_| {}))?;
        self.open.extend(&stack[shared..]);
        self.until_ns = ns;
        Ok(())
    }

    /// Ends all slices but the outermost `kept`.
    pub fn close(&mut self, packets: &mut Packets<'_>, kept: usize) -> io::Result<()> {
        self.open.drain(kept..).try_for_each(|_| packets.end(self.uuid, self.until_ns))
    }
}
