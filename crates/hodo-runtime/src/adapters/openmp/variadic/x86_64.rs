#![allow(unsafe_code)]

use std::arch::naked_asm;

use crate::adapters::openmp::llvm::fork;

pub const REGISTERS: usize = 6;

#[unsafe(naked)]
pub unsafe extern "C-unwind" fn fork_stub<const IS_LEAGUE: bool>() {
    naked_asm!(
        ".cfi_startproc",
        "endbr64",
        "sub rsp, 56",
        ".cfi_adjust_cfa_offset 56",
        "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
        "mov rdi, rsp; lea rsi, [rsp + 64]; mov rdx, [rsp + 56]",
        "call {fork}",
        "mov rdi, [rsp]; mov rsi, [rsp + 8]; mov rdx, [rsp + 16]",
        "mov rcx, [rsp + 24]; mov r8, [rsp + 32]; mov r9, [rsp + 40]",
        "add rsp, 56",
        ".cfi_adjust_cfa_offset -56",
        "mov r11, rax",
        "xor eax, eax", // No argument is in a vector register.
        "test r11, r11",
        "jz 2f",
        "jmp r11",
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
        "endbr64",
        "push rbp",
        ".cfi_def_cfa_offset 16; .cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "lea rax, [8 * rcx]; sub rsp, rax; and rsp, -16",
        "2: sub rcx, 1",
        "jb 3f",
        "mov rax, [rdx + 8 * rcx]; mov [rsp + 8 * rcx], rax",
        "jmp 2b",
        "3: mov r11, rdi; mov rax, rsi",
        "mov rdi, [rax]; mov rsi, [rax + 8]; mov rdx, [rax + 16]",
        "mov rcx, [rax + 24]; mov r8, [rax + 32]; mov r9, [rax + 40]",
        "xor eax, eax",
        "call r11",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}
