//! Gives CUPTI up when the program asks for it, as PyTorch's profiler does long after CUDA has started.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use hodo_patch::{Hook, Original};
use hodo_record::Shield;

use super::session::Session;

/// None of these functions has more arguments, and all are in registers.
type Function = unsafe extern "C" fn(usize, usize, usize, usize) -> u32;

static HAS_COME: AtomicBool = AtomicBool::new(false);

macro_rules! hooks {
    ($($name:literal)+) => {
        [$({
            static ORIGINAL: Original<Function> = Original::new();
            unsafe extern "C" fn hook(first: usize, second: usize, third: usize, fourth: usize) -> u32 {
                // Under a shield, it is CUPTI calling itself on hodo's behalf.
                if !Shield::is_up() {
                    HAS_COME.store(true, SeqCst);
                    Session::get().inspect(|session| session.step_aside());
                }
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

/// CUPTI is loaded. Some clients, such as XLA and Proton, find it with `dlsym`.
pub fn watch() {
    hodo_patch::install_rare(&HOOKS, true);
}

/// Whether the program has asked for CUPTI since [`watch`].
pub fn has_come() -> bool {
    HAS_COME.load(SeqCst)
}
