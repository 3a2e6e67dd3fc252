use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use hodo_format::adapters::Adapter;
use hodo_format::directory::{Choice, Run};
use hodo_format::record::{Exit, Record, Role, Status};
use hodo_instrument::Wish;
use hodo_record::settings::{Sampled, Schedule, Settings, new_run_id};
use hodo_record::{Full, Job, Store, clock, describe_writer};
use hodo_sample::outside;
use hodo_sample::recording::{Collector, Regions, Resolver};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit};
use rustix::stdio;

use crate::counting::{Counting, Events};
use crate::environment;
use crate::kit::Kit;
use crate::meeting::{Meeting, Turn};
use crate::sampling::{Method, SampledEvent, Scheduled};
use crate::signals::Relay;
use crate::usage::Watch;

/// Room for the records that tell how the program ended.
const LAST_WORDS: usize = 256;

/// A program to run and record.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The program.
    pub program: OsString,
    /// Its arguments.
    pub arguments: Vec<OsString>,
    /// The recording. Runs that it already holds stay.
    pub output: PathBuf,
    /// Whether to keep every visit.
    pub trace: bool,
    /// How to sample, if at all.
    pub method: Option<Method>,
    /// When to sample.
    pub schedule: Schedule,
    /// How much of each stack the outside sampler copies, if not its default.
    pub stack_bytes: Option<usize>,
    /// What to sample on, if not CPU time.
    pub sampled_event: Option<SampledEvent>,
    /// What to count.
    pub events: Events,
    /// What measures the program without annotations.
    pub adapters: Vec<&'static Adapter>,
    /// The functions to instrument.
    pub wish: Option<Wish>,
}

/// A finished run.
#[derive(Debug)]
pub struct Outcome {
    /// Its id in the recording.
    pub run: String,
    /// How the program ended.
    pub status: Status,
    meeting: Option<Meeting>,
}

impl Outcome {
    /// Whether this launcher is the one of its job that reports. If so, it has waited for the other ranks.
    pub fn turn_to_report(&self) -> Option<Turn> {
        let failed = self.status != Status::Code(0);
        self.meeting.as_ref().map_or(Some(Turn::default()), |meeting| meeting.conclude(failed))
    }
}

/// Why the program did not run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The recording cannot be made.
    #[error("cannot write the recording {0:?}: {1}")]
    Output(PathBuf, io::Error),
    /// The program cannot be started.
    #[error("cannot run {0:?}: {1}")]
    Program(OsString, io::Error),
    /// The sampler that was asked for is not to be had.
    #[error("cannot sample with perf_event: {0}")]
    Sampler(outside::Error),
    /// An event that was asked for cannot be counted.
    #[error(transparent)]
    Counter(#[from] hodo_counters::Error),
    /// The launcher cannot do its own work.
    #[error("cannot watch the program: {0}")]
    Watch(io::Error),
}

impl Error {
    /// The exit code, as `env` and `timeout` choose theirs.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Program(_, cause) if cause.kind() == io::ErrorKind::NotFound => 127,
            Self::Program(..) => 126,
            _ => 125,
        }
    }
}

impl Launch {
    /// Runs the program to its end. Must be called while the process has one thread.
    pub fn run(&self, kit: &Kit) -> Result<Outcome, Error> {
        let unwritable = |cause| Error::Output(self.output.clone(), cause);
        let output = std::path::absolute(&self.output).map_err(unwritable)?;
        let mut relay = Relay::new().map_err(Error::Watch)?;
        let mut command = Command::new(&self.program);
        relay.restore_in(command.args(&self.arguments));
        let mut records = Vec::new();
        let (mut sampler, sampled) = self.prepare_sampling(&mut records)?;
        let mut counting = Counting::prepare(&self.events, &mut command, &mut records)?;
        let job = Job::from_environment();
        let starts_ranks = ["mpirun", "mpiexec"].iter().any(|name| self.program.to_string_lossy().contains(name));
        let adapts = self.adapters.iter().any(|adapter| !adapter.automatic) || job.is_some() || starts_ranks;
        self.wish.iter().for_each(|wish| environment::instrument(&mut command, wish, &mut records));
        let needs = [
            (sampled == Sampled::Inside, "were sampled"),
            (counting.needs_runtime, "were counted"),
            (adapts, "had their calls measured"),
            (self.wish.is_some(), "were instrumented"),
        ];
        provide_runtime(
            kit,
            &self.adapters,
            &mut command,
            needs.iter().filter(|(needed, _)| *needed).map(|(_, it)| *it).collect(),
            &mut records,
        );

        let writer = describe_writer(
            Role::Launch,
            clock::monotonic_ns(),
            [&self.program].into_iter().chain(&self.arguments).cloned(),
        );
        let (start_ns, host) = (writer.start_ns, writer.host.clone());
        let directory_is_new = !output.exists();
        let meeting = job.as_ref().map(|job| Meeting::join(&output, job)).transpose().map_err(unwritable)?;
        let settings = Settings {
            output,
            run: meeting.as_ref().map_or_else(new_run_id, |meeting| meeting.run.clone()),
            job,
            launched: true,
            trace: self.trace,
            sampled,
            schedule: self.schedule,
            start_ns,
            adapters: self.adapters.clone(),
        };
        let mut store = Store::for_run(&settings, &settings.output, writer).map_err(unwritable)?;
        let mut last_words = store.reserve(LAST_WORDS).unwrap_or_default();
        records.iter().for_each(|record| _ = store.append(record));
        environment::describe(&mut command, &settings);
        let regions = Regions::in_directory(settings.output.clone(), settings.run.clone(), host);
        let program = match command.spawn() {
            Ok(child) => Pid::from_child(&child),
            Err(cause) => {
                // A run that never began must not hide the previous one.
                store.discard();
                _ = directory_is_new.then(|| fs::remove_dir(&settings.output));
                return Err(Error::Program(self.program.clone(), cause));
            }
        };

        step_aside();
        let mut collector = Collector::new(Box::new(|| Some(store)), start_ns, regions);
        _ = collector.store();
        let cpu_before = clock::thread_cpu_ns();
        let exit = watch(program, start_ns, &mut relay, (sampler.as_mut(), &mut counting), &mut collector)
            .map_err(Error::Watch)?;
        let own_cpu_ns = clock::thread_cpu_ns() - cpu_before;
        relay.dismiss_witness();
        _ = last_words.append(&Record::Exit(exit));
        meeting.iter().for_each(Meeting::advance);

        sampler.into_iter().for_each(|sampler| sampler.finish(&mut collector));
        if sampled == Sampled::Inside {
            _ = adopt_instructions(&settings.output, &settings.run, &mut collector);
        }
        drop(relay);
        _ = collector.store_names(&mut Resolver::new(true));
        _ = last_words.append(&Store::ending(own_cpu_ns));
        _ = collector.store().map(Store::trim);
        meeting.iter().for_each(Meeting::advance);
        Ok(Outcome { run: settings.run, status: exit.status, meeting })
    }

    /// Settles who samples, and adds to `records` what the report should say about it.
    fn prepare_sampling(&self, records: &mut Vec<Record>) -> Result<(Option<Scheduled>, Sampled), Error> {
        let Some(method) = self.method else { return Ok((None, Sampled::No)) };
        if let Some(event) = &self.sampled_event {
            let (name, trigger) = event.resolve()?;
            let sampler =
                Scheduled::new(method, self.schedule, self.stack_bytes, Some(trigger)).map_err(Error::Sampler)?;
            let schedule = Schedule { period: Duration::from_nanos(trigger.period), ..self.schedule };
            records.extend([schedule.describe(sampler.method()), Record::SampledEvent(name)]);
            return Ok((Some(sampler), Sampled::Outside));
        }
        match (method != Method::Timer).then(|| Scheduled::new(method, self.schedule, self.stack_bytes, None)) {
            Some(Ok(sampler)) => {
                records.push(self.schedule.describe(sampler.method()));
                return Ok((Some(sampler), Sampled::Outside));
            }
            Some(Err(reason)) if method != Method::Automatic => return Err(Error::Sampler(reason)),
            Some(Err(reason)) => {
                records.push(Record::Warning(format!("sampled with timers inside the program, because {reason}")))
            }
            None => {}
        }
        records.push(self.schedule.describe("timer"));
        Ok((None, Sampled::Inside))
    }
}

/// Lets the program find the runtime, and makes it load that if there is work to be `done_inside`.
fn provide_runtime(
    kit: &Kit,
    adapters: &[&Adapter],
    command: &mut Command,
    done_inside: Vec<&str>,
    records: &mut Vec<Record>,
) {
    let runtime = kit.runtime().map_err(|error| error.to_string());
    let mut warn =
        |work, reason: &str| records.push(Record::Warning(format!("only programs linked to libhodo {work}: {reason}")));
    match &runtime {
        Ok(path) => environment::offer(command, path, adapters),
        Err(reason) => warn("record regions", reason),
    }
    if !done_inside.is_empty()
        && let Err(reason) = runtime.and_then(|path| environment::preload(command, &path))
    {
        done_inside.into_iter().for_each(|work| warn(work, &reason));
    }
}

/// Now that the program has inherited them, lets go of its input and output, and takes all the descriptors allowed.
fn step_aside() {
    // A pipe ends only when everyone has closed it.
    _ = fs::File::open("/dev/null").map(|null| (stdio::dup2_stdin(&null), stdio::dup2_stdout(&null)));
    let limit = getrlimit(Resource::Nofile);
    _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
}

fn watch(
    program: Pid,
    start_ns: u64,
    relay: &mut Relay,
    (mut sampler, counting): (Option<&mut Scheduled>, &mut Counting),
    collector: &mut Collector,
) -> io::Result<Exit> {
    let mut watch = Watch::new(program, start_ns);
    let append = |collector: &mut Collector, records: Vec<Record>| {
        records.iter().for_each(|record| _ = collector.store().and_then(|store| store.append(record)));
    };
    loop {
        let readings = watch.read();
        if !readings.is_empty() {
            append(collector, readings);
            append(collector, counting.read());
        }
        let now_ns = clock::monotonic_ns();
        let pause = sampler
            .as_mut()
            .map_or(Duration::MAX, |sampler| sampler.step(Duration::from_nanos(now_ns - start_ns), collector));
        relay.wait(program, pause.min(Duration::from_nanos(watch.due_ns.saturating_sub(now_ns))));
        if let Some((exit, descendants)) = watch.reap()? {
            append(collector, counting.read());
            append(collector, descendants);
            return Ok(exit);
        }
    }
}

/// Processes that sample themselves name functions only; the launcher adds inlined calls and lines.
fn adopt_instructions(output: &Path, run: &str, collector: &mut Collector) -> Result<(), Full> {
    let Ok(run) = Run::find(output, Choice::Id(run)) else { return Ok(()) };
    for (part, _) in run.parts.iter().filter(|name| name.role == Role::Samples).filter_map(|name| run.read(name).ok()) {
        for code in part.frames.iter().filter_map(|frame| frame.code) {
            code.module.map(|module| collector.want_name(&part.modules[module as usize], code.address)).transpose()?;
        }
    }
    Ok(())
}
