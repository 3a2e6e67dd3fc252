//! What the environment asks the recorder to do.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use procfs::process::Process;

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
}

impl Settings {
    pub(crate) fn from_environment(complaints: &mut Vec<String>) -> Option<Self> {
        let output = env::var_os(OUTPUT).filter(|path| !path.is_empty() && !crate::sys::privileged())?;
        let launched_run =
            env::var(RUN).ok().filter(|id| !id.is_empty() && id.bytes().all(|b| b.is_ascii_alphanumeric()));
        let mut switch = |name, default| match env::var(name).unwrap_or_default().trim().to_ascii_lowercase().as_str() {
            "" => default,
            "1" | "on" | "true" | "yes" => true,
            "0" | "off" | "false" | "no" => false,
            other => {
                complaints.push(format!("{name}={other:?} was ignored: it takes on or off"));
                default
            }
        };
        let sampled = if env::var_os(SAMPLE).is_some_and(|who| who == "outside") {
            Sampled::Outside
        } else if switch(SAMPLE, true) {
            Sampled::Inside
        } else {
            Sampled::No
        };
        Some(Self {
            launched: launched_run.is_some(),
            run: launched_run.unwrap_or_else(|| family_id(&output)),
            output: std::path::absolute(&output).unwrap_or_else(|_| output.into()),
            trace: switch(TRACE, false),
            sampled,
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
        Some(oldest) => format!("{:x}p{}", oldest.starttime, oldest.pid),
        None => new_run_id(),
    }
}

/// An id that no other run has.
pub fn new_run_id() -> String {
    format!("{:x}p{}", crate::clock::unix_ns() / 1_000_000, std::process::id())
}
