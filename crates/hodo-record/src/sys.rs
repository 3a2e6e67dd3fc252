//! The few C library calls that have no safe wrapper.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use hodo_format::record::Usage;

/// Puts `errno` back when it is dropped.
pub struct KeepErrno(*mut libc::c_int, libc::c_int);

impl KeepErrno {
    /// Remembers the calling thread's `errno`.
    #[expect(clippy::new_without_default, reason = "it reads state, so it has no default")]
    #[inline]
    pub fn new() -> Self {
        // SAFETY: the C library returns the address of the calling thread's own `errno`.
        unsafe {
            let errno = libc::__errno_location();
            Self(errno, *errno)
        }
    }
}

impl Drop for KeepErrno {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the pointer keeps this value on the thread whose `errno` it is.
        unsafe { *self.0 = self.1 };
    }
}

/// Like [`KeepErrno`], for code that makes system calls: it also defers `pthread_cancel`, whose unwinding would abort.
pub struct Shield {
    cancel_state: libc::c_int,
    was_up: bool,
    _errno: KeepErrno,
}

thread_local! {
    static IS_SHIELDED: Cell<bool> = const { Cell::new(false) };
}

const PTHREAD_CANCEL_DISABLE: libc::c_int = 1;

unsafe extern "C" {
    safe fn pthread_setcancelstate(state: libc::c_int, previous: &mut libc::c_int) -> libc::c_int;
}

impl Shield {
    /// Shields the calling thread until it is dropped.
    pub fn raise() -> Self {
        let mut shield = Self { cancel_state: 0, was_up: IS_SHIELDED.replace(true), _errno: KeepErrno::new() };
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut shield.cancel_state);
        shield
    }

    /// Whether the calling thread has one. What the C library does meanwhile, such as allocating, is hodo's doing.
    #[inline(always)]
    pub fn is_up() -> bool {
        IS_SHIELDED.get()
    }
}

impl Drop for Shield {
    fn drop(&mut self) {
        IS_SHIELDED.set(self.was_up);
        pthread_setcancelstate(self.cancel_state, &mut 0);
    }
}

/// Gives the range real disk blocks, so that a store to its mapping cannot fault for lack of space.
pub fn allocate(file: &File, offset: u64, length: u64) -> io::Result<()> {
    // Going past the limit would raise SIGXFSZ in the program.
    if rustix::process::getrlimit(rustix::process::Resource::Fsize).current.is_some_and(|most| offset + length > most) {
        return Err(io::Error::from_raw_os_error(libc::EFBIG));
    }
    loop {
        // SAFETY: the call takes an open descriptor and two numbers.
        match unsafe { libc::posix_fallocate(file.as_raw_fd(), offset.cast_signed(), length.cast_signed()) } {
            0 => return Ok(()),
            libc::EINTR => {}
            errno => return Err(io::Error::from_raw_os_error(errno)),
        }
    }
}

/// Whether the program runs with more rights than its user, and so must not take orders from the environment.
pub fn privileged() -> bool {
    // SAFETY: the call only reads the auxiliary vector.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// Registers fork handlers. A later `before` runs earlier, so a lock around calls into the recorder is taken first.
pub fn on_fork(before: extern "C" fn(), in_parent: extern "C" fn(), in_child: extern "C" fn()) {
    // SAFETY: the handlers are functions of this library, which is never unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}

/// Runs a function when a thread ends. Unlike a `thread_local!` destructor, it runs after the program's C++ ones,
/// and not at all when the process exits.
pub struct ThreadExitHook(libc::pthread_key_t);

impl ThreadExitHook {
    /// Nothing if the process has used up its keys.
    pub fn new(hook: extern "C" fn(*mut c_void)) -> Option<Self> {
        let mut key = 0;
        // SAFETY: `key` is writable, and `hook` is a function of this library, which is never unloaded.
        (unsafe { libc::pthread_key_create(&mut key, Some(hook)) } == 0).then_some(Self(key))
    }

    /// Asks for the hook to run at the end of the calling thread.
    pub fn arm(&self) {
        // SAFETY: the key is live, and nothing reads through the value.
        unsafe { libc::pthread_setspecific(self.0, std::ptr::dangling()) };
    }
}

/// The processor's model. Reading all of `/proc/cpuinfo` takes milliseconds on a large node, so only its start is read.
pub fn cpu_model() -> String {
    let lines = File::open("/proc/cpuinfo")
        .into_iter()
        .flat_map(|file| io::BufRead::lines(io::BufReader::with_capacity(256, file)));
    let fields = lines.map_while(Result::ok).take_while(|line| !line.is_empty());
    let mut model = Vec::new();
    for line in fields {
        match line.split_once(':').map(|(key, value)| (key.trim(), value.trim())) {
            Some(("model name", name)) => return name.into(),
            Some((key @ ("CPU implementer" | "CPU part"), value)) => model.push(format!("{key} {value}")),
            _ => {}
        }
    }
    model.join(", ")
}

/// The sum of the kernel's accounts, as of now.
pub fn usage_from(accounts: &[libc::rusage]) -> Usage {
    let sum = |field: fn(&libc::rusage) -> i64| accounts.iter().map(field).sum::<i64>() as u64;
    Usage {
        ns: crate::clock::monotonic_ns(),
        user_ns: 1000 * sum(|account| account.ru_utime.tv_sec * 1_000_000 + account.ru_utime.tv_usec),
        system_ns: 1000 * sum(|account| account.ru_stime.tv_sec * 1_000_000 + account.ru_stime.tv_usec),
        resident_bytes: 0,
        peak_resident_bytes: 1024 * accounts.iter().map(|account| account.ru_maxrss as u64).max().unwrap_or(0),
        minor_faults: sum(|account| account.ru_minflt),
        major_faults: sum(|account| account.ru_majflt),
        voluntary_switches: sum(|account| account.ru_nvcsw),
        involuntary_switches: sum(|account| account.ru_nivcsw),
        io_bytes: None,
    }
}

/// What this process and its reaped descendants have used.
pub fn own_usage() -> Usage {
    let accounts = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].map(|who| {
        let mut account = std::mem::MaybeUninit::zeroed();
        // SAFETY: the pointer is writable, and a zeroed `rusage` is valid.
        unsafe {
            libc::getrusage(who, account.as_mut_ptr());
            account.assume_init()
        }
    });
    let io = procfs::process::Process::myself().and_then(|me| me.io());
    Usage { io_bytes: io.ok().map(|io| (io.rchar, io.wchar)), ..usage_from(&accounts) }
}
