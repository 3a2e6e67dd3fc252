//! hodo's time as CUPTI's client: how it begins, when records are fetched, and how it ends.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use hodo_format::adapters::CUDA;
use hodo_record::gpu::{self, Device, Occasion, Vendor};
use hodo_record::{Attribute, Shield};

use super::abi::{CUPTI_ACTIVITY_FLAG_FLUSH_FORCED, CUPTI_ACTIVITY_FLAG_NONE};
use super::cupti::Cupti;
use super::function::Role;
use super::{calls, records};
use crate::adapters::gpu_clock::Clock;
use crate::adapters::lock;

/// CUPTI's own periodic flush delivers only buffers that are full.
const FLUSH_PERIOD: Duration = Duration::from_millis(250);
/// How long another tool is kept waiting for the calls that are under way.
const PATIENCE: Duration = Duration::from_secs(2);

const TRACING: u8 = 0;
/// The last full flush is done, and the driver may go at any moment.
const EXITING: u8 = 1;
/// A destructor has given the GPU work since.
const STILL_WORKING: u8 = 2;
const OVER: u8 = 3;

static SESSION: OnceLock<Session> = OnceLock::new();

pub struct Session {
    pub cupti: Cupti,
    pub clock: Clock,
    pub attribute: &'static Attribute,
    phase: AtomicU8,
    is_flushing: AtomicBool,
    /// Held for each flush outside a callback, so that none is under way when the phase moves on.
    turn: Mutex<()>,
    /// The devices that did something, and whether each has been named.
    devices: Mutex<BTreeMap<u32, bool>>,
}

/// Starts tracing, unless that has been tried. It makes no CUDA call, so it may run inside `cuInit`.
pub fn attach() -> Result<(), String> {
    static TRIED: AtomicBool = AtomicBool::new(false);
    if TRIED.swap(true, SeqCst) {
        return Ok(());
    }
    #[cfg(feature = "intercept")]
    if super::rivals::has_come() {
        return Err(super::cupti::TAKEN.into());
    }
    let attribute = crate::adapters::path_attribute(CUDA.attributes[0]).ok_or(crate::adapters::NO_ATTRIBUTES)?;
    let cupti = Cupti::subscribe(calls::on_callback)?;
    let prepare = || {
        let clock = Clock::new();
        clock.set(|| cupti.now()).ok_or("CUPTI does not tell its time")?;
        calls::follow(&cupti).and_then(|()| cupti.lend_buffers(records::lend, records::take_back)).map(|()| clock)
    };
    let clock = prepare().inspect_err(|_| cupti.unsubscribe())?;
    let (phase, is_flushing, turn, devices) = Default::default();
    let session = SESSION.get_or_init(|| Session { cupti, clock, attribute, phase, is_flushing, turn, devices });
    for (kind, what) in records::KINDS {
        let warn = |error| hodo_record::warn(format!("CUDA's {what} are not measured: {error}"));
        session.cupti.record(kind, true).unwrap_or_else(warn);
    }

    extern "C" fn nothing() {}
    /// The child has none of the driver's threads, and its locks may be held for good.
    extern "C" fn forget() {
        Session::get().inspect(|session| session.phase.store(OVER, SeqCst));
    }
    hodo_record::on_fork(nothing, nothing, forget);
    gpu::on_drain(|occasion| _ = Session::get().map(|session| session.drain(occasion)));
    flush_at_exit();
    #[cfg(feature = "intercept")]
    super::rivals::watch();
    Ok(())
}

/// hodo's own exit handler is too late: this one runs before all that CUPTI and the driver have registered so far.
fn flush_at_exit() {
    extern "C" fn at_exit() {
        Session::get().inspect(|session| _ = session.drain(Occasion::Exit));
    }
    // SAFETY: this library is never unloaded.
    unsafe { libc::atexit(at_exit) };
}

impl Session {
    #[inline]
    pub fn get() -> Option<&'static Self> {
        SESSION.get()
    }

    #[inline]
    pub fn takes_calls(&self) -> bool {
        self.phase.load(SeqCst) != OVER
    }

    #[inline]
    pub fn is_tracing(&self) -> bool {
        self.phase.load(Relaxed) == TRACING
    }

    /// For a call that has succeeded during the exit. The runtime's own exit handler makes some too, when CUPTI's
    /// destructors have run; so only work of the program's, and its waits for that, are worth a flush.
    #[cold]
    pub fn after_late_call(&self, role: Role) {
        if role == Role::Launches {
            _ = self.phase.compare_exchange(EXITING, STILL_WORKING, SeqCst, SeqCst);
        }
        if matches!(role, Role::Launches | Role::Waits) && self.phase.load(SeqCst) == STILL_WORKING {
            self.flush_in_call();
        }
    }

    /// Does `work` and moves on to `next`, if it is still tracing. Returns whether it was.
    fn while_tracing(&self, next: u8, work: impl FnOnce()) -> bool {
        let _shield = Shield::raise();
        // A forked child must not wait for the lock.
        let _turn = (self.phase.load(SeqCst) == TRACING).then(|| lock(&self.turn));
        self.phase.compare_exchange(TRACING, next, SeqCst, SeqCst).map(|_| work()).is_ok()
    }

    /// Only at the end is it forced, which costs the operations that still run their times.
    fn drain(&self, occasion: Occasion) -> bool {
        match occasion {
            Occasion::Flush => self.while_tracing(TRACING, || self.flush(CUPTI_ACTIVITY_FLAG_NONE)),
            Occasion::Exit => self.while_tracing(EXITING, || self.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)),
        }
    }

    fn flush(&self, flags: u32) {
        self.fetch(flags);
        let mut unnamed = Vec::new();
        unnamed.extend(lock(&self.devices).iter_mut().filter_map(|(&index, is_named)| {
            (!std::mem::replace(is_named, true)).then_some(Device { vendor: Vendor::Nvidia, index })
        }));
        for device in unnamed {
            self.cupti.device_name(device.index).inspect(|name| gpu::describe_device(device, name));
        }
    }

    /// For the callback of an API call, which may flush and must not call CUDA.
    pub fn flush_in_call(&self) {
        let _shield = Shield::raise();
        self.fetch(CUPTI_ACTIVITY_FLAG_NONE);
    }

    fn fetch(&self, flags: u32) {
        if self.clock.adjust(|| self.cupti.now()) {
            hodo_record::warn("the system's clock was set, so CUDA's operations around then have wrong times".into());
        }
        if let Err(error) = self.cupti.flush(flags) {
            hodo_record::warn(format!("some of CUDA's operations may be missing: a flush failed with {error}"));
        }
        self.count_dropped();
    }

    pub fn count_dropped(&self) {
        gpu::dropped(self.cupti.take_dropped(), "CUPTI had no room for them");
    }

    pub fn note_device(&self, index: u32) {
        lock(&self.devices).entry(index).or_default();
    }

    /// Starts the periodic flush at the first call that matters. Many programs only ask whether there is a GPU.
    #[inline]
    pub fn keep_flushing(&'static self) {
        if self.is_flushing.load(Relaxed) || self.is_flushing.swap(true, Relaxed) {
            return;
        }
        let _shield = Shield::raise();
        // The driver and the runtime have finished starting, and may have added exit handlers.
        flush_at_exit();
        let flush = move || {
            std::thread::sleep(FLUSH_PERIOD);
            self.drain(Occasion::Flush)
        };
        if let Err(error) = hodo_record::background::spawn_among_program("cuda", move || while flush() {}) {
            hodo_record::warn(format!("a kill would lose CUDA's latest operations: cannot start a thread: {error}"));
        }
    }

    /// CUPTI has failed, and detaches itself.
    pub fn give_up(&self, status: u32, message: Option<&str>) {
        let _shield = Shield::raise();
        self.phase.store(OVER, SeqCst);
        let error = message.map_or(format!("error {status}"), |text| hodo_text::printable(text).into());
        hodo_record::warn(format!("cuda was measured only until CUPTI failed: {error}"));
    }

    /// Leaves CUPTI as a client expects to find it.
    #[cfg_attr(not(feature = "intercept"), expect(dead_code))]
    pub fn step_aside(&self) {
        self.while_tracing(OVER, || {
            // Without the subscription, their nodes would never end.
            let start = Instant::now();
            while calls::are_open() && start.elapsed() < PATIENCE {
                std::thread::sleep(PATIENCE / 2000);
            }
            records::KINDS.iter().for_each(|&(kind, _)| _ = self.cupti.record(kind, false));
            self.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
            self.cupti.unsubscribe();
            hodo_record::warn(
                "cuda was measured only until another tool asked for CUPTI, which serves one at a time".into(),
            );
        });
    }
}
