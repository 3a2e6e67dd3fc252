//! What the tests against the real kernel share.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU64};

use hodo_counters::{Catalog, Options, Overflow, Result, Set, Sysroot};
use libtest_mimic::{Arguments, Completion, Trial};

/// An `Err` is the reason to skip the test.
pub type Outcome = std::result::Result<(), String>;
pub type Case = (&'static str, fn() -> Outcome);

macro_rules! cases {
    ($($name:ident),* $(,)?) => { &[$((stringify!($name), $name)),*] };
}
pub(crate) use cases;

/// Runs the cases one by one on the main thread, as they fork and share a signal handler.
pub fn run(cases: &[Case], needed_event: &'static str) -> ExitCode {
    let trial = |&(name, test): &Case| {
        Trial::ignorable_test(name, move || {
            let outcome = needs(needed_event).and_then(|()| test());
            Ok(outcome.map_or_else(Completion::ignored_with, |()| Completion::Completed))
        })
    };
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, cases.iter().map(trial).collect()).exit_code()
}

pub fn needs(event: &str) -> Outcome {
    open(&[event], &Options::default()).map(drop).map_err(|error| error.cause)
}

pub fn open(names: &[impl AsRef<str>], options: &Options) -> Result<Set> {
    let catalog = Catalog::new(&Sysroot::new("/"));
    let events = names.iter().map(|name| catalog.find(name.as_ref())).collect::<Result<Vec<_>>>()?;
    Set::open(&catalog, &events, options)
}

pub fn read<const N: usize>(set: &mut Set) -> [u64; N] {
    let mut values = [0; N];
    set.read(&mut values).unwrap();
    values
}

/// Runs the closure in a child of this single-threaded process, and fails if it panics.
pub fn in_forked_child(body: impl FnOnce()) {
    let mut status = 0;
    // SAFETY: no other thread runs, and the child ends without returning.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).is_err().into()),
            child => assert_eq!(libc::waitpid(child, &raw mut status, 0), child),
        }
    }
    assert_eq!(status, 0, "the child failed");
}

pub static SIGNALS: AtomicU64 = AtomicU64::new(0);
pub static SIGNAL_SOURCE: AtomicI32 = AtomicI32::new(-1);

/// Options under which the overflows of an event add to [`SIGNALS`], from zero.
pub fn overflowing(event: usize, period: u64) -> Options {
    extern "C" fn count(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        SIGNALS.fetch_add(1, Relaxed);
        // SAFETY: `si_fd` is the seventh int of a `siginfo_t` on 64-bit Linux.
        SIGNAL_SOURCE.store(unsafe { *info.cast::<c_int>().add(6) }, Relaxed);
    }
    let signal = libc::SIGRTMIN() + 2;
    // SAFETY: zeroes are a valid `sigaction`, and the handler touches only atomics.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (count as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
        assert_eq!(libc::sigaction(signal, &raw const action, std::ptr::null_mut()), 0);
    }
    SIGNALS.store(0, Relaxed);
    Options { overflows: vec![Overflow { event, period, signal }], ..Options::default() }
}
