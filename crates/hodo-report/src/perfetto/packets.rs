//! Writes packets. Each thread has a sequence of its own, whose packets name no track and count time from the one before.

use std::io::{self, Write};

use hodo_query::profile::Interner;

use super::fields::{argument, clock, defaults, event, interned, packet, snapshot, trace, track};
use super::wire::Wire;

const BUFFER_BYTES: usize = 256 << 10;

/// A track's identity in the trace.
pub type Uuid = u64;

/// An event's name and category, as numbers of texts.
#[derive(Clone, Copy, PartialEq)]
pub struct Label {
    pub name: usize,
    pub category: usize,
}

/// Where an event goes.
#[derive(Clone, Copy)]
pub enum Place {
    /// To the track of the sequence that has this number.
    Sequence(usize),
    /// To any track, through the shared sequence.
    Track(Uuid),
}

#[derive(Default)]
struct Sequence {
    latest_ns: u64,
    /// A bit for each text that it has defined as a name, and likewise as a category.
    defined: [Vec<u64>; 2],
}

pub struct Packets<'a> {
    out: &'a mut dyn Write,
    wire: Wire,
    /// Number 0 is no text, since Perfetto keeps that id for itself.
    texts: Interner<&'a str>,
    /// The first is the shared one.
    sequences: Vec<Sequence>,
    tracks: Uuid,
}

/// Sets a bit, and says whether it was clear.
#[inline(always)]
fn is_new(bits: &mut Vec<u64>, index: usize) -> bool {
    let (word, bit) = (index / 64, 1 << (index % 64));
    if word >= bits.len() {
        bits.resize(word + 1, 0);
    }
    let was_clear = bits[word] & bit == 0;
    bits[word] |= bit;
    was_clear
}

fn put_clock(wire: &mut Wire, id: u64, ns: u64) {
    wire.message(snapshot::CLOCKS, |it| {
        it.number(clock::ID, id)
            .number(clock::TIMESTAMP, ns)
            .number(clock::IS_INCREMENTAL, (id == clock::OF_SEQUENCE).into());
    });
}

impl Wire {
    /// Adds an argument to an event. `value` writes one of the fields in [`argument`].
    pub fn argument(&mut self, name: &str, value: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.message(event::ARGUMENTS, |it| _ = value(it.text(argument::NAME, name)))
    }
}

impl<'a> Packets<'a> {
    /// Time 0 is `start_unix_ns`.
    pub fn start(out: &'a mut dyn Write, start_unix_ns: u64) -> io::Result<Self> {
        let (texts, sequences) = (Interner::with_root(""), vec![Sequence::default()]);
        let mut packets = Self { out, wire: Wire::default(), texts, sequences, tracks: 0 };
        packets.packet(0, |it| {
            it.number(packet::FLAGS, packet::STATE_CLEARED).message(packet::CLOCK_SNAPSHOT, |it| {
                put_clock(it, clock::BOOTTIME, 0);
                put_clock(it, clock::REALTIME, start_unix_ns);
            });
        })?;
        packets.describe(0, |it| _ = it.number(track::PROCESS_ORDERING, track::EXPLICIT_ORDER))?;
        Ok(packets)
    }

    pub fn label(&mut self, category: &'a str, name: &'a str) -> Label {
        Label { category: self.texts.number(category), name: self.texts.number(name) }
    }

    #[inline(always)]
    fn packet(&mut self, sequence: usize, content: impl FnOnce(&mut Wire)) -> io::Result<()> {
        self.wire.message(trace::PACKET, |it| content(it.number(packet::SEQUENCE, sequence as u64 + 1)));
        if self.wire.0.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    #[cold]
    pub fn flush(&mut self) -> io::Result<()> {
        self.out.write_all(&self.wire.0).map(|()| self.wire.0.clear())
    }

    fn describe(&mut self, uuid: Uuid, content: impl FnOnce(&mut Wire)) -> io::Result<()> {
        self.packet(0, |it| _ = it.message(packet::TRACK, |it| content(it.number(track::UUID, uuid))))
    }

    /// Makes a track. `content` adds to its descriptor.
    pub fn track(&mut self, content: impl FnOnce(&mut Wire)) -> io::Result<Uuid> {
        self.tracks += 1;
        self.describe(self.tracks, content).map(|()| self.tracks)
    }

    /// Makes a track under another. Perfetto shows those with the same parent and name as one.
    pub fn child_track(&mut self, parent: Uuid, name: &str) -> io::Result<Uuid> {
        self.track(|it| _ = it.number(track::PARENT, parent).text(track::NAME, name))
    }

    /// Starts a sequence for this track.
    pub fn sequence(&mut self, uuid: Uuid) -> io::Result<Place> {
        let number = self.sequences.len();
        self.sequences.push(Sequence::default());
        self.packet(number, |it| {
            it.number(packet::FLAGS, packet::STATE_CLEARED);
            it.message(packet::DEFAULTS, |it| {
                it.number(defaults::CLOCK, clock::OF_SEQUENCE)
                    .message(defaults::EVENT, |it| _ = it.number(event::TRACK, uuid));
            });
            it.message(packet::CLOCK_SNAPSHOT, |it| {
                put_clock(it, clock::BOOTTIME, 0);
                put_clock(it, clock::OF_SEQUENCE, 0);
            });
        })?;
        Ok(Place::Sequence(number))
    }

    #[cold]
    fn define(&mut self, sequence: usize, field: u32, number: usize) -> io::Result<()> {
        let text = self.texts.items[number];
        self.packet(sequence, |it| {
            it.message(packet::INTERNED, |it| {
                it.message(field, |it| _ = it.number(interned::ID, number as u64).text(interned::TEXT, text));
            });
        })
    }

    /// Writes an event of one of the types in [`event`]. `more` adds to it.
    #[inline(always)]
    pub fn event(
        &mut self,
        (place, ns): (Place, u64),
        kind: u64,
        label: Option<Label>,
        more: impl FnOnce(&mut Wire),
    ) -> io::Result<()> {
        let number = if let Place::Sequence(number) = place { number } else { 0 };
        if let Some(Label { name, category }) = label {
            if is_new(&mut self.sequences[number].defined[0], name) {
                self.define(number, interned::NAMES, name)?;
            }
            if is_new(&mut self.sequences[number].defined[1], category) {
                self.define(number, interned::CATEGORIES, category)?;
            }
        }
        let (ns, latest_ns) = (ns.min(i64::MAX as u64), &mut self.sequences[number].latest_ns);
        let delay = ns.checked_sub(*latest_ns);
        *latest_ns = ns.max(*latest_ns);
        self.packet(number, |it| {
            match (place, delay) {
                (Place::Track(_), _) => it.number(packet::TIMESTAMP, ns),
                (Place::Sequence(_), Some(delay)) => it.number(packet::TIMESTAMP, delay),
                (Place::Sequence(_), None) => it.number(packet::TIMESTAMP, ns).number(packet::CLOCK, clock::BOOTTIME),
            };
            it.message(packet::EVENT, |it| {
                it.number(event::TYPE, kind);
                if let Place::Track(uuid) = place {
                    it.number(event::TRACK, uuid);
                }
                if let Some(Label { name, category }) = label {
                    it.number(event::NAME_ID, name as u64).number(event::CATEGORY_ID, category as u64);
                }
                more(it);
            });
        })
    }

    /// Ends the innermost slice of a track.
    pub fn end(&mut self, uuid: Uuid, ns: u64) -> io::Result<()> {
        self.event((Place::Track(uuid), ns), event::END, None, |_| {})
    }
}
