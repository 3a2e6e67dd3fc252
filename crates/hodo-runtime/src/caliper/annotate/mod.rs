//! Caliper's annotation functions. The headers under `prefix/include/caliper` describe them.
//!
//! Each is exported as `hodo_cali_NAME`, and `libcaliper.so.2` offers it as `cali_NAME`.

mod attributes;
mod builtin;
mod change;
mod datatracker;
mod handles;
mod interned;
mod lookup;
mod regions;
pub mod snapshot;
mod types;
mod values;
pub mod variant;
mod variant_functions;
mod varint;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use builtin::{CALIPER_VERSION, is_linked};
use hodo_record::KeepErrno;
pub use lookup::current_value;
pub use types::parse_properties;

use super::hooks;

/// Caliper's number for an attribute, which here is the recorder's.
pub type Id = u64;

/// The number of no attribute.
pub const INVALID_ID: Id = Id::MAX;

/// Frames a call from C: the configuration is read first, `errno` is kept, and a panic gives nothing.
#[inline(always)]
fn call<R>(work: impl FnOnce() -> Option<R>) -> Option<R> {
    let _errno = KeepErrno::new();
    hooks::ready();
    catch_unwind(AssertUnwindSafe(work)).ok()?
}
