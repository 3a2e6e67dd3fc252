//! All that differs between processors. Registers go by their DWARF numbers.

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(target_arch = "x86_64")]
mod x86_64;

#[cfg(target_arch = "aarch64")]
pub(crate) use aarch64::*;
#[cfg(target_arch = "x86_64")]
pub(crate) use x86_64::*;

/// The general registers and the program counter.
pub(crate) type Registers = [u64; PC + 1];

/// The kernel's signal return code, where the vDSO has it without unwind rules.
pub(crate) struct SignalReturn {
    pub code: &'static [u8],
    /// How far above the stack pointer the interrupted [`Registers`] lie.
    pub registers_offset: i64,
}
