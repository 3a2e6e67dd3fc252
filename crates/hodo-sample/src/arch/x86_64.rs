//! x86-64.

use super::{Registers, SignalReturn};

pub(crate) const SP: usize = 7;
pub(crate) const PC: usize = 16;
pub(crate) const DWARF_VENDOR: gimli::Vendor = gimli::Vendor::Default;

/// Where a call leaves the return address; `None` means on top of the stack.
pub(crate) const LINK_REGISTER: Option<usize> = None;

/// The C library supplies the signal return code, with unwind rules.
pub(crate) const SIGNAL_RETURN: Option<SignalReturn> = None;

/// ax to ip and r8 to r15, in the numbering of `asm/perf_regs.h`.
pub(crate) const PERF_REGISTER_MASK: u64 = 0x00ff_01ff;

/// Reorders the registers of a perf_event sample.
pub(crate) fn registers_from_perf(values: Registers) -> Registers {
    let [ax, bx, cx, dx, si, di, bp, sp, ip, r8, r9, r10, r11, r12, r13, r14, r15] = values;
    [ax, dx, cx, bx, si, di, bp, sp, r8, r9, r10, r11, r12, r13, r14, r15, ip]
}

/// The registers that a signal has interrupted.
pub(crate) fn registers_from_signal(context: &libc::mcontext_t) -> Registers {
    let [r8, r9, r10, r11, r12, r13, r14, r15, di, si, bp, bx, dx, ax, cx, sp, ip, ..] = context.gregs;
    [ax, dx, cx, bx, si, di, bp, sp, r8, r9, r10, r11, r12, r13, r14, r15, ip].map(|value| value as u64)
}

/// The code address in a saved return address.
pub(crate) fn strip_return_address(address: u64) -> u64 {
    address
}

/// The GOT slot through which the PLT stub at `address` jumps, if `code` starts with one.
pub(crate) fn plt_slot(code: &[u8], address: u64) -> Option<u64> {
    const ENDBR64: &[u8] = &[0xf3, 0x0f, 0x1e, 0xfa];
    const BND: &[u8] = &[0xf2];
    const JUMP_RIP_RELATIVE: &[u8] = &[0xff, 0x25];
    let rest = code.strip_prefix(ENDBR64).unwrap_or(code);
    let rest = rest.strip_prefix(BND).unwrap_or(rest);
    let (displacement, rest) = rest.strip_prefix(JUMP_RIP_RELATIVE)?.split_first_chunk()?;
    let next_instruction = address.wrapping_add((code.len() - rest.len()) as u64);
    Some(next_instruction.wrapping_add_signed(i32::from_le_bytes(*displacement).into()))
}
