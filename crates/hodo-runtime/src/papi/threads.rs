//! What the library keeps for each thread, and the slots that it offers to them.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_ulong, c_void};
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize};
use std::sync::{Arc, LazyLock};

use hodo_record::ThreadExitHook;

use super::entry::call;
use super::error::{Code, Result};
use super::pointers::{Array, required};
use super::sets::{NO_SET, table};
use super::{high_level, library, rates};

const SLOTS: usize = 4;
const ALL_THREADS: c_int = 0x10;

type Identify = extern "C" fn() -> c_ulong;

/// Zero, or an [`Identify`]. It is read without a lock, since signal handlers ask for their thread's id.
static IDENTIFY: AtomicUsize = AtomicUsize::new(0);

/// Unlike a `thread_local!` destructor, a key's does not run when the process exits, so exit handlers can still count.
static EXIT_HOOK: LazyLock<Option<ThreadExitHook>> = LazyLock::new(|| ThreadExitHook::new(at_thread_exit));

thread_local! {
    static CURRENT: ManuallyDrop<RefCell<Option<Arc<Thread>>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

pub struct Thread {
    /// One bit for each component of which it runs a set.
    pub running: AtomicU64,
    /// Its stopped set that may still hold hardware counters.
    pub idle: AtomicI32,
    is_listed: AtomicBool,
    slots: [AtomicUsize; SLOTS],
}

/// The threads by their ids. One that has ended stays, so that its slots can be gathered, until its id is used again.
#[derive(Default)]
pub struct Threads(BTreeMap<c_ulong, Arc<Thread>>);

impl Threads {
    pub fn clear(&mut self) {
        IDENTIFY.store(0, Relaxed);
        self.remove(|_| true);
    }

    fn remove(&mut self, is_meant: impl Fn(&Arc<Thread>) -> bool) {
        for (_, thread) in self.0.extract_if(.., |_, thread| is_meant(thread)) {
            thread.is_listed.store(false, Relaxed);
            thread.slots.iter().for_each(|slot| slot.store(0, Relaxed));
        }
    }
}

/// The calling thread. The library's lock must be free.
#[inline]
pub fn current() -> Arc<Thread> {
    CURRENT.with(|current| current.borrow_mut().get_or_insert_with(adopt).clone())
}

#[cold]
fn adopt() -> Arc<Thread> {
    let _library = library::lock();
    EXIT_HOOK.iter().for_each(ThreadExitHook::arm);
    Arc::new(Thread { running: 0.into(), idle: NO_SET.into(), is_listed: false.into(), slots: Default::default() })
}

extern "C" fn at_thread_exit(_: *mut c_void) {
    call(|| {
        rates::stop_this_thread();
        high_level::end_this_thread();
        CURRENT.with(|current| current.take());
        Ok(())
    });
}

/// In a forked child, which has only the calling thread.
pub fn start_anew(threads: &mut Threads) {
    let own = CURRENT.with(|current| current.borrow().clone());
    threads.remove(|thread| own.as_ref().is_none_or(|own| !Arc::ptr_eq(own, thread)));
}

fn identify() -> Option<c_ulong> {
    // SAFETY: only `thread_init` stores there anything but zero, and stores such a function.
    unsafe { std::mem::transmute::<usize, Option<Identify>>(IDENTIFY.load(Relaxed)) }.map(|identify| identify())
}

pub fn kernel_id() -> c_int {
    rustix::thread::gettid().as_raw_pid()
}

/// The calling thread, which is on the list from now on.
pub fn listed() -> Result<Arc<Thread>> {
    Code::NoInit.unless(library::is_initialized() != 0)?;
    let thread = current();
    if !thread.is_listed.swap(true, Relaxed) {
        let id = identify().unwrap_or_else(|| kernel_id() as c_ulong);
        library::lock().threads.0.insert(id, thread.clone());
    }
    Ok(thread)
}

#[unsafe(export_name = "hodo_PAPI_thread_init")]
pub extern "C" fn thread_init(identify: Option<Identify>) -> c_int {
    call(|| {
        let own = listed()?;
        if IDENTIFY.compare_exchange(0, required(identify)? as usize, Relaxed, Relaxed).is_ok() {
            library::reach(library::THREAD_LEVEL);
            library::lock().threads.0.retain(|_, thread| !Arc::ptr_eq(thread, &own));
            own.is_listed.store(false, Relaxed);
        }
        listed().map(drop)
    })
}

#[unsafe(export_name = "hodo_PAPI_thread_id")]
pub extern "C" fn thread_id() -> c_ulong {
    let has_threads = library::is_initialized() & library::THREAD_LEVEL != 0;
    identify().unwrap_or_else(|| if has_threads { kernel_id() as c_ulong } else { Code::Other as c_ulong })
}

#[unsafe(export_name = "hodo_PAPI_register_thread")]
pub extern "C" fn register_thread() -> c_int {
    call(|| listed().map(drop))
}

/// It also destroys the sets that the thread has created.
#[unsafe(export_name = "hodo_PAPI_unregister_thread")]
pub extern "C" fn unregister_thread() -> c_int {
    call(|| {
        let own = current();
        Code::Other.unless(own.is_listed.swap(false, Relaxed))?;
        library::lock().threads.remove(|thread| Arc::ptr_eq(thread, &own));
        let handles = library::lock().handles.in_use(Some(kernel_id()));
        handles.into_iter().for_each(table::discard);
        Ok(())
    })
}

#[unsafe(export_name = "hodo_PAPI_list_threads")]
extern "C" fn list_threads(mut ids: Array<c_ulong>, count: Option<&mut c_int>) -> c_int {
    call(|| {
        let count = required(count)?;
        Code::Invalid.unless(ids.is_null() || *count > 0)?;
        listed()?;
        let room = if ids.is_null() { 0 } else { *count };
        *count = ids.fill(room, library::lock().threads.0.keys().copied())?;
        Ok(())
    })
}

/// `PAPI_all_thr_spec_t`.
#[repr(C)]
struct AllThreads {
    count: c_int,
    ids: Array<c_ulong>,
    values: Array<usize>,
}

fn slot_index(tag: c_int) -> Result<usize> {
    Code::Invalid.unless((tag as usize) < SLOTS).map(|()| tag as usize)
}

#[unsafe(export_name = "hodo_PAPI_get_thr_specific")]
unsafe extern "C" fn get_thr_specific(tag: c_int, out: *mut usize) -> c_int {
    call(|| {
        let (own, slot) = (listed()?, slot_index(tag & !ALL_THREADS)?);
        if tag & ALL_THREADS == 0 {
            // SAFETY: the header asks for the address of a pointer.
            *required(unsafe { out.as_mut() })? = own.slots[slot].load(Acquire);
            return Ok(());
        }
        // SAFETY: with that bit, the header asks for this structure.
        let all = required(unsafe { out.cast::<AllThreads>().as_mut() })?;
        let threads = &library::lock().threads.0;
        let ids = all.ids.fill(all.count, threads.keys().copied())?;
        let values = all.values.fill(all.count, threads.values().map(|thread| thread.slots[slot].load(Acquire)))?;
        all.count = ids.min(values);
        Ok(())
    })
}

#[unsafe(export_name = "hodo_PAPI_set_thr_specific")]
extern "C" fn set_thr_specific(tag: c_int, value: usize) -> c_int {
    call(|| {
        listed()?.slots[slot_index(tag)?].store(value, Release);
        Ok(())
    })
}
