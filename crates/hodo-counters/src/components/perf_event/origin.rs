//! Tells, with no system call, whether the caller is still the process and the thread that opened an event.
#![allow(unsafe_code)]

use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU64};

use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap_anonymous, munmap};
use rustix::process::{Pid, getpid};

/// Points to a word that the kernel zeroes in a child, however that was forked.
static MARK: AtomicPtr<AtomicU64> = AtomicPtr::new(null_mut());
/// A child inherits this, so its own mark differs from those of all its ancestors.
static NEXT_MARK: AtomicU64 = AtomicU64::new(1);

#[derive(Clone, Copy)]
pub struct Origin {
    process: Process,
    thread: usize,
}

#[derive(Clone, Copy)]
enum Process {
    Marked(&'static AtomicU64, u64),
    /// Before Linux 4.14.
    Numbered(Pid),
}

fn mark() -> Option<&'static AtomicU64> {
    if MARK.load(Acquire).is_null() {
        let (size, access) = (size_of::<AtomicU64>(), ProtFlags::READ | ProtFlags::WRITE);
        // SAFETY: the mapping is new, and is unmapped only if nobody else got to know it.
        unsafe {
            let page = mmap_anonymous(null_mut(), size, access, MapFlags::PRIVATE).ok()?;
            if madvise(page, size, Advice::LinuxWipeOnFork).is_err()
                || MARK.compare_exchange(null_mut(), page.cast(), AcqRel, Acquire).is_err()
            {
                let _ = munmap(page, size);
            }
        }
    }
    // SAFETY: a published page stays mapped for good.
    unsafe { MARK.load(Acquire).as_ref() }
}

fn thread() -> usize {
    // SAFETY: this only reads the thread pointer.
    unsafe { libc::pthread_self() as usize }
}

impl Origin {
    pub fn here() -> Self {
        let marked = mark().map(|mark| {
            let _ = mark.compare_exchange(0, NEXT_MARK.fetch_add(1, Relaxed), Relaxed, Relaxed);
            Process::Marked(mark, mark.load(Relaxed))
        });
        Self { process: marked.unwrap_or_else(|| Process::Numbered(getpid())), thread: thread() }
    }

    #[inline]
    pub fn is_this_process(&self) -> bool {
        match self.process {
            Process::Marked(mark, value) => mark.load(Relaxed) == value,
            Process::Numbered(pid) => getpid() == pid,
        }
    }

    #[inline]
    pub fn is_this_thread(&self) -> bool {
        self.thread == thread() && self.is_this_process()
    }
}
