//! `libhodo.so.1`: the C interfaces to the recorder.
//!
//! The `hodo` command builds this crate as a shared library and embeds it, together with the files under `prefix/`.

mod adapters;
mod c_string;
mod caliper;
mod copies;
mod counting;
mod lifetime;
mod native;
mod output;
#[cfg(feature = "counters")]
mod papi;
mod sampling;
