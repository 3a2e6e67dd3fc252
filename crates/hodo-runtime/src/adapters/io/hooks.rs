//! The C library's I/O functions. A node has the first name of its row.
//!
//! A stream's own reads and writes happen inside the C library, where no hook sees them. So its bytes are counted as
//! the program hands them over, and its time wherever the buffer fills or is flushed.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use hodo_patch::{Hook, hooks};
use hodo_record::KeepErrno;
use libc::FILE;

use super::Access::{self, Metadata, Read, Write};
use super::descriptors::{self, File, replacing, replacing_one};
use super::{close, measure, open};

/// An argument that is only passed on: a pointer or an integer. A function ignores those that it does not take.
type Word = *mut c_void;
pub type Stream = *mut FILE;
type Name = &'static CStr;

unsafe extern "C" {
    static mut stdin: Stream;
    static mut stdout: Stream;
    fn fileno_unlocked(stream: Stream) -> c_int;
}

thread_local! {
    /// The stream that got characters back with `ungetc`, and how many. They were counted when they were first read.
    static GIVEN_BACK: Cell<(Stream, usize)> = const { Cell::new((std::ptr::null_mut(), 0)) };
}

// SAFETY: each row has the C library's signature, or more arguments in registers. On both processors, the optional
// mode of `open` is passed like a fixed argument.
pub static HOOKS: &[Hook] = hooks! { unsafe call, name;
    [c"read" c"__read_chk"] (file: c_int, a: Word, b: Word, c: Word) -> isize { direct(name, Read, file, call) }
    [c"pread" c"pread64" c"__pread_chk" c"__pread64_chk"] (file: c_int, a: Word, b: Word, c: Word, d: Word) -> isize {
        direct(name, Read, file, call)
    }
    [c"readv"] (file: c_int, a: Word, b: Word) -> isize { direct(name, Read, file, call) }
    [c"preadv" c"preadv64" c"preadv2" c"preadv64v2"] (file: c_int, a: Word, b: Word, c: Word, d: Word) -> isize {
        direct(name, Read, file, call)
    }
    [c"write"] (file: c_int, a: Word, b: Word) -> isize { direct(name, Write, file, call) }
    [c"pwrite" c"pwrite64"] (file: c_int, a: Word, b: Word, c: Word) -> isize { direct(name, Write, file, call) }
    [c"writev"] (file: c_int, a: Word, b: Word) -> isize { direct(name, Write, file, call) }
    [c"pwritev" c"pwritev64" c"pwritev2" c"pwritev64v2"] (file: c_int, a: Word, b: Word, c: Word, d: Word) -> isize {
        direct(name, Write, file, call)
    }
    [c"sendfile" c"sendfile64"] (file: c_int, a: Word, b: Word, c: Word) -> isize { direct(name, Write, file, call) }
    [c"copy_file_range"] (a: Word, b: Word, file: c_int, c: Word, d: Word, e: Word) -> isize {
        direct(name, Write, file, call)
    }
    [c"fsync"] (file: c_int) -> c_int { other(name, Write, File::of(file), call) }
    [c"fdatasync"] (file: c_int) -> c_int { other(name, Write, File::of(file), call) }
    [c"ftruncate" c"ftruncate64"] (file: c_int, a: Word) -> c_int { other(name, Metadata, File::of(file), call) }
    [c"posix_fallocate" c"posix_fallocate64" c"fallocate" c"fallocate64"]
    (file: c_int, a: Word, b: Word, c: Word) -> c_int {
        other(name, Metadata, File::of(file), call)
    }

    [c"open" c"open64" c"__open_2" c"__open64_2" c"creat" c"creat64"] (a: Word, b: Word, c: Word) -> c_int {
        open(name, call, |file| file)
    }
    [c"openat" c"openat64" c"__openat_2" c"__openat64_2"] (a: Word, b: Word, c: Word, d: Word) -> c_int {
        open(name, call, |file| file)
    }
    [c"mkstemp" c"mkstemp64" c"mkostemp" c"mkostemp64"] (a: Word, b: Word) -> c_int { open(name, call, |file| file) }
    [c"close"] (file: c_int) -> c_int { close(name, file, call) }
    [c"stat" c"stat64" c"lstat" c"lstat64" c"__xstat" c"__xstat64" c"__lxstat" c"__lxstat64"]
    (a: Word, b: Word, c: Word) -> c_int {
        other(name, Metadata, File::by_name(), call)
    }
    [c"unlink"] (a: Word) -> c_int { other(name, Metadata, File::by_name(), call) }
    [c"remove"] (a: Word) -> c_int { other(name, Metadata, File::by_name(), call) }
    [c"rename"] (a: Word, b: Word) -> c_int { other(name, Metadata, File::by_name(), call) }
    [c"mkdir"] (a: Word, b: Word) -> c_int { other(name, Metadata, File::by_name(), call) }

    [c"fread" c"fread_unlocked"] (a: Word, size: usize, b: Word, stream: Stream) -> usize {
        input(name, stream, call, |items| items.saturating_mul(size))
    }
    [c"fgets" c"fgets_unlocked"] (a: Word, b: Word, stream: Stream) -> *const c_char {
        input(name, stream, call, length)
    }
    [c"getline"] (a: Word, b: Word, stream: Stream) -> isize { input(name, stream, call, count) }
    [c"getdelim" c"__getdelim"] (a: Word, b: Word, c: Word, stream: Stream) -> isize {
        input(name, stream, call, count)
    }
    [c"fgetc" c"getc" c"_IO_getc"] (stream: Stream) -> c_int { input(name, stream, call, character) }
    [c"getchar"] () -> c_int { input(name, standard_input(), call, character) }
    [c"vfscanf" c"__isoc99_vfscanf" c"__isoc23_vfscanf"] (stream: Stream, a: Word, b: Word) -> c_int {
        scan(name, stream, call)
    }
    [c"fwrite" c"fwrite_unlocked"] (a: Word, size: usize, b: Word, stream: Stream) -> usize {
        output(name, stream, call, |items| items.saturating_mul(size))
    }
    [c"fputs" c"fputs_unlocked"] (text: *const c_char, stream: Stream) -> c_int {
        output(name, stream, call, |result| if result < 0 { 0 } else { length(text) })
    }
    [c"puts"] (text: *const c_char) -> c_int {
        output(name, standard_output(), call, |result| if result < 0 { 0 } else { length(text) + 1 })
    }
    [c"fputc" c"putc" c"_IO_putc"] (a: Word, stream: Stream) -> c_int { output(name, stream, call, character) }
    [c"putchar"] (a: Word) -> c_int { output(name, standard_output(), call, character) }
    [c"vfprintf" c"__vfprintf_chk"] (stream: Stream, a: Word, b: Word, c: Word) -> c_int {
        output(name, stream, call, count)
    }
    [c"vprintf" c"__vprintf_chk"] (a: Word, b: Word, c: Word) -> c_int { output(name, standard_output(), call, count) }
    [c"vdprintf" c"__vdprintf_chk"] (file: c_int, a: Word, b: Word, c: Word) -> c_int {
        direct(name, Write, file, call)
    }
    [c"fflush" c"fflush_unlocked"] (stream: Stream) -> c_int {
        other(name, Write, if stream.is_null() { File::by_name() } else { file_of(stream) }, call)
    }
    [c"fseek" c"fseeko" c"fseeko64"] (stream: Stream, a: Word, b: Word) -> c_int {
        other(name, Metadata, file_of(stream), call)
    }
    [c"fopen" c"fopen64"] (a: Word, b: Word) -> Stream { open(name, call, descriptor) }
    [c"tmpfile" c"tmpfile64"] () -> Stream { open(name, call, descriptor) }
    [c"freopen" c"freopen64"] (a: Word, b: Word, stream: Stream) -> Stream {
        replacing_one(descriptor(stream), || open(name, call, descriptor))
    }
    [c"fclose"] (stream: Stream) -> c_int { close(name, descriptor(stream), call) }
};

// SAFETY: likewise.
pub static FORTIFIED: &[Hook] = hooks! { unsafe call, _name;
    [c"__fread_chk" c"__fread_unlocked_chk"] (a: Word, b: Word, size: usize, c: Word, stream: Stream) -> usize {
        input(c"fread", stream, call, |items| items.saturating_mul(size))
    }
    [c"__fgets_chk" c"__fgets_unlocked_chk"] (a: Word, b: Word, c: Word, stream: Stream) -> *const c_char {
        input(c"fgets", stream, call, length)
    }
};

/// Calls that are not measured, and change what later ones mean.
// SAFETY: likewise.
pub static FOLLOWED: &[Hook] = hooks! { unsafe call, _name;
    [c"dup2" c"dup3"] (a: Word, file: c_int, b: Word) -> c_int { replacing_one(file, call) }
    [c"pclose"] (stream: Stream) -> c_int { replacing_one(descriptor(stream), call) }
    [c"close_range"] (first: c_uint, last: c_uint, a: Word) -> c_int { replacing(first..=last, call) }
    [c"closefrom"] (first: c_int) -> () { replacing(first.max(0).cast_unsigned()..=u32::MAX, call) }
    [c"daemon" c"login_tty" c"forkpty"] (a: Word, b: Word, c: Word, d: Word) -> c_int { replacing(0..=2, call) }
    // Their number may have been closed by a bare system call.
    [c"socket" c"accept" c"accept4" c"dup" c"eventfd"] (a: Word, b: Word, c: Word, d: Word) -> c_int {
        let made = call();
        descriptors::forget_one(made);
        made
    }
    [c"ungetc"] (a: Word, stream: Stream) -> c_int {
        let result = call();
        let (known, owed) = GIVEN_BACK.get();
        if file_of(stream).is_some() {
            GIVEN_BACK.set((stream, character(result) + if known == stream { owed } else { 0 }));
        }
        result
    }
};

pub fn standard_input() -> Stream {
    // SAFETY: the C library's variable, read as the hooked function will.
    unsafe { stdin }
}

pub fn standard_output() -> Stream {
    // SAFETY: likewise.
    unsafe { stdout }
}

/// -1 for a stream in memory, and for none.
#[inline(always)]
fn descriptor(stream: Stream) -> c_int {
    let _errno = KeepErrno::new();
    // SAFETY: the program is about to use the stream, or has just opened it.
    if stream.is_null() { -1 } else { unsafe { fileno_unlocked(stream) } }
}

#[inline(always)]
fn file_of(stream: Stream) -> Option<File> {
    File::of(descriptor(stream))
}

pub fn count(result: impl TryInto<usize>) -> usize {
    result.try_into().unwrap_or(0)
}

fn character(result: c_int) -> usize {
    usize::from(result != libc::EOF)
}

fn length(text: *const c_char) -> usize {
    // SAFETY: the C library has just read or written the string.
    if text.is_null() { 0 } else { unsafe { CStr::from_ptr(text) }.count_bytes() }
}

#[inline(always)]
pub fn direct<R: Copy + TryInto<usize>>(name: Name, access: Access, file: c_int, call: impl FnOnce() -> R) -> R {
    measure(name, access, File::of(file), call, count)
}

#[inline(always)]
fn other(name: Name, access: Access, file: Option<File>, call: impl FnOnce() -> c_int) -> c_int {
    measure(name, access, file, call, |_| 0)
}

#[inline(always)]
pub fn output<R: Copy>(name: Name, stream: Stream, call: impl FnOnce() -> R, bytes: impl FnOnce(R) -> usize) -> R {
    measure(name, Write, file_of(stream), call, bytes)
}

#[inline(always)]
fn input<R: Copy>(name: Name, stream: Stream, call: impl FnOnce() -> R, bytes: impl FnOnce(R) -> usize) -> R {
    measure(name, Read, file_of(stream), call, |result| match (bytes(result), GIVEN_BACK.get()) {
        (bytes, (known, owed)) if known == stream => {
            GIVEN_BACK.set((stream, owed.saturating_sub(bytes)));
            bytes.saturating_sub(owed)
        }
        (bytes, _) => bytes,
    })
}

/// `scanf` does not say how much it has read, so the stream's position must.
pub fn scan(name: Name, stream: Stream, call: impl FnOnce() -> c_int) -> c_int {
    let position = || {
        let _errno = KeepErrno::new();
        // SAFETY: the program uses the stream.
        unsafe { libc::ftello(stream) }
    };
    let before = file_of(stream).map_or(0, |_| position());
    input(name, stream, call, |_| count(position() - before))
}
