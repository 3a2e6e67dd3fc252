//! The C library calls that outputs need, and that have no safe wrapper.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// Sends what the program has printed ahead of what follows it.
pub fn flush_stdout() {
    // SAFETY: the C library keeps its standard streams valid, even after `fclose`.
    unsafe { libc::fflush(stdout) };
}

/// `YYMMDD-HHMMSS`.
pub fn local_time() -> String {
    let now = (hodo_record::clock::unix_ns() / 1_000_000_000).cast_signed();
    let mut fields = MaybeUninit::<libc::tm>::zeroed();
    // SAFETY: both pointers are valid, and zeros are a valid `tm` should the call fail.
    let time = unsafe {
        libc::localtime_r(&now, fields.as_mut_ptr());
        fields.assume_init()
    };
    let libc::tm { tm_year, tm_mon, tm_mday, tm_hour, tm_min, tm_sec, .. } = time;
    format!("{:02}{:02}{tm_mday:02}-{tm_hour:02}{tm_min:02}{tm_sec:02}", tm_year % 100, tm_mon + 1)
}
