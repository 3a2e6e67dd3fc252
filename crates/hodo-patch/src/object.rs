//! The memory of a loaded program or library. Every access is checked against its segments.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, SeqCst};

use libc::{Elf64_Phdr, PF_R, PF_W, PF_X, PT_DYNAMIC, PT_GNU_RELRO, PT_LOAD};

/// A type for which any bytes are a value.
///
/// # Safety
/// It is made of integers alone.
pub unsafe trait Plain: Copy {}

// SAFETY: an integer.
unsafe impl Plain for u8 {}
// SAFETY: an integer.
unsafe impl Plain for u16 {}
// SAFETY: an integer.
unsafe impl Plain for u32 {}
// SAFETY: an integer.
unsafe impl Plain for usize {}
// SAFETY: a structure of integers.
unsafe impl Plain for libc::Elf64_Sym {}
// SAFETY: an array adds nothing to its items.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

pub struct Object {
    /// What is added to the addresses in its file.
    pub base: usize,
    path: &'static CStr,
    headers: &'static [Elf64_Phdr],
}

/// A word to replace, unless somebody has changed it since.
pub struct Rewrite {
    pub address: usize,
    /// What it held, and what the loader may bind it to at any moment.
    pub from: [usize; 2],
    pub to: usize,
}

impl Object {
    /// # Safety
    /// The description is the loader's, and the object stays loaded while the result lives.
    pub unsafe fn new(info: &libc::dl_phdr_info) -> Self {
        // SAFETY: the loader keeps the name and the headers while the object is loaded.
        let (path, headers) = unsafe {
            (CStr::from_ptr(info.dlpi_name), std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()))
        };
        Self { base: info.dlpi_addr as usize, path, headers }
    }

    /// Empty for the program.
    pub fn path(&self) -> &[u8] {
        self.path.to_bytes()
    }

    pub fn segments(&self, kind: u32, flags: u32) -> impl Iterator<Item = Range<usize>> {
        let headers =
            self.headers.iter().filter(move |header| header.p_type == kind && header.p_flags & flags == flags);
        headers.map(|header| {
            let start = self.base.wrapping_add(header.p_vaddr as usize);
            start..start + header.p_memsz as usize
        })
    }

    fn has(&self, address: usize, length: usize, flags: u32) -> bool {
        self.segments(PT_LOAD, flags).any(|segment| segment.contains(&address) && length <= segment.end - address)
    }

    pub fn contains(&self, address: usize) -> bool {
        self.has(address, 1, 0)
    }

    #[cfg(feature = "functions")]
    pub fn extent(&self) -> Range<usize> {
        self.segments(PT_LOAD, 0).reduce(|low, high| low.start..high.end).unwrap_or_default()
    }

    /// The kernel's code in the process, to which no library is bound.
    pub fn is_vdso(&self) -> bool {
        // SAFETY: takes no pointer.
        self.contains(unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as usize)
    }

    pub fn dynamic_section(&self) -> Option<Range<usize>> {
        self.segments(PT_DYNAMIC, 0).next()
    }

    /// A table that nobody changes once the object is loaded.
    pub fn table<T: Plain>(&self, address: usize, count: usize) -> Option<&[T]> {
        let is_valid =
            address.is_multiple_of(align_of::<T>()) && self.has(address, count.checked_mul(size_of::<T>())?, PF_R);
        // SAFETY: the range is mapped, readable and aligned.
        is_valid.then(|| unsafe { std::slice::from_raw_parts(address as *const T, count) })
    }

    /// An item of such a table.
    pub fn item<T: Plain>(&self, table: usize, index: usize) -> Option<T> {
        self.table(table.checked_add(index.checked_mul(size_of::<T>())?)?, 1).map(|items| items[0])
    }

    /// At most `length` bytes of machine code.
    pub fn code(&self, address: usize, length: usize) -> Option<&[u8]> {
        let segment = self.segments(PT_LOAD, PF_R | PF_X).find(|segment| segment.contains(&address))?;
        self.table(address, length.min(segment.end - address))
    }

    fn word(&self, address: usize) -> Option<&AtomicUsize> {
        let is_valid = address.is_multiple_of(size_of::<usize>()) && self.has(address, size_of::<usize>(), PF_R | PF_W);
        // SAFETY: the word is mapped and aligned, and the program reads and writes it whole.
        is_valid.then(|| unsafe { AtomicUsize::from_ptr(address as *mut usize) })
    }

    /// A word that the loader has filled in, if it can be rewritten.
    pub fn load(&self, address: usize) -> Option<usize> {
        self.word(address).map(|word| word.load(Acquire))
    }

    /// Returns whether the kernel allowed it. The object must be fully relocated.
    pub fn rewrite(&self, rewrites: &[Rewrite]) -> bool {
        // SAFETY: takes no pointer.
        let page = unsafe { libc::getauxval(libc::AT_PAGESZ) } as usize;
        // The loader rounds both ends down.
        let sealed = self.segments(PT_GNU_RELRO, 0).map(|range| range.start / page * page..range.end / page * page);
        let sealed = sealed.last().filter(|pages| rewrites.iter().any(|rewrite| pages.contains(&rewrite.address)));
        let protect = |rights| {
            // SAFETY: the pages hold no code, and stay readable.
            sealed.iter().all(|pages| unsafe { libc::mprotect(pages.start as *mut _, pages.len(), rights) } == 0)
        };
        if !protect(libc::PROT_READ | libc::PROT_WRITE) {
            return false;
        }
        for &Rewrite { address, from, to } in rewrites {
            let is_expected = |value| from.contains(&value).then_some(to);
            _ = self.word(address).map(|word| word.fetch_update(SeqCst, SeqCst, is_expected));
        }
        protect(libc::PROT_READ);
        true
    }

    /// Asks an indirect function of this object for the variant that suits the processor.
    pub fn choose_variant(&self, chooser: usize) -> Option<usize> {
        self.code(chooser, 1)?;
        // SAFETY: the symbol's type says that it is such a chooser, and the loader calls it the same way.
        unsafe {
            let chooser: extern "C" fn(libc::c_ulong, usize) -> usize = std::mem::transmute(chooser);
            Some(chooser(libc::getauxval(libc::AT_HWCAP), 0))
        }
    }
}
