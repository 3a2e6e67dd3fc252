//! What the annotation functions owe to the configuration and its channels.

use hodo_record::Attribute;

use super::channel::loops;
use super::config::startup;

pub use super::config::properties::properties;

/// A begin or an end that is about to be made.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    Begin(&'a [u8]),
    End,
}

/// Reads the configuration and starts its channels, unless that has been done.
#[inline(always)]
pub fn ready() {
    if !startup::is_done() {
        startup::run();
    }
}

/// Must precede each begin and end of an attribute other than `region`.
#[inline(always)]
pub fn before(attribute: &'static Attribute, event: Event<'_>) {
    if loops::are_watched() {
        loops::follow(attribute, event);
    }
}
