//! Lets the program get each signal exactly as if the launcher were not there.
//!
//! A signal that is sent to the launcher alone must be passed on. One that is sent to the process group, like Ctrl-C,
//! has reached the program already, and a second one often means "quit without saving". The kernel does not say which
//! it was, so a small *witness* process in the group tells whether it got the signal too.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};
use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{DumpableBehavior, Pid, WaitOptions, set_dumpable_behavior, waitpid};

/// With the real-time signals, these are all that come from outside and end a process unless it handles them.
const PASSED_ON: [c_int; 14] = {
    use libc::*;
    [
        SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU, SIGXFSZ,
        SIGIO, SIGPWR,
    ]
};
/// The members of a group get a signal one after the other.
const WITNESS_PATIENCE: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 10_000_000 };

static PIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

/// Rust ignores SIGPIPE before `main`, and forgets what the launcher inherited.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn note() {
        PIPE_WAS_IGNORED.store(handle(libc::SIGPIPE, libc::SIG_IGN) == libc::SIG_IGN, Ordering::Relaxed);
    }
    note
};

unsafe extern "C" {
    static program_invocation_name: *mut c_char;
}

/// `disposition` is `SIG_DFL` or `SIG_IGN`. Returns the previous one.
fn handle(signal: c_int, disposition: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: neither disposition runs any code.
    unsafe { libc::signal(signal, disposition) }
}

/// As `nohup` arranges it.
fn is_ignored(signal: c_int) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: the call only writes the action, for which zeroes are valid too.
    unsafe {
        libc::sigaction(signal, ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

fn set_of(signals: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set before anything reads it.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        signals.into_iter().for_each(|signal| _ = libc::sigaddset(set.as_mut_ptr(), signal));
        set.assume_init()
    }
}

fn mask(how: c_int, set: &libc::sigset_t) -> libc::sigset_t {
    let mut previous = set_of([]);
    // SAFETY: both pointers refer to initialised sets.
    unsafe { libc::pthread_sigmask(how, set, &mut previous) };
    previous
}

/// Holds the launcher's signals from before the program starts until it is dropped.
pub struct Relay {
    pending: File,
    inherited_mask: libc::sigset_t,
    inherited_child_handling: libc::sighandler_t,
    witness: Option<(Pid, UnixStream)>,
    /// The signals that tell the launcher to stop, and the latest of them that came.
    stopping: Vec<c_int>,
    stop: Option<c_int>,
}

impl Relay {
    /// Must be called while the process has one thread.
    pub fn new() -> io::Result<Self> {
        let set = set_of(PASSED_ON.into_iter().chain(libc::SIGRTMIN()..=libc::SIGRTMAX()).chain([libc::SIGCHLD]));
        let inherited_mask = mask(libc::SIG_BLOCK, &set);
        let mut stopping = vec![libc::SIGINT, libc::SIGQUIT, libc::SIGTERM];
        stopping.extend((!is_ignored(libc::SIGHUP)).then_some(libc::SIGHUP));
        // Ignoring it would discard the program's exit status.
        let inherited_child_handling = handle(libc::SIGCHLD, libc::SIG_DFL);
        let witness = start_witness();
        // SAFETY: the set is initialised.
        let descriptor = unsafe { libc::signalfd(-1, &set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new, and nothing else owns it.
        let pending = unsafe { File::from_raw_fd(descriptor) };
        Ok(Self { pending, inherited_mask, inherited_child_handling, witness, stopping, stop: None })
    }

    /// Makes the program inherit what the launcher did.
    pub fn restore_in(&self, command: &mut Command) {
        let (inherited_mask, child_handling) = (self.inherited_mask, self.inherited_child_handling);
        let pipe_handling = if PIPE_WAS_IGNORED.load(Ordering::Relaxed) { libc::SIG_IGN } else { libc::SIG_DFL };
        let restore = move || {
            handle(libc::SIGPIPE, pipe_handling);
            handle(libc::SIGCHLD, child_handling);
            mask(libc::SIG_SETMASK, &inherited_mask);
            Ok(())
        };
        // SAFETY: the closure makes only async-signal-safe calls.
        unsafe { command.pre_exec(restore) };
    }

    /// Waits for a signal, a change in the program, input on `line` or the timeout, and passes on what the program has
    /// missed. Returns whether there is input.
    pub fn wait(&mut self, program: Pid, line: Option<BorrowedFd<'_>>, timeout: Duration) -> bool {
        let files = [self.pending.as_fd()].into_iter().chain(line);
        let mut files: Vec<_> = files.map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN)).collect();
        _ = poll(&mut files, timeout.try_into().ok().as_ref());
        let has_input = files.get(1).is_some_and(|line| !line.revents().is_empty());
        while let Some(signal) = self.next() {
            if signal != libc::SIGCHLD && !(self.witnessed(signal) && shares_group(program)) {
                // SAFETY: the call takes two numbers; the program is an unreaped child, so its number is still its own.
                unsafe { libc::kill(program.as_raw_pid(), signal) };
            }
        }
        has_input
    }

    /// The signal that has asked to stop, if one has come or comes before the timeout. Passes on nothing.
    pub fn stop_within(&mut self, timeout: Duration) -> Option<c_int> {
        _ = poll(&mut [PollFd::new(&self.pending, PollFlags::IN)], timeout.try_into().ok().as_ref());
        while self.next().is_some() {}
        self.stop
    }

    fn next(&mut self) -> Option<c_int> {
        let mut info = [0; size_of::<libc::signalfd_siginfo>()];
        self.pending.read_exact(&mut info).ok()?;
        let signal = info.first_chunk().copied().map(c_int::from_ne_bytes);
        self.stop = signal.filter(|signal| self.stopping.contains(signal)).or(self.stop);
        signal
    }

    fn witnessed(&mut self, signal: c_int) -> bool {
        let mut answer = [0];
        let ask = |(_, line): &mut (Pid, UnixStream)| {
            line.write_all(&[signal as u8]).and_then(|()| line.read_exact(&mut answer))
        };
        self.witness.as_mut().map(ask).is_some_and(|asked| asked.is_ok()) && answer == [1]
    }

    /// Lets the witness end while the launcher finishes its work.
    pub fn dismiss_witness(&mut self) {
        self.witness.iter().for_each(|(_, line)| _ = line.shutdown(std::net::Shutdown::Both));
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.dismiss_witness();
        self.witness.iter().for_each(|(pid, _)| _ = waitpid(Some(*pid), WaitOptions::empty()));
        // What is still pending was meant for the program.
        while self.next().is_some() {}
        mask(libc::SIG_SETMASK, &self.inherited_mask);
    }
}

/// Ends the launcher as `signal` ended the program, but leaves no core to overwrite the program's.
pub fn die_of(signal: c_int) {
    _ = set_dumpable_behavior(DumpableBehavior::NotDumpable);
    handle(signal, libc::SIG_DFL);
    mask(libc::SIG_UNBLOCK, &set_of([signal]));
    // SAFETY: the call takes a number, and runs no handler.
    unsafe { libc::raise(signal) };
}

/// For a forked helper, which killing the launcher by its name or command line must miss.
pub fn disguise(name: &CStr) {
    _ = rustix::thread::set_name(name);
    let length = std::env::args_os().map(|word| word.len() + 1).sum();
    // SAFETY: the kernel lays the arguments out one after the other from this address, and nothing reads them again.
    unsafe { ptr::write_bytes(program_invocation_name, 0, length) };
}

fn start_witness() -> Option<(Pid, UnixStream)> {
    let (ours, mut theirs) = UnixStream::pair().ok()?;
    // SAFETY: the process has one thread, so the child may run any code.
    match unsafe { libc::fork() } {
        0 => drop(ours),
        pid => return Some((Pid::from_raw(pid.max(0))?, ours)),
    }
    disguise(c"signal-witness");
    // SAFETY: nothing in this process uses the program's standard streams, which it must not hold open.
    (0..3).for_each(|descriptor| _ = unsafe { libc::close(descriptor) });
    let mut question = [0];
    while theirs.read_exact(&mut question).is_ok() {
        // SAFETY: the set and the timeout are initialised, and the information is optional.
        let got = unsafe { libc::sigtimedwait(&set_of([question[0].into()]), ptr::null_mut(), &WITNESS_PATIENCE) };
        _ = theirs.write_all(&[u8::from(got > 0)]);
    }
    // SAFETY: ending without exit handlers is always sound.
    unsafe { libc::_exit(0) }
}

/// Collects the program if it has ended: its wait status, and what it and its reaped descendants used.
pub fn reap(program: Pid) -> io::Result<Option<(c_int, libc::rusage)>> {
    let (mut status, mut usage) = (0, MaybeUninit::zeroed());
    // SAFETY: both pointers are writable, and a zeroed `rusage` is valid.
    match unsafe {
        (libc::wait4(program.as_raw_pid(), &mut status, libc::WNOHANG, usage.as_mut_ptr()), usage.assume_init())
    } {
        (0, _) => Ok(None),
        (-1, _) => Err(io::Error::last_os_error()),
        (_, usage) => Ok(Some((status, usage))),
    }
}

/// A group's number is 0 if its leader is outside this PID namespace, as in a container. rustix's `Pid` cannot hold that.
fn shares_group(program: Pid) -> bool {
    // SAFETY: the calls take and give only numbers.
    unsafe { libc::getpgid(program.as_raw_pid()) == libc::getpgrp() }
}
