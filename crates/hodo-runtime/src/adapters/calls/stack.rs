//! A thread's open calls. They only tell which visits to end: the program's own returns never depend on them.

use std::ops::Range;

use hodo_record::Scope;

use super::function::Function;

/// Deeper calls are counted, but their time stays with their ancestor.
pub const MOST_DEPTH: usize = 512;

const NO_FRAME: usize = 0;

#[derive(Clone, Copy)]
pub struct Frame {
    /// The caller's stack pointer. For compiled hooks, one more than the function's own, as its callees have that.
    pub position: usize,
    pub function: &'static Function,
    pub scope: Scope,
    /// Where a compiled hook returns to, which tells inlined functions at one position apart.
    pub site: usize,
    /// Whether it has switched to another stack, whose positions say nothing about its own.
    waits: bool,
}

pub struct Stack {
    frames: Box<[Option<Frame>; MOST_DEPTH]>,
    depth: usize,
    /// How many calls with compiled hooks are open beyond the last frame.
    pub excess: usize,
}

impl Stack {
    pub fn new() -> Option<Self> {
        Some(Self { frames: vec![None; MOST_DEPTH].try_into().ok()?, depth: 0, excess: 0 })
    }

    #[inline(always)]
    pub fn top(&self) -> Option<&Frame> {
        self.frames.get(self.depth.wrapping_sub(1))?.as_ref()
    }

    /// Innermost first, each with how many frames lie outside it.
    #[inline(always)]
    pub fn frames(&self) -> impl Iterator<Item = (usize, &Frame)> {
        (0..self.depth).rev().map_while(|index| Some((index, self.frames.get(index)?.as_ref()?)))
    }

    /// Adds a frame, unless the stack is full or `begin` declines.
    ///
    /// The frame comes first, so that the visit is ended even if a signal handler jumps out of here.
    #[inline(always)]
    pub fn push(
        &mut self,
        function: &'static Function,
        position: usize,
        site: usize,
        begin: impl FnOnce() -> Option<Scope>,
    ) -> Option<()> {
        let depth = self.depth;
        let frame = self.frames.get_mut(depth)?.insert(Frame {
            position,
            function,
            scope: Scope::default(),
            site,
            waits: false,
        });
        // SAFETY: it is a plain store, which the compiler must not delay.
        unsafe { (&raw mut self.depth).write_volatile(depth + 1) };
        let begun = begin().map(|scope| frame.scope = scope);
        if begun.is_none() {
            self.depth = depth;
        }
        begun
    }

    /// Notes that the thread moves to another stack. Returns what [`Self::come_back`] needs.
    pub fn go_away(&mut self) -> Option<usize> {
        match self.frames.get_mut(self.depth.wrapping_sub(1)) {
            Some(Some(frame)) => (!std::mem::replace(&mut frame.waits, true)).then_some(frame.position),
            _ => Some(NO_FRAME),
        }
    }

    /// Ends the visits that began on other stacks since then.
    pub fn come_back(&mut self, position: usize) {
        let waiting =
            self.frames().find(|(_, frame)| frame.waits && frame.position == position).map(|(index, _)| index);
        if let Some(index) = waiting {
            self.frames[index].iter_mut().for_each(|frame| frame.waits = false);
            self.drop_to(index + 1);
        } else if position == NO_FRAME {
            self.drop_to(0);
        }
    }

    #[inline(always)]
    pub fn pop(&mut self) {
        self.depth = self.depth.wrapping_sub(1);
    }

    /// Ends the visits of all but the outermost `depth` frames, which did not return.
    pub fn drop_to(&mut self, depth: usize) {
        while let Some(&frame) = self.top().filter(|_| self.depth > depth) {
            self.pop();
            self.excess = 0;
            frame.function.drop_visit();
        }
    }

    /// Ends the visits that are over if the program runs at `position`.
    pub fn drop_below(&mut self, position: usize) {
        let signal_stack = signal_stack();
        let is_over = |frame: &Frame| !frame.waits && lies_below(frame.position, position, &signal_stack);
        let depth = self.frames().find(|(_, frame)| !is_over(frame)).map_or(0, |(index, _)| index + 1);
        self.drop_to(depth);
    }
}

/// Whether what ran at `earlier` cannot be waiting for what runs at `now`.
pub fn lies_below(earlier: usize, now: usize, signal_stack: &Range<usize>) -> bool {
    match (signal_stack.contains(&earlier), signal_stack.contains(&now)) {
        (in_handler, now_in_handler) if in_handler != now_in_handler => in_handler,
        _ => earlier <= now,
    }
}

/// What `sigaltstack` has set for the calling thread.
pub fn signal_stack() -> Range<usize> {
    let mut stack = libc::stack_t { ss_sp: std::ptr::null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: it only fills in `stack`, and so cannot fail.
    unsafe { libc::sigaltstack(std::ptr::null(), &raw mut stack) };
    stack.ss_sp.addr()..stack.ss_sp.addr() + stack.ss_size
}
