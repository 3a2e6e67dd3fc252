//! Gives CUPTI up when the program asks for it, as PyTorch's profiler does long after CUDA has started.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use hodo_patch::{Hook, hooks};
use hodo_record::Shield;

use super::session::Session;

static HAS_COME: AtomicBool = AtomicBool::new(false);

/// What a client calls first. Older ones record activities without subscribing.
// SAFETY: none of these functions has more arguments, and all are in registers.
static HOOKS: &[Hook] = hooks! { unsafe call, _name;
    [c"cuptiSubscribe" c"cuptiSubscribe_v2" c"cuptiActivityRegisterCallbacks" c"cuptiActivityRegisterTimestampCallback"
     c"cuptiActivityEnable" c"cuptiFinalize"]
    (a: usize, b: usize, c: usize, d: usize) -> u32 {
        // Under a shield, it is CUPTI calling itself on hodo's behalf.
        if !Shield::is_up() {
            HAS_COME.store(true, SeqCst);
            Session::get().inspect(|session| session.step_aside());
        }
        call()
    }
};

/// CUPTI is loaded. Some clients, such as XLA and Proton, find it with `dlsym`.
pub fn watch() {
    hodo_patch::install_rare(HOOKS, true);
}

/// Whether the program has asked for CUPTI since [`watch`].
pub fn has_come() -> bool {
    HAS_COME.load(SeqCst)
}
