//! A time limit for everything that this process starts.

use std::collections::BTreeSet;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{fs, process, thread};

use rustix::process::{Pid, Signal, kill_process};

/// As timeout(1) exits.
const TIMED_OUT: i32 = 124;

/// Each process and its parent.
fn parents() -> Vec<(i32, i32)> {
    let pair = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        Some((pid, String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?))
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(pair).collect()
}

fn send(pid: i32, signal: Signal) {
    if let Some(pid) = Pid::from_raw(pid) {
        _ = kill_process(pid, signal);
    }
}

/// Stops each descendant as it is found, so that none can start another unseen.
fn freeze_descendants() -> BTreeSet<i32> {
    let (own, mut frozen) = (process::id().cast_signed(), BTreeSet::new());
    loop {
        let known = frozen.len();
        for (pid, parent) in parents() {
            if (parent == own || frozen.contains(&parent)) && frozen.insert(pid) {
                send(pid, Signal::STOP);
            }
        }
        if frozen.len() == known {
            return frozen;
        }
    }
}

/// Does the work. If it lasts too long, calls `expired`, kills the work's processes and exits.
///
/// They stay in the terminal's process group, which timeout(1) would leave, so that Ctrl-C still reaches them.
pub fn within<T>(limit: Duration, work: impl FnOnce() -> T, expired: impl FnOnce() + Send) -> T {
    thread::scope(|scope| {
        let (_while_working, ended) = channel::<()>();
        scope.spawn(move || {
            if ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                // The work announces each command on stderr, so it can start no more.
                let _stderr = std::io::stderr().lock();
                let frozen = freeze_descendants();
                expired();
                frozen.into_iter().for_each(|pid| send(pid, Signal::KILL));
                process::exit(TIMED_OUT);
            }
        });
        work()
    })
}
