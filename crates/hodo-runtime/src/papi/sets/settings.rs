//! How a set counts.

use std::ffi::c_int;

use hodo_counters::{Domain, Options, Target};

use crate::papi::error::{Code, Result};

pub mod domain {
    pub const USER: i32 = 1;
    pub const KERNEL: i32 = 2;
    pub const SUPERVISOR: i32 = 8;
    pub const ALL: i32 = 15;
}

pub mod granularity {
    pub const THREAD: i32 = 1;
    pub const CPU: i32 = 8;
    pub const AVAILABLE: i32 = THREAD | CPU;
}

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub domain: c_int,
    pub granularity: c_int,
    pub inherit: bool,
    /// The flags that asked for it.
    pub multiplex: Option<c_int>,
    pub thread: Option<u32>,
    pub cpu: Option<u32>,
}

impl Settings {
    pub fn is_attached(&self) -> bool {
        self.thread.is_some() || self.cpu.is_some()
    }

    /// Whether it counts the thread that starts it, and nobody else.
    pub fn is_own(&self) -> bool {
        !self.is_attached() && !self.inherit && self.granularity == granularity::THREAD
    }

    /// A signal finds where the starting thread is, which says nothing about the events of others.
    pub fn must_allow_overflow(&self) -> Result {
        let cause = "a set that inherits, is attached or counts a whole CPU cannot overflow or profile; \
                     give each thread a set of its own";
        if self.is_own() { Ok(()) } else { Err(Code::Invalid.because(cause)) }
    }

    pub fn options(&self) -> Options {
        let target = match (self.thread, self.cpu, self.granularity) {
            (Some(thread), ..) => Target::Attached(thread),
            (_, Some(cpu), _) => Target::Cpu(cpu),
            (.., granularity::CPU) => Target::Cpu(rustix::thread::sched_getcpu() as u32),
            _ => Target::Thread,
        };
        let domain = modes(self.domain);
        Options { target, inherit: self.inherit, domain, multiplex: self.multiplex.is_some(), overflows: Vec::new() }
    }
}

/// The modes that the bits of a `PAPI_DOM_` value name.
pub fn modes(bits: c_int) -> Domain {
    let has = |bit| bits & bit != 0;
    Domain { user: has(domain::USER), kernel: has(domain::KERNEL), hypervisor: has(domain::SUPERVISOR) }
}

/// `PAPI_DOM_ALL` means all that are `available`.
pub fn check_domain(wanted: c_int, available: c_int, refusal: Code) -> Result<c_int> {
    match wanted {
        domain::ALL => Ok(available),
        1..domain::ALL if wanted & !available == 0 => Ok(wanted),
        1..domain::ALL if wanted & !available == domain::KERNEL => {
            Err(refusal.because("counting in the kernel needs kernel.perf_event_paranoid at 1 or less, or CAP_PERFMON"))
        }
        _ => Err(refusal.because("this component has no such domain")),
    }
}

pub fn check_granularity(wanted: c_int) -> Result<c_int> {
    match wanted {
        granularity::THREAD | granularity::CPU => Ok(wanted),
        _ => {
            Err(Code::Invalid
                .because("the granularities are PAPI_GRN_THR and PAPI_GRN_SYS; PAPI_INHERIT adds new threads"))
        }
    }
}
