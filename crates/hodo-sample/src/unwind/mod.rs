//! Unwinding by DWARF call frame information. Safe code, fed with registers and a copy of the stack.
//!
//! Nothing is guessed: where no rule applies, the stack is cut and marked so.

mod rule;
mod step;
mod tables;

pub(crate) use rule::Rule;
pub(crate) use step::{Cursor, Step};
pub(crate) use tables::CallFrameTable;
