//! How the launchers of one job settle who reports, and when, through small files in the recording.
//!
//! Each rank has a file whose length says how far it has come. Nobody waits without a bound.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use hodo_format::record::Rank;
use hodo_record::{Job, digest, meeting};

/// For how many seconds the report waits for ranks whose programs still run.
const WAIT: &str = "HODO_WAIT";

const REPORTER: &str = "reporter";
const FAILURE: &str = "failure";

/// From the reporter's own start: ranks start together, or not at all.
const TO_START: Duration = Duration::from_secs(5);
const TO_END: Duration = Duration::from_secs(30);
/// After a failure the others are usually stuck, and `mpirun` should hear of it soon.
const TO_END_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// Naming samples takes seconds in a large program. So does reading a large recording.
const TO_SAVE: Duration = Duration::from_secs(60);
const TO_SAY: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

/// The lengths of a rank's file.
const RUNNING: u64 = 0;
const SAVING: u64 = 1;

/// One launcher's place among those of its job.
#[derive(Debug)]
pub struct Meeting {
    /// The id of the run.
    pub run: String,
    directory: PathBuf,
    rank: Rank,
    joined: Instant,
}

/// The duty to report. Until it is dropped, failed ranks hold back their exit, upon which `mpirun` would kill the job.
#[derive(Debug)]
pub struct Turn {
    /// The id of the run.
    pub run: String,
    /// Whether the command was `mpirun` or the like.
    pub started_ranks: bool,
    /// What to do if some of the ranks that the program started left no data.
    pub advice: Option<String>,
    /// The ranks that have started, and not finished in time.
    pub late: Vec<u32>,
    file: Option<PathBuf>,
}

impl Turn {
    /// That of a launcher which is no rank.
    pub(crate) fn alone(run: String, started_ranks: bool, advice: String) -> Self {
        Self { run, started_ranks, advice: Some(advice), late: Vec::new(), file: None }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.file.iter().for_each(|path| advance(path));
    }
}

impl Meeting {
    /// Takes this rank's place in the job's first run that has it free: a rank may run one program after another.
    pub fn join(recording: &Path, job: &Job) -> io::Result<Self> {
        let mut round = 0;
        loop {
            let run = format!("{}r{round}", job.id);
            let directory = meeting::directory(recording, &run);
            fs::create_dir_all(&directory)?;
            match File::create_new(directory.join(job.rank.rank.to_string())) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => round += 1,
                created => return created.map(|_| Self { run, directory, rank: job.rank, joined: Instant::now() }),
            }
        }
    }

    /// Says that the program has ended, and then that the part is complete.
    pub fn advance(&self) {
        advance(&self.directory.join(self.rank.rank.to_string()));
    }

    /// Waits for the other ranks if this launcher is to report: that of rank 0, or of a rank that fails before it ends.
    pub fn conclude(&self, failed: bool) -> Option<Turn> {
        if failed {
            _ = File::create_new(self.directory.join(FAILURE));
        } else if self.rank.rank != 0 {
            return None;
        }
        let path = self.directory.join(REPORTER);
        if File::create_new(&path).is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
            pause_while(|waited| failed && waited < TO_SAVE && progress(&path) == Some(RUNNING));
            return None;
        }
        let (run, late) = (self.run.clone(), self.await_ranks());
        Some(Turn { run, started_ranks: false, advice: None, late, file: Some(path) })
    }

    /// Whether some rank is calling `MPI_Abort`.
    pub fn is_aborted(&self) -> bool {
        self.directory.join(meeting::ABORT).exists()
    }

    pub fn abort_line(&self) -> io::Result<SocketAddr> {
        meeting::abort_line(&self.directory, self.rank.rank)
    }

    fn await_ranks(&self) -> Vec<u32> {
        let patience = std::env::var(WAIT).ok().and_then(|text| hodo_record::settings::parse_seconds(&text).ok());
        let of = |rank: u32| progress(&self.directory.join(rank.to_string()));
        let mut pending: Vec<u32> = (0..self.rank.size.unwrap_or_else(|| self.ranks_seen())).collect();
        let mut failure = None;
        pause_while(|waited| {
            // Opening the directory makes NFS forget that a file was not there.
            _ = File::open(&self.directory);
            // No rank will end by itself any more.
            let aborted = self.is_aborted();
            failure = failure.or_else(|| self.directory.join(FAILURE).exists().then_some(waited));
            let to_end = patience.unwrap_or(TO_END).min(failure.map_or(Duration::MAX, |at| at + TO_END_AFTER_FAILURE));
            // One rank that is worth waiting for is reason enough, so a round costs a few calls at any size.
            let mut waits = false;
            pending.retain(|&rank| {
                waits || {
                    let progress = of(rank);
                    waits = match progress {
                        None | Some(RUNNING | SAVING) if aborted => false,
                        None => waited < to_end && self.joined.elapsed() < TO_START,
                        Some(RUNNING) => waited < to_end,
                        Some(SAVING) => waited < to_end + TO_SAVE,
                        Some(_) => return false,
                    };
                    true
                }
            });
            waits
        });
        pending.retain(|&rank| of(rank).is_some());
        pending
    }

    fn ranks_seen(&self) -> u32 {
        let files = fs::read_dir(&self.directory).into_iter().flatten().flatten();
        files.filter_map(|file| file.file_name().to_str()?.parse::<u32>().ok()?.checked_add(1)).max().unwrap_or(0)
    }
}

/// Calls `say`, unless another rank on this node is saying the same `text`. There may be no recording to meet in.
pub fn say_once(text: &str, say: impl FnOnce()) {
    let Some(job) = Job::from_environment() else { return say() };
    let claim = claim_on_host(&job.id, text);
    if claim.is_some() {
        say();
    }
    // The first exit ends the job, perhaps before anything was said.
    sleep(TO_SAY);
}

/// Nothing if another process of this host holds the same claim. Otherwise it lasts as long as the socket, if one could
/// be made.
pub fn claim_on_host(scope: &str, what: &str) -> Option<Option<UnixDatagram>> {
    // The name leaves nothing behind, and nobody connects to it.
    let name = SocketAddr::from_abstract_name(format!("hodo-{scope}-{:x}", digest(what.as_bytes())));
    let claim = name.and_then(|name| UnixDatagram::bind_addr(&name));
    (!claim.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AddrInUse)).then(|| claim.ok())
}

/// Closing the file is what shows the change to other nodes.
fn advance(path: &Path) {
    _ = File::options().append(true).open(path).and_then(|mut file| file.write_all(b"."));
}

/// Unlike `stat`, opening the file makes NFS ask the server.
fn progress(path: &Path) -> Option<u64> {
    Some(File::open(path).ok()?.metadata().ok()?.len())
}

fn pause_while(mut waits: impl FnMut(Duration) -> bool) {
    let start = Instant::now();
    while waits(start.elapsed()) {
        sleep((start.elapsed() / 8).clamp(Duration::from_millis(2), LONGEST_PAUSE));
    }
}
