//! Context switches from `getrusage`, which tells them even where perf_event may not count them.
#![allow(unsafe_code)]

use super::origin::Origin;
use crate::{Error, ErrorKind, Options, Result, Target};

pub enum Switches {
    OfThread(Origin),
    OfReapedChildren,
}

impl Switches {
    /// Nothing for a target that `getrusage` does not cover.
    pub fn new(options: &Options) -> Option<Self> {
        match options.target {
            Target::Thread if !options.inherit => Some(Self::OfThread(Origin::here())),
            Target::Children => Some(Self::OfReapedChildren),
            _ => None,
        }
    }

    pub fn read(&self) -> Result<u64> {
        let who = match self {
            Self::OfReapedChildren => libc::RUSAGE_CHILDREN,
            Self::OfThread(origin) if origin.is_this_thread() => libc::RUSAGE_THREAD,
            Self::OfThread(_) => {
                let cause = "at this kernel.perf_event_paranoid, only a thread itself can read its context switches";
                return Err(
                    Error::new(ErrorKind::Forbidden, cause).cured_by("read them in the thread that opened them")
                );
            }
        };
        // SAFETY: zeroes are a valid `rusage`, which the call fills. With these arguments it cannot fail.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(who, &raw mut usage);
            usage
        };
        Ok((usage.ru_nvcsw + usage.ru_nivcsw).cast_unsigned())
    }
}
