//! The cause and the cure when the kernel will not open an event.

use std::io;

use hodo_perf::{Attributes, Denial, flag, kind};
use hodo_text::printable;

use super::counter::Bank;
use super::generic::happens_in_kernel;
use super::kernel::Place;
use super::machine::Machine;
use crate::{Error, ErrorKind};

pub fn no_pmu(machine: &Machine) -> Error {
    let (cause, cure) = match machine.is_virtual() {
        true => ("this virtual machine has no hardware counters", "have its host pass a PMU through, or count"),
        false => ("the kernel has no driver for this CPU's hardware counters", "use a newer kernel, or count"),
    };
    Error::new(ErrorKind::Absent, cause).cured_by(format!("{cure} software events such as `perf::TASK-CLOCK`"))
}

pub fn explain(
    machine: &Machine,
    name: &str,
    asked: &Attributes,
    bank: Bank,
    place: Place,
    error: &io::Error,
) -> Error {
    use ErrorKind::{Absent, Conflict, Forbidden, System, Unsupported};
    let name = printable(name);
    let errno = error.raw_os_error().unwrap_or(0);
    // No permission would help, so this comes first.
    if bank.is_core() && machine.cores().next().is_none() && errno != libc::EMFILE {
        return no_pmu(machine);
    }
    let (needed, need) = match (place.thread, asked.flags & flag::EXCLUDE_KERNEL) {
        (None, _) => (0, "counts all processes"),
        (_, 0) if happens_in_kernel(asked.kind, asked.config) => (1, "happens only in the kernel"),
        (_, 0) => (1, "counts the kernel too"),
        _ => (2, ""),
    };
    match (Denial::of(error, needed, &machine.root.join("proc")), place.thread) {
        (Some(Denial::Policy | Denial::Seccomp), Some(thread @ 1..)) if errno == libc::EACCES => {
            let cause = format!("thread {thread} belongs to another user, or may not be traced");
            return Error::new(Forbidden, cause).cured_by("count it as its owner, or get CAP_PERFMON");
        }
        (Some(denial @ Denial::Paranoid { .. }), _) if needed < 2 => {
            return Error::new(Forbidden, format!("`{name}` {need}: {denial}")).cured_by(denial.cure());
        }
        (Some(denial), _) => {
            let kind = if denial == Denial::Descriptors { System } else { Forbidden };
            return Error::new(kind, denial.to_string()).cured_by(denial.cure());
        }
        (None, _) => {}
    }
    let list = "`hodo avail` lists what can be counted";
    let (kind, cause, cure) = match (errno, place.cpu) {
        (libc::ENOSYS, _) => (Absent, "this kernel has no perf_event".into(), "use one built with CONFIG_PERF_EVENTS"),
        (libc::ESRCH, _) => (Absent, format!("there is no thread {}", place.thread.unwrap_or(0)), "name one that runs"),
        (libc::EINVAL | libc::ENODEV, Some(cpu)) if !machine.is_online(cpu) => {
            (Absent, format!("CPU {cpu} does not exist or is offline"), "`lscpu` lists those that are online")
        }
        (libc::ENOSPC, _) => (Conflict, format!("no register is free for `{name}`"), "count fewer events at once"),
        (libc::EBUSY, _) => (Conflict, format!("another program has taken the PMU of `{name}`"), "end that program"),
        (libc::EOPNOTSUPP | libc::EINVAL, _) if asked.sample_period != 0 => {
            (Unsupported, format!("`{name}` cannot signal its overflows"), "use `perf::TASK-CLOCK`")
        }
        (libc::EINVAL, _) if asked.flags & flag::INHERIT_THREAD != 0 && asked.kind == kind::SOFTWARE => (
            Unsupported,
            "this kernel cannot count a process apart from its children".into(),
            "use Linux 5.13 or later",
        ),
        (libc::ENOENT | libc::EINVAL | libc::EOPNOTSUPP | libc::ENODEV | libc::ENXIO, _) => match bank {
            Bank::Core => (Absent, format!("this CPU does not offer `{name}`"), list),
            Bank::CoreType(pmu) => {
                let cores = machine.cores().find(|core| core.kind == pmu).map_or("some", |core| &core.name);
                let cause = format!("the `{}` cores do not offer `{name}`", printable(cores));
                (Absent, cause, "count it on another type of core alone, as `PMU::EVENT`")
            }
            _ if errno == libc::ENOENT => (Absent, format!("this kernel does not offer `{name}`"), list),
            _ => (Unsupported, format!("the kernel rejects `{name}`: {error}"), "check its fields and modifiers"),
        },
        _ => return Error::new(System, format!("`{name}` failed to open: {error}")),
    };
    Error::new(kind, cause).cured_by(cure)
}
