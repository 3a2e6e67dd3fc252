//! Programs with ranks and threads, and what hodo measures in them without annotations.

#[path = "../support/mod.rs"]
mod support;

mod adiak;
mod caliper;
mod caliper_query;
mod findings;
mod hooked;
mod io;
mod kokkos;
mod launch;
mod malloc;
mod mpi;
mod mpi_caliper;
mod openmp;
mod pthread;
mod report;
mod report_parts;
mod workers;

use std::path::PathBuf;

use crate::support::repository;

fn source(name: &str) -> PathBuf {
    repository("tests/parallel/programs").join(name)
}
