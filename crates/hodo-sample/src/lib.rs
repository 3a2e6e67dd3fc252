//! Takes call stacks of running programs, unwinds them and names their frames.
//!
//! [`outside::Sampler`] watches child processes through perf_event, and [`inside::Sampler`] its own process through
//! timers. Both unwind each sample as it arrives and hand [`Event`]s to a [`Sink`]. [`symbols::Symbolizer`] later turns
//! the [`Frame`]s into names.

mod arch;
mod code;
mod elf_file;
mod event;
pub mod inside;
mod os;
pub mod outside;
mod procfs;
pub mod recording;
pub mod symbols;
mod unwind;

pub use event::{Event, Frame, Module, ModuleId, Sink};
pub use os::online_cpus;
