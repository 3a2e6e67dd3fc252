#![allow(unsafe_code)]

pub const ABSOLUTE: u32 = 1;
pub const GLOB_DAT: u32 = 6;
pub const JUMP_SLOT: u32 = 7;

/// The offset of the `ret` that follows `add rsp, 8`.
pub fn find_return(code: &[u8]) -> Option<usize> {
    Some(code.windows(5).position(|bytes| bytes == [0x48, 0x83, 0xc4, 0x08, 0xc3])? + 4)
}

/// Whether this thread has a shadow stack.
pub fn checks_returns() -> bool {
    let mut shadow_stack = 0_usize;
    // SAFETY: the instruction only sets its register, and does nothing where there is no shadow stack.
    unsafe { std::arch::asm!("rdsspq {}", inout(reg) shadow_stack, options(nomem, nostack)) };
    shadow_stack != 0
}

macro_rules! stub {
    ($name:ident, $route:ident, $after:ident) => {
        #[unsafe(naked)]
        unsafe extern "C-unwind" fn $name(_: *const std::ffi::c_char, _: usize) -> *mut std::ffi::c_void {
            std::arch::naked_asm!(
                "endbr64",
                "mov rdx, [rsp]",
                "push rdi",
                "push rsi",
                "push rsi", // Aligns the stack.
                "call {route}",
                "pop rsi",
                "pop rsi",
                "pop rdi",
                "test rax, rax",
                "jz 2f",
                "push rsi",
                "push rsi",
                "lea rcx, [rip + 3f]",
                "push rcx",
                "push rax",
                "2:",
                "jmp rdx",
                "3:",
                "pop rsi",
                "pop rsi",
                "mov rdi, rax",
                "jmp {after}",
                route = sym $route,
                after = sym $after,
            )
        }
    };
}
pub(crate) use stub;
