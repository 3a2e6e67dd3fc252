//! MPI's calls, from any language and any library.
//!
//! Only C functions are hooked. Every Fortran binding is a library that calls them, some as `MPI_` and some as `PMPI_`,
//! so both names are hooked, and a call inside another is not the program's.

mod call;
mod collective;
mod communicators;
mod completion;
mod hooks;
mod job;
mod life_cycle;
mod messages;
mod one_sided;
mod rendezvous;
mod requests;
mod snapshots;
mod stubs;
mod table;
mod traffic;
mod unseen;

pub use hooks::{are_in_use, measure as start};
pub use life_cycle::on_finalize;
pub use snapshots::{begin_pattern, end_pattern, serve};
pub use unseen::warn_of_unseen_calls;

// No lock here is held across a call of MPI, which has locks of its own.
use super::lock;
