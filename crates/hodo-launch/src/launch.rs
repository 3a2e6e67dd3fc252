use std::ffi::OsString;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use hodo_counters::gpus::watch::Wanted;
use hodo_format::adapters::{self, Adapter};
use hodo_format::directory::{Choice, PartName, Run};
use hodo_format::record::{Exit, Record, Role, Series, Status};
use hodo_instrument::Wish;
use hodo_record::settings::{self, Sampled, Schedule, Settings, new_run_id};
use hodo_record::{Full, Job, Store, clock, describe_writer};
use hodo_sample::outside;
use hodo_sample::recording::{Collector, Regions, Resolver};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit};
use rustix::stdio;

use crate::abort::AbortLine;
use crate::copier::Copier;
use crate::counting::{Counting, Events};
use crate::foresight::{Prospect, find_program, foresee, is_mpi_library};
use crate::kit::Kit;
use crate::meeting::{Meeting, Turn};
use crate::sampling::{Method, SampledEvent, Scheduled, Subject};
use crate::sensors::Sensors;
use crate::signals::{self, Relay};
use crate::usage::{self, Watch};
use crate::{environment, ranks};

/// Room for the records that tell how the program ended.
pub(crate) const LAST_WORDS: usize = 256;

const UNFORESEEN_MPI: &str =
    "a process used MPI, which the command gave no sign of; add `--with mpi` to measure its calls and tell its rank";

/// Ranks leave no processor free for the launcher, and each interruption of one delays the others too.
const PERIOD_FOR_RANKS: Duration = Duration::from_millis(5);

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
    /// Whether the user chose its period. If not, the ranks of a job are sampled less often.
    pub has_chosen_rate: bool,
    /// How much of each stack the outside sampler copies, if not its default.
    pub stack_bytes: Option<usize>,
    /// What to sample on, if not CPU time.
    pub sampled_event: Option<SampledEvent>,
    /// What to count.
    pub events: Events,
    /// Which sensors of GPUs to watch.
    pub sensors: Option<Wanted>,
    /// What measures the program without annotations.
    pub adapters: Vec<&'static Adapter>,
    /// The interfaces that regions are passed on to.
    pub forward: Vec<&'static Adapter>,
    /// The functions to instrument.
    pub wish: Option<Wish>,
    /// Whether some adapter was asked for by name, so that every process must load the runtime.
    pub insists: bool,
    /// The series that the run belongs to.
    pub series: Option<Series>,
}

/// A finished run.
pub struct Outcome {
    /// How the program ended.
    pub status: Status,
    own_turn: Option<Turn>,
    meeting: Option<Meeting>,
    _relay: Option<Relay>,
}

impl Outcome {
    /// Whether this launcher is the one of its job that reports. If so, it has waited for the other ranks.
    pub fn turn_to_report(&mut self) -> Option<Turn> {
        self.own_turn.take().or_else(|| self.meeting.as_ref()?.conclude(self.status != Status::Code(0)))
    }

    /// A rank's launcher dies here of the signal that killed its program, so that `mpirun` names the true cause.
    pub fn pass_on_death(self) {
        if let (Status::Signal(signal), true) = (self.status, self.meeting.is_some()) {
            drop(self);
            signals::die_of(signal as _);
        }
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
    /// LLVM's OpenMP runtime was asked for, and is not to be had.
    #[error("cannot run with libomp: {0}")]
    Libomp(String),
    /// A running process cannot be watched, for this reason.
    #[error("cannot attach to process {0}: {1}")]
    Attach(u32, String),
    /// A rank was asked to repeat its program.
    #[error(
        "--repeat cannot follow mpirun or srun, since a rank can join its job only once; put it first, as in \
         `hodo run --repeat 5 -- mpirun ...`, or start the job five times and give `hodo diff` REC@all"
    )]
    RepeatedRank,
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
            Self::RepeatedRank => 2,
            _ => 125,
        }
    }
}

impl Launch {
    /// Runs the program to its end. Must be called while the process has one thread.
    ///
    /// A job that calls `MPI_Abort` leaves its launchers no time afterwards, so one of them calls `report_early`.
    pub fn run(&self, kit: &Kit, report_early: Option<&dyn Fn(&Turn)>) -> Result<Outcome, Error> {
        let unwritable = |cause| Error::Output(self.output.clone(), cause);
        let output = std::path::absolute(&self.output).map_err(unwritable)?;
        if ranks::enclosing_recording().is_some_and(|enclosing| enclosing == output) {
            return Err(self.step_through(kit));
        }
        let mut relay = Relay::new().map_err(Error::Watch)?;
        let job = Job::from_environment();
        // A rank's place in the recording cannot be given back.
        if job.is_some() && find_program(&self.program).is_none() {
            return Err(Error::Program(self.program.clone(), io::Error::from_raw_os_error(libc::ENOENT)));
        }
        let words = || [&self.program].into_iter().chain(&self.arguments);
        let (prospect, links_roctx) = if job.is_some() { (Prospect::MayUseMpi, false) } else { foresee(words()) };
        let has_ranks = job.is_some() || prospect == Prospect::StartsRanks;
        let period = if has_ranks && !self.has_chosen_rate { PERIOD_FOR_RANKS } else { self.schedule.period };
        let schedule = Schedule { period, ..self.schedule };
        let directory_is_new = !output.exists();
        let abandon = |_: &Error| _ = directory_is_new.then(|| fs::remove_dir(&output));
        // It must not inherit the events below.
        let copier = Copier::start(&output).map_err(unwritable).inspect_err(abandon)?;
        let mut sensors = self.sensors.as_ref().and_then(Sensors::prepare);

        let mut command = Command::new(&self.program);
        relay.restore_in(&mut command);
        crate::rocm::offer(&mut command, kit, &self.adapters);
        environment::swap_openmp(&mut command, &self.adapters).map_err(Error::Libomp).inspect_err(abandon)?;
        let mut records = Vec::from_iter(usage::processors().map(Record::Processors));
        records.extend(self.series.clone().map(Record::Series));
        let (mut sampler, sampled) = self.prepare_sampling(schedule, has_ranks, &mut records).inspect_err(abandon)?;
        let counting = Counting::prepare(&self.events, &mut command, &mut records);
        let mut counting = counting.map_err(Error::from).inspect_err(abandon)?;
        self.wish.iter().for_each(|wish| environment::instrument(&mut command, wish, &mut records));
        let wants_mpi = self.adapters.contains(&&adapters::MPI);
        let adapts = self.insists || has_ranks || (wants_mpi && prospect == Prospect::MayUseMpi);
        let needs = [
            (sampled == Sampled::Inside, "were sampled"),
            (counting.needs_runtime, "were counted"),
            (crate::rocm::is_possible(&self.adapters), "had their AMD GPUs measured"),
            (adapts, "had their calls measured"),
            (self.wish.is_some(), "were instrumented"),
            (links_roctx && self.adapters.contains(&&adapters::ROCTX), "had their ROCTx ranges measured"),
        ];
        let done_inside: Vec<_> = needs.iter().filter(|(needed, _)| *needed).map(|(_, it)| *it).collect();
        let may_miss_mpi = wants_mpi && done_inside.is_empty();
        let runtime = environment::provide_runtime(kit, &self.adapters, &mut command, done_inside, &mut records);

        let writer = describe_writer(Role::Launch, clock::monotonic_ns(), words().cloned());
        let (start_ns, host) = (writer.start_ns, writer.host.clone());
        let meeting = job.as_ref().map(|job| Meeting::join(&output, job)).transpose().map_err(unwritable)?;
        let line = meeting.as_ref().zip(report_early).and_then(|(meeting, report)| AbortLine::open(meeting, report));
        let settings = Settings {
            output: output.clone(),
            stage: copier.as_ref().map(|copier| copier.directory.clone()),
            run: meeting.as_ref().map_or_else(new_run_id, |meeting| meeting.run.clone()),
            job,
            launched: true,
            trace: self.trace,
            sampled,
            schedule,
            start_ns,
            adapters: self.adapters.clone(),
        };
        let mut store = Store::for_run(&settings, settings.stage.as_deref(), writer).map_err(unwritable)?;
        let mut last_words = store.reserve(LAST_WORDS).unwrap_or_default();
        records.iter().for_each(|record| _ = store.append(record));
        environment::describe(&mut command, &settings);
        environment::forward_to(&mut command, &self.forward);
        ranks::forward(&mut command, &self.arguments);
        let parts = settings.stage.as_ref().unwrap_or(&output);
        let regions = Regions::in_directory(parts.clone(), settings.run.clone(), host);
        let program = match command.spawn() {
            Ok(child) => Pid::from_child(&child),
            Err(cause) => {
                // A run that never began must not hide the previous one.
                store.discard();
                return Err(Error::Program(self.program.clone(), cause)).inspect_err(abandon);
            }
        };

        step_aside();
        take_all_descriptors();
        sensors.iter().for_each(|sensors| sensors.begin(&settings.run, &records));
        let mut collector = Collector::new(Box::new(|| Some(store)), start_ns, regions);
        _ = collector.store();
        let cpu_before = clock::thread_cpu_ns();
        let observers = (sampler.as_mut(), &mut counting, sensors.as_mut());
        let exit = watch(program, start_ns, (&mut relay, line), observers, &mut collector).map_err(Error::Watch)?;
        let own_cpu_ns = clock::thread_cpu_ns() - cpu_before + sensors.map_or(0, |sensors| sensors.cpu_ns);
        relay.dismiss_witness();
        _ = last_words.append(&Record::Exit(exit));
        meeting.iter().for_each(Meeting::advance);

        sampler.into_iter().for_each(|sampler| sampler.finish(&mut collector));
        if sampled == Sampled::Inside {
            _ = adopt_instructions(parts, &settings, &mut collector);
        }
        if may_miss_mpi && collector.module_paths().any(is_mpi_library) {
            _ = collector.store().and_then(|store| store.append(&Record::Warning(UNFORESEEN_MPI.into())));
        }
        // A job that is being ended gets SIGKILL soon enough. Until then its ranks can save and report.
        let relay = meeting.is_some().then_some(relay);
        _ = collector.store_names(&mut Resolver::new(true));
        _ = last_words.append(&Store::ending(own_cpu_ns));
        _ = collector.store().map(Store::trim);
        copier.into_iter().for_each(Copier::finish);
        meeting.iter().for_each(Meeting::advance);
        let alone = || Turn::alone(settings.run, prospect == Prospect::StartsRanks, ranks::advice(runtime.as_deref()));
        Ok(Outcome { status: exit.status, own_turn: meeting.is_none().then(alone), meeting, _relay: relay })
    }

    /// Becomes the program: the launcher around `mpirun` samples and counts it already. Returns only if that fails.
    fn step_through(&self, kit: &Kit) -> Error {
        let mut command = Command::new(&self.program);
        let with = [env::var(settings::WITH).unwrap_or_default(), environment::adapter_list(&self.adapters)];
        command.args(&self.arguments).env(settings::WITH, with.join(","));
        environment::forward_to(&mut command, &self.forward);
        command.envs(self.trace.then_some((settings::TRACE, "on")));
        let names = &self.events.names;
        command.envs((self.events.for_regions && !names.is_empty()).then(|| (settings::COUNTERS, names.join(","))));
        self.wish.iter().for_each(|wish| environment::instrument(&mut command, wish, &mut Vec::new()));
        crate::rocm::offer(&mut command, kit, &self.adapters);
        environment::provide_runtime(kit, &self.adapters, &mut command, vec!["were measured"], &mut Vec::new());
        Error::Program(self.program.clone(), command.exec())
    }

    /// Settles who samples, and adds to `records` what the report should say about it.
    fn prepare_sampling(
        &self,
        schedule: Schedule,
        has_ranks: bool,
        records: &mut Vec<Record>,
    ) -> Result<(Option<Scheduled>, Sampled), Error> {
        let Some(method) = self.method else { return Ok((None, Sampled::No)) };
        let (subject, event) = (Subject::Children { method, shares_node: has_ranks }, self.sampled_event.as_ref());
        match (method != Method::Timer).then(|| Scheduled::new(subject, schedule, (self.stack_bytes, event), records)) {
            Some(Ok(sampler)) => return Ok((Some(sampler), Sampled::Outside)),
            Some(Err(Error::Sampler(reason))) if method == Method::Automatic && event.is_none() => {
                records.push(Record::Warning(format!("sampled with timers inside the program, because {reason}")))
            }
            Some(Err(error)) => return Err(error),
            None => {}
        }
        records.push(schedule.describe("timer"));
        Ok((None, Sampled::Inside))
    }
}

/// Now that the program has inherited them, lets go of its input and output.
fn step_aside() {
    // A pipe ends only when everyone has closed it.
    _ = fs::File::open("/dev/null").map(|null| (stdio::dup2_stdin(&null), stdio::dup2_stdout(&null)));
}

/// Each sampled thread may need one.
pub(crate) fn take_all_descriptors() {
    let limit = getrlimit(Resource::Nofile);
    _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
}

fn watch(
    program: Pid,
    start_ns: u64,
    (relay, line): (&mut Relay, Option<AbortLine<'_>>),
    (mut sampler, counting, mut sensors): (Option<&mut Scheduled>, &mut Counting, Option<&mut Sensors>),
    collector: &mut Collector,
) -> io::Result<Exit> {
    let mut watch = Watch::new(program, start_ns);
    loop {
        sensors.iter_mut().for_each(|sensors| append(collector, sensors.take()));
        let pause = observe(&mut watch, sampler.as_deref_mut(), counting, collector);
        if relay.wait(program, line.as_ref().map(AsFd::as_fd), pause) {
            observe(&mut watch, sampler.as_deref_mut(), counting, collector);
            line.iter().for_each(AbortLine::answer);
        }
        if let Some((exit, descendants)) = watch.reap()? {
            append(collector, counting.read());
            append(collector, descendants);
            sensors.iter_mut().for_each(|sensors| append(collector, sensors.finish()));
            return Ok(exit);
        }
    }
}

/// Stores the readings and samples that are due. Returns how soon it must be called again.
pub(crate) fn observe(
    watch: &mut Watch,
    sampler: Option<&mut Scheduled>,
    counting: &mut Counting,
    collector: &mut Collector,
) -> Duration {
    let readings = watch.read();
    if !readings.is_empty() {
        append(collector, readings);
        append(collector, counting.read());
    }
    let now_ns = clock::monotonic_ns();
    let elapsed = Duration::from_nanos(now_ns - watch.start_ns);
    let pause = sampler.map_or(Duration::MAX, |sampler| sampler.step(elapsed, collector));
    pause.min(Duration::from_nanos(watch.due_ns.saturating_sub(now_ns)))
}

pub(crate) fn append(collector: &mut Collector, records: Vec<Record>) {
    records.iter().for_each(|record| _ = collector.store().and_then(|store| store.append(record)));
}

/// Processes that sample themselves name functions only; the launcher adds inlined calls and lines.
fn adopt_instructions(parts: &Path, settings: &Settings, collector: &mut Collector) -> Result<(), Full> {
    let Ok(run) = Run::find(parts, Choice::Id(&settings.run)) else { return Ok(()) };
    let is_own = |name: &&PartName| {
        let has_rank = |job: &Job| ranks::rank_of(&parts.join(name.to_string())) == Some(job.rank);
        name.role == Role::Samples && settings.job.as_ref().is_none_or(has_rank)
    };
    for (part, _) in run.parts.iter().filter(is_own).filter_map(|name| run.read(name).ok()) {
        for code in part.frames.iter().filter_map(|frame| frame.code) {
            code.module.map(|module| collector.want_name(&part.modules[module as usize], code.address)).transpose()?;
        }
    }
    Ok(())
}
