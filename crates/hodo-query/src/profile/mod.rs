//! One run of a recording, with its parts merged into a few tables. hodo's own views read nothing else.

mod by_path;
mod counts;
pub mod gpu;
mod interner;
mod merge;
mod own_frames;
mod partitions;
mod paths;
mod processes;
mod rank_set;
mod ranks;
mod regions;
mod requests;
mod sensors;
mod sources;
mod stacks;
mod thread;
mod turns;
mod unended;
mod usage;
mod warnings;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use by_path::ByPath;
pub use counts::{Counted, Observer};
use hodo_format::adapters::Adapter;
use hodo_format::counter::Counter;
use hodo_format::directory::{Run, Unreadable};
use hodo_format::record::{Kind, Module, Sampling, Series, Status, Usage};
use hodo_format::timeline::Timeline;
pub use interner::Interner;
pub use own_frames::OWN_WORK;
pub use partitions::Partition;
pub(crate) use processes::ProcessKey;
pub use rank_set::RankSet;
pub use sensors::{Readings, WatchedGpu};
pub(crate) use sources::Source;
pub use sources::Sources;
pub use thread::{Amounts, Detached, Messages, Quantity, Tally, Thread, Visits};
pub(crate) use unended::{Unended, unended};
pub use warnings::unfinished_ranks;

/// The index of the root in [`Profile::paths`] and [`Profile::calls`].
pub const ROOT: usize = 0;

/// Looks up the functions at an address in the files of this machine, innermost first, or says why it cannot.
pub type Names<'a> = &'a mut dyn FnMut(&Module, u64) -> Result<Vec<Location>, String>;

/// See the module. Times are seconds.
#[derive(Debug, Default)]
pub struct Profile {
    /// The run as a whole.
    pub run: Overview,
    /// The ranks that left data, in order. There are none unless the program ran as a parallel job.
    pub ranks: Vec<Rank>,
    /// Which processors the launched programs had, and how they queued for them.
    pub partitions: Vec<Partition>,
    /// Puts the times of all hosts on one clock, that of [`Overview::start_unix_ns`].
    pub timeline: Timeline,
    /// The threads that have regions or samples, with what they did in regions.
    pub threads: Vec<Thread>,
    /// The tree of regions; a parent comes before its children.
    pub paths: Vec<Path>,
    /// The functions in stacks.
    pub functions: Vec<Function>,
    /// The tree of stacks; a parent comes before its children.
    pub calls: Vec<Call>,
    /// The sampled time of each thread, stack and region.
    pub samples: Vec<Samples>,
    /// What was counted beside time.
    pub counters: Vec<Counter>,
    /// The counts of whole programs: the launcher's, or each process's.
    pub totals: Vec<(Observer, Counted)>,
    /// The counters whose totals lack some processes.
    pub incomplete_totals: Vec<usize>,
    /// What the GPUs' sensors read.
    pub sensors: Vec<WatchedGpu>,
    /// Where its events are, for [`crate::trace`].
    pub sources: Sources,
    /// What the GPUs did.
    pub gpu: gpu::Gpu,
    /// What is missing or doubtful, and why.
    pub warnings: Vec<String>,
}

/// See [`Profile::run`].
#[derive(Clone, Debug, Default)]
pub struct Overview {
    /// The recording.
    pub recording: PathBuf,
    /// The run's place in it, from 1, and how many runs it holds.
    pub number: (usize, usize),
    /// The series of repeated runs that it belongs to.
    pub series: Option<Series>,
    /// The process, if that ran already. Times, usage and counts then cover only the watch.
    pub attached: Option<u32>,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The host of the first process.
    pub host: String,
    /// Its processor.
    pub cpu: String,
    /// When the run began, in nanoseconds since 1970.
    pub start_unix_ns: u64,
    /// How long it took, or has taken so far.
    pub wall_s: f64,
    /// How many processes were seen.
    pub processes: usize,
    /// How many ranks the job said that it has.
    pub world_size: Option<u32>,
    /// Those of them that left no data.
    pub missing_ranks: RankSet,
    /// How it ended; with a launcher for each rank or none at all, how the worst rank did.
    pub ending: Ending,
    /// What the program said about the run: each name's type, and its value as text.
    pub metadata: BTreeMap<String, (Kind, String)>,
    /// The totals, or the latest reading, summed over launchers.
    pub usage: Option<Usage>,
    /// The readings over time, with `ns` counted from the start.
    pub usage_over_time: Vec<Usage>,
    /// How samples were taken.
    pub sampling: Option<Sampling>,
    /// The event at whose overflows they were taken, if not CPU time.
    pub sampled_event: Option<String>,
    /// How many samples are known to be missing, by cause.
    pub lost_samples: BTreeMap<String, u64>,
    /// An estimate of the CPU time that measuring took.
    pub overhead_s: f64,
}

impl Overview {
    /// The sum of [`Self::lost_samples`].
    pub fn lost_sample_count(&self) -> u64 {
        self.lost_samples.values().fold(0, |sum, &count| sum.saturating_add(count))
    }
}

/// See [`Overview::ending`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// It has not.
    Running,
    /// In this way.
    Ended(Status),
    /// The watch of an [attached](Overview::attached) process is over.
    Detached {
        /// Whether because the process ended, with a status that only its parent knows.
        ended: bool,
    },
    /// Nothing recorded it.
    #[default]
    Unknown,
}

/// One rank of a parallel job.
#[derive(Clone, Debug)]
pub struct Rank {
    /// Its number in `MPI_COMM_WORLD`.
    pub number: u32,
    /// Where it ran.
    pub host: String,
    /// Its main process.
    pub pid: u32,
    /// How it ended.
    pub ending: Ending,
    /// How long after the run's start it began.
    pub start_s: f64,
    /// How long it took, or has taken so far.
    pub wall_s: f64,
    /// Its totals, or the latest reading.
    pub usage: Option<Usage>,
}

/// A region inside its enclosing ones.
#[derive(Clone, Debug, Default)]
pub struct Path {
    /// The enclosing region; for a worker's outermost ones, the region that started its work.
    pub parent: usize,
    /// Its own name.
    pub name: String,
    /// What made it, unless the program did.
    pub origin: Option<Origin>,
    /// Orders regions by their first visits: the start of the oldest part that has it, and its node there.
    pub age: (u64, usize),
}

/// See [`Path::origin`].
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// The adapter.
    pub adapter: &'static Adapter,
    /// One of its attributes.
    pub attribute: &'static str,
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        self.attribute == other.attribute
    }
}

impl Path {
    /// Whether this adapter made it.
    pub fn is_from(&self, adapter: &Adapter) -> bool {
        self.origin.is_some_and(|origin| origin.adapter.name == adapter.name)
    }

    /// Whether it is a value of this attribute of an adapter, such as `omp.sync`.
    pub fn is_a(&self, attribute: &str) -> bool {
        self.origin.is_some_and(|origin| origin.attribute == attribute)
    }
}

/// A function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    /// Its demangled name.
    pub name: String,
    /// The file name of its executable or library.
    pub module: String,
}

impl Function {
    /// Whether it has no symbol, so that its name is its module and address.
    pub fn is_unnamed(&self) -> bool {
        self.name.strip_prefix(&self.module).is_some_and(|rest| rest.starts_with("+0x"))
    }
}

/// A function and a place in its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The function's name.
    pub function: String,
    /// The source file.
    pub file: Option<String>,
    /// The line in it.
    pub line: Option<u32>,
}

/// One level of a stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Call {
    /// The caller.
    pub parent: usize,
    /// The function.
    pub function: usize,
    /// Whether the compiler put it into its caller.
    pub inlined: bool,
    /// The file and line that it is executing.
    pub source: Option<(std::sync::Arc<str>, u32)>,
}

/// The samples of one thread, stack and region.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// The thread.
    pub thread: usize,
    /// The innermost call.
    pub call: usize,
    /// The region; the root outside all regions, or where it is unknown.
    pub path: usize,
    /// Whether the stack was followed to its end.
    pub whole: bool,
    /// How many samples there are.
    pub count: u64,
    /// The CPU time that they stand for, or the count of [`Overview::sampled_event`].
    pub weight: f64,
}

impl Profile {
    /// Reads and merges the run's parts, a few at a time. `names` is asked about what the recording does not name.
    pub fn read(run: &Run, names: Names<'_>) -> Result<Self, Unreadable> {
        merge::read(run, names)
    }

    /// The rank of this number, if it left data.
    pub fn rank(&self, number: u32) -> Option<&Rank> {
        self.ranks.binary_search_by_key(&number, |rank| rank.number).ok().map(|index| &self.ranks[index])
    }

    /// The names of a region and those around it, outermost first.
    pub fn path_names(&self, path: usize) -> Vec<&str> {
        let mut names: Vec<_> =
            ancestry(path, |path| self.paths[path].parent).map(|path| &*self.paths[path].name).collect();
        names.reverse();
        names
    }

    /// A call and its callers, innermost first.
    pub fn stack(&self, call: usize) -> impl Iterator<Item = &Call> {
        ancestry(call, |call| self.calls[call].parent).map(|call| &self.calls[call])
    }
}

/// `index` and its ancestors in a tree, innermost first, without the root.
pub fn ancestry(index: usize, parent: impl Fn(usize) -> usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(index), move |&index| Some(parent(index))).take_while(|&index| index != ROOT)
}

/// The range that covers both.
#[inline]
pub fn widen(a: Option<(f64, f64)>, b: Option<(f64, f64)>) -> Option<(f64, f64)> {
    a.zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))).or(a).or(b)
}
