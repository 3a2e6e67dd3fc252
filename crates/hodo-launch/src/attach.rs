//! Watches a process that runs already. It only reads `/proc` and opens perf events, so the process notices nothing.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::Duration;

use hodo_format::record::{Detached, Record, Role};
use hodo_record::settings::{Sampled, Schedule, Settings, new_run_id};
use hodo_record::{Store, clock, describe_writer};
use hodo_sample::outside;
use hodo_sample::recording::{Collector, Regions, Resolver};
use procfs::ProcError;
use procfs::process::{Process, StatFlags};
use rustix::process::{Pid, getuid};

use crate::copier::Copier;
use crate::counting::Counting;
use crate::launch::{LAST_WORDS, append, observe, take_all_descriptors};
use crate::sampling::{Scheduled, Subject};
use crate::signals::Relay;
use crate::usage::Watch;
use crate::{Error, SampledEvent};

/// How soon the end of the process is noticed.
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// A process that this user may watch.
pub struct Running {
    pid: Pid,
    /// Its directory in `/proc`, which never comes to mean a later process with the same number.
    process: Process,
    /// Its command line.
    command: Vec<OsString>,
    /// The kernel's name for it.
    pub name: String,
}

impl Running {
    /// Finds the process, or says why it cannot be watched.
    pub fn find(number: u32) -> Result<Self, Error> {
        let refuse = |reason: &str| Error::Attach(number, reason.into());
        let unreadable = |error| match error {
            ProcError::NotFound(_) => refuse("there is no such process"),
            other => refuse(&other.to_string()),
        };
        let pid = number.try_into().ok().and_then(Pid::from_raw).ok_or(refuse("there is no such process"))?;
        let process = Process::new(pid.as_raw_pid()).map_err(unreadable)?;
        let (status, stat) = (process.status().map_err(unreadable)?, process.stat().map_err(unreadable)?);
        let words = fs::read(format!("/proc/{number}/cmdline")).unwrap_or_default();
        let words = words.strip_suffix(b"\0").unwrap_or(&words);
        let words = if words.is_empty() { stat.comm.as_bytes() } else { words };
        let command = words.split(|&byte| byte == 0).map(|word| OsString::from_vec(word.into())).collect();
        let running = Self { pid, process, command, name: stat.comm };
        let is_closed = matches!(running.process.open_relative("maps"), Err(ProcError::PermissionDenied(_)));
        Err(match () {
            _ if status.tgid != pid.as_raw_pid() => refuse(&format!("it is a thread of process {}", status.tgid)),
            _ if number == std::process::id() => refuse("it is hodo itself"),
            _ if stat.flags & StatFlags::PF_KTHREAD.bits() != 0 => refuse("it is a thread of the kernel"),
            _ if running.has_ended() => refuse("it has ended"),
            _ if is_closed && status.ruid != getuid().as_raw() => {
                refuse(&format!("it belongs to user {}; run hodo as that user", status.ruid))
            }
            _ if is_closed => refuse("it is privileged, or has made itself undumpable"),
            _ => return Ok(running),
        })
    }

    /// A main thread that has ended is a zombie too, while the others go on.
    fn has_ended(&self) -> bool {
        self.process.stat().map_or(true, |stat| matches!(stat.state, 'Z' | 'X') && stat.num_threads <= 1)
    }
}

/// How to record a running process.
#[derive(Clone, Debug)]
pub struct Attach {
    /// The recording. Runs that it already holds stay.
    pub output: PathBuf,
    /// Whether to take samples.
    pub samples: bool,
    /// The time between them.
    pub period: Duration,
    /// For how long to watch at most.
    pub duration: Option<Duration>,
    /// How much of each stack to copy, if not the default.
    pub stack_bytes: Option<usize>,
    /// What to sample on, if not CPU time.
    pub sampled_event: Option<SampledEvent>,
    /// What to count.
    pub counters: Vec<String>,
}

impl Attach {
    /// Watches until the duration is over, hodo is interrupted, or the process ends. Returns the id of the run.
    /// Must be called while hodo has one thread.
    pub fn run(&self, running: &Running, on_start: impl FnOnce()) -> Result<String, Error> {
        let unwritable = |cause| Error::Output(self.output.clone(), cause);
        let (output, pid) = (std::path::absolute(&self.output).map_err(unwritable)?, running.pid.as_raw_pid() as u32);
        let mut relay = Relay::new().map_err(Error::Watch)?;
        relay.dismiss_witness();
        take_all_descriptors();

        let (schedule, mut records) =
            (Schedule { period: self.period, ..Schedule::default() }, vec![Record::Attached(pid)]);
        let tuning = (self.stack_bytes, self.sampled_event.as_ref());
        let sampler = self.samples.then(|| Scheduled::new(Subject::Process(pid), schedule, tuning, &mut records));
        let mut sampler = sampler.transpose().map_err(|error| match error {
            _ if running.has_ended() => Error::Attach(pid, "it has ended".into()),
            Error::Sampler(outside::Error::Denied(why)) => Error::Attach(pid, format!("{why}; {}", why.cure())),
            other => other,
        })?;
        let mut resolver = Resolver::for_process(pid);
        let mut watch = Watch::from_now(running.pid);
        let mut counting = Counting::attach(&self.counters, pid, &watch.threads(), &mut records)?;

        let copier = Copier::start(&output).map_err(unwritable)?;
        let (start_ns, cpu_before) = (watch.start_ns, clock::thread_cpu_ns());
        let settings = Settings {
            output,
            stage: copier.as_ref().map(|copier| copier.directory.clone()),
            run: new_run_id(),
            job: None,
            launched: true,
            trace: false,
            sampled: Sampled::Outside,
            schedule,
            start_ns,
            adapters: Vec::new(),
        };
        let writer = describe_writer(Role::Launch, start_ns, running.command.iter().cloned());
        let regions = Regions::in_directory(settings.output.clone(), settings.run.clone(), writer.host.clone());
        let mut store = Store::for_run(&settings, settings.stage.as_deref(), writer).map_err(unwritable)?;
        let mut last_words = store.reserve(LAST_WORDS).unwrap_or_default();
        let mut collector = Collector::new(Box::new(|| Some(store)), start_ns, regions);
        append(&mut collector, records);
        on_start();

        let left = || {
            let elapsed = Duration::from_nanos(clock::monotonic_ns() - start_ns);
            self.duration.map_or(Duration::MAX, |duration| duration.saturating_sub(elapsed))
        };
        loop {
            let pause = observe(&mut watch, sampler.as_mut(), &mut counting, &mut collector);
            if relay.stop_within(pause.min(LONGEST_PAUSE).min(left())).is_some()
                || left().is_zero()
                || running.has_ended()
            {
                break;
            }
        }
        sampler.into_iter().for_each(|sampler| sampler.finish(&mut collector));
        watch.due_ns = 0;
        append(&mut collector, watch.read());
        append(&mut collector, counting.read());
        _ = last_words.append(&Record::Detached(Detached { ns: clock::monotonic_ns(), ended: running.has_ended() }));
        let own_cpu_ns = clock::thread_cpu_ns() - cpu_before;
        drop((counting, relay));

        _ = collector.store_names(&mut resolver);
        _ = last_words.append(&Store::ending(own_cpu_ns));
        _ = collector.store().map(Store::trim);
        copier.into_iter().for_each(Copier::finish);
        Ok(settings.run)
    }
}
