//! Keeps account of the components' own reads, which the kernel adds to the process's I/O.

use std::cell::Cell;
use std::sync::RwLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hodo_record::KeepErrno;

use super::host::PerProcess;

#[derive(Default)]
struct Account {
    /// Shared from a read until its entry, so that its sole holder sees this account agree with the kernel's.
    unsettled: RwLock<()>,
    bytes: AtomicU64,
    calls: AtomicU64,
}

static ACCOUNT: PerProcess<Account> = PerProcess::new();

thread_local! {
    /// Whether this thread has, or waits for, the lock. A signal handler that interrupts it goes on without.
    static IS_LOCKING: Cell<bool> = const { Cell::new(false) };
}

/// What the components have read in this process.
#[derive(Clone, Copy)]
pub struct OwnReads {
    pub bytes: u64,
    pub calls: u64,
}

impl OwnReads {
    pub fn so_far() -> Self {
        let account = ACCOUNT.get();
        Self { bytes: account.bytes.load(Relaxed), calls: account.calls.load(Relaxed) }
    }
}

fn locked<G, T>(lock: impl FnOnce() -> G, work: impl FnOnce() -> T) -> T {
    let _errno = KeepErrno::new();
    let was_locking = IS_LOCKING.replace(true);
    let guard = (!was_locking).then(lock);
    let result = work();
    drop(guard);
    IS_LOCKING.set(was_locking);
    result
}

/// Makes a read call, again if it is interrupted, and enters it.
pub fn tally(mut read: impl FnMut() -> rustix::io::Result<usize>) -> rustix::io::Result<usize> {
    let account = ACCOUNT.get();
    let entered = || {
        let result = read();
        account.calls.fetch_add(1, Relaxed);
        account.bytes.fetch_add(result.unwrap_or(0) as u64, Relaxed);
        result
    };
    locked(|| account.unsettled.read(), || rustix::io::retry_on_intr(entered))
}

/// Runs `work` while no component reads on another thread.
pub fn without_other_reads<T>(work: impl FnOnce() -> T) -> T {
    locked(|| ACCOUNT.get().unsettled.write(), work)
}
