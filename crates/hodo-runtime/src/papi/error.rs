//! Error codes, and the ways in which a program learns their cause.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicI32, AtomicPtr, Ordering::Relaxed};

use hodo_counters::ErrorKind;
use hodo_record::Shield;

use super::pointers::Text;
use super::version::Version;
use crate::c_string::CText;

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// The codes that hodo returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Invalid = -1,
    System = -3,
    Component = -4,
    Lost = -5,
    Bug = -6,
    NoEvent = -7,
    Conflict = -8,
    NotRunning = -9,
    IsRunning = -10,
    NoSet = -11,
    NotPreset = -12,
    Other = -14,
    Forbidden = -15,
    NoInit = -16,
    NoComponent = -17,
    Unsupported = -18,
    Domain = -21,
    TooMany = -23,
    StartsLater = -26,
    SeveralPasses = -27,
}

/// By code, from 0 down. Scripts match these words.
const MEANINGS: [&CStr; 29] = [
    c"No error",
    c"Invalid argument",
    c"Insufficient memory",
    c"A system call failed",
    c"Not supported by component",
    c"The counters were lost",
    c"Internal error in hodo",
    c"Event does not exist",
    c"Event does not fit on the counters with the others",
    c"Event set is not running",
    c"Event set is running",
    c"No such event set",
    c"Not a preset",
    c"No hardware counters",
    c"Other error",
    c"Permission denied",
    c"PAPI is not initialized",
    c"No such component, or none chosen yet",
    c"Not supported",
    c"Not implemented",
    c"Buffer too small",
    c"Domain not supported",
    c"Event attributes are invalid or missing",
    c"Too many events or attributes",
    c"These features do not combine",
    c"The event's component is disabled",
    c"The component starts at its first use",
    c"Event needs several passes",
    c"The component is partly disabled",
];

#[derive(Debug)]
pub struct Failure {
    pub code: Code,
    /// Empty where the code says it all.
    pub cause: Cow<'static, str>,
    /// A "no" to a question, or the end of a list: not for the debug levels to act on.
    is_answer: bool,
}

impl Code {
    pub fn because(self, cause: impl Into<Cow<'static, str>>) -> Failure {
        Failure { code: self, cause: cause.into(), is_answer: false }
    }

    /// Fails with this code unless the condition holds.
    #[inline(always)]
    pub fn unless(self, condition: bool) -> Result {
        if condition { Ok(()) } else { Err(self.into()) }
    }

    pub fn as_answer(self) -> Failure {
        Failure::from(self).into_answer()
    }
}

impl From<Code> for Failure {
    fn from(code: Code) -> Self {
        code.because("")
    }
}

impl From<hodo_counters::Error> for Failure {
    #[cold]
    fn from(error: hodo_counters::Error) -> Self {
        let code = match error.kind {
            ErrorKind::Unknown | ErrorKind::Absent => Code::NoEvent,
            ErrorKind::Forbidden => Code::Forbidden,
            ErrorKind::Conflict => Code::Conflict,
            ErrorKind::SeveralPasses => Code::SeveralPasses,
            ErrorKind::Unsupported => Code::Unsupported,
            ErrorKind::System => Code::System,
        };
        code.because(error.to_string())
    }
}

const QUIET: c_int = 0;
const GO_ON: c_int = 1;
const EXIT: c_int = 2;

pub type Handler = extern "C" fn(c_int) -> c_int;

static LEVEL: AtomicI32 = AtomicI32::new(QUIET);
static HANDLER: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut());

thread_local! {
    /// Not on the heap, since a signal handler's call may fail.
    static LATEST: Cell<(c_int, Text<512>)> = const { Cell::new((0, Text::EMPTY)) };
}

impl Failure {
    pub fn into_answer(self) -> Self {
        Self { is_answer: true, ..self }
    }

    /// Keeps it for `PAPI_perror`, and tells it if the debug level says so. Returns whether it did.
    #[cold]
    pub fn note(&self) -> bool {
        LATEST.set((self.code as c_int, Text::new(&*self.cause)));
        let is_told = !self.is_answer && LEVEL.load(Relaxed) != QUIET;
        if is_told {
            hodo_record::complain(&format!("PAPI error {}: {}", self.code as c_int, latest()));
        }
        is_told
    }
}

/// What follows an error that was told. It runs the program's code, so the call must have left the library.
pub fn escalate(code: Code) -> c_int {
    match debugging() {
        (_, Some(handler)) => handler(code as c_int),
        // SAFETY: the program asked for it, and no lock is held. `process::exit` would refuse a second thread's call.
        (EXIT, None) => unsafe { libc::exit(-(code as c_int)) },
        _ => code as c_int,
    }
}

fn latest() -> String {
    let (code, cause) = LATEST.get();
    let meaning = MEANINGS[code.unsigned_abs() as usize].to_string_lossy();
    match cause.bytes() {
        [] => meaning.into(),
        cause => format!("{meaning}: {}", String::from_utf8_lossy(cause)),
    }
}

pub fn debugging() -> (c_int, Option<Handler>) {
    // SAFETY: only `set_debugging` stores there, and stores null or a handler.
    (LEVEL.load(Relaxed), unsafe { std::mem::transmute::<*mut (), Option<Handler>>(HANDLER.load(Relaxed)) })
}

pub fn set_debugging(level: c_int, handler: Option<Handler>) -> Result {
    Code::Invalid.unless((QUIET..=EXIT).contains(&level))?;
    LEVEL.store(level, Relaxed);
    HANDLER.store(handler.map_or(std::ptr::null_mut(), |handler| handler as *mut ()), Relaxed);
    Ok(())
}

pub fn be_verbose() {
    LEVEL.fetch_max(GO_ON, Relaxed);
}

#[unsafe(export_name = "hodo_PAPI_set_debug")]
pub extern "C" fn set_debug(level: c_int) -> c_int {
    super::entry::call(|| set_debugging(level, debugging().1))
}

#[unsafe(export_name = "hodo_PAPI_strerror")]
extern "C" fn strerror(code: c_int) -> *const c_char {
    let known = &MEANINGS[..Version::current().error_codes()];
    known.get(code.wrapping_neg() as usize).map_or(std::ptr::null(), |meaning| meaning.as_ptr())
}

#[unsafe(export_name = "hodo_PAPI_perror")]
extern "C" fn perror(prefix: CText) {
    let _shield = Shield::raise();
    print_latest(&prefix.to_option().unwrap_or_default());
}

pub fn print_latest(prefix: &str) {
    let line = format!("{prefix}{}{}\n", if prefix.is_empty() { "" } else { ": " }, latest());
    _ = rustix::io::write(rustix::stdio::stderr(), line.as_bytes());
}
