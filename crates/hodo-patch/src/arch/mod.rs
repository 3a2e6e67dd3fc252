//! What differs between processors.
//!
//! `stub!(name, route, after)` defines a function of two arguments. It calls `route(first, second, return_address)`,
//! which gives a way back and a function, and jumps to that function with both arguments. With no way back, the function
//! returns to the stub's caller. With one, it returns there, then to the stub, which ends in `after(result, second)`.

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod native;

pub(crate) use native::*;
