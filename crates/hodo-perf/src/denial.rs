//! Why the kernel would not open an event, where the cause is not the event.

use std::path::Path;
use std::{fmt, fs, io};

/// What stands between the user and perf_event. It prints as one clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denial {
    /// The kernel's setting is too strict.
    Paranoid {
        /// What it is.
        level: i32,
        /// The highest that would do.
        needed: i32,
    },
    /// A system call filter refused.
    Seccomp,
    /// Something else refused, such as SELinux.
    Policy,
    /// There are no descriptors left.
    Descriptors,
}

impl Denial {
    /// Explains the failure to open an event that needs this level of `perf_event_paranoid`. `proc` is where procfs is.
    pub fn of(error: &io::Error, needed: i32, proc: &Path) -> Option<Self> {
        let read = |file| fs::read_to_string(proc.join(file)).unwrap_or_default();
        let level = read("sys/kernel/perf_event_paranoid").trim().parse().ok();
        Self::judge(error.raw_os_error()?, needed, level, &read("thread-self/status"))
    }

    fn judge(errno: i32, needed: i32, level: Option<i32>, status: &str) -> Option<Self> {
        let filtered = status.lines().any(|line| line.strip_prefix("Seccomp:").is_some_and(|mode| mode.trim() == "2"));
        match (errno, level) {
            (libc::EMFILE | libc::ENFILE, _) => Some(Self::Descriptors),
            (libc::EACCES, Some(level)) if level > needed => Some(Self::Paranoid { level, needed }),
            (libc::EPERM | libc::EACCES | libc::ENOSYS, _) if filtered => Some(Self::Seccomp),
            (libc::EPERM | libc::EACCES, _) => Some(Self::Policy),
            _ => None,
        }
    }

    /// One clause that says what to do.
    pub fn cure(self) -> String {
        match self {
            Self::Paranoid { needed, .. } => {
                format!("have root run `sysctl kernel.perf_event_paranoid={needed}`, or get CAP_PERFMON")
            }
            Self::Seccomp => "start the container with `--cap-add PERFMON`, or with a filter that allows it".into(),
            Self::Policy => "ask the administrator to allow it (SELinux, AppArmor or lockdown)".into(),
            Self::Descriptors => "raise the limit, or count fewer events".into(),
        }
    }
}

impl fmt::Display for Denial {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Paranoid { level, needed } => {
                write!(out, "kernel.perf_event_paranoid is {level}, and must be {needed} or less")
            }
            Self::Seccomp => out.write_str("a seccomp filter forbids perf_event_open, as containers do by default"),
            Self::Policy => out.write_str("a security policy forbids perf_event_open"),
            Self::Descriptors => out.write_str("too many open files for perf_event (ulimit -n)"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blames_the_setting_only_where_it_is_too_strict() {
        let (free, filtered) = ("Name:\tx\nSeccomp:\t0\n", "Seccomp:\t2\nSeccomp_filters:\t1\n");
        let paranoid = Some(Denial::Paranoid { level: 2, needed: 1 });
        assert_eq!(Denial::judge(libc::EACCES, 1, Some(2), filtered), paranoid);
        assert_eq!(Denial::judge(libc::EACCES, 2, Some(2), free), Some(Denial::Policy));
        assert_eq!(Denial::judge(libc::EPERM, 1, Some(2), filtered), Some(Denial::Seccomp));
        assert_eq!(Denial::judge(libc::ENOSYS, 2, None, filtered), Some(Denial::Seccomp));
        assert_eq!(Denial::judge(libc::ENOSYS, 2, None, free), None);
        assert_eq!(Denial::judge(libc::EMFILE, 2, Some(4), filtered), Some(Denial::Descriptors));
        assert_eq!(Denial::judge(libc::ENOENT, 2, Some(4), filtered), None);
    }
}
