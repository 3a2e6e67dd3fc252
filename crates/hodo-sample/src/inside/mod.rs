//! Samples the calling process with CPU timers and a signal, for where perf_event is forbidden.
//!
//! Two threads do the work, with all signals blocked. The *watcher* reads /proc and unwinds; it has a descriptor table
//! of its own, so that the program never meets its files. The *courier* calls the sink; it shares the program's table,
//! as the sink may need to, and as it must where it is the last thread and so runs the program's exit handlers.

mod batch;
mod capture;
mod stack_copy;
mod system;
mod watcher;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};
use std::{io, mem};

use self::batch::Batch;
use self::capture::Reader;
use self::system::SignalMask;
use self::watcher::Watcher;
use crate::procfs::Status;
use crate::{Event, Sink, os};

/// How often the watcher looks for threads and samples.
const ROUND: Duration = Duration::from_millis(20);
/// The longest time without a delivery.
const TICK: Duration = Duration::from_millis(100);
/// How long a flush waits. The caller may hold a lock, such as malloc's, that the sampler's threads need.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_micros(100);
const OWN_THREADS: usize = 2;
const BATCHES_IN_FLIGHT: usize = 16;
/// The program's exit handlers may run on the courier, and expect a usual stack.
const STACK_BYTES: usize = 8 << 20;

const SIGNAL_TAKEN: &str = "the program took over SIGURG, which ended in-process sampling";
const NO_PROC: &str = "the program's threads could not be read from /proc, which ended in-process sampling";

/// How to sample.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The CPU time between a thread's samples; by default 1 ms. The kernel gives at most one per tick, which then
    /// weighs several periods.
    pub period: Duration,
    /// How much of the stack to copy, up to 64 KiB. The default is 32 KiB.
    pub stack_bytes: usize,
    /// The time to wait before sampling.
    pub delay: Duration,
    /// For how long to sample after the delay; by default until stopped.
    pub duration: Option<Duration>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { period: Duration::from_millis(1), stack_bytes: 32 << 10, delay: Duration::ZERO, duration: None }
    }
}

/// Why sampling from inside did not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A process has one sampler at a time.
    #[error("this process is being sampled already")]
    AlreadyRunning,
    /// The program has replaced the handler of an earlier sampler.
    #[error("the program has taken over SIGURG")]
    SignalTaken,
    /// No memory, thread or handler could be had.
    #[error("cannot start in-process sampling: {0}")]
    System(#[from] io::Error),
}

/// Only atomics, so that flushing neither locks nor allocates.
#[derive(Default)]
struct Control {
    courier_tid: AtomicU32,
    stopping: AtomicBool,
    program_ended: AtomicBool,
    flushes_asked: AtomicU64,
    /// `u64::MAX` once the sink is dropped.
    flushes_done: AtomicU64,
}

/// A batch, and the flushes that it completes.
type Delivery = (Batch, u64);

/// Samples this process until it is stopped or dropped, its duration is over, or the program's threads have all ended.
///
/// In a forked child the inherited value does nothing; call [`Sampler::start`] again there.
pub struct Sampler {
    pid: u32,
    control: Arc<Control>,
    watcher: Thread,
}

impl Sampler {
    /// Starts sampling, without waiting for the new threads: a library's constructor may call this.
    ///
    /// The sink is called from one of those threads, which is not sampled.
    pub fn start(settings: &Settings, sink: Box<dyn Sink + Send>) -> Result<Self, Error> {
        let reader = Reader::acquire(settings.stack_bytes)?.ok_or(Error::AlreadyRunning)?;
        if !capture::install_handler()? {
            return Err(Error::SignalTaken);
        }
        let mask = SignalMask::block_all();
        let sampler = Self::spawn(settings.clone(), reader, sink, mask);
        mask.apply();
        // Its first round may have seen this thread with the signal blocked.
        Ok(sampler.inspect(|sampler| sampler.watcher.unpark())?)
    }

    fn spawn(settings: Settings, reader: Reader, sink: Box<dyn Sink + Send>, mask: SignalMask) -> io::Result<Self> {
        let control = Arc::new(Control::default());
        let (outbox, inbox) = mpsc::sync_channel(BATCHES_IN_FLIGHT);
        let (for_watcher, for_courier) = (Arc::clone(&control), Arc::clone(&control));
        let watcher = thread::Builder::new().name("hodo-watcher".into()).stack_size(STACK_BYTES);
        let watcher = watcher.spawn(move || {
            let _shield = hodo_record::Shield::raise();
            watch(&settings, reader, &for_watcher, &outbox)
        })?;
        let sampler = Self { pid: std::process::id(), control, watcher: watcher.thread().clone() };
        let courier = thread::Builder::new().name("hodo-courier".into()).stack_size(STACK_BYTES);
        courier.spawn(move || {
            let _shield = hodo_record::Shield::raise();
            deliver(inbox, sink, &for_courier, watcher, mask)
        })?;
        Ok(sampler)
    }

    /// Delivers all samples taken so far. Gives up after two seconds, and returns whether it succeeded.
    pub fn flush(&self) -> bool {
        self.wait_for(self.control.flushes_asked.fetch_add(1, SeqCst) + 1)
    }

    /// Stops the timers, delivers what is left and drops the sink. Gives up as [`flush`](Self::flush) does.
    pub fn stop(&self) -> bool {
        self.control.stopping.store(true, SeqCst);
        self.wait_for(u64::MAX)
    }

    fn wait_for(&self, flushes: u64) -> bool {
        if self.pid != std::process::id() {
            return true;
        }
        self.watcher.unpark();
        let start = Instant::now();
        while self.control.flushes_done.load(SeqCst) < flushes {
            if start.elapsed() > PATIENCE || os::thread_id() == self.control.courier_tid.load(SeqCst) {
                return false;
            }
            thread::sleep(POLL);
        }
        true
    }
}

impl Drop for Sampler {
    /// Stops without waiting.
    fn drop(&mut self) {
        self.control.stopping.store(true, SeqCst);
        self.watcher.unpark();
    }
}

fn watch(settings: &Settings, reader: Reader, control: &Control, outbox: &SyncSender<Delivery>) {
    let start = Instant::now();
    system::leave_descriptor_table();
    while control.courier_tid.load(SeqCst) == 0 && !control.stopping.load(SeqCst) {
        thread::sleep(POLL);
    }
    let own_threads = [os::thread_id(), control.courier_tid.load(SeqCst)];
    let period = settings.period.clamp(Duration::from_micros(10), Duration::from_secs(3600));
    let end = settings.duration.map_or(Duration::MAX, |duration| settings.delay.saturating_add(duration));

    let (mut reader, mut watcher) = (Some(reader), None);
    let mut batch = Batch::default();
    let (mut flushes_served, mut sent) = (0, start);
    while !control.stopping.load(SeqCst) && start.elapsed() < end && may_go_on(control, &mut batch) {
        let flushes = control.flushes_asked.load(SeqCst);
        if let Some(reader) = reader.take_if(|_| start.elapsed() >= settings.delay) {
            watcher = Some(Watcher::new(reader, period, own_threads));
        }
        if let Some(watcher) = &mut watcher {
            watcher.update(&mut batch);
            if flushes > flushes_served {
                watcher.report_unsampled(&mut batch);
            }
        }
        if !batch.is_empty() || flushes > flushes_served || sent.elapsed() >= TICK {
            sent = Instant::now();
            if outbox.send((mem::take(&mut batch), flushes)).is_err() {
                return;
            }
        }
        flushes_served = flushes;
        let next_change = if watcher.is_some() { end } else { settings.delay };
        thread::park_timeout(ROUND.min(next_change.saturating_sub(start.elapsed())));
    }
    if let Some(watcher) = watcher {
        watcher.finish(&mut batch);
    }
    // If the courier is gone, there is nobody left to tell.
    let _ = outbox.send((batch, flushes_served));
}

fn may_go_on(control: &Control, sink: &mut dyn Sink) -> bool {
    let pid = std::process::id();
    let cause = match Status::read(pid, pid) {
        // After `pthread_exit` in main, a process ends with its last thread, and must not wait for ours.
        Some(main) if main.has_ended() && main.thread_count() <= Some(1 + OWN_THREADS) => {
            control.program_ended.store(true, SeqCst);
            return false;
        }
        Some(_) if capture::handler_is_installed() => return true,
        Some(_) => SIGNAL_TAKEN,
        None => NO_PROC,
    };
    sink.event(Event::Lost { samples: 0, cause });
    false
}

fn deliver(
    inbox: Receiver<Delivery>,
    mut sink: Box<dyn Sink + Send>,
    control: &Control,
    watcher: JoinHandle<()>,
    program_mask: SignalMask,
) {
    control.courier_tid.store(os::thread_id(), SeqCst);
    // A panic on either thread ends sampling and nothing else; the panic hook has reported it.
    let _ = catch_unwind(AssertUnwindSafe(move || {
        for (batch, flushes) in inbox {
            batch.replay(&mut *sink);
            sink.tick();
            control.flushes_done.store(flushes, SeqCst);
        }
    }));
    control.stopping.store(true, SeqCst);
    // The C library calls `exit` on the last thread to end. That must not be the watcher, which lacks the program's
    // descriptors, and the exit handlers must be open to signals as usual.
    let _ = watcher.join();
    control.flushes_done.store(u64::MAX, SeqCst);
    if control.program_ended.load(SeqCst) {
        program_mask.apply();
    }
}
