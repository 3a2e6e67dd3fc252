//! Programs with ranks and threads, and what hodo measures in them without annotations.

#[path = "../support/mod.rs"]
mod support;

mod caliper;
mod caliper_query;
