//! Whether the numbers in a record or an event refer to what the part has so far.

use super::Part;
use crate::Error;
use crate::error::require;
use crate::log::{Event, Note};
use crate::record::{Cell, Code, Entry, Record, Subject};

pub(crate) fn within<T>(index: u32, list: &[T]) -> Result<(), Error> {
    require((index as usize) < list.len(), "an entry refers to something that does not exist")
}

impl Part {
    fn check_entries(&self, entries: &[Entry]) -> Result<(), Error> {
        entries.iter().try_for_each(|entry| within(entry.attribute, &self.attributes))
    }

    fn check_code(&self, code: Option<Code>) -> Result<(), Error> {
        code.and_then(|code| code.module).map_or(Ok(()), |module| within(module, &self.modules))
    }

    #[inline(always)]
    pub(super) fn check_node(&self, parent: u32, attribute: u32) -> Result<(), Error> {
        within(parent, &self.nodes)?;
        within(attribute, &self.attributes)
    }

    #[inline(always)]
    pub(super) fn check_cell(&self, cell: &Cell) -> Result<(), Error> {
        within(cell.thread, &self.threads)?;
        within(cell.epoch, &self.epochs)?;
        within(cell.node.max(cell.tags), &self.nodes)?;
        let metrics = self.epochs[cell.epoch as usize].counters.len() + 1;
        require(cell.spreads == 0 || cell.spreads as usize == metrics, "a cell does not fit its epoch")
    }

    pub(super) fn check(&self, record: &Record) -> Result<(), Error> {
        match record {
            Record::Attribute(attribute) => self.check_entries(&attribute.metadata),
            Record::Metadata(entry) => within(entry.attribute, &self.attributes),
            Record::Changing(place) => within(place.attribute, &self.attributes),
            Record::Node(node) => self.check_node(node.parent, node.entry.attribute),
            Record::ThreadEnd(end) => within(end.thread, &self.threads),
            Record::ThreadName(thread, _) => within(*thread, &self.threads),
            Record::Tally(cell, Subject::Visits(id) | Subject::Amounts(id)) => {
                within(*id, &self.attributes).and(self.check_cell(cell))
            }
            Record::Cell(cell) | Record::Tally(cell, Subject::SentTo(_) | Subject::Detached) => self.check_cell(cell),
            Record::Gpu(record) => self.gpu.check(record, self),
            Record::Total(total) => within(total.counter, &self.counters),
            Record::Sensor(sensor) => within(sensor.counter, &self.counters),
            Record::Frame(frame) => within(frame.parent, &self.frames).and(self.check_code(frame.code)),
            Record::TaskChange(change) => within(change.task, &self.tasks),
            Record::Sample(sample) => within(sample.task, &self.tasks).and(within(sample.frame, &self.frames)),
            Record::Symbol(symbol) => {
                let mut texts = symbol.locations.iter().flat_map(|at| [Some(at.function), at.file]).flatten();
                texts.try_for_each(|text| within(text, &self.texts)).and(self.check_code(Some(symbol.code)))
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub(super) fn check_event(&self, thread: u32, event: &Event<'_>) -> Result<(), Error> {
        within(thread, &self.threads)?;
        match event {
            Event::Enter(node) | Event::Note(Note::Resume(node)) => within(*node, &self.nodes),
            Event::Note(Note::Push(id, _) | Note::Set(id, _) | Note::Pop(id)) => within(*id, &self.attributes),
            Event::Note(Note::Context(entries) | Note::Mark(entries)) => self.check_entries(entries),
            Event::Note(Note::Counts(epoch, _)) => within(*epoch, &self.epochs),
            Event::Note(Note::Detached(it)) => within(it.thread, &self.threads).and(within(it.node, &self.nodes)),
            Event::Leave | Event::Note(Note::Switch { .. } | Note::Suspend | Note::Message(_)) => Ok(()),
        }
    }
}
