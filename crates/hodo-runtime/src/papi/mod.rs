//! PAPI's interfaces, as a face on `hodo-counters`. `<papi.h>` describes the functions.
//!
//! Each is exported as `hodo_NAME`; the generated `libpapi` offers it as `NAME`. An event set is claimed before the
//! library's lock is taken, never after. Starting, reading and stopping an open set do not take that lock.

mod clocks;
mod components;
mod counters;
mod entry;
mod error;
mod events;
mod fortran;
mod high_level;
mod library;
mod locks;
mod options;
mod overflow;
mod pointers;
mod rates;
mod sets;
mod system;
mod threads;
mod version;

pub use high_level::save_at_exit;
