//! A row of identical entry points. Each hook gets one, and is known by its place.
#![allow(unsafe_code)]

use std::arch::naked_asm;

use super::hooks::dispatch;

/// MPI 5 has about 700 functions, and a third of them are hooked under two names.
pub const COUNT: usize = 2048;
const SIZE: usize = 16;

/// How many arguments arrive in registers, and how many words then lie between them and the rest.
#[cfg(target_arch = "x86_64")]
const LAYOUT: (usize, usize) = (6, 2);
#[cfg(target_arch = "aarch64")]
const LAYOUT: (usize, usize) = (8, 0);

/// A call's arguments, where its stub and its caller have put them.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Frame(*const usize);

impl Frame {
    /// # Safety
    /// The call is under way, and its caller's stack reaches that far.
    #[inline(always)]
    pub unsafe fn word(self, index: usize) -> usize {
        let (in_registers, gap) = LAYOUT;
        // SAFETY: the caller's promise.
        unsafe { self.0.add(if index < in_registers { index } else { index + gap }).read() }
    }
}

#[inline(always)]
fn first() -> usize {
    (stubs as unsafe extern "C" fn() as usize).next_multiple_of(SIZE)
}

pub fn stub(place: usize) -> unsafe extern "C" fn() {
    assert!(place < COUNT);
    // SAFETY: a stub starts there.
    unsafe { std::mem::transmute(first() + place * SIZE) }
}

/// The place of the stub that holds this address.
#[inline(always)]
pub fn place_of(address: usize) -> usize {
    address.wrapping_sub(first()) / SIZE
}

#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn stubs() {
    naked_asm!(
        ".cfi_startproc",
        ".rept {count}",
        ".balign {size}",
        "endbr64",
        "lea r11, [rip]",
        "jmp 2f",
        ".endr",
        "2:",
        "push rax", // Aligns the stack.
        ".cfi_adjust_cfa_offset 8",
        ".irp register, r9, r8, rcx, rdx, rsi, rdi",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "mov rdi, r11",
        "mov rsi, rsp",
        "call {dispatch}",
        "add rsp, 56",
        ".cfi_adjust_cfa_offset -56",
        "ret",
        ".cfi_endproc",
        count = const COUNT,
        size = const SIZE,
        dispatch = sym dispatch,
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn stubs() {
    naked_asm!(
        ".cfi_startproc",
        ".rept {count}",
        ".balign {size}",
        "hint #34", // bti c
        "adr x9, .",
        "b 2f",
        ".endr",
        "2:",
        "stp x29, x30, [sp, #-80]!",
        ".cfi_def_cfa_offset 80",
        ".cfi_offset x29, -80",
        ".cfi_offset x30, -72",
        "mov x29, sp",
        "stp x0, x1, [sp, #16]",
        "stp x2, x3, [sp, #32]",
        "stp x4, x5, [sp, #48]",
        "stp x6, x7, [sp, #64]",
        "mov x0, x9",
        "add x1, sp, #16",
        "bl {dispatch}",
        "ldp x29, x30, [sp], #80",
        ".cfi_def_cfa_offset 0",
        ".cfi_restore x29",
        ".cfi_restore x30",
        "ret",
        ".cfi_endproc",
        count = const COUNT,
        size = const SIZE,
        dispatch = sym dispatch,
    )
}
