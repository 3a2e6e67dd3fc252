//! aarch64.
#![allow(unsafe_code)]

use super::{Registers, SignalReturn};

pub(crate) const SP: usize = 31;
pub(crate) const PC: usize = 32;
pub(crate) const DWARF_VENDOR: gimli::Vendor = gimli::Vendor::AArch64;

/// Where a call leaves the return address; `None` means on top of the stack.
pub(crate) const LINK_REGISTER: Option<usize> = Some(30);

/// `mov x8, #__NR_rt_sigreturn; svc #0`. The signal frame is a `siginfo_t` followed by a `ucontext_t`.
pub(crate) const SIGNAL_RETURN: Option<SignalReturn> = Some(SignalReturn {
    code: &[0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4],
    registers_offset: (size_of::<libc::siginfo_t>() + std::mem::offset_of!(libc::ucontext_t, uc_mcontext.regs)) as i64,
});

/// x0 to x30, sp and pc, in the numbering of `asm/perf_regs.h`.
pub(crate) const PERF_REGISTER_MASK: u64 = (1 << 33) - 1;

/// Reorders the registers of a perf_event sample.
pub(crate) fn registers_from_perf(values: Registers) -> Registers {
    values
}

/// The registers that a signal has interrupted.
pub(crate) fn registers_from_signal(context: &libc::mcontext_t) -> Registers {
    let mut registers = [context.pc; _];
    registers[..SP].copy_from_slice(&context.regs);
    registers[SP] = context.sp;
    registers
}

/// The code address in a saved return address, without its pointer authentication bits.
pub(crate) fn strip_return_address(mut address: u64) -> u64 {
    // SAFETY: this is XPACLRI, which changes only x30 and does nothing on processors without pointer authentication.
    unsafe { std::arch::asm!("hint #7", inout("x30") address, options(nomem, nostack, preserves_flags)) };
    address
}

/// The GOT slot through which the PLT stub at `address` jumps, if `code` starts with one.
pub(crate) fn plt_slot(code: &[u8], address: u64) -> Option<u64> {
    const BTI_C: &[u8] = &[0x5f, 0x24, 0x03, 0xd5];
    let rest = code.strip_prefix(BTI_C).unwrap_or(code);
    let page = address.wrapping_add((code.len() - rest.len()) as u64) & !0xfff;
    let (adrp, rest) = rest.split_first_chunk()?;
    let (adrp, ldr) = (u32::from_le_bytes(*adrp), u32::from_le_bytes(*rest.first_chunk()?));
    // adrp x16, PAGE; ldr x17, [x16, OFFSET]
    if adrp & 0x9f00_001f != 0x9000_0010 || ldr & 0xffc0_03ff != 0xf940_0211 {
        return None;
    }
    let pages = (((adrp >> 5 & 0x7_ffff) << 13 | (adrp >> 29 & 3) << 11) as i32) >> 11;
    Some(page.wrapping_add_signed(i64::from(pages) << 12).wrapping_add(u64::from(ldr >> 10 & 0xfff) * 8))
}
