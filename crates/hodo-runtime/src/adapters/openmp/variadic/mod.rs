//! Takes and makes calls with any number of word-sized arguments, which Rust cannot.
//!
//! - `REGISTERS` is how many arguments travel in registers.
//! - `fork_stub` shows its arguments to [`fork`](super::llvm::fork). If that returns a function, the stub goes on there
//!   as if it had not been called.
//! - `call` calls a function with `registers`, and with `count` more arguments from `more`.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod arch;

pub use arch::{REGISTERS, call, fork_stub};
