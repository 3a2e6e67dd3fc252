//! Holds the other running threads still while several instructions make way for one.
//!
//! Threads that sleep in a system call are left alone: a signal would cut the call short, and no prologue with one is
//! moved. A thread that waits for a page may be anywhere, so it counts as running.

use std::ffi::{c_int, c_void};
use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;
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
    let (start, mut change, mut deaf_since) = (Instant::now(), Some(change), None);
    while change.is_some() && start.elapsed() < PATIENCE {
        let Some(threads) = other_threads(signal, uses_code) else { break };
        let (sleeping, running): (Vec<_>, Vec<_>) = threads.into_iter().partition(|thread| thread.sleeps);
        if running.iter().all(|thread| thread.listens) {
            // Holding the others can take long enough for one to wake.
            let attempt = || change.take_if(|_| !sleeping.iter().any(Other::is_outside_calls)).map(|it| it()).is_some();
            while_held(&running, signal, &mut moves, start + PATIENCE, attempt);
            deaf_since = None;
            // Each attempt interrupts the program, so they become rarer: a few dozen fit into the patience.
            change.is_some().then(|| std::thread::sleep(NAP.max(start.elapsed() / 4)));
        } else if deaf_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE_IF_DEAF {
            std::thread::sleep(NAP);
        } else {
            break;
        }
    }
    change.is_none()
}

/// Makes the `attempt` if all `running` threads are held before the deadline. If it succeeds, they move.
fn while_held(
    running: &[Other],
    signal: c_int,
    moves: &mut Vec<(usize, usize)>,
    deadline: Instant,
    attempt: impl FnOnce() -> bool,
) {
    if running.is_empty() {
        attempt();
        return;
    }
    MOVES.store(moves, SeqCst);
    STATE.store(HELD, SeqCst);
    set_handler(signal, Some(hold as *const () as usize));
    // From here on a held thread may own any lock, that of the heap too.
    // SAFETY: takes no pointer.
    let send = |thread: &Other, signal: c_int| unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread.id, signal) } == 0;
    running.iter().for_each(|thread| _ = send(thread, signal));
    let all_held = || INSIDE.load(SeqCst) >= running.iter().filter(|thread| send(thread, 0)).count();
    while !all_held() && Instant::now() < deadline {
        std::thread::sleep(NAP);
    }
    let is_paused = all_held();
    STATE.store(if is_paused && attempt() { MOVED } else { OPEN }, SeqCst);
    while INSIDE.load(SeqCst) > 0 {
        std::thread::sleep(NAP);
    }
    STATE.store(OPEN, SeqCst);
    if is_paused {
        // Ignoring drops a signal that is still queued from a pause which timed out. It would end the program.
        set_handler(signal, Some(libc::SIG_IGN));
        set_handler(signal, Some(libc::SIG_DFL));
    }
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

struct Other {
    id: libc::pid_t,
    listens: bool,
    sleeps: bool,
    /// The file in which the kernel tells its system call.
    call: PathBuf,
}

impl Other {
    /// Whether it is known to run, or to be stalled in the middle of code. It neither locks nor allocates.
    fn is_outside_calls(&self) -> bool {
        let mut start = [0; 6];
        let is_read = File::open(&self.call).and_then(|mut file| file.read_exact(&mut start)).is_ok();
        // A thread that has ended has no stack.
        is_read && (&start == b"runnin" || start.starts_with(b"-1 ") && &start != b"-1 0x0")
    }
}

fn other_threads(signal: c_int, with_own: bool) -> Option<Vec<Other>> {
    let own = fs::read_link("/proc/thread-self").ok()?;
    let describe = |entry: fs::DirEntry| {
        let status = fs::read(entry.path().join("status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        // The last number is the one that holds in this process's own namespace.
        let id = field("NSpid:").or_else(|| field("Pid:"))?.rsplit('\t').next()?.parse().ok()?;
        let listens = u64::from_str_radix(field("SigBlk:")?, 16).ok()? >> (signal - 1) & 1 == 0;
        let is_own = !listens && field("Name:")?.starts_with(OWN_PREFIX);
        let thread = Other { id, listens, sleeps: false, call: entry.path().join("syscall") };
        let sleeps = !field("State:")?.starts_with('R') && !thread.is_outside_calls();
        (with_own || !is_own).then_some(Other { sleeps, ..thread })
    };
    let others = fs::read_dir("/proc/self/task").ok()?.flatten().filter(|entry| !own.ends_with(entry.file_name()));
    Some(others.filter_map(describe).collect())
}
