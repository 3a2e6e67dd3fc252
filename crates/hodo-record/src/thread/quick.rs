//! The usual begin and end, with no call in them, so that no register needs saving.
//!
//! Each checks all its conditions before it changes anything. If one fails, the general way starts afresh.

use super::tree::TOP;
use super::{Scope, Thread, Value};
use crate::process::GENERATION;

impl Thread {
    #[inline(always)]
    pub(super) fn up_to_date(&self) -> bool {
        self.generation == GENERATION.load(std::sync::atomic::Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn enter_quickly<const PATIENT: bool>(
        &mut self,
        attribute: u32,
        value: &(impl Value + ?Sized),
    ) -> Option<Scope> {
        let (current, index) = (self.tree.current, self.tree.guess().filter(|_| self.up_to_date())?);
        let slot = self.tree.slots.get_mut(index as usize)?;
        (slot.attribute == attribute && value.plainly_equals(&slot.value)).then_some(())?;
        if let Some(meter) = &mut self.meter {
            meter.enter_quickly::<PATIENT>(slot, index)?;
        }
        self.tree.current = index;
        self.tree.confirm(current, index);
        Some(Scope(index))
    }

    #[inline(always)]
    pub fn leave_quickly(&mut self, attribute: u32, value: Option<&(impl Value + ?Sized)>) -> Option<()> {
        let slot = self.tree.slots.get(self.tree.current as usize)?;
        (slot.attribute == attribute && value.is_none_or(|value| value.plainly_equals(&slot.value))).then_some(())?;
        self.ascend_quickly::<false>()
    }

    #[inline(always)]
    pub fn leave_scope_quickly<const PATIENT: bool>(&mut self, scope: Scope) -> Option<()> {
        (scope.0 == self.tree.current && scope.0 != TOP).then_some(())?;
        self.ascend_quickly::<PATIENT>()
    }

    #[inline(always)]
    fn ascend_quickly<const PATIENT: bool>(&mut self) -> Option<()> {
        let slot = self.tree.slots.get(self.tree.current as usize).filter(|_| self.up_to_date())?;
        if let Some(meter) = &mut self.meter {
            meter.leave_quickly::<PATIENT>(slot, self.tree.current, self.tree.slots.get(slot.parent as usize)?)?;
        }
        self.tree.current = slot.parent;
        Some(())
    }
}
