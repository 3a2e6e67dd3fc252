//! Functions of binaries and of Python programs, measured without touching their source.

#[path = "../support/mod.rs"]
mod support;

mod choosing;
mod harmless;
mod python;
mod rewriting;
mod rocprof_sys;
