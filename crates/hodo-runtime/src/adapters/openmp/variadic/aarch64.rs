#![allow(unsafe_code)]

use std::arch::naked_asm;

use crate::adapters::openmp::llvm::fork;

pub const REGISTERS: usize = 8;

#[unsafe(naked)]
pub unsafe extern "C-unwind" fn fork_stub<const IS_LEAGUE: bool>() {
    naked_asm!(
        ".cfi_startproc",
        "hint #34", // bti c
        "stp x29, x30, [sp, #-80]!",
        ".cfi_def_cfa_offset 80; .cfi_offset x29, -80; .cfi_offset x30, -72",
        "mov x29, sp",
        "stp x0, x1, [sp, #16]; stp x2, x3, [sp, #32]; stp x4, x5, [sp, #48]; stp x6, x7, [sp, #64]",
        "add x0, sp, #16; add x1, sp, #80; mov x2, x30",
        "bl {fork}",
        "mov x16, x0",
        "ldp x0, x1, [sp, #16]; ldp x2, x3, [sp, #32]; ldp x4, x5, [sp, #48]; ldp x6, x7, [sp, #64]",
        "ldp x29, x30, [sp], #80",
        ".cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_restore x30",
        "cbz x16, 2f",
        "br x16",
        "2: ret",
        ".cfi_endproc",
        fork = sym fork::<IS_LEAGUE>,
    )
}

#[unsafe(naked)]
pub unsafe extern "C-unwind" fn call(
    function: usize,
    registers: &[usize; REGISTERS],
    more: *const usize,
    count: usize,
) {
    naked_asm!(
        ".cfi_startproc",
        "hint #34", // bti c
        "stp x29, x30, [sp, #-16]!",
        ".cfi_def_cfa_offset 16; .cfi_offset x29, -16; .cfi_offset x30, -8",
        "mov x29, sp",
        ".cfi_def_cfa_register x29",
        "sub x9, x29, x3, lsl #3; and sp, x9, #-16",
        "2: cbz x3, 3f",
        "sub x3, x3, #1; ldr x9, [x2, x3, lsl #3]; str x9, [sp, x3, lsl #3]",
        "b 2b",
        "3: mov x16, x0; mov x9, x1",
        "ldp x0, x1, [x9]; ldp x2, x3, [x9, #16]; ldp x4, x5, [x9, #32]; ldp x6, x7, [x9, #48]",
        "blr x16",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16",
        ".cfi_def_cfa sp, 0; .cfi_restore x29; .cfi_restore x30",
        "ret",
        ".cfi_endproc",
    )
}
