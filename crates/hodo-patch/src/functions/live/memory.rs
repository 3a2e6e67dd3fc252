//! Memory for new code, and changes to old code.

use std::ops::Range;

use libc::{PROT_EXEC, PROT_READ, PROT_WRITE};

use super::arch;
use crate::functions::Skip;

const CACHE_LINE: usize = 64;

fn page_size() -> usize {
    // SAFETY: takes no pointer.
    unsafe { libc::getauxval(libc::AT_PAGESZ) as usize }
}

unsafe fn protect(range: &Range<usize>, rights: libc::c_int) -> Result<(), Skip> {
    // SAFETY: the caller knows that nothing needs the rights that go.
    (unsafe { libc::mprotect(range.start as *mut _, range.len(), rights) } == 0).then_some(()).ok_or(Skip::Refused)
}

/// Turns whole pages of data into code.
///
/// # Safety
/// Nothing writes to them again.
pub unsafe fn seal(range: Range<usize>) -> Result<(), Skip> {
    arch::publish(&range);
    // SAFETY: the caller's promise.
    unsafe { protect(&range, PROT_READ | PROT_EXEC) }
}

/// Pages of our own.
pub struct Block(Range<usize>);

impl Block {
    /// Zeroed memory of which no byte is further than `reach` from any of `module`.
    pub fn near(module: &Range<usize>, size: usize, reach: usize) -> Option<Self> {
        const TRIES: usize = 256;
        let (page, step) = (page_size(), reach / TRIES);
        let size = size.next_multiple_of(page);
        let below = (0..TRIES).map_while(|index| module.start.checked_sub(size + index * step));
        // From afar, since the heap grows upwards from the end of a program.
        let above = (1..TRIES).rev().map(|index| module.end + index * step);
        below.chain(above).find_map(|hint| {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            // SAFETY: a mere hint replaces nothing.
            let start =
                unsafe { libc::mmap((hint / page * page) as *mut _, size, PROT_READ | PROT_WRITE, flags, -1, 0) };
            let block = (start != libc::MAP_FAILED).then(|| Self(start.addr()..start.addr() + size))?;
            if block.0.end.max(module.end) - block.0.start.min(module.start) < reach {
                return Some(block);
            }
            // SAFETY: nothing knows of it.
            unsafe { block.free() };
            None
        })
    }

    pub fn address(&self) -> usize {
        self.0.start
    }

    /// Only before [`Self::seal`].
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the block owns its pages.
        unsafe { std::slice::from_raw_parts_mut(self.0.start as *mut u8, self.0.len()) }
    }

    pub fn seal(&mut self) -> Result<(), Skip> {
        // SAFETY: no borrow of its bytes is left.
        unsafe { seal(self.0.clone()) }
    }

    /// # Safety
    /// No thread runs in it, or will.
    pub unsafe fn free(self) {
        // SAFETY: the block owns its pages.
        unsafe { libc::munmap(self.0.start as *mut _, self.0.len()) };
    }
}

/// New bytes for code.
#[derive(Clone, Copy)]
pub struct Edit {
    pub address: usize,
    pub bytes: [u8; arch::JUMP],
}

impl Edit {
    /// Whether other processors see all of it or nothing.
    pub fn is_atomic(&self) -> bool {
        self.address % CACHE_LINE + arch::JUMP <= CACHE_LINE
    }
}

/// Lends `work` a function that makes the edits whose indices it accepts. That neither locks nor allocates.
///
/// The pages stay executable meanwhile, since other threads and the C library may be running in them.
///
/// # Safety
/// The edits lie in code that is mapped read-only, and leave the program right.
pub unsafe fn edit_code<R>(edits: &[Edit], work: impl FnOnce(&dyn Fn(&dyn Fn(usize) -> bool)) -> R) -> Result<R, Skip> {
    let page = page_size();
    let mut pages: Vec<_> =
        edits.iter().flat_map(|edit| [edit.address / page, (edit.address + arch::JUMP - 1) / page]).collect();
    pages.sort_unstable();
    pages.dedup();
    let runs = pages.chunk_by(|low, high| low + 1 == *high).map(|run| run[0] * page..(run[0] + run.len()) * page);
    // SAFETY: it only adds a right.
    let opened = runs.clone().try_for_each(|run| unsafe { protect(&run, PROT_READ | PROT_WRITE | PROT_EXEC) });
    let result = opened.map(|()| {
        for byte in pages.iter().map(|number| (number * page) as *mut u8) {
            // SAFETY: the page is writable, and stays as it is. Its private copy is made now, before threads pause.
            unsafe { byte.write_volatile(byte.read_volatile()) };
        }
        work(&|is_due| {
            // SAFETY: the caller's promise, and the pages are writable.
            edits
                .iter()
                .enumerate()
                .filter(|(index, _)| is_due(*index))
                .for_each(|(_, edit)| unsafe { arch::store(edit) });
        })
    });
    // SAFETY: the pages had these rights before.
    runs.for_each(|run| _ = unsafe { protect(&run, PROT_READ | PROT_EXEC) });
    result
}
