//! The command lines of `hodo query`, `cali-query` and `mpi-caliquery`.

mod cali_query;
mod flags;
mod help;
mod job;
mod listing;
mod mpi_caliquery;
mod query;
mod spread;

pub use cali_query::CaliQueryArgs;
pub use mpi_caliquery::MpiCaliQueryArgs;
pub use query::QueryArgs;
