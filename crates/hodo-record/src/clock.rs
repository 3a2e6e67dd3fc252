//! The recorder's clock: the processor's counter where the kernel trusts it, else `CLOCK_MONOTONIC`.
#![allow(unsafe_code)]

use std::sync::LazyLock;

use hodo_format::record::Clock;
use rustix::time::{ClockId, clock_gettime};

pub use self::counter::read as read_counter;

#[cfg(target_arch = "x86_64")]
mod counter {
    pub const KERNEL_NAME: &str = "tsc";

    /// The processor's own counter, whether or not the kernel trusts it.
    #[inline(always)]
    pub fn read() -> u64 {
        // SAFETY: every x86-64 processor has the instruction.
        unsafe { std::arch::x86_64::_rdtsc() }
    }
}

#[cfg(target_arch = "aarch64")]
mod counter {
    pub const KERNEL_NAME: &str = "arch_sys_counter";

    /// The processor's own counter, whether or not the kernel trusts it.
    #[inline(always)]
    pub fn read() -> u64 {
        let ticks;
        // SAFETY: Linux lets programs read this register, and reading it has no other effect.
        unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nomem, nostack, preserves_flags)) };
        ticks
    }
}

static TICKER: LazyLock<Ticker> = LazyLock::new(|| {
    let source = std::fs::read_to_string("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    Ticker { counter: source.is_ok_and(|name| name.trim() == counter::KERNEL_NAME) }
});

/// Reads ticks. All processes of one host get the same kind.
#[derive(Clone, Copy, Debug)]
pub struct Ticker {
    counter: bool,
}

impl Ticker {
    /// The host's clock.
    pub fn get() -> Self {
        *TICKER
    }

    /// The time in ticks.
    #[inline(always)]
    pub fn now(self) -> u64 {
        if self.counter { counter::read() } else { monotonic_ns() }
    }

    /// The time in ticks, if it can be had without a call.
    #[inline(always)]
    pub(crate) fn now_quickly(self) -> Option<u64> {
        self.counter.then(counter::read)
    }

    /// Reads both clocks, as nearly at once as a few tries allow.
    pub fn pair(self) -> Clock {
        let attempt = |_| {
            let (before, ns, after) = (self.now(), monotonic_ns(), self.now());
            let gap = after.saturating_sub(before);
            (gap, Clock { ticks: before + gap / 2, ns })
        };
        (0..4).map(attempt).min_by_key(|(gap, _)| *gap).unwrap_or_default().1
    }

    /// What one reading costs, in ticks.
    pub(crate) fn cost(self) -> u64 {
        const READINGS: u64 = 16;
        let attempt = |_| {
            let start = self.now();
            (0..READINGS).fold(start, |_, _| std::hint::black_box(self.now())).saturating_sub(start) / READINGS
        };
        (0..3).map(attempt).min().unwrap_or(0)
    }
}

fn read_ns(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// `CLOCK_MONOTONIC` in nanoseconds.
#[inline(never)]
pub fn monotonic_ns() -> u64 {
    read_ns(ClockId::Monotonic)
}

/// Nanoseconds since 1970.
pub fn unix_ns() -> u64 {
    read_ns(ClockId::Realtime)
}

/// The CPU time of the calling thread in nanoseconds.
pub fn thread_cpu_ns() -> u64 {
    read_ns(ClockId::ThreadCPUTime)
}
