//! Ends the visits that an exception, a `longjmp` or a coroutine leaves, at once. Otherwise they end at the thread's next event.

use hodo_patch::functions::live::undisturbed;
use hodo_patch::{Hook, Original};

use super::local::Local;
use super::stack::Stack;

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
        Hook::new(c"swapcontext", &SWAP_CONTEXT, swap_context),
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

static SWAP_CONTEXT: Original<unsafe extern "C-unwind" fn(usize, usize) -> std::ffi::c_int> = Original::new();

/// A coroutine's visits nest in that which resumes it, and end when it yields.
unsafe extern "C-unwind" fn swap_context(from: usize, to: usize) -> std::ffi::c_int {
    let waiting = with_stack(0, Stack::go_away).flatten();
    // SAFETY: the arguments are the program's.
    let result = unsafe { SWAP_CONTEXT.get()(from, to) };
    waiting.and_then(|position| with_stack(0, |stack| stack.come_back(position)));
    result
}

/// It is not inlined, as a coroutine may come back on another thread.
#[inline(never)]
fn with_stack<R>(position: usize, work: impl FnOnce(&mut Stack) -> R) -> Option<R> {
    undisturbed(|| Local::find()?.generally(position, |state| work(&mut state.stack)))
}

fn land_at(position: usize) {
    with_stack(position, |stack| stack.drop_below(position));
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
