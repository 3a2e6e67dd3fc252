//! Looking at recordings and comparing them, each through the program that users would open it with.

mod attach;
mod diff;
mod export;
mod repeat;
mod service;
#[path = "../support/mod.rs"]
mod support;
mod top;
