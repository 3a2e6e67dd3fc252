//! Feeds files into a query, choosing a reader for each.

use std::io::Read;
use std::path::Path;

use crate::workers::Workers;
use crate::{Error, Query, Result, cali, recording};

/// One kind of input. A new kind is a module that offers one of these, and a place in [`READERS`].
pub(crate) struct Reader {
    pub(crate) accepts: fn(&Path) -> bool,
    /// Pushes all rows, sets the globals, and reports the bytes it has read to the query's progress.
    pub(crate) read: fn(&Path, &mut Query<'_>, &mut Inputs) -> Result<()>,
}

/// The first that accepts a path reads it. `.cali` files may have any name, so that reader comes last.
const READERS: &[Reader] = &[recording::READER, cali::READER];

/// Reads inputs into queries, and keeps the threads and the warnings between them.
pub struct Inputs {
    pub(crate) workers: Workers,
    pub(crate) warnings: Vec<String>,
}

impl Default for Inputs {
    /// Reads on the calling thread.
    fn default() -> Self {
        Self { workers: Workers::new(1), warnings: Vec::new() }
    }
}

impl Inputs {
    /// Reads each input on up to `threads` threads. The result does not depend on their number.
    #[cfg(feature = "parallel")]
    pub fn with_threads(threads: usize) -> Self {
        Self { workers: Workers::new(threads), warnings: Vec::new() }
    }

    /// Reads an input of any known kind; `-` is standard input.
    pub fn read(&mut self, path: &Path, query: &mut Query<'_>) -> Result<()> {
        if path == Path::new("-") {
            return self.read_cali("stdin", &mut std::io::stdin().lock(), query);
        }
        let reader = READERS.iter().find(|reader| (reader.accepts)(path));
        let unknown = || Error::Usage(format!("{}: not an input that a query can read", path.display()));
        (reader.ok_or_else(unknown)?.read)(path, query, self)
    }

    /// Reads `.cali` text; `name` stands for it in messages.
    pub fn read_cali(&mut self, name: &str, text: &mut dyn Read, query: &mut Query<'_>) -> Result<()> {
        cali::read(name, text, query, self)
    }

    /// What was doubtful about the inputs so far.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
