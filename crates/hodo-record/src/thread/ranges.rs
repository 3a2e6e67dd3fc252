//! A thread's part in [`crate::ranges`].

use hodo_format::gpu::Site;

use super::{Scope, Thread, Value, complain, describe};
use crate::ranges::{Begin, Key};
use crate::{KeepErrno, process};

impl Thread {
    #[inline(always)]
    pub fn push_quickly(&mut self, attribute: u32, name: &impl Value) -> Option<u32> {
        let level = self.levels.get(attribute as usize).copied().flatten()?;
        self.enter_quickly::<false>(attribute, name)?;
        self.set_level(attribute, level.wrapping_add(1));
        Some(level)
    }

    #[inline(always)]
    pub fn pop_quickly(&mut self, attribute: u32) -> Option<u32> {
        let level = self.level_below(attribute)?;
        self.leave_quickly(attribute, None::<&[u8]>)?;
        self.set_level(attribute, level);
        Some(level)
    }

    #[inline(always)]
    pub fn push(&mut self, attribute: u32, name: &impl Value) -> u32 {
        let level = self.levels.get(attribute as usize).copied().flatten().unwrap_or_else(|| self.add_stack(attribute));
        self.enter(attribute, name);
        self.set_level(attribute, level.wrapping_add(1));
        level
    }

    pub fn pop(&mut self, attribute: u32) -> Option<u32> {
        let _errno = KeepErrno::new();
        let Some(level) = self.level_below(attribute) else {
            complain(|| format!("{} ended without a begin; that end was ignored", describe(attribute, None)));
            return None;
        };
        self.set_level(attribute, level);
        if self.counting() || !self.uncounted.end(attribute, None) {
            let open = self.tree.ancestry(self.tree.current).find(|&it| self.tree.slot(it).attribute == attribute);
            open.inspect(|&open| self.end_across(open, |_, _| true));
        }
        Some(level)
    }

    /// Counts a visit that has no length, and that no follower hears of. Returns where and when, if it is measured.
    pub fn touch(&mut self, attribute: u32, name: &impl Value) -> Option<(Site, u64)> {
        let _errno = KeepErrno::new();
        self.counting();
        self.unfollowed(|thread| {
            if thread.enter(attribute, name) == Scope::UNCOUNTED {
                thread.uncounted.end(attribute, None);
                return None;
            }
            let visit = thread.meter.as_mut().map(|meter| {
                let (site, _, time) = meter.site();
                meter.leave_untimed(&mut thread.tree);
                (site, time)
            });
            thread.tree.current = thread.tree.slot(thread.tree.current).parent;
            visit
        })
    }

    pub fn start_detached(&mut self, attribute: u32, name: &impl Value, key: Key, is_due: bool) -> Option<()> {
        let _errno = KeepErrno::new();
        let (Site { thread, node, .. }, time) = self.touch(attribute, name)?;
        let begin = Begin { thread, node, time, is_due };
        process::with_started(|started| started.add(key, begin)).map_err(|text| process::lock().warn(text)).ok()?;
        self.meter.as_mut().filter(|_| is_due)?.start_detached(begin)
    }

    pub fn end_detached(&mut self, key: Key, now: u64) -> Option<()> {
        let _errno = KeepErrno::new();
        let begin = process::with_started(|started| started.remove(key))?;
        self.counting();
        self.meter.as_mut()?.end_detached(&self.tree, begin, now)
    }

    #[cold]
    fn add_stack(&mut self, attribute: u32) -> u32 {
        let _errno = KeepErrno::new();
        self.levels.resize(self.levels.len().max(attribute as usize + 1), None);
        self.let_overlap(attribute);
        0
    }

    #[inline(always)]
    fn level_below(&self, attribute: u32) -> Option<u32> {
        self.levels.get(attribute as usize).copied().flatten()?.checked_sub(1)
    }

    #[inline(always)]
    fn set_level(&mut self, attribute: u32, level: u32) {
        if let Some(place) = self.levels.get_mut(attribute as usize) {
            *place = Some(level);
        }
    }
}
