//! The way in for hooks on the program's functions.
//!
//! A function's visit may overlap others. When one ends inside the other, the one that goes on moves out of it: the
//! time until then stays at the old path, and the call counts at the new one.

pub use crate::current::Shortcut;
use crate::current::with_thread;
pub use crate::thread::{Pace, ROUND};
use crate::{Attribute, Scope};

/// Begins a visit. `key` is not zero, and stands for this attribute and name for ever.
pub fn enter(attribute: &Attribute, key: usize, name: &[u8]) -> Scope {
    with_thread(|thread| thread.enter_call(attribute.id, key, name)).unwrap_or_default()
}

/// Ends the innermost visit with this name, if there is one.
pub fn leave(attribute: &Attribute, name: &[u8]) -> Option<Pace> {
    with_thread(|thread| thread.leave_call(attribute.id, name))?
}

/// Begins a visit to a function that has no lasting key, as in an interpreter. Pass the result to [`leave_scope`].
pub fn enter_named(attribute: &Attribute, name: &[u8]) -> Scope {
    with_thread(|thread| thread.enter_named_call(attribute.id, name)).unwrap_or_default()
}

/// Ends a visit that [`enter_named`] began.
pub fn leave_scope(attribute: &Attribute, scope: Scope) {
    with_thread(|thread| thread.leave_call_scope(attribute.id, scope));
}
