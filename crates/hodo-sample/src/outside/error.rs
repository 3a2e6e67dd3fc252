//! Why perf_event cannot be used.

use std::{fs, io};

use crate::{os, procfs};

/// Why sampling from outside is unavailable. Each message is one clause that names the cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The kernel's setting keeps ordinary users from measuring even their own programs.
    #[error("kernel.perf_event_paranoid is {0}, and must be 2 or less")]
    Paranoid(i32),
    /// A system call filter refused.
    #[error("a seccomp filter forbids perf_event_open, as containers do by default")]
    Seccomp,
    /// Something else refused, such as SELinux.
    #[error("a security policy forbids perf_event_open")]
    Denied,
    /// The kernel was built without perf_event, or is too old.
    #[error("this kernel cannot sample stacks with perf_event: {0}")]
    Unsupported(io::Error),
    /// Not even the smallest ring buffers could be mapped.
    #[error("too little lockable memory is left for sample buffers (ulimit -l, kernel.perf_event_mlock_kb)")]
    LockedMemory,
    /// There are no descriptors left.
    #[error("too many open files for perf_event (ulimit -n)")]
    Descriptors,
    /// Anything else.
    #[error("perf_event failed: {0}")]
    Other(io::Error),
}

impl Error {
    pub(super) fn from_open(error: io::Error) -> Self {
        let paranoid = || fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").ok()?.trim().parse().ok();
        let status = || procfs::Status::read(std::process::id(), os::thread_id());
        match error.raw_os_error() {
            Some(libc::EMFILE | libc::ENFILE) => Self::Descriptors,
            Some(libc::EACCES) if paranoid() > Some(2) => paranoid().map_or(Self::Denied, Self::Paranoid),
            Some(libc::EPERM | libc::EACCES | libc::ENOSYS) if status().is_some_and(|it| it.has_seccomp_filter()) => {
                Self::Seccomp
            }
            Some(libc::EPERM | libc::EACCES) => Self::Denied,
            Some(libc::ENOSYS | libc::ENOENT | libc::ENODEV | libc::EINVAL | libc::EOPNOTSUPP) => {
                Self::Unsupported(error)
            }
            _ => Self::Other(error),
        }
    }

    pub(super) fn from_map(error: io::Error) -> Self {
        match error.raw_os_error() {
            Some(libc::EPERM | libc::ENOMEM) => Self::LockedMemory,
            _ => Self::Other(error),
        }
    }
}
