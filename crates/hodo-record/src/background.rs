//! Threads of hodo's own, which the program must not notice.
#![allow(unsafe_code)]

use std::sync::mpsc::{self, Receiver};
use std::{io, mem, thread};

/// How the names of all of hodo's threads start.
pub const PREFIX: &str = "hodo-";
const KEEPER_STACK: usize = 8 << 20;

/// Runs `work` on a thread with descriptors of its own and all signals blocked. It returns whether it stopped because
/// the program's threads have all ended. The receiver hears whether it started; a constructor must not wait for that.
///
/// A second thread, the *keeper*, only waits for it: after `pthread_exit` in main, the last thread runs the program's
/// exit handlers, and needs the program's descriptors, its signal mask and a full stack.
pub fn spawn(
    name: &str,
    stack_bytes: usize,
    work: impl FnOnce() -> bool + Send + 'static,
) -> io::Result<Receiver<io::Result<()>>> {
    let (started, has_started) = mpsc::sync_channel(1);
    let worker = thread::Builder::new().name(format!("{PREFIX}{name}")).stack_size(stack_bytes);
    let keeper = thread::Builder::new().name(format!("{PREFIX}keeper")).stack_size(KEEPER_STACK);
    let programs_mask = Blocked::everything().swap();
    let keeper = keeper.spawn(move || {
        let worker = worker.spawn(|| {
            // What it allocates and writes is not the program's.
            let _shield = crate::Shield::raise();
            use_own_descriptors();
            work()
        });
        match worker {
            Err(error) => _ = started.send(Err(error)),
            Ok(worker) => {
                _ = started.send(Ok(()));
                if worker.join().unwrap_or(false) {
                    programs_mask.swap();
                }
            }
        }
    });
    programs_mask.swap();
    keeper.map(|_| has_started)
}

/// Runs `work` on a thread with all signals blocked, for calls into a library that needs the program's descriptors.
///
/// It keeps the process alive after `pthread_exit` in main, so it suits only libraries whose own threads do that too.
pub fn spawn_among_program(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let programs_mask = Blocked::everything().swap();
    let worker = thread::Builder::new().name(format!("{PREFIX}{name}")).spawn(|| {
        let _shield = crate::Shield::raise();
        work();
    });
    programs_mask.swap();
    worker.map(drop)
}

/// A set of blocked signals.
#[derive(Clone, Copy)]
struct Blocked(libc::sigset_t);

impl Blocked {
    fn everything() -> Self {
        // SAFETY: a set may be all zeros, and is writable.
        unsafe {
            let mut set = mem::zeroed();
            libc::sigfillset(&mut set);
            Self(set)
        }
    }

    /// Makes it the calling thread's, and returns the one before.
    fn swap(self) -> Self {
        let mut before = self;
        // SAFETY: both sets are valid.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, &mut before.0) };
        before
    }
}

/// From Linux 5.9 on, gives the calling thread descriptors of its own, which never take a number from the program.
fn use_own_descriptors() {
    // SAFETY: it closes only the copies in the new table, of which this thread uses none.
    unsafe { libc::syscall(libc::SYS_close_range, 0, u32::MAX, libc::CLOSE_RANGE_UNSHARE) };
}
