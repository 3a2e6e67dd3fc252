//! Merges the queries of many ranks into the root's.
//!
//! A rank sends its partial result as `.cali` text, in pieces, so that no rank holds more than its own query does. The
//! last byte of a message says what it is. Whatever fails, each rank reads its children's messages to the end and
//! sends a last one, so that none waits for ever.

use std::io::{self, Cursor, Read};

use super::Query;
use crate::cali::CaliWriter;
use crate::format::RowFormat;
use crate::{Error, Ranks, Result, Table};

const PIECE_BYTES: usize = 1 << 20;

/// A piece of text, which others follow.
const MORE: u8 = 0;
/// The last piece.
const LAST: u8 = 1;
/// Why there is no more.
const FAILED: u8 = 2;

/// The text that one rank sends.
struct Inbox<'a> {
    ranks: &'a Ranks,
    from: u32,
    piece: Cursor<Vec<u8>>,
    end: Option<Result<()>>,
}

impl Inbox<'_> {
    fn fetch(&mut self) {
        let mut message = match self.ranks.receive(self.from) {
            Ok(message) => message,
            Err(error) => return self.end = Some(Err(error)),
        };
        match message.pop() {
            Some(MORE) => {}
            Some(LAST) => self.end = Some(Ok(())),
            _ => return self.end = Some(Err(Error::Ranks(String::from_utf8_lossy(&message).into()))),
        }
        self.piece = Cursor::new(message);
    }

    /// Discards the rest, and says how the sender fared.
    fn close(mut self) -> Result<()> {
        loop {
            match self.end {
                Some(end) => return end,
                None => self.fetch(),
            }
        }
    }
}

impl Read for Inbox<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.end.is_none() && self.piece.position() == self.piece.get_ref().len() as u64 {
            self.fetch();
        }
        self.piece.read(buffer)
    }
}

impl Query<'_> {
    /// Makes the root's query hold the rows of all ranks, in the order of the ranks, and leaves the others' empty.
    ///
    /// It is collective, and all queries must have one spec; a report's must come from [`super::Report::among`].
    /// `fed` says how pushing this rank's rows went. The root
    /// gets the error of the lowest rank that has one; the others get one only if they cannot reach the root.
    pub fn gather(&mut self, ranks: &Ranks, fed: Result<()>) -> Result<()> {
        let mut outcome = fed;
        for from in ranks.children() {
            let mut inbox = Inbox { ranks, from, piece: Cursor::default(), end: None };
            let partial = outcome.map(|()| Table::read_cali(&format!("the result of rank {from}"), &mut inbox));
            let sent = inbox.close();
            outcome = partial.and_then(|partial| sent.and(partial)).and_then(|partial| self.merge_partial(&partial));
        }
        let Some(parent) = ranks.parent() else { return outcome };
        let own = std::mem::replace(self, Query::new(&self.plan.spec));
        let post = |text: &str, kind| ranks.send(parent, &[text.as_bytes(), &[kind]].concat());
        let sent = outcome.and_then(|()| send(&own.into_partial()?, post));
        sent.or_else(|error| post(&error.to_string(), FAILED))
    }
}

fn send(partial: &Table, post: impl Fn(&str, u8) -> Result<()>) -> Result<()> {
    let (mut writer, mut text) = (CaliWriter::default(), String::new());
    // Also those that no row has any more: their order is that of the columns, and a query warns of unknown names.
    writer.define_attributes(&partial.context, &mut text);
    partial.for_each_row(|row| {
        writer.row(&partial.context, row, &mut text);
        if text.len() < PIECE_BYTES { Ok(()) } else { post(&std::mem::take(&mut text), MORE) }
    })?;
    writer.end(&partial.context, &mut text);
    post(&text, LAST)
}
