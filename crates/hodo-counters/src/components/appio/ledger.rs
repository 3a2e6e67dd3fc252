//! The totals, to which a hook adds without a lock.
//!
//! Thread-local storage would not do: in a library that was loaded late, a thread's first use of it allocates. So each
//! subscription has *pages* on a fixed number of lists, and a thread adds to the pages on its list that are meant for it.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};
use std::{iter, ptr};

use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Read,
    Write,
    Receive,
    SocketRead,
    SocketWrite,
    Open,
    Seek,
    Select,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Calls,
    Bytes,
    /// The sum of the sizes that were asked for, and their number.
    Size,
    Sized,
    Nanoseconds,
    Short,
    Ends,
    Errors,
    Interrupted,
    WouldBlock,
    StillOpen,
}

const FAMILIES: usize = Family::Select as usize + 1;
const MEASURES: usize = Measure::StillOpen as usize + 1;

/// Spreads a process's threads, so that few share a cache line.
const LIST_BITS: u32 = 6;
static LISTS: [AtomicPtr<Page>; 1 << LIST_BITS] = [const { AtomicPtr::new(ptr::null_mut()) }; 1 << LIST_BITS];

const NOBODY: usize = 0;
const EVERYBODY: usize = 1;

/// Never freed, as a hook may be on it, but used again. Its totals never fall back to zero.
#[derive(Default)]
#[repr(align(64))]
struct Page {
    next: AtomicPtr<Page>,
    is_taken: AtomicBool,
    /// The thread that adds to it.
    writer: AtomicUsize,
    probes: AtomicU8,
    totals: [[AtomicU64; MEASURES]; FAMILIES],
}

fn pages(list: usize) -> impl Iterator<Item = &'static Page> {
    // SAFETY: a link is null, or points to a page that is never freed.
    let follow = |link: &AtomicPtr<Page>| unsafe { link.load(Acquire).as_ref() };
    iter::successors(follow(&LISTS[list]), move |page| follow(&page.next))
}

fn take_page(list: usize) -> &'static Page {
    pages(list).find(|page| !page.is_taken.swap(true, AcqRel)).unwrap_or_else(|| {
        let page: &Page = Box::leak(Box::new(Page { is_taken: true.into(), ..Page::default() }));
        _ = LISTS[list].fetch_update(AcqRel, Acquire, |first| {
            page.next.store(first, Release);
            Some(ptr::from_ref(page).cast_mut())
        });
        page
    })
}

/// A thread that adds to the totals.
#[derive(Clone, Copy)]
pub struct Writer(usize);

impl Writer {
    #[inline]
    pub fn this_thread() -> Self {
        // SAFETY: takes no argument, and cannot fail.
        Self(unsafe { libc::pthread_self() } as usize)
    }

    fn list(self) -> usize {
        self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - LIST_BITS)
    }

    fn pages(self) -> impl Iterator<Item = &'static Page> {
        pages(self.list()).filter(move |page| [self.0, EVERYBODY].contains(&page.writer.load(Acquire)))
    }

    /// What its subscribers want found out; `None` if it has none.
    pub fn probes(self) -> Option<u8> {
        self.pages().map(|page| page.probes.load(Relaxed)).reduce(|all, probes| all | probes)
    }

    pub fn add(self, family: Family, amounts: &[(Measure, u64)]) {
        for page in self.pages() {
            for &(measure, amount) in amounts.iter().filter(|&&(_, amount)| amount != 0) {
                page.totals[family as usize][measure as usize].fetch_add(amount, Relaxed);
            }
        }
    }
}

pub enum Audience {
    ThisThread,
    AllThreads,
}

/// Has calls counted for as long as it lives.
pub struct Subscription(Vec<&'static Page>);

impl Subscription {
    pub fn new(audience: Audience, probes: u8) -> Result<Self> {
        let (writer, lists) = match audience {
            Audience::AllThreads => (EVERYBODY, 0..LISTS.len()),
            Audience::ThisThread => {
                retire_at_thread_exit()?;
                let thread = Writer::this_thread();
                (thread.0, thread.list()..thread.list() + 1)
            }
        };
        let pages: Vec<_> = lists.map(take_page).collect();
        for page in &pages {
            page.probes.store(probes, Relaxed);
            page.writer.store(writer, Release);
        }
        Ok(Self(pages))
    }

    pub fn total(&self, family: Family, measure: Measure) -> u64 {
        self.0
            .iter()
            .map(|page| page.totals[family as usize][measure as usize].load(Relaxed))
            .fold(0, u64::wrapping_add)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        for page in &self.0 {
            page.writer.store(NOBODY, Release);
            page.is_taken.store(false, Release);
        }
    }
}

/// The C library gives an ended thread's identity to the next one, whose calls must not reach the same pages.
fn retire_at_thread_exit() -> Result<()> {
    const NO_KEY: libc::pthread_key_t = !0;
    static KEY: AtomicU32 = AtomicU32::new(NO_KEY);

    extern "C" fn retire(_: *mut c_void) {
        let thread = Writer::this_thread();
        thread.pages().for_each(|page| _ = page.writer.compare_exchange(thread.0, NOBODY, AcqRel, Acquire));
    }

    let mut key = KEY.load(Acquire);
    // SAFETY: `key` is writable, `retire` is never unloaded, and nothing reads through the value.
    let is_armed = unsafe {
        if key == NO_KEY && libc::pthread_key_create(&mut key, Some(retire)) == 0 {
            // Threads that race here each make a key, and any of them serves.
            KEY.store(key, Release);
        }
        key != NO_KEY && libc::pthread_setspecific(key, ptr::dangling()) == 0
    };
    is_armed.then_some(()).ok_or_else(|| Error::new(ErrorKind::System, "the program has used up its pthread keys"))
}
