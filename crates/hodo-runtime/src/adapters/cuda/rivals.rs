//! Gives CUPTI up when the program asks for it, as PyTorch's profiler does long after CUDA has started.
#![allow(unsafe_code)]

use hodo_patch::{Hook, Original};
use hodo_record::Shield;

use super::session::Session;

/// None of these functions has more arguments, and all are in registers.
type Function = unsafe extern "C" fn(usize, usize, usize, usize) -> u32;

macro_rules! hooks {
    ($($name:literal)+) => {
        [$({
            static ORIGINAL: Original<Function> = Original::new();
            unsafe extern "C" fn hook(first: usize, second: usize, third: usize, fourth: usize) -> u32 {
                // Under a shield, it is CUPTI calling itself on hodo's behalf.
                Session::get().filter(|_| !Shield::is_up()).inspect(|session| session.step_aside());
                // SAFETY: the arguments are the program's.
                unsafe { ORIGINAL.get()(first, second, third, fourth) }
            }
            // SAFETY: see `Function`.
            unsafe { Hook::new($name, &ORIGINAL, hook) }
        }),+]
    };
}

/// What a client calls first. Older ones record activities without subscribing.
static HOOKS: [Hook; 6] = hooks! {
    c"cuptiSubscribe"
    c"cuptiSubscribe_v2"
    c"cuptiActivityRegisterCallbacks"
    c"cuptiActivityRegisterTimestampCallback"
    c"cuptiActivityEnable"
    c"cuptiFinalize"
};

pub fn watch() {
    hodo_patch::install(&HOOKS);
}
