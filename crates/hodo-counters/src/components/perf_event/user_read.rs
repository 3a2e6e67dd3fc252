//! Reads hardware counters without a system call.
#![allow(unsafe_code)]

use std::arch::asm;
use std::os::fd::BorrowedFd;
use std::ptr::null_mut;
use std::sync::atomic::{Ordering, compiler_fence};

use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};

use super::kernel::{ENABLED, RUNNING, count_of};
use super::origin::Origin;
use super::page::Page;
use crate::Reading;

/// The first page of each member of a group. A forked child has none of them, and another thread has other counters.
pub struct Pages {
    pages: Vec<*const Page>,
    origin: Origin,
}

// SAFETY: the mappings belong to the process, and only the thread that made them reads them.
unsafe impl Send for Pages {}

impl Pages {
    /// `None` unless the kernel lets user space read all of the events.
    pub fn map<'a>(events: impl Iterator<Item = BorrowedFd<'a>>) -> Option<Self> {
        let mut mapped = Self { pages: Vec::new(), origin: Origin::here() };
        for event in events {
            // SAFETY: the mapping is new, and rounded up to a page.
            let page = unsafe { mmap(null_mut(), size_of::<Page>(), ProtFlags::READ, MapFlags::SHARED, event, 0) };
            let page = page.ok()?.cast_const().cast::<Page>();
            mapped.pages.push(page);
            // SAFETY: it was just mapped. This also takes its page fault before anything is counted.
            unsafe { page.read_volatile() }.allows_reading().then_some(())?;
        }
        Some(mapped)
    }

    /// Stores the counts and times as the kernel would, or says that it must be asked.
    pub fn read(&self, words: &mut [u64]) -> bool {
        self.origin.is_this_thread()
            && self.pages.iter().enumerate().all(|(member, &page)| {
                // SAFETY: this is the thread that mapped the page and opened its event.
                let Some(reading) = (unsafe { read(page, member == 0) }) else { return false };
                words[count_of(member)] = reading.count;
                if member == 0 {
                    (words[ENABLED], words[RUNNING]) = (reading.enabled_ns, reading.running_ns);
                }
                true
            })
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        for &page in self.pages.iter().filter(|_| self.origin.is_this_process()) {
            // SAFETY: this process mapped it, and nothing refers to it any more.
            let _ = unsafe { munmap(page.cast_mut().cast(), size_of::<Page>()) };
        }
    }
}

/// # Safety
/// The page must be mapped, and be that of an event of the calling thread.
#[inline]
unsafe fn read(page: *const Page, needs_times: bool) -> Option<Reading> {
    loop {
        // SAFETY: the page is mapped. The kernel changes it only on this CPU, between two instructions.
        let lock = || unsafe { (&raw const (*page).lock).read_volatile() };
        let before = lock();
        compiler_fence(Ordering::SeqCst);
        // SAFETY: as above.
        let copy = unsafe { page.read_volatile() };
        // SAFETY: `reading` asks for a counter only if the page allows it and names that counter.
        let reading = copy.reading(|index| unsafe { counter(index) }, || if needs_times { clock() } else { 0 });
        compiler_fence(Ordering::SeqCst);
        if lock() == before {
            return reading;
        }
    }
}

#[cfg(target_arch = "x86_64")]
unsafe fn counter(index: u32) -> Option<u64> {
    let (low, high): (u32, u32);
    // SAFETY: the caller has the kernel's leave to read this counter.
    unsafe { asm!("rdpmc", in("ecx") index, out("eax") low, out("edx") high, options(nostack)) };
    Some(u64::from(high) << 32 | u64::from(low))
}

#[cfg(target_arch = "x86_64")]
fn clock() -> u64 {
    // SAFETY: it reads a register that user space may read.
    unsafe { std::arch::x86_64::_rdtsc() }
}

#[cfg(target_arch = "aarch64")]
unsafe fn counter(index: u32) -> Option<u64> {
    let value: u64;
    macro_rules! read_one_of {
        ($($number:literal)*) => {
            match index {
                $($number => asm!(concat!("mrs {}, pmevcntr", $number, "_el0"), out(reg) value, options(nostack)),)*
                31 => asm!("mrs {}, pmccntr_el0", out(reg) value, options(nostack)),
                _ => return None,
            }
        };
    }
    // SAFETY: the caller has the kernel's leave to read this counter.
    unsafe { read_one_of!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30) };
    Some(value)
}

#[cfg(target_arch = "aarch64")]
fn clock() -> u64 {
    let value;
    // SAFETY: it reads a register that user space may read.
    unsafe { asm!("mrs {}, cntvct_el0", out(reg) value, options(nostack)) };
    value
}
