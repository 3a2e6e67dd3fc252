//! The work of GPUs, as the vendors' adapters deliver it.
//!
//! Inside the node of a call that queues work, an adapter takes a [`launch`] and [`remember`]s it. When the vendor
//! hands over a buffer, the adapter opens a [`Batch`], and adds each [`Operation`] with what it can [`recall`].
//! That may happen on any thread, in any order, and at any time, also after [`crate::finish`].

mod launches;
mod ledger;
mod log;
mod union;

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use hodo_format::gpu::{Device, Direction, Kind, Vendor};
use hodo_format::gpu::{Record, Site};
use hodo_format::layout::header;

pub use self::launches::{recall, remember};
use self::ledger::Ledger;
use crate::Shield;
use crate::current::{with_process, with_thread};

/// How many forks lie between this process and the one that loaded the library.
pub(crate) static FORKS: AtomicU32 = AtomicU32::new(0);

/// Where and when a thread queued some work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    site: Site,
    epoch: u32,
    /// A forked child numbers its threads and nodes anew, so its parent's launches are unknown to it.
    forks: u32,
    ticks: u64,
}

/// Something that a device did.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    /// The device.
    pub device: Device,
    /// The vendor's number for its stream or queue.
    pub stream: u64,
    /// What it did.
    pub kind: Kind,
    /// A kernel's name, mangled or not. Copies and fills need none.
    pub name: &'a [u8],
    /// When it began, on `CLOCK_MONOTONIC`. Pass 0 if the vendor has no time: it is then counted as lost.
    pub start_ns: u64,
    /// When it ended, likewise.
    pub end_ns: u64,
    /// What it moved or set, or 0 if that is unknown.
    pub bytes: u64,
    /// Who queued it, if that is known.
    pub launch: Option<Launch>,
}

/// Why an adapter is asked to deliver what its vendor still holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// A report is about to be written, and the program goes on.
    Flush,
    /// The process exits.
    Exit,
}

/// What a process knows of its GPUs. A forked child starts without it, and so never meets its lock held.
#[derive(Default)]
pub(crate) struct Shared {
    ledger: Option<&'static Mutex<Ledger>>,
    drains: Vec<fn(Occasion)>,
}

/// The calling thread's place, at the time of its latest event. Nothing while nothing is measured.
#[inline]
pub fn launch() -> Option<Launch> {
    let (site, epoch, ticks) = with_thread(|thread| thread.site())??;
    Some(Launch { site, epoch, forks: FORKS.load(Relaxed), ticks })
}

/// Gives a device's model, such as `NVIDIA H100`, before or after its first operation.
pub fn describe_device(device: Device, model: &str) {
    crate::append([Record::Model(device, model.into()).into()]);
}

/// Counts records that the vendor lost. `cause` completes "12 GPU records were dropped: ".
pub fn dropped(count: u64, cause: &str) {
    if count > 0 {
        crate::append([Record::Dropped(count, cause.into()).into()]);
    }
}

/// Registers a function that has the vendor deliver its buffers, and returns when they are recorded.
///
/// It runs outside the recorder. A forked child does not inherit it: the vendors' runtimes do not survive a fork.
pub fn on_drain(drain: fn(Occasion)) {
    with_process(|process| process.gpu().drains.push(drain));
}

/// Runs the functions given to [`on_drain`]. Exit is their last occasion.
pub fn drain(occasion: Occasion) {
    let drains = with_process(|process| match occasion {
        Occasion::Flush => process.gpu().drains.clone(),
        Occasion::Exit => std::mem::take(&mut process.gpu().drains),
    });
    let drains = drains.filter(|_| !IN_BATCH.get());
    drains.into_iter().flatten().for_each(|drain| drain(occasion));
}

thread_local! {
    static IN_BATCH: Cell<bool> = const { Cell::new(false) };
}

/// The right to record operations, which one thread has at a time. Keep it for one buffer, and wait for nothing.
///
/// The program's threads never wait for it. Everything else in this crate may be called meanwhile.
pub struct Batch {
    /// Nothing if this thread was interrupted inside the recorder.
    ledger: Option<MutexGuard<'static, Ledger>>,
    _shield: Shield,
}

impl Batch {
    /// Waits for any other batch to end.
    pub fn open() -> Self {
        let shield = Shield::raise();
        let ledger = with_process(|process| *process.gpu().ledger.get_or_insert_with(|| Box::leak(Box::default())));
        let mut ledger = ledger
            .filter(|_| !IN_BATCH.replace(true))
            .map(|ledger| ledger.lock().unwrap_or_else(PoisonError::into_inner));
        ledger.iter_mut().for_each(|ledger| ledger.catch_up());
        Self { ledger, _shield: shield }
    }

    /// Records the operation, or counts it as lost. It is in the recording when this returns.
    #[inline]
    pub fn add(&mut self, operation: &Operation<'_>) {
        match &mut self.ledger {
            Some(ledger) => ledger.add(operation),
            None => _ = with_process(|process| process.count_loss(header::LOST_RECORDS)),
        }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        if self.ledger.take().is_some() {
            IN_BATCH.set(false);
        }
    }
}
