//! GPUs and the vendors' tools: real clients where they need no GPU, and doubles on the real headers elsewhere.

mod components;
mod cuda;
mod marks;
mod rocm;
#[path = "../support/mod.rs"]
mod support;

mod model;
mod recipes;
