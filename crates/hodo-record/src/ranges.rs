//! The way in for other tools' annotations, whose ranges need not nest with regions.
//!
//! Each attribute has a stack of its own. Where its visits overlap others, they move as
//! [those of functions](crate::calls) do.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::current::{with_thread, with_thread_quickly};
use crate::process::with_started;
use crate::{Attribute, Value};

/// So many may have started and not ended, so that starts without ends cannot use up memory.
const MOST_STARTED: usize = 1 << 20;
/// Of the starts of one key that need no end, only so many of the latest can get one.
const MOST_UNDUE: usize = 64;

/// Begins a visit. Returns how many of this attribute were open before it.
#[inline(always)]
pub fn push(attribute: &Attribute, name: impl Value + Copy) -> Option<u32> {
    with_thread_quickly(
        (attribute.id, name),
        #[inline(always)]
        |thread, (attribute, name)| thread.push_quickly(attribute, &name),
        |thread, (attribute, name)| thread.push(attribute, &name),
    )
}

/// Ends the attribute's innermost visit. Returns what its [`push`] did, or nothing if there is none.
#[inline(always)]
pub fn pop(attribute: &Attribute) -> Option<u32> {
    with_thread_quickly(
        attribute.id,
        #[inline(always)]
        |thread, attribute| thread.pop_quickly(attribute).map(Some),
        |thread, attribute| thread.pop(attribute),
    )?
}

/// Counts a visit without length.
pub fn mark(attribute: &Attribute, name: impl Value) {
    with_thread(|thread| thread.touch(attribute.id, &name));
}

/// What the end of a detached range knows it by. Of several with one key, the latest ends first.
pub type Key = [u64; 5];

/// Starts a range that is detached from the call path: a [`mark`], whose length comes later.
pub fn start(attribute: &Attribute, name: impl Value, key: Key) {
    with_thread(|thread| thread.start_detached(attribute.id, &name, key, true));
}

/// Like [`start`], for a range that stays a mere [`mark`] unless it ends.
pub fn start_or_mark(attribute: &Attribute, name: impl Value, key: Key) {
    with_thread(|thread| thread.start_detached(attribute.id, &name, key, false));
}

/// Whether a range with this key has started and not ended.
pub fn has_started(key: Key) -> bool {
    with_thread(|_| with_started(|started| started.by_key.contains_key(&key))) == Some(true)
}

/// Ends a range that any thread of this process has started.
pub fn end(key: Key) {
    let now = crate::clock::Ticker::get().now();
    with_thread(|thread| thread.end_detached(key, now));
}

/// Where and when a detached range started.
#[derive(Clone, Copy)]
pub(crate) struct Begin {
    pub thread: u32,
    pub node: u32,
    pub time: u64,
    /// Whether it counts as open until it ends.
    pub is_due: bool,
}

/// The detached ranges that are under way.
#[derive(Default)]
pub(crate) struct Started {
    by_key: HashMap<Key, SmallVec<[Begin; 1]>>,
    count: usize,
}

impl Started {
    pub fn add(&mut self, key: Key, begin: Begin) -> Result<(), String> {
        if self.count == MOST_STARTED {
            return Err(format!("over {MOST_STARTED} ranges had started and not ended; further ones got no time"));
        }
        let begins = self.by_key.entry(key).or_default();
        begins.push(begin);
        if begin.is_due || begins.len() <= MOST_UNDUE {
            self.count += 1;
        } else {
            begins.remove(0);
        }
        Ok(())
    }

    pub fn remove(&mut self, key: Key) -> Option<Begin> {
        let Entry::Occupied(mut begins) = self.by_key.entry(key) else { return None };
        let latest = begins.get_mut().pop();
        if begins.get().is_empty() {
            begins.remove();
        }
        self.count -= 1;
        latest
    }
}
