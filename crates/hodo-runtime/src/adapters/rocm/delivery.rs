//! When a tracer's buffer is emptied, and how its clock is read. Nothing runs before the program uses the GPU.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, Once, OnceLock};
use std::time::Duration;

use hodo_record::gpu::{self, Device, Occasion, Vendor};
use hodo_record::{Shield, background};

use crate::adapters::gpu_clock::Clock;
use crate::adapters::lock;

/// What a kill can lose.
const PERIOD: Duration = Duration::from_millis(200);

/// Empties the tracer's buffer. With `true`, it also waits a little for work that has just ended.
type Flush = fn(bool);

static FLUSH: OnceLock<Flush> = OnceLock::new();
/// Whether the tracer has ended. Held during a flush.
static IS_CLOSED: Mutex<bool> = Mutex::new(false);
static IS_EXITING: AtomicBool = AtomicBool::new(false);
/// The process is a fork of one that has used the GPU. ROCm does not work there, and the records are the parent's.
static IS_ORPHANED: AtomicBool = AtomicBool::new(false);
pub static CLOCK: Clock = Clock::new();

pub fn device(index: u32) -> Device {
    Device { vendor: Vendor::Amd, index }
}

#[inline]
pub fn is_orphaned() -> bool {
    IS_ORPHANED.load(Relaxed)
}

/// Runs `set_up` at the first call, and starts flushing. Returns whether this process may record.
#[inline]
pub fn use_gpu(set_up: impl FnOnce(), flush: Flush) -> bool {
    static FIRST: Once = Once::new();
    if is_orphaned() {
        return false;
    }
    FIRST.call_once(|| {
        let _shield = Shield::raise();
        extern "C" fn ignore() {}
        extern "C" fn in_child() {
            IS_ORPHANED.store(true, Relaxed);
        }
        hodo_record::on_fork(ignore, ignore, in_child);
        set_up();
        _ = FLUSH.set(flush);
        gpu::on_drain(drain);
        if let Err(error) = background::spawn_among_program("rocm", flush_periodically) {
            hodo_record::warn(format!("a kill would lose the GPU's latest work: cannot start a thread: {error}"));
        }
    });
    true
}

fn flush_periodically() {
    loop {
        std::thread::sleep(PERIOD);
        if IS_EXITING.load(Relaxed) {
            return;
        }
        flush(false, false);
    }
}

fn drain(occasion: Occasion) {
    IS_EXITING.fetch_or(occasion == Occasion::Exit, Relaxed);
    flush(true, false);
}

/// Flushes for the last time.
pub fn close() {
    IS_EXITING.store(true, Relaxed);
    flush(false, true);
}

fn flush(is_thorough: bool, is_last: bool) {
    let Some(flush) = FLUSH.get().filter(|_| !is_orphaned()) else { return };
    let (_shield, mut is_closed) = (Shield::raise(), lock(&IS_CLOSED));
    if !*is_closed {
        flush(is_thorough);
        *is_closed = is_last;
    }
}

/// Compares the tracer's clock with ours, unless it says zero.
pub fn set_clock(now_ns: impl Fn() -> u64) -> bool {
    CLOCK.set(|| Some(now_ns()).filter(|&ns| ns != 0)).is_some()
}
