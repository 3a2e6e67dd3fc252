#![allow(unsafe_code)]

pub const ABSOLUTE: u32 = 257;
pub const GLOB_DAT: u32 = 1025;
pub const JUMP_SLOT: u32 = 1026;

/// The offset of `ldp x29, x30, [sp], #16` followed by `ret`.
pub fn find_return(code: &[u8]) -> Option<usize> {
    let ending = [0xa8c1_7bfd_u32, 0xd65f_03c0].map(u32::to_le_bytes);
    Some(code.as_chunks::<4>().0.windows(2).position(|pair| pair == ending)? * 4)
}

/// Whether this thread has a guarded control stack.
pub fn checks_returns() -> bool {
    let mut lacking = 1_usize;
    // SAFETY: this is `chkfeat x16`, which clears the bit if the feature is on, and is ignored by older processors.
    unsafe { std::arch::asm!("hint #40", inout("x16") lacking, options(nomem, nostack)) };
    lacking == 0
}

macro_rules! stub {
    ($name:ident, $route:ident, $after:ident) => {
        #[unsafe(naked)]
        unsafe extern "C-unwind" fn $name(_: *const std::ffi::c_char, _: usize) -> *mut std::ffi::c_void {
            std::arch::naked_asm!(
                "hint #34", // bti c
                "stp x29, x30, [sp, #-32]!",
                "mov x29, sp",
                "stp x0, x1, [sp, #16]",
                "mov x2, x30",
                "bl {route}",
                "mov x17, x0",
                "mov x16, x1",
                "ldp x0, x1, [sp, #16]",
                "cbnz x17, 2f",
                "ldp x29, x30, [sp], #32",
                "br x16",
                "2:",
                "adr x30, 3f",
                "stp x29, x30, [sp, #-16]!",
                "mov x30, x17",
                "br x16",
                "3:",
                "ldr x1, [sp, #24]",
                "ldp x29, x30, [sp], #32",
                "b {after}",
                route = sym $route,
                after = sym $after,
            )
        }
    };
}
pub(crate) use stub;
