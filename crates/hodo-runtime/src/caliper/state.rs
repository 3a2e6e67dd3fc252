//! The configuration and the channels, behind one lock that regions never take.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use hodo_config::Variables;
use hodo_record::Shield;

use super::annotate::Id;
use super::channel::{Channels, Files};
use super::services::allocations::Ledger;

#[derive(Default)]
pub struct State {
    /// What the program has said about the default channel.
    pub variables: Variables,
    pub channels: Channels,
    pub files: Files,
    pub allocations: Ledger,
    /// The channels that Kokkos's arguments have started.
    pub kokkos_channels: Vec<Id>,
}

static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);

thread_local! {
    static HOLDS_LOCK: Cell<bool> = const { Cell::new(false) };
    /// What the forking thread holds from just before the fork until just after it.
    static FORKING: ManuallyDrop<RefCell<Option<MutexGuard<'static, State>>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

fn lock() -> Option<MutexGuard<'static, State>> {
    (!HOLDS_LOCK.replace(true)).then(|| STATE.lock().unwrap_or_else(PoisonError::into_inner))
}

fn unlock(guard: MutexGuard<'static, State>) {
    drop(guard);
    HOLDS_LOCK.set(false);
}

/// Keeps `errno`, and turns a panic into nothing.
pub fn guarded<R>(work: impl FnOnce() -> R) -> Option<R> {
    let _shield = Shield::raise();
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Runs `work`, unless this thread is at such work already, as when an allocator or a signal handler annotates.
pub fn with<R>(work: impl FnOnce(&mut State) -> R) -> Option<R> {
    let _shield = Shield::raise();
    let mut guard = lock()?;
    let result = guarded(|| work(&mut guard));
    unlock(guard);
    result
}

/// Must follow the recorder's start, so that a fork takes this lock before the recorder's.
pub fn install() {
    with(|_| ());
    hodo_record::on_fork(before_fork, in_parent, in_child);
}

extern "C" fn before_fork() {
    FORKING.with(|held| held.replace(lock()));
}

extern "C" fn in_parent() {
    FORKING.with(|held| held.take()).into_iter().for_each(unlock);
}

extern "C" fn in_child() {
    if let Some(mut guard) = FORKING.with(|held| held.take()) {
        guard.channels.start_anew();
        guard.files.start_anew();
        unlock(guard);
    }
}
