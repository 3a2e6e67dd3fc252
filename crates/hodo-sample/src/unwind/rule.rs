//! How to get from the registers at one address to those of the caller.

use gimli::{CfaRule, EndianSlice, LittleEndian, RegisterRule, UnwindExpression, UnwindTableRow};

use crate::arch;

/// A DWARF expression. Few rules have one, so it is simply copied out of its table.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Expression(pub Box<[u8]>);

impl Expression {
    pub fn parsed(&self) -> gimli::Expression<EndianSlice<'_, LittleEndian>> {
        gimli::Expression(EndianSlice::new(&self.0, LittleEndian))
    }
}

/// The canonical frame address (CFA): the stack pointer just before the call.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum FrameAddress {
    Register { register: usize, offset: i64 },
    Computed(Expression),
}

/// Where the caller's value of a register is.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Saved {
    Nowhere,
    AtOffset(i64),
    IsOffset(i64),
    InRegister(usize),
    AtComputed(Expression),
    IsComputed(Expression),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rule {
    pub(super) frame_address: FrameAddress,
    /// Registers that are not listed keep their values.
    pub(super) saved: Box<[(usize, Saved)]>,
    /// The register that holds the return address once `saved` is applied; `None` at the end of the stack.
    pub(super) return_register: Option<usize>,
    /// The "caller" was interrupted by a signal, and made no call.
    pub is_signal_frame: bool,
}

impl Rule {
    /// Translates a row of the table whose bytes are `section`.
    pub(super) fn from_row(
        row: &UnwindTableRow<usize>,
        section: &[u8],
        return_register: gimli::Register,
        is_signal_frame: bool,
    ) -> Option<Self> {
        let copy = |at: &UnwindExpression<usize>| Some(Expression(section.get(at.offset..)?.get(..at.length)?.into()));
        let frame_address = match row.cfa() {
            &CfaRule::RegisterAndOffset { register, offset } => {
                FrameAddress::Register { register: register.0.into(), offset }
            }
            CfaRule::Expression(expression) => FrameAddress::Computed(copy(expression)?),
        };
        let mut saved = Vec::new();
        for (register, rule) in row.registers().filter(|(register, _)| usize::from(register.0) <= arch::PC) {
            let place = match rule {
                RegisterRule::SameValue => continue,
                RegisterRule::Offset(offset) => Saved::AtOffset(*offset),
                RegisterRule::ValOffset(offset) => Saved::IsOffset(*offset),
                RegisterRule::Register(other) => Saved::InRegister(other.0.into()),
                RegisterRule::Expression(expression) => Saved::AtComputed(copy(expression)?),
                RegisterRule::ValExpression(expression) => Saved::IsComputed(copy(expression)?),
                _ => Saved::Nowhere,
            };
            saved.push((register.0.into(), place));
        }
        let has_caller = row.register(return_register) != Some(RegisterRule::Undefined);
        let return_register = has_caller.then_some(return_register.0.into());
        Some(Self { frame_address, saved: saved.into(), return_register, is_signal_frame })
    }

    /// The rule for code that has not touched the stack since it was called.
    pub fn at_function_entry() -> Self {
        match arch::LINK_REGISTER {
            Some(link) => Self::above_stack_pointer(0, [], Some(link)),
            None => Self::above_stack_pointer(8, [(arch::PC, Saved::AtOffset(-8))], Some(arch::PC)),
        }
    }

    pub fn end_of_stack() -> Self {
        Self::above_stack_pointer(0, [], None)
    }

    /// The rule for a signal frame that holds all registers in order, `offset` bytes above the stack pointer.
    pub fn signal_frame(offset: i64) -> Self {
        let saved = (0..=arch::PC).map(|register| (register, Saved::AtOffset(8 * register as i64)));
        Self { is_signal_frame: true, ..Self::above_stack_pointer(offset, saved, Some(arch::PC)) }
    }

    fn above_stack_pointer(
        offset: i64,
        saved: impl IntoIterator<Item = (usize, Saved)>,
        return_register: Option<usize>,
    ) -> Self {
        let frame_address = FrameAddress::Register { register: arch::SP, offset };
        Self { frame_address, saved: saved.into_iter().collect(), return_register, is_signal_frame: false }
    }
}
