//! Counts operations in the part's cells. Only what is new takes the process's lock.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use foldhash::HashMap;
use hodo_format::gpu::{Device, Key, Logged, MOST_STREAMS, Record, Stream, busy, cell, losses};
use hodo_format::layout::{LINE_WORDS, header};

use super::log::Log;
use super::union::Union;
use super::{FORKS, Operation};
use crate::current::with_process;
use crate::thread::{add, spread};

type Line = &'static [AtomicU64; LINE_WORDS];

#[derive(Clone, Copy)]
struct Epoch {
    start_ns: u64,
    active: bool,
    traced: bool,
}

#[derive(Default)]
pub struct Ledger {
    epochs: Vec<Epoch>,
    losses: Option<Line>,
    devices: Vec<(Device, Line, Union)>,
    /// Each stream's number, and its device's place in `devices`.
    streams: HashMap<Stream, (u32, usize)>,
    names: HashMap<Box<[u8]>, u32>,
    /// By key, and whether their operations have a size.
    cells: HashMap<(Key, bool), (u32, Line)>,
    log: Log,
}

#[cold]
fn append(record: Record) -> Option<()> {
    with_process(|process| process.append(&record.into()).ok())?
}

/// A new line of words, which `describe` makes known by its offset.
#[cold]
fn new_line(describe: impl FnOnce(u64) -> Record) -> Option<Line> {
    with_process(|process| {
        let (offset, words) = process.store().ok()?.words(LINE_WORDS).ok()?;
        process.append(&describe(offset).into()).ok()?;
        words.first_chunk()
    })?
}

impl Ledger {
    /// Takes up the epochs that have begun.
    pub fn catch_up(&mut self) {
        with_process(|process| {
            if self.epochs.len() < process.epochs.len() {
                let now = crate::clock::Ticker::get().pair();
                process.calibrate();
                let clock = process.store().map(|store| store.calibration()).unwrap_or_default();
                let ago_ns = |ticks| clock.length_ns(now.ticks.saturating_sub(ticks)) as u64;
                self.epochs.extend(process.epochs[self.epochs.len()..].iter().map(|epoch| Epoch {
                    start_ns: now.ns.saturating_sub(ago_ns(epoch.start)),
                    active: epoch.demand.active(),
                    traced: epoch.demand.trace,
                }));
            }
            self.log.resolution_ns = process.resolution_ns();
        });
        self.losses = self.losses.or_else(|| new_line(Record::Losses));
    }

    #[inline]
    pub fn add(&mut self, operation: &Operation<'_>) {
        if let Err(cause) = self.count(operation) {
            match self.losses {
                Some(line) => add(&line[cause], 1),
                None => _ = with_process(|process| process.count_loss(header::LOST_RECORDS)),
            }
        }
    }

    /// Fails with one of the words in [`losses`].
    #[inline]
    fn count(&mut self, operation: &Operation<'_>) -> Result<(), usize> {
        let &Operation { kind, start_ns, end_ns, bytes, .. } = operation;
        if start_ns == 0 || end_ns == 0 {
            return Err(losses::UNTIMED);
        }
        let length = end_ns.checked_sub(start_ns).ok_or(losses::REVERSED)?;
        let launch = operation.launch.filter(|launch| launch.forks == FORKS.load(Relaxed));
        let epoch = launch.map_or_else(|| self.epoch_at(start_ns), |launch| launch.epoch);
        if epoch as usize >= self.epochs.len() {
            self.catch_up();
        }
        let Epoch { active, traced, .. } = *self.epochs.get(epoch as usize).ok_or(losses::UNSTORED)?;
        if !active {
            return Ok(());
        }

        let (stream, device) = self.stream(operation.device, operation.stream).ok_or(losses::UNSTORED)?;
        self.occupy(device, start_ns, end_ns);
        let name = self.name(operation.name).ok_or(losses::UNSTORED)?;
        let key = (Key { stream, site: launch.map(|launch| launch.site), epoch, kind, name }, bytes > 0);
        let (cell, line) = self.cells.get(&key).copied().or_else(|| self.add_cell(key)).ok_or(losses::UNSTORED)?;
        spread(&line[cell::TOTAL..], length);
        if bytes > 0 {
            spread(&line[cell::BYTES..], bytes);
        }
        line[cell::COUNT].store(line[cell::COUNT].load(Relaxed) + 1, Release);

        if traced || length >= self.log.resolution_ns {
            let launched = launch.map(|launch| launch.ticks);
            self.log.write(&Logged { cell, start_ns, end_ns, bytes, launched }).ok_or(losses::UNLOGGED)?;
        }
        Ok(())
    }

    fn epoch_at(&self, ns: u64) -> u32 {
        self.epochs.partition_point(|epoch| epoch.start_ns <= ns).saturating_sub(1) as u32
    }

    #[inline]
    fn occupy(&mut self, device: usize, start_ns: u64, end_ns: u64) {
        let (_, line, union) = &mut self.devices[device];
        union.add(start_ns, end_ns);
        line[busy::SURE].store(union.sure, Relaxed);
        line[busy::DOUBT].store(union.doubt, Relaxed);
        for (word, candidate) in [(busy::INVERTED_FIRST, !start_ns), (busy::LAST, end_ns)] {
            line[word].store(line[word].load(Relaxed).max(candidate), Relaxed);
        }
    }

    #[inline]
    fn stream(&mut self, device: Device, id: u64) -> Option<(u32, usize)> {
        self.streams.get(&Stream { device, id: Some(id) }).copied().or_else(|| self.add_stream(device, id))
    }

    #[cold]
    fn add_stream(&mut self, device: Device, id: u64) -> Option<(u32, usize)> {
        let stream = Stream { device, id: Some(id).filter(|_| self.streams.len() < MOST_STREAMS) };
        if let Some(&known) = self.streams.get(&stream) {
            return Some(known);
        }
        let place = self.devices.iter().position(|(known, ..)| *known == device).unwrap_or(self.devices.len());
        if place == self.devices.len() {
            self.devices.push((device, new_line(|offset| Record::Device(device, offset))?, Union::default()));
        }
        append(Record::Stream(stream))?;
        let numbers = (self.streams.len() as u32, place);
        Some(*self.streams.entry(stream).or_insert(numbers))
    }

    #[inline]
    fn name(&mut self, name: &[u8]) -> Option<u32> {
        self.names.get(name).copied().or_else(|| {
            append(Record::Name(name.into()))?;
            let number = self.names.len() as u32;
            Some(*self.names.entry(name.into()).or_insert(number))
        })
    }

    #[cold]
    fn add_cell(&mut self, key: (Key, bool)) -> Option<(u32, Line)> {
        let cell = (self.cells.len() as u32, new_line(|offset| Record::Cell(key.0, offset))?);
        Some(*self.cells.entry(key).or_insert(cell))
    }
}
