//! The arithmetic of reading a counter from user space.

use crate::Reading;

const CAN_READ_COUNTER: u64 = 1 << 2;
const CAN_TELL_TIME: u64 = 1 << 3;
const CLOCK_IS_SHORT: u64 = 1 << 5;

/// The start of `perf_event_mmap_page`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Page {
    pub versions: [u32; 2],
    /// Changes whenever the kernel changes the rest.
    pub lock: u32,
    /// The hardware counter plus 1, or 0 while the event is on none.
    pub index: u32,
    pub offset: u64,
    pub time_enabled: u64,
    pub time_running: u64,
    pub capabilities: u64,
    pub counter_width: u16,
    pub time_shift: u16,
    pub time_multiplier: u32,
    pub time_offset: u64,
    pub time_zero: u64,
    pub size: [u32; 2],
    pub time_cycles: u64,
    pub time_mask: u64,
}

const _: () = assert!(size_of::<Page>() == 96);

impl Page {
    pub fn allows_reading(&self) -> bool {
        self.capabilities & CAN_READ_COUNTER != 0
    }

    /// The event's reading, if user space can have it now. The closures read a hardware counter and the clock.
    #[inline]
    pub fn reading(&self, counter: impl FnOnce(u32) -> Option<u64>, clock: impl FnOnce() -> u64) -> Option<Reading> {
        if !self.allows_reading() || !(1..=64).contains(&self.counter_width) {
            return None;
        }
        let unused = 64 - self.counter_width;
        let raw = (counter(self.index.checked_sub(1)?)? << unused).cast_signed() >> unused;
        let elapsed = match self.capabilities & CAN_TELL_TIME {
            // Old times do no harm as long as they are equal: nothing is scaled by them.
            0 if self.time_enabled == self.time_running => 0,
            0 => return None,
            _ => self.elapsed(clock()),
        };
        Some(Reading {
            count: self.offset.wrapping_add_signed(raw),
            enabled_ns: self.time_enabled.wrapping_add(elapsed),
            running_ns: self.time_running.wrapping_add(elapsed),
        })
    }

    /// The nanoseconds since the kernel wrote the times.
    fn elapsed(&self, mut cycles: u64) -> u64 {
        if self.capabilities & CLOCK_IS_SHORT != 0 {
            cycles = self.time_cycles.wrapping_add(cycles.wrapping_sub(self.time_cycles) & self.time_mask);
        }
        let now = (u128::from(cycles) * u128::from(self.time_multiplier)) >> (self.time_shift & 127);
        self.time_offset.wrapping_add(now as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(capabilities: u64) -> Page {
        Page {
            index: 3,
            offset: 1000,
            time_enabled: 500,
            time_running: 200,
            capabilities,
            counter_width: 48,
            time_shift: 10,
            time_multiplier: 512,
            time_offset: 0u64.wrapping_sub(1 << 59),
            ..Page::default()
        }
    }

    #[test]
    fn extends_the_sign_and_brings_both_times_up_to_date() {
        let counter = |index| (index == 2).then_some((1 << 48) - 10);
        let reading = page(CAN_READ_COUNTER | CAN_TELL_TIME).reading(counter, || (1 << 60) + 80);
        assert_eq!(reading, Some(Reading { count: 990, enabled_ns: 540, running_ns: 240 }));
    }

    #[test]
    fn follows_a_short_clock_across_its_wrap() {
        let capabilities = CAN_READ_COUNTER | CAN_TELL_TIME | CLOCK_IS_SHORT;
        let short = Page { time_cycles: (1 << 60) - 4, time_mask: (1 << 56) - 1, ..page(capabilities) };
        assert_eq!(short.reading(|_| Some(1), || 80).unwrap().enabled_ns, 540);
    }

    #[test]
    fn leaves_to_the_kernel_what_it_cannot_know() {
        let read = |page: Page| page.reading(|_| Some(1), || 0);
        assert_eq!(read(page(CAN_TELL_TIME)), None);
        assert_eq!(read(Page { index: 0, ..page(CAN_READ_COUNTER | CAN_TELL_TIME) }), None);
        assert_eq!(read(page(CAN_READ_COUNTER)), None, "it took turns, and there is no clock");
        assert_eq!(read(Page { time_running: 500, ..page(CAN_READ_COUNTER) }).unwrap().count, 1001);
    }
}
