//! What it takes to write from inside somebody's program.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Write};

use rustix::process::{Resource, getrlimit};

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// A file that fails at the limit on file sizes, where a plain one would raise `SIGXFSZ` in the program.
pub struct Bounded<'a>(pub &'a File);

impl Write for Bounded<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match getrlimit(Resource::Fsize).current {
            Some(most) if self.0.metadata()?.len() >= most => Err(rustix::io::Errno::FBIG.into()),
            _ => self.0.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Sends what the program has printed ahead of what follows it.
pub fn flush_stdout() {
    // SAFETY: the C library keeps its standard streams valid, even after `fclose`.
    unsafe { libc::fflush(stdout) };
}

/// Seconds since 1970 in a format of `strftime`.
pub fn local_time(seconds: i64, format: &CStr) -> String {
    let mut text = [0_u8; 32];
    // SAFETY: zeros are a valid `tm`, and `strftime` stays within the size that it is given.
    let length = unsafe {
        let mut fields = std::mem::zeroed();
        libc::localtime_r(&seconds, &mut fields);
        libc::strftime(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), &fields)
    };
    String::from_utf8_lossy(&text[..length]).into()
}
