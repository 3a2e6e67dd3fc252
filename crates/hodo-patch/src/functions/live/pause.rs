//! Holds the other running threads still while several instructions make way for one.
//!
//! Sleeping threads are left alone: a signal would cut their calls short, and none sleeps inside a prologue.

use std::ffi::{c_int, c_void};
use std::fs;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::time::{Duration, Instant};

use super::arch;

/// A runnable thread may have to wait for a processor.
const PATIENCE: Duration = Duration::from_secs(2);
/// How long a thread that blocks the signal may take to fall asleep.
const PATIENCE_IF_DEAF: Duration = Duration::from_millis(100);
const NAP: Duration = Duration::from_micros(50);

/// How the names of hodo's threads start. They block all signals.
const OWN_PREFIX: &str = "hodo-";

const OPEN: usize = 0;
const HELD: usize = 1;
/// The code has changed, and held threads must move.
const MOVED: usize = 2;

static STATE: AtomicUsize = AtomicUsize::new(OPEN);
/// How many threads are in the handler.
static INSIDE: AtomicUsize = AtomicUsize::new(0);
static MOVES: AtomicPtr<Vec<(usize, usize)>> = AtomicPtr::new(std::ptr::null_mut());

/// Runs `change` while no other thread runs, and returns whether that was possible. `change` must take no lock.
///
/// A thread that was at the first address of one of the sorted `moves` goes on at the second. One call at a time.
/// hodo's own threads count only if it `uses_code`.
pub fn while_paused(mut moves: Vec<(usize, usize)>, uses_code: bool, change: impl FnOnce()) -> bool {
    // A signal for which the program has no use. A late one must find the handler, so that stays if any is unanswered.
    let is_ours = |action: libc::sigaction| [libc::SIG_DFL, hold as *const () as usize].contains(&action.sa_sigaction);
    let Some(signal) = (libc::SIGRTMIN()..libc::SIGRTMAX()).rev().find(|&signal| is_ours(set_handler(signal, None)))
    else {
        return false;
    };
    let start = Instant::now();
    let running = loop {
        match running_threads(signal, uses_code) {
            Some(threads) if threads.iter().all(|thread| thread.listens) => break threads,
            Some(_) if start.elapsed() < PATIENCE_IF_DEAF => std::thread::sleep(NAP),
            _ => return false,
        }
    };
    if running.is_empty() {
        change();
        return true;
    }
    MOVES.store(&raw mut moves, SeqCst);
    STATE.store(HELD, SeqCst);
    set_handler(signal, Some(hold as *const () as usize));
    // From here on a held thread may own any lock, that of the heap too.
    // SAFETY: takes no pointer.
    let send = |thread: &Running, signal: c_int| unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread.id, signal) } == 0;
    running.iter().for_each(|thread| _ = send(thread, signal));
    let all_held = || INSIDE.load(SeqCst) >= running.iter().filter(|thread| send(thread, 0)).count();
    while !all_held() && start.elapsed() < PATIENCE {
        std::thread::sleep(NAP);
    }
    let is_paused = all_held();
    if is_paused {
        change();
    }
    STATE.store(if is_paused { MOVED } else { OPEN }, SeqCst);
    while INSIDE.load(SeqCst) > 0 {
        std::thread::sleep(NAP);
    }
    STATE.store(OPEN, SeqCst);
    if is_paused {
        set_handler(signal, Some(libc::SIG_DFL));
    }
    is_paused
}

/// Returns the action from before.
fn set_handler(signal: c_int, handler: Option<usize>) -> libc::sigaction {
    // SAFETY: zeros are a valid action, and the handler has the signature that the flags announce.
    unsafe {
        let [mut new, mut old]: [libc::sigaction; 2] = std::mem::zeroed();
        (new.sa_sigaction, new.sa_flags) = (handler.unwrap_or(0), libc::SA_SIGINFO | libc::SA_RESTART);
        libc::sigfillset(&raw mut new.sa_mask);
        libc::sigaction(signal, handler.map_or(std::ptr::null(), |_| &raw const new), &raw mut old);
        old
    }
}

extern "C" fn hold(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    INSIDE.fetch_add(1, SeqCst);
    while STATE.load(SeqCst) == HELD {
        arch::yield_processor();
    }
    if STATE.load(SeqCst) == MOVED {
        // SAFETY: the list outlives this state, and the kernel passes the interrupted context.
        let (moves, counter) = unsafe { (&*MOVES.load(SeqCst), arch::program_counter(&mut *context.cast())) };
        if let Ok(index) = moves.binary_search_by_key(&(*counter as usize), |&(from, _)| from) {
            *counter = moves[index].1 as _;
        }
    }
    INSIDE.fetch_sub(1, SeqCst);
}

struct Running {
    id: libc::pid_t,
    listens: bool,
}

/// The others that run, or wait only for a processor.
fn running_threads(signal: c_int, with_own: bool) -> Option<Vec<Running>> {
    let own = fs::read_link("/proc/thread-self").ok()?;
    let describe = |entry: fs::DirEntry| {
        let status = fs::read(entry.path().join("status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        // The last number is the one that holds in this process's own namespace.
        let id = field("NSpid:").or_else(|| field("Pid:"))?.rsplit('\t').next()?.parse().ok()?;
        let listens = u64::from_str_radix(field("SigBlk:")?, 16).ok()? >> (signal - 1) & 1 == 0;
        let is_own = !listens && field("Name:")?.starts_with(OWN_PREFIX);
        (field("State:")?.starts_with('R') && (with_own || !is_own)).then_some(Running { id, listens })
    };
    let others = fs::read_dir("/proc/self/task").ok()?.flatten().filter(|entry| !own.ends_with(entry.file_name()));
    Some(others.filter_map(describe).collect())
}
