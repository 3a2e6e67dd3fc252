//! Looking at recordings and comparing them, each through the program that users would open it with.

#[path = "../support/mod.rs"]
mod support;

mod export;
