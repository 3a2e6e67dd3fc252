//! What happens when MPI starts and ends.

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::panic::catch_unwind;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use hodo_record::{KeepErrno, meeting};

use super::call::Forward;
use super::job::{self, Job};
use super::table::Kind;
use super::traffic::{self, Pattern};
use super::{communicators, hooks, lock, rendezvous};

/// The longest that an abort is held back.
const TO_REPORT: Duration = Duration::from_secs(10);

static AT_FINALIZE: Mutex<Vec<fn()>> = Mutex::new(Vec::new());

/// Notices MPI's start and end from now on, and measures no call. MPI may be running already, or not be loaded yet.
fn watch_life_cycle() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.swap(true, Relaxed) && !hooks::is_measuring() {
        hooks::install();
    }
}

/// Runs `callback` once on entering `MPI_Finalize`, while MPI works. It starts no measuring.
pub fn on_finalize(callback: fn()) {
    lock(&AT_FINALIZE).push(callback);
    watch_life_cycle();
}

#[cold]
pub fn run(forward: &Forward) -> usize {
    match forward.function.kind {
        Kind::Init => {
            let entered = rendezvous::init();
            let result = forward.run();
            let _errno = KeepErrno::new();
            (result as c_int == 0).then(|| entered.leave());
            job::search_again();
            Job::get().inspect(|job| traffic::note_phase(job, Pattern::Init));
            return result;
        }
        Kind::Finalize => {
            let _errno = KeepErrno::new();
            if let Some(job) = Job::get() {
                traffic::note_phase(job, Pattern::Finalize);
                job.is_first_rank.then(|| hooks::warn_of_unknown_wishes(job));
            }
            let callbacks = std::mem::take(&mut *lock(&AT_FINALIZE));
            callbacks.into_iter().for_each(|callback| _ = catch_unwind(callback));
            communicators::forget_all();
        }
        // The process is about to be killed, and its open visits last until now. No exit handler will run.
        _ => {
            hodo_record::heartbeat();
            crate::caliper::flush_at_exit();
            announce_abort();
        }
    }
    forward.run()
}

/// Lets the ranks' launchers report while they still live. Failing that, the job's first abort tells the user.
fn announce_abort() {
    let Some(settings) = hooks::is_measuring().then(hodo_record::start).flatten() else { return };
    hodo_record::warn("MPI_Abort was called here, which ends the job".into());
    let directory = meeting::directory(&settings.output, &settings.run);
    let is_first = File::create_new(directory.join(meeting::ABORT)).is_ok();
    let is_reported = settings.job.as_ref().is_some_and(|job| await_report(&directory, job.rank.rank).is_ok());
    if is_first && !is_reported {
        let recording = &settings.output;
        hodo_record::complain(&format!("MPI_Abort may leave no time for a report; see `hodo report {recording:?}`"));
    }
}

fn await_report(directory: &Path, rank: u32) -> io::Result<()> {
    let mut line = UnixStream::connect_addr(&meeting::abort_line(directory, rank)?)?;
    let start = Instant::now();
    // Each signal ends a read, and the next would have the whole timeout again. One of zero is an error.
    loop {
        line.set_read_timeout(Some(TO_REPORT.saturating_sub(start.elapsed())))?;
        match line.read(&mut [0]) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => return read.map(drop),
        }
    }
}
