//! The bytes of a hodo recording: layout, encoding and checked reading.
//!
//! A recording is a directory of *parts*, files with one writer each. `docs/recording.md` describes them.
//! Everything here is safe code, and treats what it reads as untrusted.

pub mod adapters;
mod calibration;
mod cells;
pub mod changing;
pub mod counter;
pub mod directory;
mod encoding;
mod error;
mod frequent;
pub mod gpu;
pub mod layout;
pub mod log;
mod part;
pub mod processors;
pub mod record;
mod scan;
pub mod sensor;
pub mod timeline;

pub use calibration::Calibration;
pub use error::Error;
pub use part::{Losses, Part, Position, Spread, Statistics, ThreadHistory};
pub use scan::{Scanner, Source, read_words};
