//! Visits to hooked functions. They are found by the function's identity, and may overlap the program's regions.

use std::time::Duration;

use super::tree::TOP;
use super::{Scope, Thread};
use crate::KeepErrno;

const PLACES: usize = 2048;

/// How many visits to one call path make a [`Pace`].
pub const ROUND: u64 = 4096;

/// The mean length of the visits to a call path, told whenever [`ROUND`] more have ended.
#[derive(Clone, Copy, Debug)]
pub struct Pace(pub Duration);

#[derive(Clone, Copy, Default)]
struct Known {
    key: usize,
    parent: u32,
    child: u32,
}

#[derive(Default)]
pub struct Calls {
    /// Those of the functions that have been entered: native code and each interpreter have their own. Other tools'
    /// ranges are among them.
    attributes: Vec<u32>,
    known: Option<Box<[Known; PLACES]>>,
}

#[inline(always)]
fn place(key: usize, parent: u32) -> usize {
    ((key ^ (parent as usize) << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - PLACES.ilog2())) % PLACES
}

impl Thread {
    #[inline(always)]
    pub fn enter_call_quickly(&mut self, key: usize) -> Option<Scope> {
        let parent = self.tree.current;
        let known = &self.calls.known.as_ref()?[place(key, parent)];
        (known.key == key && known.parent == parent && self.up_to_date()).then_some(())?;
        let (index, slot) = (known.child, self.tree.slots.get_mut(known.child as usize)?);
        if let Some(meter) = &mut self.meter {
            meter.enter_quickly::<true>(slot, index)?;
        }
        self.tree.current = index;
        Some(Scope(index))
    }

    #[inline(always)]
    pub fn leave_call_quickly(&mut self, scope: Scope) -> Option<()> {
        match &self.meter {
            Some(meter) if meter.ends_round() => None,
            _ => self.leave_scope_quickly::<true>(scope),
        }
    }

    pub fn enter_named_call(&mut self, attribute: u32, name: &[u8]) -> Scope {
        let _errno = KeepErrno::new();
        self.let_overlap(attribute);
        // A function always gets its end, so a stray end inside it casts no doubt on it.
        if self.is_call(self.tree.current) {
            self.suspects.remove(&self.tree.current);
        }
        self.enter(attribute, name)
    }

    pub fn enter_call(&mut self, attribute: u32, key: usize, name: &[u8]) -> Scope {
        let _errno = KeepErrno::new();
        let scope = self.enter_named_call(attribute, name);
        if self.calls.known.is_none() {
            self.calls.known = vec![Known::default(); PLACES].try_into().ok();
        }
        if let (Some(known), Some(slot)) = (&mut self.calls.known, self.tree.slots.get(scope.0 as usize)) {
            known[place(key, slot.parent)] = Known { key, parent: slot.parent, child: scope.0 };
        }
        scope
    }

    pub fn leave_call(&mut self, attribute: u32, name: &[u8]) -> Option<Pace> {
        let _errno = KeepErrno::new();
        if !self.counting() && self.uncounted.end(attribute, Some(name)) {
            return None;
        }
        let open =
            self.tree.ancestry(self.tree.current).find(|&index| self.tree.slot(index).is(attribute, Some(name)))?;
        let meter = self.meter.as_ref().filter(|meter| open == self.tree.current && meter.ends_round());
        let pace = meter.map(|meter| Pace(meter.mean_visit()));
        self.end_across(open, |_, _| true);
        pace
    }

    pub fn leave_call_scope(&mut self, attribute: u32, scope: Scope) {
        let _errno = KeepErrno::new();
        // The visit may have moved, so its slot only tells its name.
        match self.tree.slots.get(scope.0 as usize).filter(|_| scope.0 != TOP && scope.0 != self.tree.current) {
            Some(slot) => {
                let name = slot.value.bytes().to_vec();
                self.leave_call(attribute, &name);
            }
            None => self.leave_scope(attribute, scope),
        }
    }

    pub(super) fn let_overlap(&mut self, attribute: u32) {
        if !self.calls.attributes.contains(&attribute) {
            self.calls.attributes.push(attribute);
        }
    }

    pub(super) fn has_calls(&self) -> bool {
        !self.calls.attributes.is_empty()
    }

    fn is_call(&self, index: u32) -> bool {
        self.calls.attributes.contains(&self.tree.slot(index).attribute)
    }

    /// The innermost open slot that is not a function's.
    pub(super) fn innermost_annotation(&self) -> u32 {
        self.tree.ancestry(self.tree.current).find(|&index| !self.is_call(index)).unwrap_or(TOP)
    }

    /// Ends the visit to `open` and the annotations inside it. The functions inside it go on.
    pub(super) fn end_annotation(&mut self, open: u32) {
        self.end_across(open, Self::is_call);
    }

    /// Ends the visit to `open`. Each inside it whose slot `goes_on` moves out of it, and counts there as a call.
    pub(super) fn end_across(&mut self, open: u32, goes_on: impl Fn(&Self, u32) -> bool) {
        let mut moved = Vec::new();
        while self.tree.current != open {
            let slot = self.tree.slot(self.tree.current);
            if goes_on(self, self.tree.current) {
                let (attribute, value, parent) = (slot.attribute, slot.value.bytes().to_vec(), slot.parent);
                moved.push((attribute, value, self.meter.as_mut().is_some_and(|meter| meter.withdraw(&mut self.tree))));
                self.tree.current = parent;
            } else {
                self.ascend();
            }
        }
        self.ascend();
        for (attribute, value, was_counted) in moved.into_iter().rev() {
            let scope = self.unfollowed(|thread| thread.enter(attribute, value.as_slice()));
            if scope != Scope::UNCOUNTED && !was_counted {
                self.meter.iter().for_each(|meter| meter.uncount_begin());
            }
        }
    }
}
