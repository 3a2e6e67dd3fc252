//! Why perf_event cannot be used.

use std::io;
use std::path::Path;

use hodo_perf::Denial;

/// The highest `perf_event_paranoid` at which users can sample their own code.
const USER_MODE_LEVEL: i32 = 2;

/// Why sampling from outside is unavailable. Each message is one clause that names the cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A setting, a policy or a limit is in the way.
    #[error("{0}")]
    Denied(Denial),
    /// The kernel was built without perf_event, or is too old.
    #[error("this kernel cannot sample stacks with perf_event: {0}")]
    Unsupported(io::Error),
    /// Not even the smallest ring buffers could be mapped.
    #[error("too little lockable memory is left for sample buffers (ulimit -l, kernel.perf_event_mlock_kb)")]
    LockedMemory,
    /// Anything else.
    #[error("perf_event failed: {0}")]
    Other(io::Error),
}

impl Error {
    pub(super) fn from_open(error: io::Error) -> Self {
        Self::from_open_of(error, false)
    }

    pub(super) fn from_open_of(error: io::Error, counts_kernel: bool) -> Self {
        if let Some(denial) = Denial::of(&error, USER_MODE_LEVEL - i32::from(counts_kernel), Path::new("/proc")) {
            return Self::Denied(denial);
        }
        match error.raw_os_error() {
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
