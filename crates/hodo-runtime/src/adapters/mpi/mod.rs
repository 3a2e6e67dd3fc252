//! MPI's calls, from any language and any library.
//!
//! Only C functions are hooked. Every Fortran binding is a library that calls them, some as `MPI_` and some as `PMPI_`,
//! so both names are hooked, and a call inside another is not the program's.

mod entry;
mod life_cycle;

#[allow(unused_imports, reason = "no channel reduces over ranks")]
pub use life_cycle::{on_finalize, watch_life_cycle};
