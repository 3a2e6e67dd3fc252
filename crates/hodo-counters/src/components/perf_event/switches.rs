//! A thread's own context switches, which the kernel tells it even where perf_event may not count them.
#![allow(unsafe_code)]

use super::origin::Origin;
use crate::{Error, ErrorKind, Result};

pub struct Switches(Origin);

impl Switches {
    pub fn of_this_thread() -> Self {
        Self(Origin::here())
    }

    pub fn read(&self) -> Result<u64> {
        if !self.0.is_this_thread() {
            let cause = "at this kernel.perf_event_paranoid, only a thread itself can read its context switches";
            return Err(Error::new(ErrorKind::Forbidden, cause).cured_by("read them in the thread that opened them"));
        }
        // SAFETY: zeroes are a valid `rusage`, which the call fills. With these arguments it cannot fail.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_THREAD, &raw mut usage);
            usage
        };
        Ok((usage.ru_nvcsw + usage.ru_nivcsw).cast_unsigned())
    }
}
