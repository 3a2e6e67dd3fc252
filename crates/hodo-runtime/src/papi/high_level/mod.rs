//! The high-level interface: named regions, with one record for each visit, saved as JSON at exit.

mod calls;
mod files;
mod json;
mod log;
mod plan;
mod regions;

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use calls::hl_stop;
use hodo_record::complain;
use hodo_text::printable;
use log::Spill;
use plan::Plan;
use regions::Regions;

use super::entry::call;
use super::error::{Code, Failure, Result};
use super::{library, rates, sets};

/// Only the saving at exit competes with a thread for its lock.
type Shared = Arc<Mutex<Regions>>;

/// Lets a process that has no regions exit without looking at the library.
static IS_USED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static OWN: ManuallyDrop<RefCell<Option<Shared>>> = const { ManuallyDrop::new(RefCell::new(None)) };
    /// The regions that were open when this process was forked. Their records are the parent's.
    static INHERITED: ManuallyDrop<RefCell<Vec<Vec<u8>>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

#[derive(Clone, Default)]
pub struct Process {
    plan: Option<Arc<Plan>>,
    spill: Option<Arc<Spill>>,
    threads: Vec<Shared>,
    is_forked: bool,
}

fn lock(regions: &Shared) -> MutexGuard<'_, Regions> {
    regions.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Nothing if the calling thread has never begun a region.
fn with_own<T>(work: impl FnOnce(&mut Regions) -> T) -> Option<T> {
    OWN.with(|own| own.borrow().as_ref().map(|regions| work(&mut lock(regions))))
}

#[cold]
fn adopt() {
    sets::release_idle();
    let mut library = library::initialised_now();
    IS_USED.store(true, Relaxed);
    let plan = library.high_level.plan.clone().unwrap_or_else(|| Arc::new(Plan::from_environment(&mut library)));
    let process = &mut library.high_level;
    let spill = process.spill.get_or_insert_with(|| Arc::new(Spill::new(&plan.directory))).clone();
    let regions = Arc::new(Mutex::new(Regions::new(plan.clone(), spill)));
    process.plan = Some(plan);
    process.threads.push(regions.clone());
    OWN.with(|own| own.replace(Some(regions)));
}

pub fn begin(name: &[u8]) -> Result {
    rates::stop_this_thread();
    if OWN.with(|own| own.borrow().is_none()) {
        adopt();
    }
    with_own(|regions| regions.begin(name)).ok_or(Code::Bug.into())
}

pub fn read(name: &[u8]) -> Result {
    let is_inherited = || INHERITED.with(|names| names.borrow().iter().any(|own| own == name));
    if with_own(|regions| regions.read(name)) == Some(true) || is_inherited() { Ok(()) } else { Err(not_open(name)) }
}

pub fn end(name: &[u8]) -> Result {
    if with_own(|regions| regions.end(name)) == Some(true) {
        return Ok(());
    }
    INHERITED.with(|names| {
        let place = names.borrow().iter().rposition(|own| own == name).ok_or_else(|| not_open(name))?;
        hodo_record::end_region(&names.borrow_mut().remove(place)[..]);
        Ok(())
    })
}

#[cold]
fn not_open(name: &[u8]) -> Failure {
    let code = if with_own(|regions| regions.has_begun()) == Some(true) { Code::Invalid } else { Code::Other };
    code.because(format!("no region `{}` is open on this thread", printable(&String::from_utf8_lossy(name))))
}

/// Whether the calling thread has counters for its regions.
#[inline]
pub fn is_counting() -> bool {
    with_own(|regions| regions.is_counting()) == Some(true)
}

/// Returns whether it was counting.
pub fn stop_this_thread() -> bool {
    with_own(Regions::stop) == Some(true)
}

pub fn end_this_thread() {
    with_own(Regions::finish);
    OWN.with(|own| own.take());
    INHERITED.with(|names| names.take());
}

/// In a forked child. What another thread was changing stays as it is.
pub fn start_anew(process: &mut Process) {
    let open = with_own(|regions| regions.open_names()).unwrap_or_default();
    INHERITED.with(|names| names.borrow_mut().extend(open));
    OWN.with(|own| own.take());
    for regions in std::mem::take(&mut process.threads) {
        regions.try_lock().into_iter().for_each(|mut regions| regions.abandon());
        std::mem::forget(regions);
    }
    (process.spill, process.is_forked) = (None, true);
    IS_USED.store(false, Relaxed);
}

/// Closes what is open, and writes the output.
pub fn save_at_exit() {
    if !IS_USED.swap(false, Relaxed) {
        return;
    }
    let status = call(|| {
        // A thread takes the library's lock while it holds its own, so this one must not do the opposite.
        let Process { plan, spill, threads, is_forked } = library::lock().high_level.clone();
        let (Some(plan), Some(spill)) = (plan, spill) else { return Ok(()) };
        let logs: Vec<_> = threads.iter().map(|regions| lock(regions).hand_over()).collect();
        if !plan.is_off {
            files::save(&plan, is_forked, |out| json::write(out, &plan, &logs));
        }
        spill.remove();
        Ok(())
    });
    if status != 0 {
        complain("PAPI's high-level output is lost: the program exited from within a call to PAPI");
    }
}
