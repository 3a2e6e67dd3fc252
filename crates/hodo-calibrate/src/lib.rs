//! Shows what an event really counts, by counting it over kernels whose work is known.
//!
//! `kernels` holds the machine code and `meter` counts it. `suites` writes the files of PAPI's Counter Analysis
//! Toolkit (CAT). `matching` says what the counts mean, and knows nothing of counters.

mod caches;
mod cli;
mod collect;
mod events;
mod kernels;
mod machine;
mod matching;
mod meter;
mod presets;
mod probes;
mod report;
mod suites;
#[cfg(test)]
mod tests;
mod typed;

pub use cli::{Args, with_double_dashes};
pub use collect::{Outcome, Writer};

/// Why a calibration failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// One event cannot be counted. The others go on.
    #[error(transparent)]
    Event(#[from] hodo_counters::Error),
    /// The input, the output or the machine stops the whole run.
    #[error("{0}")]
    Setup(String),
}

type Result<T> = std::result::Result<T, Error>;
