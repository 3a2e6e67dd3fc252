//! The command lines of `hodo query` and `cali-query`.

mod cali_query;
mod flags;
mod help;
mod job;
mod listing;
mod query;

pub use cali_query::CaliQueryArgs;
pub use query::QueryArgs;
