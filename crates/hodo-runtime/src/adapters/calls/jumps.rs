//! Ends the visits that an exception or a `longjmp` leaves, at once. Otherwise they end at the thread's next event.

use hodo_patch::functions::live::undisturbed;
use hodo_patch::{Hook, Original};

use super::local::Local;

/// Defines a function that passes on two arguments, its caller's stack pointer and its return address.
macro_rules! with_position {
    ($name:ident($($argument:ty),*) $(-> $result:ty)?, $target:ident) => {
        #[unsafe(naked)]
        unsafe extern "C-unwind" fn $name($(_: $argument),*) $(-> $result)? {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!(".cfi_startproc", "endbr64", "lea rdx, [rsp + 8]", "mov rcx, [rsp]", "jmp {}", ".cfi_endproc", sym $target);
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!(".cfi_startproc", "hint 34", "mov x2, sp", "mov x3, x30", "b {}", ".cfi_endproc", sym $target);
        }
    };
}
pub(super) use with_position;

// SAFETY: the signatures are those of the C++ ABI and of the C library.
pub static HOOKS: &[Hook] = unsafe {
    &[
        Hook::new(c"__cxa_begin_catch", &BEGIN_CATCH, begin_catch_hook),
        #[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
        Hook::new(c"longjmp", &long::ORIGINALS[0], long::jump::<0>),
        #[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
        Hook::new(c"_longjmp", &long::ORIGINALS[1], long::jump::<1>),
        #[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
        Hook::new(c"siglongjmp", &long::ORIGINALS[2], long::jump::<2>),
        #[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
        Hook::new(c"__longjmp_chk", &long::ORIGINALS[3], long::jump::<3>),
    ]
};

static BEGIN_CATCH: Original<unsafe extern "C-unwind" fn(usize) -> usize> = Original::new();

with_position!(begin_catch_hook(usize) -> usize, begin_catch);

unsafe extern "C-unwind" fn begin_catch(exception: usize, _: usize, stack_pointer: usize) -> usize {
    land_at(stack_pointer);
    // SAFETY: the argument is the program's.
    unsafe { BEGIN_CATCH.get()(exception) }
}

fn land_at(position: usize) {
    undisturbed(|| Local::find()?.generally(position, |state| state.stack.drop_below(position)));
}

#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
mod long {
    use std::ffi::c_int;

    use hodo_patch::Original;
    use hodo_patch::functions::live::thread_pointer;

    type Signature = unsafe extern "C-unwind" fn(*const usize, c_int) -> !;

    pub static ORIGINALS: [Original<Signature>; 4] = [const { Original::new() }; 4];

    pub unsafe extern "C-unwind" fn jump<const WHICH: usize>(buffer: *const usize, value: c_int) -> ! {
        // SAFETY: glibc keeps the stack pointer in the seventh word, scrambled with a secret from the thread's header.
        unsafe {
            let secret = (thread_pointer() as *const usize).add(6).read();
            super::land_at(buffer.add(6).read().rotate_right(17) ^ secret);
            ORIGINALS[WHICH].get()(buffer, value)
        }
    }
}
