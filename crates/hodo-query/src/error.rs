//! What can go wrong between a query's text and its output.

use std::io;

use hodo_text::printable;

use crate::ParseError;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a query failed. Each message is complete: it includes its cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The query is not valid CalQL.
    #[error("{0}")]
    Query(#[from] ParseError),
    /// A file could not be opened, read or created.
    #[error("{}: {cause}", printable(name))]
    File {
        /// The file as the user named it.
        name: String,
        /// What the system answered.
        cause: io::Error,
    },
    /// An input is damaged, cut short, or in another format.
    #[error("{}:{line}: {}", printable(name), printable(problem))]
    Malformed {
        /// The file as the user named it.
        name: String,
        /// The first bad line, counted from 1.
        line: u64,
        /// What is wrong with that line.
        problem: String,
    },
    /// A recording cannot be read.
    #[error("{}", printable(.0))]
    Recording(String),
    /// The result could not be written.
    #[error("cannot write the result: {0}")]
    Write(io::Error),
    /// Rows that do not fit in memory could not be kept on disk.
    #[error("cannot keep rows in a temporary file (TMPDIR chooses its place): {0}")]
    Spill(io::Error),
    /// Another rank failed with this message, or cannot be reached.
    #[error("{}", printable(.0))]
    Ranks(String),
    /// An option is wrong or unsupported.
    #[error("{0}")]
    Usage(String),
}
