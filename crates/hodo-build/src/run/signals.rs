//! Notes the signals that ask hodo to stop, so that it can stop the build first.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

static CAUGHT: AtomicI32 = AtomicI32::new(0);
static FROM_TERMINAL: AtomicBool = AtomicBool::new(false);

extern "C" fn note(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel gives a handler that was set with SA_SIGINFO a valid description.
    FROM_TERMINAL.store(unsafe { (*info).si_code } == libc::SI_KERNEL, Ordering::Relaxed);
    CAUGHT.store(signal, Ordering::Relaxed);
}

/// Catches the signals until it is dropped.
pub struct Catcher(Vec<(c_int, libc::sigaction)>);

impl Catcher {
    pub fn new() -> Self {
        // SAFETY: all zeros is the default action with an empty mask.
        let default: libc::sigaction = unsafe { std::mem::zeroed() };
        let noting =
            libc::sigaction { sa_sigaction: note as *const () as usize, sa_flags: libc::SA_SIGINFO, ..default };
        // Ignoring it would discard the children's exit status.
        set(libc::SIGCHLD, &default);
        let mut replaced = Vec::new();
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
            let mut inherited = default;
            // SAFETY: the call only writes the action.
            unsafe { libc::sigaction(signal, ptr::null(), &mut inherited) };
            // What nohup has ignored stays so.
            if inherited.sa_sigaction != libc::SIG_IGN {
                set(signal, &noting);
                replaced.push((signal, inherited));
            }
        }
        Self(replaced)
    }

    pub fn caught(&self) -> Option<c_int> {
        Some(CAUGHT.load(Ordering::Relaxed)).filter(|&signal| signal != 0)
    }

    /// Whether hodo's whole process group has had the signal.
    pub fn is_from_terminal(&self) -> bool {
        FROM_TERMINAL.load(Ordering::Relaxed)
    }
}

impl Drop for Catcher {
    fn drop(&mut self) {
        self.0.iter().for_each(|(signal, inherited)| set(*signal, inherited));
    }
}

fn set(signal: c_int, action: &libc::sigaction) {
    // SAFETY: the action is the default, an inherited one, or `note`, which only stores to atomics.
    unsafe { libc::sigaction(signal, action, ptr::null_mut()) };
}
