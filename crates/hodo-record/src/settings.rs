//! What the environment asks the recorder to do.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use hodo_format::adapters::{self, Adapter};
use hodo_format::record::{Record, Sampling};
use procfs::process::Process;

use crate::Job;

/// The recording to write. Without it, nothing is recorded.
pub const OUTPUT: &str = "HODO_OUTPUT";
/// The id of the run; the launcher sets it.
pub const RUN: &str = "HODO_RUN";
/// Whether to keep every visit.
pub const TRACE: &str = "HODO_TRACE";
/// Whether to sample: `on`, `off`, or `outside` when the launcher does it.
pub const SAMPLE: &str = "HODO_SAMPLE";
/// Samples per second of CPU time.
pub const RATE: &str = "HODO_SAMPLE_RATE";
/// Seconds before sampling starts.
pub const DELAY: &str = "HODO_SAMPLE_DELAY";
/// Seconds after which it stops.
pub const DURATION: &str = "HODO_SAMPLE_DURATION";
/// When the run started, in monotonic nanoseconds; the launcher sets it so that all processes share one window.
pub const START: &str = "HODO_START";
/// The events to count for each region, with commas between them. Without a launcher, for the whole process too.
pub const COUNTERS: &str = "HODO_COUNTERS";
/// The events whose totals the launcher leaves to each process.
pub const TOTALS: &str = "HODO_COUNTER_TOTALS";

/// The adapters to run beside the automatic ones, with commas between them. `no-NAME` turns one off.
pub const WITH: &str = "HODO_WITH";

/// The vendors' interfaces that regions are passed on to, with commas between them. It needs no [`OUTPUT`].
pub const FORWARD: &str = "HODO_FORWARD";

/// The recording to write without [`OUTPUT`]. It must be set before the recorder starts.
pub static DEFAULT_OUTPUT: OnceLock<OsString> = OnceLock::new();

/// Where to stage parts even if the recording is local, or `off`.
pub const STAGE: &str = "HODO_STAGE";
/// The launcher's stage; it sets it.
pub const STAGED: &str = "HODO_STAGED";
/// The launcher's [identity](own_identity); it sets it unless it is a rank.
pub const LAUNCHER: &str = "HODO_LAUNCHER";

/// Who takes samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampled {
    /// Nobody.
    No,
    /// The launcher.
    Outside,
    /// The process itself.
    Inside,
}

/// See the module.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The recording's absolute path.
    pub output: PathBuf,
    /// The run's id.
    pub run: String,
    /// Whether a launcher will show the recording's warnings.
    pub launched: bool,
    /// Whether to keep every visit.
    pub trace: bool,
    /// Who takes samples.
    pub sampled: Sampled,
    /// When samples are taken.
    pub schedule: Schedule,
    /// When the run started, on the monotonic clock.
    pub start_ns: u64,
    /// What measures the program without annotations.
    pub adapters: Vec<&'static Adapter>,
    /// The parallel job, if this process is one of its ranks.
    pub job: Option<Job>,
    /// The stage that the launcher copies to the recording.
    pub stage: Option<PathBuf>,
}

/// When samples are taken.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// The CPU time between a thread's samples.
    pub period: Duration,
    /// How long after the run's start the first may be taken.
    pub delay: Duration,
    /// For how long from then on.
    pub duration: Option<Duration>,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { period: Duration::from_millis(1), delay: Duration::ZERO, duration: None }
    }
}

impl Schedule {
    /// The record that says that `method` follows this schedule.
    pub fn describe(&self, method: &str) -> Record {
        let ns = |time: Duration| time.as_nanos() as u64;
        let (period_ns, delay_ns, duration_ns) = (ns(self.period), ns(self.delay), self.duration.map(ns));
        Record::Sampling(Sampling { method: method.into(), period_ns, delay_ns, duration_ns })
    }
}

/// Reads a rate in hertz, and gives its period.
pub fn parse_rate(text: &str) -> Result<Duration, &'static str> {
    let rate = text.trim().parse().ok().filter(|rate| (0.01..=100_000.0).contains(rate));
    rate.map(|rate: f64| Duration::from_secs_f64(1.0 / rate)).ok_or("it takes 0.01 to 100000 samples per second")
}

/// Reads a number of seconds.
pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("it takes a number of seconds, such as 2.5")
}

/// The adapters that run with this value of [`WITH`]. `complain` hears of the words that mean nothing.
pub fn choose_adapters(list: &str, mut complain: impl FnMut(String)) -> Vec<&'static Adapter> {
    let mut chosen: Vec<_> = adapters::ALL.iter().copied().filter(|adapter| adapter.automatic).collect();
    for word in list.to_ascii_lowercase().split(',').map(str::trim).filter(|word| !word.is_empty()) {
        let name = word.strip_prefix("no-").unwrap_or(word);
        let Some(adapter) = Adapter::named(name) else {
            let advice = hodo_text::did_you_mean(name, adapters::ALL.iter().map(|adapter| adapter.name));
            complain(format!("there is no adapter {name:?}{advice}"));
            continue;
        };
        if *adapter == adapters::CALLS {
            complain("the adapter `calls` is chosen with --instrument or HODO_INSTRUMENT, not by its name".into());
            continue;
        }
        chosen.retain(|other| other.name != adapter.name);
        chosen.extend([adapter].into_iter().chain(adapter.when_named).filter(|_| name == word));
    }
    chosen
}

/// The interfaces that this value of [`FORWARD`] names. `complain` hears of the words that mean nothing.
pub fn choose_forwarding(list: &str, mut complain: impl FnMut(String)) -> Vec<&'static Adapter> {
    let all = || adapters::ALL.iter().copied().filter(|adapter| adapter.ranges.is_some());
    let list = list.to_ascii_lowercase();
    let words: Vec<_> = list.split(',').map(str::trim).filter(|word| !word.is_empty()).collect();
    for word in words.iter().filter(|&&word| all().all(|adapter| adapter.name != word)) {
        let names: Vec<_> = all().map(|adapter| adapter.name).collect();
        complain(format!("regions cannot be forwarded to {word:?}, only to {}", names.join(", ")));
    }
    all().filter(|adapter| words.contains(&adapter.name)).collect()
}

/// Reads on or off, in their usual spellings.
pub fn parse_switch(text: &str) -> Result<bool, &'static str> {
    match text.trim().to_ascii_lowercase().as_str() {
        "1" | "on" | "true" | "yes" => Ok(true),
        "0" | "off" | "false" | "no" => Ok(false),
        _ => Err("it takes on or off"),
    }
}

fn variable<T>(name: &str, parse: fn(&str) -> Result<T, &'static str>, complaints: &mut Vec<String>) -> Option<T> {
    let text = env::var(name).ok().filter(|text| !text.is_empty())?;
    parse(&text).map_err(|reason| complaints.push(format!("{name}={text:?} was ignored: {reason}"))).ok()
}

impl Settings {
    pub(crate) fn from_environment(complaints: &mut Vec<String>) -> Option<Self> {
        let output = env::var_os(OUTPUT).filter(|path| !path.is_empty()).or_else(|| DEFAULT_OUTPUT.get().cloned());
        let output = output.filter(|_| !crate::sys::privileged())?;
        let launched_run =
            env::var(RUN).ok().filter(|id| !id.is_empty() && id.bytes().all(|b| b.is_ascii_alphanumeric()));
        let job = Job::from_environment();
        // On another node, or under a scheduler's daemon, a rank is out of sight of a launcher around `mpirun`.
        let is_remote = job.is_some() && env::var(LAUNCHER).is_ok_and(|launcher| !descends_from(&launcher));
        let local = |name| env::var(name).ok().filter(|_| !is_remote);
        let sampled = if env::var_os(SAMPLE).is_some_and(|who| who == "outside") {
            if is_remote { Sampled::Inside } else { Sampled::Outside }
        } else if variable(SAMPLE, parse_switch, complaints).unwrap_or(true) {
            Sampled::Inside
        } else {
            Sampled::No
        };
        Some(Self {
            launched: launched_run.is_some(),
            run: launched_run.or_else(|| Some(job.as_ref()?.id.clone())).unwrap_or_else(|| family_id(&output)),
            job,
            stage: local(STAGED).map(Into::into),
            output: std::path::absolute(&output).unwrap_or_else(|_| output.into()),
            trace: variable(TRACE, parse_switch, complaints).unwrap_or(false),
            schedule: Schedule {
                period: variable(RATE, parse_rate, complaints).unwrap_or(Schedule::default().period),
                delay: variable(DELAY, parse_seconds, complaints).unwrap_or_default(),
                duration: variable(DURATION, parse_seconds, complaints),
            },
            start_ns: local(START).and_then(|ns| ns.parse().ok()).unwrap_or_else(crate::clock::monotonic_ns),
            sampled,
            adapters: choose_adapters(&env::var(WITH).unwrap_or_default(), |problem| {
                complaints.push(format!("{WITH}: {problem}"))
            }),
        })
    }
}

/// Processes that one command started form one run. It is named after the oldest ancestor in the process group that
/// was given the same output, because the recorder must not change the program's environment to pass an id down.
fn family_id(output: &OsString) -> String {
    let parent = |child: &procfs::process::Stat| {
        let process = Process::new(child.ppid).ok()?;
        let related = process.environ().ok()?.get(OsStr::new(OUTPUT)) == Some(output);
        process.stat().ok().filter(|stat| related && stat.pgrp == child.pgrp)
    };
    match std::iter::successors(Process::myself().and_then(|me| me.stat()).ok(), parent).last() {
        Some(oldest) => identity(&oldest),
        None => new_run_id(),
    }
}

fn identity(stat: &procfs::process::Stat) -> String {
    format!("{:x}p{}", stat.starttime, stat.pid)
}

/// What tells the calling process from all others.
pub fn own_identity() -> Option<String> {
    Process::myself().and_then(|me| me.stat()).ok().as_ref().map(identity)
}

fn descends_from(ancestor: &str) -> bool {
    crate::job::ancestors().any(|process| process.stat().is_ok_and(|stat| identity(&stat) == ancestor))
}

/// An id that no other run has.
pub fn new_run_id() -> String {
    format!("{:x}p{}", crate::clock::unix_ns() / 1_000_000, std::process::id())
}
