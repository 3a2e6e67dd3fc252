use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::ValueEnum;
use hodo_counters::{Catalog, Sysroot, split_names};
use hodo_format::adapters::{self, Adapter};
use hodo_format::directory::Choice;
use hodo_format::record::{Series, Status};
use hodo_launch::{Events, Launch, Method, SampledEvent, Turn};
use hodo_query::profile::{Ending, Profile, RankSet, unfinished_ranks};
use hodo_query::trace::ALWAYS;
use hodo_record::settings::{self, Schedule, parse_rate, parse_seconds};
use hodo_report::terminal::{self, Options, Screen};
use hodo_report::{Filter, Selection};

use crate::install::KIT;
use crate::output;

mod attach;
mod repeat;

const EXAMPLES: &str = "\
Examples:
  hodo run -- ./solver input.txt
  hodo run --repeat 5 -o new.hodo -- mpirun -n 4 ./solver     for `hodo diff`
  hodo run -p 4242 --duration 10                              a process that runs already";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    recording: Recording,
    /// Run the program so many times, by which `hodo diff` tells a change from noise
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    repeat: Option<u32>,
    /// Be one run of a series
    #[arg(long, hide = true, requires = "repeat", num_args = 2, value_names = ["SERIES", "ROUND"])]
    round: Vec<String>,
    /// Watch this running process and its descendants instead, until --duration, Ctrl-C or its end
    #[arg(short, long, conflicts_with_all = ["command", "perfetto", "repeat"])]
    pid: Option<u32>,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required_unless_present = "pid", trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct Recording {
    /// The recording; runs that it holds already stay [default: PROGRAM.hodo]
    #[arg(short, long, value_name = "REC")]
    output: Option<PathBuf>,
    /// Keep every visit to a region, not only the long ones
    #[arg(long)]
    trace: bool,
    /// Write a Perfetto trace at the end. A relative FILE lies in the recording [default: perfetto-trace-RUN.proto]
    #[arg(long, value_name = "FILE", require_equals = true)]
    perfetto: Option<Option<PathBuf>>,
    #[arg(long, value_name = "A,B", env = settings::WITH, help = adapter_help())]
    with: Vec<String>,
    /// Pass the regions on to these, for the tool that the program also runs under: nvtx, roctx, itt
    #[arg(long, value_name = "A,B", env = settings::FORWARD)]
    forward: Vec<String>,
    /// Print no report
    #[arg(short, long)]
    quiet: bool,
    /// Count these events, such as PAPI_TOT_INS,perf::PAGE-FAULTS; `hodo avail` lists them
    #[arg(long, value_name = "A,B", env = settings::COUNTERS, help_heading = "Counting")]
    counters: Vec<String>,
    /// Count only for this. Counting for both takes two hardware counters for each event
    #[arg(long, value_enum, value_name = "WHAT", requires = "counters", help_heading = "Counting")]
    count_only: Option<Counted>,
    #[command(flatten)]
    watching: crate::sensors::Watching,
    /// Take no samples
    #[arg(long, help_heading = "Sampling", conflicts_with_all = ["period", "delay", "sampler", "stack_size"])]
    no_sample: bool,
    /// Samples per second of a thread's CPU time [default: 1000; 200 for MPI's ranks]
    #[arg(long = "rate", value_name = "HZ", value_parser = parse_rate, help_heading = "Sampling")]
    period: Option<Duration>,
    /// Sample at overflows of this event instead of CPU time, to see which code causes it
    #[arg(long, value_name = "EVENT", conflicts_with_all = ["no_sample", "period"], help_heading = "Sampling")]
    sample_on: Option<String>,
    /// The event's counts between two samples [default: 1000003; 101 for faults and switches]
    #[arg(long, value_name = "N", requires = "sample_on", value_parser = clap::value_parser!(u64).range(1..1 << 48), help_heading = "Sampling")]
    every: Option<u64>,
    /// Start sampling after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, help_heading = "Sampling")]
    delay: Option<Duration>,
    /// Sample for this many seconds; with --pid, watch for so long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, help_heading = "Sampling")]
    duration: Option<Duration>,
    /// How to sample
    #[arg(long, value_enum, default_value_t = Sampler::Auto, help_heading = "Sampling")]
    sampler: Sampler,
    /// How much of each stack perf_event copies, in KiB [default: 32]
    #[arg(long, value_name = "KIB", value_parser = clap::value_parser!(u8).range(1..=64), help_heading = "Sampling")]
    stack_size: Option<u8>,
    #[command(flatten)]
    pub choosing: crate::instrument::Choosing,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Counted {
    /// The whole run: annotations stay as cheap as without counters
    Run,
    /// Each region
    Regions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Sampler {
    /// perf_event where it is allowed, else timers
    Auto,
    /// perf_event, with one event per CPU
    Perf,
    /// perf_event, with one event per thread
    PerfPerThread,
    /// CPU timers inside the program
    Timer,
}

fn adapter_help() -> String {
    let line = |adapter: &&Adapter| {
        let state = if adapter.automatic { " [on by itself]" } else { "" };
        format!("\n{}: {}{state}", adapter.name, adapter.description)
    };
    let lines: String = adapters::ALL.iter().filter(|adapter| lacked_by(adapter).is_none()).map(line).collect();
    format!("Also measure these; `no-NAME` turns one off{lines}")
}

/// What the adapter needs that this build lacks.
fn lacked_by(adapter: &Adapter) -> Option<&'static str> {
    let hooks = matches!(adapter.name, "workers" | "pthread" | "io" | "malloc" | "roctx");
    lacked_feature(adapter).or((hooks && !cfg!(feature = "intercept")).then_some("interception (WITH_GOTCHA)"))
}

/// Forwarding needs only this.
fn lacked_feature(adapter: &Adapter) -> Option<&'static str> {
    let (built, what) = match adapter.name {
        "mpi" => (cfg!(feature = "mpi"), "MPI (WITH_MPI)"),
        "openmp" => (cfg!(feature = "ompt"), "OpenMP (WITH_OMPT)"),
        "adiak" => (cfg!(feature = "adiak"), "Adiak (WITH_ADIAK)"),
        "nvtx" => (cfg!(feature = "nvtx"), "NVTX (WITH_NVTX)"),
        "roctx" => (cfg!(feature = "roctx"), "ROCTx (WITH_ROCTX)"),
        "itt" => (cfg!(feature = "vtune"), "ITT (WITH_VTUNE)"),
        "cuda" => (cfg!(feature = "cupti"), "CUDA (WITH_CUPTI)"),
        "rocm" => (cfg!(feature = "roctracer"), "ROCm (WITH_ROCTRACER)"),
        _ => return None,
    };
    (!built).then_some(what)
}

/// All ranks of a job make the same mistake.
fn fail(error: &dyn std::fmt::Display, code: u8) -> ExitCode {
    hodo_launch::say_once(&error.to_string(), || _ = crate::fail(error, code));
    ExitCode::from(code)
}

pub fn run(args: Args) -> ExitCode {
    if let Some(pid) = args.pid {
        return attach::run(args.recording, pid);
    }
    let (program, arguments) = args.command.split_first().expect("the parser demands a program");
    let name = Path::new(program).file_name().unwrap_or(program);
    let results = args.recording.results();
    let launch = match args.recording.plan(name, program, arguments) {
        Ok(launch) => launch,
        Err(code) => return code,
    };
    match (args.repeat, &args.round[..]) {
        (Some(rounds), [id, round]) => {
            let series = round.parse().ok().map(|round| Series { id: id.clone(), round, rounds });
            execute(&Launch { series, ..launch }, &Results { quiet: true, ..results })
        }
        (Some(rounds), _) => repeat::run(&launch.output, rounds, results.quiet),
        (None, _) => execute(&launch, &results),
    }
}

fn exit_code(status: Status) -> u8 {
    match status {
        Status::Code(code) => code as u8,
        Status::Signal(signal) => 128 + signal as u8,
    }
}

impl Recording {
    /// What the options need that this build lacks, with the CMake option that adds it.
    fn lacks(&self) -> Option<&'static str> {
        let on_event = self.sample_on.is_some();
        let by_perf = on_event || matches!(self.sampler, Sampler::Perf | Sampler::PerfPerThread);
        let tuned = self.period.or(self.delay).or(self.duration).is_some() || self.stack_size.is_some();
        let needs = [
            (
                by_perf || tuned || matches!(self.sampler, Sampler::Timer),
                cfg!(feature = "sampler"),
                "a sampler (WITH_SAMPLER)",
            ),
            (by_perf, cfg!(feature = "libpfm"), "sampling through perf_event (WITH_LIBPFM)"),
            (on_event || !self.counters.is_empty(), cfg!(feature = "counters"), "counters (WITH_PAPI)"),
        ];
        let lack = needs.into_iter().find(|&(needed, built, _)| needed && !built).map(|(.., lack)| lack);
        lack.or_else(|| self.named_adapters().find_map(lacked_by))
    }

    fn counts_on_cuda(&self) -> bool {
        let is_cuda =
            |name| Catalog::new(&Sysroot::from_environment()).component("cuda").is_ok_and(|it| it.may_have(name));
        self.counters
            .iter()
            .flat_map(|list| split_names(list))
            .filter_map(|name| name.rsplit(":::").next())
            .any(is_cuda)
    }

    fn named_adapters(&self) -> impl Iterator<Item = &'static Adapter> {
        self.with.iter().flat_map(|list| list.split(',')).filter_map(|word| Adapter::named(word.trim()))
    }

    fn results(&self) -> Results {
        Results { quiet: self.quiet, perfetto: self.perfetto.clone() }
    }

    fn counter_names(&self) -> Vec<String> {
        self.counters.iter().flat_map(|list| split_names(list)).map(Into::into).collect()
    }

    /// Says on stderr what is wrong with the options.
    fn plan(self, name: &OsStr, program: &OsStr, arguments: &[OsString]) -> Result<Launch, ExitCode> {
        if let Some(lack) = self.lacks() {
            return Err(fail(&format!("this hodo was built without {lack}"), 125));
        }
        if self.no_sample && self.duration.is_some() {
            return Err(fail(&"--duration is the time to sample for, so it cannot be used with --no-sample", 2));
        }
        let method = match self.sampler {
            Sampler::Auto if !cfg!(feature = "libpfm") => Method::Timer,
            Sampler::Auto => Method::Automatic,
            Sampler::Perf => Method::PerfPerCpu,
            Sampler::PerfPerThread => Method::PerfPerThread,
            Sampler::Timer if self.sample_on.is_some() => return Err(fail(&"timers cannot sample on an event", 2)),
            Sampler::Timer => Method::Timer,
        };
        let mut problem = None;
        let mut adapters = settings::choose_adapters(&self.with.join(","), |text| problem = Some(text));
        let forward = settings::choose_forwarding(&self.forward.join(","), |text| problem = Some(text));
        if let Some(lack) = forward.iter().copied().find_map(lacked_feature) {
            return Err(fail(&format!("this hodo was built without {lack}"), 125));
        }
        if let Some(problem) = problem {
            return Err(fail(&problem, 2));
        }
        // CUPTI's profiler stalls the GPU at each read, and may refuse to work beside its tracing.
        if self.counts_on_cuda() && self.named_adapters().all(|named| *named != adapters::CUDA) {
            adapters.retain(|adapter| **adapter != adapters::CUDA);
        }
        let wish = match self.choosing.wish() {
            Ok(wish) => wish,
            Err(error) => return Err(fail(&error, 2)),
        };
        let period = self.period.unwrap_or(Schedule::default().period);
        let insists = self.named_adapters().any(|named| adapters.contains(&named));
        let names = self.counter_names();
        Ok(Launch {
            program: program.into(),
            arguments: arguments.into(),
            output: self
                .output
                .or_else(hodo_launch::enclosing_recording)
                .unwrap_or_else(|| Path::new(name).with_added_extension("hodo")),
            trace: self.trace,
            adapters,
            forward,
            insists,
            series: None,
            wish,
            method: (cfg!(feature = "sampler") && !self.no_sample).then_some(method),
            schedule: Schedule { period, delay: self.delay.unwrap_or_default(), duration: self.duration },
            stack_bytes: self.stack_size.map(|kib| usize::from(kib) << 10),
            has_chosen_rate: self.period.is_some(),
            sampled_event: self.sample_on.map(|name| SampledEvent { name, period: self.every }),
            sensors: self.watching.wanted(),
            events: Events {
                names,
                for_regions: self.count_only != Some(Counted::Run),
                for_run: self.count_only != Some(Counted::Regions),
            },
        })
    }

    /// Runs the program, reports on stderr, and returns its exit status. By default, `name` names the recording.
    pub fn launch(self, name: &OsStr, program: &OsStr, arguments: &[OsString]) -> ExitCode {
        let results = self.results();
        self.plan(name, program, arguments).map_or_else(|code| code, |launch| execute(&launch, &results))
    }
}

/// What is made of a run once it has ended.
struct Results {
    quiet: bool,
    perfetto: Option<Option<PathBuf>>,
}

fn execute(launch: &Launch, results: &Results) -> ExitCode {
    let has_results = !results.quiet || results.perfetto.is_some();
    let early = |turn: &Turn| _ = summarise(&launch.output, turn, results).map_err(|error| crate::fail(&error, 1));
    let mut outcome = match launch.run(&KIT, has_results.then_some(&early)) {
        Ok(outcome) => outcome,
        Err(error) => return fail(&error, error.exit_code()),
    };
    let code = exit_code(outcome.status);
    let turn = if has_results { outcome.turn_to_report() } else { None };
    let code = match turn.map(|turn| summarise(&launch.output, &turn, results)) {
        Some(Err(error)) => crate::fail(&error, code),
        _ => ExitCode::from(code),
    };
    outcome.pass_on_death();
    code
}

fn summarise(recording: &Path, turn: &Turn, results: &Results) -> anyhow::Result<()> {
    let mut profile = hodo_report::open(recording, Choice::Id(&turn.run))?;
    // Once a run has ended, its profile names the ranks that still run.
    let is_named = |number: u32| {
        matches!(profile.run.ending, Ending::Ended(_))
            && profile.rank(number).is_some_and(|rank| rank.ending == Ending::Running)
    };
    let late: RankSet = turn.late.iter().copied().filter(|&number| !is_named(number)).collect();
    profile.warnings.extend((!late.is_empty()).then(|| unfinished_ranks(&late)));
    if !profile.run.missing_ranks.is_empty() || (turn.started_ranks && profile.run.world_size.is_none()) {
        profile.warnings.extend(turn.advice.clone());
    }
    let shown = if results.quiet { Ok(()) } else { show(&profile) };
    if let Some(name) = &results.perfetto {
        let path = recording
            .join(name.clone().unwrap_or_else(|| format!("perfetto-trace-{}.proto", profile.run.number.0).into()));
        crate::export::timeline(&Selection::new(&profile, &Filter::default()), ALWAYS, Some(&path))?;
        if !results.quiet {
            writeln!(io::stderr(), "hodo: open {path:?} at ui.perfetto.dev")?;
        }
    }
    shown
}

fn show(profile: &Profile) -> anyhow::Result<()> {
    let selection = Selection::new(profile, &Filter::default());
    say(|screen, out| terminal::write(&selection, &Options { screen, ..Options::default() }, out))
}

/// One write to stderr, after a blank line that also ends whatever the program left unfinished.
fn say(content: impl FnOnce(Screen, &mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut text = b"\n".to_vec();
    content(output::screen(&io::stderr()), &mut text)?;
    Ok(io::stderr().write_all(&text)?)
}
