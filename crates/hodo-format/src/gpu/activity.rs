//! The GPU records of one part, checked, with the words that they point at.

use std::collections::BTreeMap;

use super::{Device, Key, Logged, Record, Stream, busy, cell, log, losses};
use crate::cells::CellReader;
use crate::error::require;
use crate::part::within;
use crate::scan::Payload;
use crate::{Error, Part, Source};

/// See [`Part::gpu`].
#[derive(Debug, Default)]
pub struct Activity {
    /// The devices that did something.
    pub devices: BTreeMap<Device, Busy>,
    /// The models of these, and perhaps of others.
    pub models: BTreeMap<Device, String>,
    /// The streams.
    pub streams: Vec<Stream>,
    /// The names, as the vendor gave them.
    pub names: Vec<Vec<u8>>,
    /// The cells. In a part that is being written, the latest may have counted nothing yet.
    pub cells: Vec<(Key, Totals)>,
    /// How many records the vendors dropped, by cause.
    pub dropped: BTreeMap<String, u64>,
    /// What the recorder did not keep.
    pub losses: Losses,
    lines: Vec<(Line, u64)>,
    pub(crate) logs: Vec<Payload>,
}

#[derive(Clone, Copy, Debug)]
enum Line {
    Losses,
    Busy(Device),
    Cell(usize),
}

/// See [`busy`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Busy {
    /// For how long at least one operation ran, or a lower bound.
    pub sure_ns: u64,
    /// How much longer that may have been.
    pub doubt_ns: u64,
    /// The earliest start and the latest end.
    pub span_ns: Option<(u64, u64)>,
}

/// See [`losses`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the words carry the descriptions")]
pub struct Losses {
    pub untimed: u64,
    pub reversed: u64,
    pub unstored: u64,
    pub unlogged: u64,
}

/// A summary of some operations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// How many there were.
    pub count: u64,
    /// The sum of their lengths.
    pub total_ns: u64,
    /// The shortest.
    pub shortest_ns: u64,
    /// The longest.
    pub longest_ns: u64,
    /// The bytes that they moved or set.
    pub bytes: u64,
    /// The fewest bytes of one whose size is known.
    pub smallest_bytes: u64,
    /// The most.
    pub largest_bytes: u64,
    /// How many of them had a known size.
    pub sized: u64,
    /// The sum of the lengths of those.
    pub sized_ns: u64,
}

impl Totals {
    /// Takes in further operations.
    pub fn add(&mut self, more: &Self) {
        if more.count > 0 {
            *self = Self {
                count: self.count.saturating_add(more.count),
                total_ns: self.total_ns.saturating_add(more.total_ns),
                shortest_ns: if self.count == 0 { more.shortest_ns } else { self.shortest_ns.min(more.shortest_ns) },
                longest_ns: self.longest_ns.max(more.longest_ns),
                bytes: self.bytes.saturating_add(more.bytes),
                smallest_bytes: [self.smallest_bytes, more.smallest_bytes]
                    .into_iter()
                    .filter(|&it| it > 0)
                    .min()
                    .unwrap_or(0),
                largest_bytes: self.largest_bytes.max(more.largest_bytes),
                sized: self.sized.saturating_add(more.sized),
                sized_ns: self.sized_ns.saturating_add(more.sized_ns),
            };
        }
    }

    /// The sum of the lengths in seconds.
    pub fn seconds(&self) -> f64 {
        self.total_ns as f64 / 1e9
    }

    /// The bytes per second of those whose size is known.
    pub fn bandwidth(&self) -> Option<f64> {
        (self.sized_ns > 0).then(|| self.bytes as f64 * 1e9 / self.sized_ns as f64)
    }
}

impl Activity {
    /// Whether no adapter has said anything.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.models.is_empty() && self.dropped.is_empty()
    }

    /// Why operations are missing from the cells, and how many.
    pub fn lost(&self) -> impl Iterator<Item = (&str, u64)> {
        let own = [
            ("the vendor's library gave them no times", self.losses.untimed),
            ("they ended before they began", self.losses.reversed),
            ("the recording had no room for them", self.losses.unstored),
        ];
        self.dropped.iter().map(|(cause, &count)| (&**cause, count)).chain(own).filter(|&(_, count)| count > 0)
    }

    pub(crate) fn check(&self, record: &Record, part: &Part) -> Result<(), Error> {
        match record {
            Record::Stream(stream) => require(self.devices.contains_key(&stream.device), "a stream has no device"),
            Record::Cell(key, _) => {
                if let Some(site) = key.site {
                    within(site.thread, &part.threads)?;
                    within(site.node.max(site.tags), &part.nodes)?;
                }
                within(key.stream, &self.streams)
                    .and(within(key.name, &self.names))
                    .and(within(key.epoch, &part.epochs))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn add(&mut self, record: Record) {
        match record {
            Record::Losses(offset) => self.lines.push((Line::Losses, offset)),
            Record::Device(device, offset) => {
                self.devices.insert(device, Busy::default());
                self.lines.push((Line::Busy(device), offset));
            }
            Record::Model(device, model) => _ = self.models.insert(device, model),
            Record::Stream(stream) => self.streams.push(stream),
            Record::Name(name) => self.names.push(name),
            Record::Cell(key, offset) => {
                self.lines.push((Line::Cell(self.cells.len()), offset));
                self.cells.push((key, Totals::default()));
            }
            Record::Dropped(count, cause) => {
                let sum = self.dropped.entry(cause).or_default();
                *sum = sum.saturating_add(count);
            }
        }
    }

    pub(crate) fn read_words(&mut self, reader: &mut CellReader<'_>) -> Result<(), Error> {
        for &(line, offset) in &self.lines {
            let words = reader.line(offset)?;
            match line {
                Line::Losses => {
                    self.losses = Losses {
                        untimed: words[losses::UNTIMED],
                        reversed: words[losses::REVERSED],
                        unstored: words[losses::UNSTORED],
                        unlogged: words[losses::UNLOGGED],
                    };
                }
                Line::Busy(device) => {
                    let span_ns =
                        Some((!words[busy::INVERTED_FIRST], words[busy::LAST])).filter(|(from, to)| from <= to);
                    self.devices
                        .insert(device, Busy { sure_ns: words[busy::SURE], doubt_ns: words[busy::DOUBT], span_ns });
                }
                Line::Cell(index) if words[cell::COUNT] > 0 => {
                    let if_sized = |word| if words[cell::BYTES] > 0 { word } else { 0 };
                    self.cells[index].1 = Totals {
                        count: words[cell::COUNT],
                        total_ns: words[cell::TOTAL],
                        shortest_ns: !words[cell::TOTAL + 1],
                        longest_ns: words[cell::TOTAL + 2],
                        bytes: words[cell::BYTES],
                        smallest_bytes: if_sized(!words[cell::BYTES + 1]),
                        largest_bytes: words[cell::BYTES + 2],
                        sized: if_sized(words[cell::COUNT]),
                        sized_ns: if_sized(words[cell::TOTAL]),
                    };
                }
                Line::Cell(_) => {}
            }
        }
        Ok(())
    }

    pub(crate) fn read_log<E: From<Error>>(
        &self,
        source: &dyn Source,
        mut visit: impl FnMut(&Key, Logged) -> Result<(), E>,
    ) -> Result<(), E> {
        for payload in &self.logs {
            log::decode(&payload.read(source).map_err(Error::from)?, |logged| {
                within(logged.cell, &self.cells)?;
                visit(&self.cells[logged.cell as usize].0, logged)
            })?;
        }
        Ok(())
    }
}
