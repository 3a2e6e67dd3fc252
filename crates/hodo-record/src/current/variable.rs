//! The thread-local variable that every event reads: null, a mark that the recorder is busy, or the only pointer to a
//! boxed [`Thread`].

use std::cell::Cell;

use crate::thread::Thread;

#[cfg(target_arch = "x86_64")]
std::arch::global_asm!(
    ".pushsection .tbss.hodo_current,\"awT\",@nobits",
    ".globl hodo_current",
    ".hidden hodo_current",
    ".type hodo_current,@object",
    ".size hodo_current,8",
    ".balign 8",
    "hodo_current: .zero 8",
    ".popsection",
);

/// The calling thread's variable, which starts as null. The reference must not outlive that thread.
///
/// `thread_local!` calls `__tls_get_addr` here, which costs a sixth of an event, and before glibc 2.39 far more once
/// the program has opened a library. A TLS descriptor spares the integer registers, and works in an opened library too.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn get() -> &'static Cell<*mut Thread> {
    let variable: *const Cell<*mut Thread>;
    // SAFETY: this is the ABI's sequence, and gives the address of the eight bytes above. Older loaders change vector
    // registers when they allocate them, also those that only a build for AVX-512 uses.
    unsafe {
        std::arch::asm!(
            "leaq hodo_current@tlsdesc(%rip), %rax",
            "call *hodo_current@tlscall(%rax)",
            "addq %fs:0, %rax",
            out("rax") variable,
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _, out("xmm4") _, out("xmm5") _,
            out("xmm6") _, out("xmm7") _, out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
            out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _, out("zmm16") _, out("zmm17") _,
            out("zmm18") _, out("zmm19") _, out("zmm20") _, out("zmm21") _, out("zmm22") _, out("zmm23") _,
            out("zmm24") _, out("zmm25") _, out("zmm26") _, out("zmm27") _, out("zmm28") _, out("zmm29") _,
            out("zmm30") _, out("zmm31") _,
            out("k0") _, out("k1") _, out("k2") _, out("k3") _, out("k4") _, out("k5") _, out("k6") _, out("k7") _,
            options(att_syntax, pure, nomem),
        );
        &*variable
    }
}

/// The same where the compiler uses a descriptor by itself.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub fn get() -> &'static Cell<*mut Thread> {
    thread_local!(static CURRENT: Cell<*mut Thread> = const { Cell::new(std::ptr::null_mut()) });
    // SAFETY: the variable has no destructor, and a `Cell` cannot be shared with another thread.
    unsafe { &*CURRENT.with(std::ptr::from_ref) }
}
