// The start of every forwarding library. The build script adds one `forward!` for each function.
#![no_std]

/// The compiler asks for it; nothing here can panic.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}

/// Exports `$name` as a jump to `hodo_$target`. The arguments stay where they are, so its signature does not matter.
macro_rules! forward {
    ($name:ident, $target:ident) => {
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            core::arch::naked_asm!(
                ".cfi_startproc",
                concat!("jmp [rip + hodo_", stringify!($target), "@GOTPCREL]"),
                ".cfi_endproc",
            );
            // x16 is the register that the calling convention sets aside for such jumps.
            #[cfg(target_arch = "aarch64")]
            core::arch::naked_asm!(
                ".cfi_startproc",
                concat!("adrp x16, :got:hodo_", stringify!($target)),
                concat!("ldr x16, [x16, :got_lo12:hodo_", stringify!($target), "]"),
                "br x16",
                ".cfi_endproc",
            );
        }
    };
}
