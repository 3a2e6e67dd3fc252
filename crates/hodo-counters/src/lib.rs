//! Counts events.
//!
//! A [`Component`] is one source of events. The [`Catalog`] holds them all and finds an [`Event`] by its name.
//! Opening events gives a [`Reader`] of running totals; a [`Set`] turns those into counts since a start.

mod catalog;
mod component;
mod components;
mod core_counters;
mod disabled;
mod error;
mod event;
mod files;
pub mod gpus;
mod mixed;
pub mod presets;
pub mod recording;
mod set;
mod sysfs;
mod sysroot;

pub use catalog::Catalog;
pub use component::{Component, Domain, Options, Overflow, Reader, Reading, Target};
pub use components::perf_event::{split_names, trigger};
pub use components::sysdetect::hardware;
pub use core_counters::CoreCounters;
pub use error::{Error, ErrorKind, Result};
pub use event::{Event, Kind, Scope, Term};
pub use set::Set;
pub use sysroot::Sysroot;
