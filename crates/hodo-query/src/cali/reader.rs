//! Streams a `.cali` file into a query, on all the threads it is given.
//!
//! For each batch of chunks, the calling thread reads the few lines that change the context. Workers then turn each
//! chunk's rows into a share, while the calling thread merges the previous batch's shares and reads the next batch.

use std::io::Read;

use hodo_text::printable;

use super::Problem;
use super::chunks::{Chunk, Chunker};
use super::definitions::Definitions;
use super::scanner::Scanner;
use crate::engine::{Collector, Plan, Share};
use crate::{Context, Error, Inputs, Query, Result};

/// Enough to even out the workers' loads; the cap bounds memory.
const CHUNKS_PER_THREAD: usize = 4;
const MOST_CHUNKS: usize = 16;

/// What became of a chunk.
struct Outcome {
    share: Share,
    /// The good lines.
    lines: u64,
    /// What is wrong with the line after them.
    problem: Option<Problem>,
}

pub(crate) fn read(name: &str, text: &mut dyn Read, query: &mut Query<'_>, inputs: &mut Inputs) -> Result<()> {
    let batch_size = match inputs.workers.threads() {
        1 => 1,
        threads => (CHUNKS_PER_THREAD * threads).min(MOST_CHUNKS),
    };
    let unreadable = |cause| Error::File { name: name.into(), cause };
    let mut chunker = Chunker::new(text);
    let mut definitions = Definitions::new(query.context_mut());
    let mut merger = Merger { name, lines: 0 };
    let mut has_globals = false;
    let mut outcomes: Vec<Outcome> = Vec::new();

    let mut batch = chunker.next_batch(batch_size).map_err(unreadable)?;
    while !batch.is_empty() {
        has_globals |= read_ahead(&mut batch, &mut definitions, query);
        let (context, plan, mut collector) = query.split();
        let groups = outcomes.last().map_or(0, |outcome| outcome.share.group_count());
        let (fresh, next) = inputs.workers.map_while(
            &batch,
            |chunk| read_rows(chunk, &definitions, context, plan, plan.new_share(groups)),
            || {
                merger.absorb(outcomes, &mut collector)?;
                chunker.next_batch(batch_size).map_err(unreadable)
            },
        );
        outcomes = fresh;
        query.progress().advance(batch.iter().map(|chunk| chunk.text.len() as u64).sum());
        chunker.recycle(std::mem::replace(&mut batch, next?));
    }
    merger.absorb(outcomes, &mut query.split().2)?;

    if merger.lines == 0 {
        return Err(Error::Malformed { name: name.into(), line: 1, problem: "the file is empty".into() });
    }
    if !has_globals {
        let (name, line) = (printable(name), merger.lines);
        inputs
            .warnings
            .push(format!("{name}:{line}: the file ends without its globals, so it may have been cut short"));
    }
    Ok(())
}

/// Reads the nodes and globals of a batch, and ends the batch at the first bad one. Returns whether there were globals.
fn read_ahead(batch: &mut Vec<Chunk>, definitions: &mut Definitions, query: &mut Query<'_>) -> bool {
    let mut has_globals = false;
    let bad_chunk = batch.iter_mut().position(|chunk| {
        // The query adds attributes and nodes of its own. Their ids order columns and sums, so they must not depend
        // on the size of a batch.
        query.catch_up();
        let context = query.context_mut();
        let mut searched = 0;
        // "node" and "globals" have an `o`; a row has none, except within text values.
        while let Some(found) = memchr::memchr(b'o', &chunk.text[searched..]) {
            let start = memchr::memrchr(b'\n', &chunk.text[..searched + found]).map_or(0, |end| end + 1);
            let offset = chunk.offset + start as u64;
            let mut line = Scanner::new(&chunk.text[start..]);
            let mut globals = Vec::new();
            let outcome = if line.eat(b"__rec=node") {
                definitions.read_node(&mut line, offset, context)
            } else if line.eat(b"__rec=globals") {
                has_globals = true;
                definitions.read_row(&mut line, offset, |_| true, &mut Vec::new(), &mut globals)
            } else {
                line.skip_line();
                Ok(())
            };
            searched = chunk.text.len() - line.remaining();
            if let Err(problem) = outcome {
                chunk.text.truncate(start);
                chunk.problem = Some(problem);
                return true;
            }
            globals.into_iter().for_each(|entry| context.add_global(entry));
        }
        false
    });
    batch.truncate(bad_chunk.map_or(batch.len(), |index| index + 1));
    has_globals
}

fn read_rows(chunk: &Chunk, definitions: &Definitions, context: &Context, plan: &Plan, mut share: Share) -> Outcome {
    let (mut row, mut attributes) = (Vec::new(), Vec::new());
    let mut text = Scanner::new(&chunk.text);
    let end = chunk.offset + chunk.text.len() as u64;
    let mut lines = 0;
    while text.remaining() > 0 {
        let offset = end - text.remaining() as u64;
        if text.eat(b"__rec=ctx") {
            match definitions.read_row(&mut text, offset, |id| plan.needs(id), &mut attributes, &mut row) {
                Ok(()) => plan.process(context, &mut row, &mut share),
                Err(problem) => return Outcome { share, lines, problem: Some(problem) },
            }
        } else if text.eat(b"__rec=node") || text.eat(b"__rec=globals") {
            text.skip_line();
        } else if !text.eat_blank_line() {
            let problem = text.expected("a .cali record (__rec=node, __rec=ctx or __rec=globals)");
            return Outcome { share, lines, problem: Some(problem) };
        }
        lines += 1;
    }
    Outcome { share, lines, problem: chunk.problem.clone() }
}

/// Hands shares to the query in the order of the file, up to the first bad line.
struct Merger<'a> {
    name: &'a str,
    lines: u64,
}

impl Merger<'_> {
    fn absorb(&mut self, outcomes: Vec<Outcome>, collector: &mut Collector<'_, '_>) -> Result<()> {
        for Outcome { share, lines, problem } in outcomes {
            self.lines += lines;
            if let Some(problem) = problem {
                return Err(Error::Malformed { name: self.name.into(), line: self.lines + 1, problem });
            }
            collector.absorb(&share)?;
        }
        Ok(())
    }
}
