//! The allocator's functions. The C library calls them as a program does, so `strdup` and `fopen` are covered.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};

use hodo_patch::{Hook, hooks};

use super::{allocated, follow, freeing, sizes};
use crate::adapters::symbols::{self, object_at};

/// An argument that is only passed on. A function ignores those that it does not take.
type Word = usize;

// SAFETY: each row has the C library's signature.
static HOOKS: &[Hook] = hooks! { unsafe call, name;
    [c"malloc" c"valloc" c"pvalloc"] (size: usize) -> usize { fresh(name, size, call()) }
    [c"calloc"] (count: usize, size: usize) -> usize { fresh(name, count.wrapping_mul(size), call()) }
    [c"aligned_alloc" c"memalign"] (alignment: Word, size: usize) -> usize { fresh(name, size, call()) }
    [c"posix_memalign"] (place: *const usize, alignment: Word, size: usize) -> c_int {
        let error = call();
        if error == 0 {
            // SAFETY: the allocator has just written there.
            allocated(name, unsafe { place.read() }, size);
        }
        error
    }
    [c"realloc"] (old: usize, size: usize) -> usize { resize(old, size, || fresh(name, size, call())) }
    // libbsd has a second one.
    [c"reallocarray" c"reallocarray"] (old: usize, count: usize, size: usize) -> usize {
        let size = count.saturating_mul(size);
        resize(old, size, || unless_counted(c"realloc", size, call()))
    }
    [c"free" c"free_sized" c"free_aligned_sized"] (block: usize, a: Word, b: Word) -> () {
        freeing(block);
        call()
    }
};

/// For an allocator with its own `operator new` and `operator delete`. The usual ones call `malloc` and `free`.
// SAFETY: each row has the signature that the names encode, or more arguments in registers.
static OPERATORS: &[Hook] = hooks! { unsafe call, _name;
    [c"_Znwm" c"_ZnwmRKSt9nothrow_t" c"_ZnwmSt11align_val_t" c"_ZnwmSt11align_val_tRKSt9nothrow_t"
     c"_Znam" c"_ZnamRKSt9nothrow_t" c"_ZnamSt11align_val_t" c"_ZnamSt11align_val_tRKSt9nothrow_t"]
    (size: usize, a: Word, b: Word) -> usize {
        unless_counted(c"malloc", size, call())
    }
    [c"_ZdlPv" c"_ZdlPvm" c"_ZdlPvRKSt9nothrow_t" c"_ZdlPvSt11align_val_t" c"_ZdlPvmSt11align_val_t"
     c"_ZdlPvSt11align_val_tRKSt9nothrow_t" c"_ZdaPv" c"_ZdaPvm" c"_ZdaPvRKSt9nothrow_t" c"_ZdaPvSt11align_val_t"
     c"_ZdaPvmSt11align_val_t" c"_ZdaPvSt11align_val_tRKSt9nothrow_t"]
    (block: usize, a: Word, b: Word) -> () {
        freeing(block);
        call()
    }
};

#[inline(always)]
fn fresh(name: &'static CStr, size: usize, block: usize) -> usize {
    allocated(name, block, size);
    block
}

/// For a function that may have got its block through another hook.
#[inline(always)]
fn unless_counted(name: &'static CStr, size: usize, block: usize) -> usize {
    if sizes::get(block) == Some(size) { block } else { fresh(name, size, block) }
}

#[inline(always)]
fn resize(old: usize, size: usize, call: impl FnOnce() -> usize) -> usize {
    let old_size = freeing(old);
    let new = call();
    // After a failure the old block stays.
    if let Some(old_size) = old_size.filter(|_| new == 0 && size > 0) {
        follow(old, old_size);
    }
    new
}

pub fn install() {
    // SAFETY: the address is not used as a function.
    let home_of = |name| object_at(unsafe { symbols::find(name) }?);
    // A program without PIE may have a stub that stands for `malloc` itself.
    let allocator = home_of(c"malloc_usable_size");
    // SAFETY: the call only reads the auxiliary vector.
    if allocator == object_at(unsafe { libc::getauxval(libc::AT_PHDR) } as usize) {
        let text = "the allocator is a part of the program, so only its libraries' allocations are counted";
        hodo_record::warn(text.into());
    }
    hodo_patch::install_all(&[HOOKS, if allocator == home_of(c"_Znwm") { OPERATORS } else { &[] }]);
}
