//! Every spelling of the counted functions: with 64 in the name, fortified, and unlocked.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_uint, c_void};

use hodo_patch::{Hook, hooks};
use libc::{FILE, iovec, msghdr};

use super::ledger::Family::{self, Read, Receive, Write};
use super::observe::{self, Outcome, Transfer};

/// A pointer that is only passed on.
type Opaque = *mut c_void;

// SAFETY: each row has the C library's signature. On both processors, the optional mode of `open` is passed like a
// fixed argument.
pub static HOOKS: &[Hook] = hooks! { unsafe call, _name;
    [c"read"] (file: c_int, data: Opaque, size: usize) -> isize { plain(Read, file, size, call) }
    [c"__read_chk"] (file: c_int, data: Opaque, size: usize, room: usize) -> isize { plain(Read, file, size, call) }
    [c"pread" c"pread64"] (file: c_int, data: Opaque, size: usize, at: i64) -> isize { plain(Read, file, size, call) }
    [c"__pread_chk" c"__pread64_chk"] (file: c_int, data: Opaque, size: usize, at: i64, room: usize) -> isize {
        plain(Read, file, size, call)
    }
    [c"readv"] (file: c_int, parts: *const iovec, count: c_int) -> isize { vector(Read, file, parts, count, call) }
    [c"preadv" c"preadv64"] (file: c_int, parts: *const iovec, count: c_int, at: i64) -> isize {
        vector(Read, file, parts, count, call)
    }
    [c"preadv2" c"preadv64v2"] (file: c_int, parts: *const iovec, count: c_int, at: i64, flags: c_int) -> isize {
        vector(Read, file, parts, count, call)
    }
    [c"fread" c"fread_unlocked"] (data: Opaque, size: usize, count: usize, file: *mut FILE) -> usize {
        stream(Read, file, size, count, call)
    }
    [c"__fread_chk" c"__fread_unlocked_chk"]
    (data: Opaque, room: usize, size: usize, count: usize, file: *mut FILE) -> usize {
        stream(Read, file, size, count, call)
    }

    [c"write"] (file: c_int, data: Opaque, size: usize) -> isize { plain(Write, file, size, call) }
    [c"pwrite" c"pwrite64"] (file: c_int, data: Opaque, size: usize, at: i64) -> isize {
        plain(Write, file, size, call)
    }
    [c"writev"] (file: c_int, parts: *const iovec, count: c_int) -> isize { vector(Write, file, parts, count, call) }
    [c"pwritev" c"pwritev64"] (file: c_int, parts: *const iovec, count: c_int, at: i64) -> isize {
        vector(Write, file, parts, count, call)
    }
    [c"pwritev2" c"pwritev64v2"] (file: c_int, parts: *const iovec, count: c_int, at: i64, flags: c_int) -> isize {
        vector(Write, file, parts, count, call)
    }
    [c"fwrite" c"fwrite_unlocked"] (data: Opaque, size: usize, count: usize, file: *mut FILE) -> usize {
        stream(Write, file, size, count, call)
    }

    [c"recv"] (file: c_int, data: Opaque, size: usize, flags: c_int) -> isize { plain(Receive, file, size, call) }
    [c"__recv_chk"] (file: c_int, data: Opaque, size: usize, room: usize, flags: c_int) -> isize {
        plain(Receive, file, size, call)
    }
    [c"recvfrom"] (file: c_int, data: Opaque, size: usize, flags: c_int, sender: Opaque, length: Opaque) -> isize {
        plain(Receive, file, size, call)
    }
    [c"__recvfrom_chk"]
    (file: c_int, data: Opaque, size: usize, room: usize, flags: c_int, sender: Opaque, length: Opaque) -> isize {
        plain(Receive, file, size, call)
    }
    [c"recvmsg"] (file: c_int, header: *const msghdr, flags: c_int) -> isize { message(file, header, call) }

    [c"open" c"open64"] (path: Opaque, flags: c_int, mode: c_uint) -> c_int { observe::open(call) }
    [c"openat" c"openat64"] (directory: c_int, path: Opaque, flags: c_int, mode: c_uint) -> c_int {
        observe::open(call)
    }
    [c"__open_2" c"__open64_2"] (path: Opaque, flags: c_int) -> c_int { observe::open(call) }
    [c"__openat_2" c"__openat64_2"] (directory: c_int, path: Opaque, flags: c_int) -> c_int { observe::open(call) }
    [c"creat" c"creat64"] (path: Opaque, mode: c_uint) -> c_int { observe::open(call) }
    [c"close"] (file: c_int) -> c_int { observe::close(file, call) }

    [c"lseek" c"lseek64"] (file: c_int, offset: i64, whence: c_int) -> i64 { observe::seek(offset, call) }
    [c"select"] (count: c_int, input: Opaque, output: Opaque, urgent: Opaque, limit: Opaque) -> c_int {
        observe::select(call)
    }
    [c"pselect"] (count: c_int, input: Opaque, output: Opaque, urgent: Opaque, limit: Opaque, mask: Opaque) -> c_int {
        observe::select(call)
    }
};

#[inline]
fn transfer<R: Copy>(family: Family, file: c_int, call: impl FnOnce() -> R, outcome: impl FnOnce(R) -> Outcome) -> R {
    let transfer = Transfer::begin(family, file);
    let result = call();
    if let Some(transfer) = transfer {
        transfer.end(outcome(result));
    }
    result
}

/// `asked` runs only after a success, which shows that the program's pointers are good.
#[inline]
fn system_call(family: Family, file: c_int, call: impl FnOnce() -> isize, asked: impl FnOnce() -> usize) -> isize {
    transfer(family, file, call, |result| match usize::try_from(result) {
        // With MSG_TRUNC, the result is the datagram's size and not what was moved.
        Ok(bytes) => {
            let asked = asked();
            Outcome::Moved { bytes: bytes.min(asked), asked }
        }
        Err(_) => Outcome::Failed { errno: observe::errno() },
    })
}

#[inline]
fn plain(family: Family, file: c_int, size: usize, call: impl FnOnce() -> isize) -> isize {
    system_call(family, file, call, || size)
}

#[inline]
fn vector(family: Family, file: c_int, parts: *const iovec, count: c_int, call: impl FnOnce() -> isize) -> isize {
    // SAFETY: the kernel has just read the parts.
    system_call(family, file, call, || unsafe { total_size(parts, count as usize) })
}

#[inline]
fn message(file: c_int, header: *const msghdr, call: impl FnOnce() -> isize) -> isize {
    // SAFETY: the kernel has just read the header and its parts.
    system_call(Receive, file, call, || unsafe { total_size((*header).msg_iov, (*header).msg_iovlen) })
}

/// # Safety
/// So many parts are readable.
unsafe fn total_size(parts: *const iovec, count: usize) -> usize {
    // SAFETY: the caller's promise.
    (0..count).map(|index| unsafe { parts.add(index).read_unaligned() }.iov_len).fold(0, usize::saturating_add)
}

#[inline]
fn stream(family: Family, file: *mut FILE, size: usize, count: usize, call: impl FnOnce() -> usize) -> usize {
    unsafe extern "C" {
        fn feof_unlocked(file: *mut FILE) -> c_int;
    }
    transfer(family, -1, call, |items| {
        let (bytes, asked) = (items.saturating_mul(size), count.saturating_mul(size));
        // SAFETY: the program has just used the stream, and this only reads a flag.
        let has_ended = || family == Read && unsafe { feof_unlocked(file) } != 0;
        if bytes > 0 || asked == 0 || has_ended() {
            Outcome::Moved { bytes, asked }
        } else {
            Outcome::Failed { errno: observe::errno() }
        }
    })
}
