//! Looking at recordings and comparing them, each through the program that users would open it with.

#[path = "../gpu/cuda/double.rs"]
mod cuda_double;
#[path = "../parallel/report_parts.rs"]
#[allow(dead_code, reason = "the tests of ranks use the rest")]
mod report_parts;
#[path = "../support/mod.rs"]
mod support;

mod attach;
mod diff;
mod export;
mod page;
mod repeat;
mod service;
mod top;
