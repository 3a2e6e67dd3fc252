//! A thread's events in time order.
//!
//! An event starts with a varint: the ticks since the previous event, shifted left, plus 1 for a leave. A leave
//! ends there. Otherwise a varint follows: the node entered, or 0 before a [`Note`].

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::counter::Count;
use crate::encoding::{Varint, take, take_number};
use crate::record::Entry;

/// One entry of a log block.
#[derive(Clone, Debug, PartialEq)]
pub enum Event<'a> {
    /// A visit to this node began.
    Enter(u32),
    /// The innermost logged visit ended.
    Leave,
    /// Something rarer happened.
    Note(Note<'a>),
}

/// The rarer events. The order of variants and fields is the format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Note<'a> {
    /// The events that follow belong to this thread, and count from this time. Starts every block.
    Switch {
        /// The thread's number.
        thread: u32,
        /// Ticks.
        time: u64,
    },
    /// This node was open when measuring began.
    Resume(u32),
    /// Measuring stopped; the logged visits that are open get no leave.
    Suspend,
    /// An attribute outside the path got a value on top of its others.
    Push(u32, &'a [u8]),
    /// Its top value was replaced.
    Set(u32, &'a [u8]),
    /// Its top value was removed.
    Pop(u32),
    /// These are all the values outside the path, oldest first.
    Context(Vec<Entry>),
    /// The program asked for a snapshot with these extra values.
    Mark(Vec<Entry>),
    /// What the counters of this epoch counted in the interval that ends here.
    Counts(u32, Vec<Count>),
    /// The innermost call sent or received this. The note of a send has the time at which that call began.
    Message(Message),
    /// This thread ended a range that any thread may have started.
    Detached(Detached),
}

/// A range outside the call path; see [`crate::record::Subject::Detached`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Detached {
    /// The thread that started it.
    pub thread: u32,
    /// The node that it counts for.
    pub node: u32,
    /// When it started, in ticks.
    pub start: u64,
    /// How many ticks it lasted.
    pub length: u64,
}

/// One end of a point-to-point message. Those with the same ranks, tag and communicator pair up in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// Whether it left or arrived.
    pub is_sent: bool,
    /// The other end's rank in `MPI_COMM_WORLD`, if it has one.
    pub peer: Option<u32>,
    /// Its tag.
    pub tag: i32,
    /// A number on which both ends agree: 0 for `MPI_COMM_WORLD`.
    pub communicator: u32,
    /// Its size.
    pub bytes: u64,
}

impl Event<'_> {
    /// Hands the event's bytes to `put`. `delay` is the ticks since the previous event.
    #[inline(always)]
    pub fn encode(&self, delay: u64, mut put: impl FnMut(u8)) {
        Varint(delay << 1 | u64::from(matches!(self, Event::Leave))).for_each(&mut put);
        match self {
            Event::Enter(node) => Varint(u64::from(*node)).for_each(put),
            Event::Leave => {}
            Event::Note(note) => {
                put(0);
                postcard::to_extend(note, Put(put)).expect("every note has a known length");
            }
        }
    }
}

/// The numbers below this take at most two bytes.
const SHORT: u64 = 1 << 14;

/// A short number as a varint of two bytes, even if one would do.
#[inline(always)]
fn two_bytes(number: u64) -> u32 {
    number.wrapping_add(number & 0x3f80) as u32 | 0x80
}

/// The bytes of an enter and how many of them count, if its numbers are small, as in any dense trace.
#[inline(always)]
pub fn short_enter(delay: u64, node: u32) -> Option<([u8; 4], usize)> {
    let (tail, length) = match u64::from(node) {
        ..0x80 => (node, 1),
        node @ ..SHORT => (two_bytes(node), 2),
        _ => return None,
    };
    let head = delay << 1;
    let (narrow, wide) = ((head as u32 | tail << 8, 1 + length), (two_bytes(head) | tail << 16, 2 + length));
    let (word, length) = std::hint::select_unpredictable(head < 0x80, narrow, wide);
    (delay < SHORT / 2).then_some((word.to_le_bytes(), length))
}

/// Like [`short_enter`], for a leave. Hardly a visit is so short that its leave would fit into one byte.
#[inline(always)]
pub fn short_leave(delay: u64) -> Option<([u8; 2], usize)> {
    (delay < SHORT / 2).then_some(((two_bytes(delay << 1 | 1) as u16).to_le_bytes(), 2))
}

struct Put<F>(F);

impl<F: FnMut(u8)> Extend<u8> for Put<F> {
    fn extend<I: IntoIterator<Item = u8>>(&mut self, bytes: I) {
        bytes.into_iter().for_each(&mut self.0);
    }
}

/// Decodes one block, and calls `visit` with the thread, the time in ticks and each event but the switches.
pub(crate) fn decode<E: From<Error>>(
    mut bytes: &[u8],
    mut visit: impl FnMut(u32, u64, Event<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let (mut owner, mut now) = (None, 0u64);
    while !bytes.is_empty() {
        let head: u64 = take_number(&mut bytes)?;
        now = now.wrapping_add(head >> 1);
        let event = match head & 1 {
            1 => Event::Leave,
            _ => match take_number(&mut bytes)? {
                0 => Event::Note(take(&mut bytes)?),
                node => Event::Enter(node),
            },
        };
        match event {
            Event::Note(Note::Switch { thread, time }) => (owner, now) = (Some(thread), time),
            event => visit(owner.ok_or(Error::Damaged("a log has no thread"))?, now, event)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn events_read_back(steps in prop::collection::vec((0..1u64 << 50, 0..3u8, 1..u32::MAX), 0..50)) {
            let mut bytes = Vec::new();
            Event::Note(Note::Switch { thread: 7, time: 100 }).encode(0, |byte| bytes.push(byte));
            let (mut now, mut written) = (100, Vec::new());
            for (delay, kind, id) in steps {
                let event = [Event::Enter(id), Event::Leave, Event::Note(Note::Push(id, b"value"))][kind as usize].clone();
                event.encode(delay, |byte| bytes.push(byte));
                now += delay;
                written.push(format!("7 {now} {event:?}"));
            }
            let mut read = Vec::new();
            decode(&bytes, |thread, time, event| {
                read.push(format!("{thread} {time} {event:?}"));
                Ok::<_, Error>(())
            })?;
            prop_assert_eq!(read, written);
        }
    }

    #[test]
    fn the_short_forms_read_back() {
        for (delay, node) in
            [0, 63, 64, 8191].into_iter().flat_map(|delay| [1, 127, 128, 16383].map(|node| (delay, node)))
        {
            let ((enter, enter_length), (leave, leave_length)) =
                (short_enter(delay, node).unwrap(), short_leave(delay).unwrap());
            let mut bytes = Vec::new();
            Event::Note(Note::Switch { thread: 7, time: 0 }).encode(0, |byte| bytes.push(byte));
            bytes.extend(enter[..enter_length].iter().chain(&leave[..leave_length]));
            let mut read = Vec::new();
            decode(&bytes, |_, time, event| {
                read.push(format!("{time} {event:?}"));
                Ok::<_, Error>(())
            })
            .unwrap();
            assert_eq!(read, [format!("{delay} Enter({node})"), format!("{} Leave", 2 * delay)]);
        }
        assert_eq!((short_enter(8192, 1), short_enter(0, 16384), short_leave(8192)), (None, None, None));
    }
}
