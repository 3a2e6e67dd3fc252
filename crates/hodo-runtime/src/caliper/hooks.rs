//! What the annotation functions owe to the configuration and its channels.

use std::sync::atomic::{AtomicBool, Ordering};

use hodo_record::Attribute;

static READY: AtomicBool = AtomicBool::new(false);
static WATCHED: AtomicBool = AtomicBool::new(false);

/// A change that is about to be made to an attribute.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    Begin(&'a [u8]),
    Set(&'a [u8]),
    End,
}

/// Reads the configuration and starts its channels, unless that has been done.
#[inline(always)]
pub fn ready() {
    if !READY.load(Ordering::Acquire) {
        initialise();
    }
}

#[cold]
fn initialise() {
    READY.store(true, Ordering::Release);
}

/// Must precede each change of an attribute other than `region`.
#[inline(always)]
pub fn before(attribute: &'static Attribute, event: Event<'_>) {
    if WATCHED.load(Ordering::Relaxed) {
        watch(attribute, event);
    }
}

#[cold]
fn watch(_attribute: &'static Attribute, _event: Event<'_>) {}

/// The properties that a new attribute gets, given those that the program asked for.
pub fn properties(_name: &str, requested: u32) -> u32 {
    use hodo_format::record::property::{SCOPE_MASK, SCOPE_THREAD};
    if requested & SCOPE_MASK == 0 { requested | SCOPE_THREAD } else { requested }
}
