//! Runs a command: logs and reads its output, shows progress, measures its steps, and leaves no process behind.

mod display;
mod family;
mod notices;
mod signals;
mod steps;

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use hodo_text::shell_word;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus, getpid, kill_process, wait};

use self::display::Display;
use self::family::Family;
use self::notices::Notices;
use self::signals::Catcher;
pub use self::steps::Step;
use self::steps::Steps;
use crate::diagnose::{Findings, Lines, Scanner};
use crate::error::{Result, cannot};
use crate::text::say;

const SHORTEST_PAUSE: Duration = Duration::from_millis(40);
/// Looking at the processes takes at most one part in this many of one CPU.
const PAUSE_FACTOR: u32 = 50;
/// Time for the build tools to remove half-written files before they are killed.
const GRACE: Duration = Duration::from_secs(3);

pub struct Outcome {
    pub succeeded: bool,
    /// Whether the command itself died of SIGKILL.
    pub was_killed: bool,
    /// The signal that asked hodo to stop.
    pub interruption: Option<i32>,
    pub findings: Findings,
    pub notices: Notices,
    pub steps: Vec<Step>,
}

pub struct Runner {
    pub log_path: PathBuf,
    /// Nothing, once it could not be written.
    log: Option<File>,
    sources: PathBuf,
    pub verbose: bool,
}

impl Runner {
    /// The last run's log is kept beside the new one.
    pub fn new(state: &Path, sources: &Path) -> Result<Self> {
        let log_path = state.join("build.log");
        _ = std::fs::rename(&log_path, state.join("previous.log"));
        let log = Some(File::create(&log_path).map_err(cannot("write", &log_path))?);
        Ok(Self { log_path, log, sources: sources.into(), verbose: false })
    }

    pub fn note(&mut self, line: &str) {
        self.record(format!("{line}\n").as_bytes());
    }

    /// A full disk must not stop the reading: the build's own message about it is the diagnosis.
    fn record(&mut self, bytes: &[u8]) {
        if let Some(Err(error)) = self.log.as_mut().map(|log| log.write_all(bytes)) {
            say(format_args!("hodo: {} ends here: {error}", self.log_path.display()));
            self.log = None;
        }
    }

    pub fn run(&mut self, title: &str, mut command: Command) -> Result<Outcome> {
        let program = command.get_program().to_owned();
        let words = [&*program]
            .into_iter()
            .chain(command.get_args())
            .map(|word| shell_word(&word.to_string_lossy()).into_owned());
        self.note(&format!("$ {}", words.collect::<Vec<_>>().join(" ")));
        // Orphans stay hodo's descendants, where it can find them.
        _ = rustix::process::set_child_subreaper(Some(getpid()));
        let catcher = Catcher::new();
        let (child, output) = start(&mut command).map_err(cannot("start", &program))?;
        drop(command);

        let mut display = Display::new(title, self.verbose);
        let (mut lines, mut scanner) = (Lines::default(), Scanner::new(Some(&self.sources)));
        let mut watch = Watch::new(child, output);
        let mut notices = Notices::default();
        let mut each = |line: &str, display: &mut Display| {
            scanner.read(line);
            notices.read(line);
            display.line(line);
        };
        let mut piece = vec![0; 64 << 10];
        loop {
            let length = watch.read(&mut piece);
            self.record(&piece[..length]);
            lines.feed(&piece[..length], |line| each(line, &mut display));
            if watch.is_over(length) {
                break;
            }
            watch.look(&catcher).into_iter().for_each(|memory| display.tick(memory));
        }
        lines.finish(|line| each(line, &mut display));
        Ok(Outcome {
            succeeded: watch.succeeded() && catcher.caught().is_none(),
            was_killed: watch.status.and_then(WaitStatus::terminating_signal) == Some(libc::SIGKILL),
            interruption: catcher.caught(),
            findings: scanner.finish(),
            notices,
            steps: watch.steps.finish(),
        })
    }
}

/// The command stays in hodo's process group, so that Ctrl-Z and a password prompt work as they would without hodo.
fn start(command: &mut Command) -> io::Result<(Pid, PipeReader)> {
    let (output, input) = io::pipe()?;
    let child = command.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input).spawn()?;
    Ok((Pid::from_child(&child), output))
}

/// A running command.
struct Watch {
    child: Pid,
    /// Nothing, after its end.
    output: Option<PipeReader>,
    status: Option<WaitStatus>,
    family: Family,
    steps: Steps,
    next_look: Instant,
    stopping_since: Option<Instant>,
    /// When nothing was left to wait for.
    ended: Option<Instant>,
}

impl Watch {
    fn new(child: Pid, output: PipeReader) -> Self {
        let (family, steps) = Default::default();
        let next_look = Instant::now();
        Self { child, output: Some(output), status: None, family, steps, next_look, stopping_since: None, ended: None }
    }

    fn succeeded(&self) -> bool {
        self.status.and_then(WaitStatus::exit_status) == Some(0)
    }

    /// Waits for output until it is time to look at the processes.
    fn read(&mut self, piece: &mut [u8]) -> usize {
        let Some(output) = &mut self.output else {
            std::thread::sleep(Duration::from_millis(2));
            return 0;
        };
        let pause = if self.ended.is_some() { Duration::ZERO } else { SHORTEST_PAUSE };
        if poll(&mut [PollFd::new(output, PollFlags::IN)], pause.try_into().ok().as_ref()) != Ok(1) {
            return 0;
        }
        let length = output.read(piece).unwrap_or(0);
        self.output.take_if(|_| length == 0);
        length
    }

    /// A server that a step has started may hold the pipe, and even write to it, for ever.
    fn is_over(&self, just_read: usize) -> bool {
        self.ended.is_some_and(|ended| just_read == 0 || ended.elapsed() > GRACE)
    }

    /// Returns the memory in use, if it was time to measure.
    fn look(&mut self, catcher: &Catcher) -> Option<u64> {
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
            self.status = self.status.or((pid == self.child).then_some(status));
        }
        let now = Instant::now();
        if self.ended.is_some() || (self.succeeded() && catcher.caught().is_none()) {
            self.ended.get_or_insert(now);
            return None;
        }
        if now < self.next_look && self.status.is_none() {
            return None;
        }
        let mut members = self.family.members();
        let memory = self.steps.sample(&members);
        self.next_look = now + SHORTEST_PAUSE.max(now.elapsed() * PAUSE_FACTOR).min(GRACE / 6);
        if self.status.is_none() && catcher.caught().is_none() {
            return Some(memory);
        }
        // A server such as sccache has a session of its own, and is meant to stay.
        let (session, group) = family::own_session_and_group();
        members.retain(|_, process| process.session == session && !family::has_ended(process));
        let waited = self.stopping_since.map(|since| now - since);
        self.stopping_since.get_or_insert(now);
        if self.status.is_some() && (members.is_empty() || waited > Some(2 * GRACE)) {
            self.ended = Some(now);
        }
        for (&pid, process) in &members {
            let has_had_it = catcher.is_from_terminal() && process.pgrp == group;
            let signal = match waited {
                None if !has_had_it => catcher.caught().and_then(Signal::from_named_raw).unwrap_or(Signal::TERM),
                Some(waited) if waited > GRACE => Signal::KILL,
                _ => continue,
            };
            Pid::from_raw(pid).into_iter().for_each(|pid| _ = kill_process(pid, signal));
        }
        Some(memory)
    }
}
