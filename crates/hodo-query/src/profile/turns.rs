//! Reads parts on several threads, and hands them over in their order, so that no result depends on timing.

use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use hodo_format::Part;
use hodo_format::directory::{PartName, Run, Unreadable};

/// Merging is the smaller part of the work, but only one thread can do it at a time.
const MOST_THREADS: usize = 6;
/// Fewer are read sooner than a thread is worth starting.
const PARTS_PER_THREAD: usize = 16;

struct Turn<F> {
    /// The next part to read, and the next to hand over.
    unread: usize,
    due: usize,
    take: F,
    failure: Option<Unreadable>,
}

/// Lets the other threads go if this one panics.
struct WakeAll<'a>(&'a Condvar);

impl Drop for WakeAll<'_> {
    fn drop(&mut self) {
        self.0.notify_all();
    }
}

/// Gives `take` each part, and whether its writer still runs. Stops at the first that cannot be read.
pub(super) fn read_in_order(
    run: &Run,
    names: &[&PartName],
    take: impl FnMut(&PartName, &Part, bool) + Send,
) -> Result<(), Unreadable> {
    let (turn, changed) = (Mutex::new(Turn { unread: 0, due: 0, take, failure: None }), Condvar::new());
    let work = || {
        let (_wake_all, mut spent) = (WakeAll(&changed), None);
        let mut state = turn.lock().ok()?;
        while state.failure.is_none() {
            let index = state.unread;
            let name = names.get(index)?;
            state.unread += 1;
            drop(state);
            let read = run.read_reusing(name, spent.take());
            state = changed.wait_while(turn.lock().ok()?, |state| state.due < index && state.failure.is_none()).ok()?;
            match read {
                _ if state.failure.is_some() => {}
                Ok((part, live)) => (state.take)(name, spent.insert(part), live),
                Err(error) => state.failure = Some(error),
            }
            state.due += 1;
            changed.notify_all();
        }
        Some(())
    };
    let threads = match names.len() / PARTS_PER_THREAD {
        0 | 1 => 1,
        worthwhile => thread::available_parallelism().map_or(1, usize::from).min(worthwhile).min(MOST_THREADS),
    };
    thread::scope(|scope| {
        // Whatever a thread that cannot start would have read is left to the others.
        (1..threads).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, work));
        work()
    });
    turn.into_inner().unwrap_or_else(PoisonError::into_inner).failure.map_or(Ok(()), Err)
}
