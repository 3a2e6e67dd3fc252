//! What a channel's variables mean.

use std::time::Duration;

use hodo_format::adapters::{Adapter, CUDA, MPI, ROCM};
use hodo_query::recording::{Columns, Filter, MpiFilter, SampleColumns};

use crate::cursor::split_list;
use crate::reader::Reader;
use crate::{Binding, Hooked, Output, Pairs, Plan, Series, Share, services};

/// The level of the attribute `phase`.
const PHASE_LEVEL: u32 = 4;
const HIGHEST_LEVEL: u32 = 7;
const MPI_LISTS: [&str; 2] = ["CALI_MPI_WHITELIST", "CALI_MPI_BLACKLIST"];

/// What a channel measures and writes.
#[derive(Debug)]
pub struct Setup {
    /// The channel's name.
    pub name: String,
    /// The globals that its output gets.
    pub metadata: Pairs,
    /// Whether it writes when the process exits.
    pub flushes_on_exit: bool,
    /// Whether its outputs for all ranks are written at `MPI_Finalize`.
    pub writes_on_finalize: bool,
    /// Whether it keeps every snapshot.
    pub traces: bool,
    /// Whether it keeps their totals.
    pub aggregates: bool,
    /// The attributes stored as values by which totals are kept apart.
    pub keys: Vec<String>,
    /// The events that are snapshots.
    pub filter: Filter,
    /// What snapshots hold.
    pub columns: Columns,
    /// What samples hold, and the nanoseconds between two.
    pub sampling: Option<(SampleColumns, u64)>,
    /// When loops take snapshots.
    pub loop_monitor: Option<LoopMonitor>,
    /// Whether snapshots hold the sizes from `/proc/self/statm`.
    pub memory: bool,
    /// The events that snapshots count, with commas between them.
    pub events: Option<String>,
    /// The adapters that its services need.
    pub adapters: Vec<&'static Adapter>,
    /// Its services that follow I/O, memory, Kokkos and Adiak.
    pub hooked: Hooked,
    /// Its services that pass regions on to the vendors' tools.
    pub bindings: Vec<Binding>,
    /// Whether rows have `mpi.rank` even if the program does not use MPI.
    pub ranked: bool,
    /// Whether it is flushed on entering `MPI_Finalize`.
    pub flushes_on_finalize: bool,
    /// Whether each communication region takes a snapshot of its messages.
    pub mpi_patterns: bool,
    /// Whether wrong annotations are to be reported even if nothing is kept.
    pub validates: bool,
    /// What it writes.
    pub outputs: Vec<Output>,
    /// How its loop snapshots become a time series.
    pub series: Option<Series>,
    /// A channel that runs alongside, and whose time series goes into this one's output.
    pub companion: Option<Box<Setup>>,
    /// Whether to warn of names in its queries that no row has.
    pub checks_names: bool,
}

/// When the outermost chosen loop takes snapshots, beside its begin and end.
#[derive(Clone, Debug)]
pub struct LoopMonitor {
    /// After this many iterations; if zero, never.
    pub iterations: u64,
    /// After the first iteration that ends this much later than the previous snapshot.
    pub interval: Option<Duration>,
    /// The starts of the loops' names; if none, any loop.
    pub targets: Vec<String>,
}

impl Reader<'_> {
    fn filter(&mut self) -> Filter {
        let level = |text: &str| match text {
            "phase" => Some(PHASE_LEVEL),
            _ => text.parse().ok().filter(|level| *level <= HIGHEST_LEVEL),
        };
        Filter {
            silent: !self.has("event"),
            level: self.read("CALI_EVENT_REGION_LEVEL", "phase, or a region level from 0 to 7", level).unwrap_or(0),
            attributes: split_list(self.settings.get("CALI_EVENT_TRIGGER").unwrap_or_default(), ",:"),
            include: self.patterns("CALI_EVENT_INCLUDE_REGIONS"),
            exclude: self.patterns("CALI_EVENT_EXCLUDE_REGIONS"),
            branches: self.patterns("CALI_EVENT_INCLUDE_BRANCHES"),
            adapters: Some(self.shown_adapters()),
            mpi: self.mpi_filter(),
        }
    }

    pub(crate) fn adapters(&self) -> Vec<&'static Adapter> {
        let lists_calls = MPI_LISTS.iter().any(|name| self.settings.get(name).is_some());
        let all = self.services.iter().filter_map(|name| services::find(name)?.adapter);
        all.filter(|adapter| **adapter != MPI || lists_calls).collect()
    }

    /// `cuptitrace` needs CUDA's calls, but only `cupti` shows them.
    fn shown_adapters(&mut self) -> Vec<&'static Adapter> {
        let shows_hip = self.has("roctracer") || self.switch("CALI_ROCPROFILER_ENABLE_API_CALLBACKS", true);
        let mut adapters = self.adapters();
        adapters.retain(|&adapter| (*adapter != CUDA || self.has("cupti")) && (*adapter != ROCM || shows_hip));
        adapters
    }

    /// With neither list, no function is measured.
    fn mpi_filter(&mut self) -> MpiFilter {
        let list = |name| split_list(self.settings.get(name).unwrap_or_default(), ",:").into_iter().map(spelt_as_in_c);
        let [only, except]: [Vec<_>; 2] = MPI_LISTS.map(|name| list(name).collect());
        let takes_all =
            only.iter().any(|name| name.eq_ignore_ascii_case("all")) || only.is_empty() && !except.is_empty();
        let hides_messages = !self.switch("CALI_MPI_MSG_TRACING", false);
        MpiFilter { only: (!takes_all).then_some(only), except, hides_messages }
    }

    fn columns(&mut self) -> Columns {
        let time = self.has("timer") || self.has("timestamp");
        let columns = Columns {
            time,
            plain_sums: false,
            inclusive: time && self.switch("CALI_TIMER_INCLUSIVE_DURATION", false),
            event_info: self.switch("CALI_EVENT_ENABLE_SNAPSHOT_INFO", true),
            ends_are_calls: true,
            iterations: self.has("loop_statistics"),
            threads: self.has("pthread"),
            ..Columns::default()
        };
        crate::gpu::columns(self, columns)
    }

    fn sampling(&mut self) -> (SampleColumns, u64) {
        let names = self.has("symbollookup");
        let columns = SampleColumns {
            function: names && self.switch("CALI_SYMBOLLOOKUP_LOOKUP_FUNCTIONS", true),
            module: (names && self.switch("CALI_SYMBOLLOOKUP_LOOKUP_MODULE", true)).then_some("module#cali.sampler.pc"),
            location: names && self.switch("CALI_SYMBOLLOOKUP_LOOKUP_SOURCELOC", true),
            callpath: names && self.has("callpath"),
        };
        (columns, (1e9 / self.number("CALI_SAMPLER_FREQUENCY").unwrap_or(50.0).clamp(1.0, 1e6)) as u64)
    }

    fn loop_monitor(&mut self) -> LoopMonitor {
        let seconds = self.number("CALI_LOOP_MONITOR_TIME_INTERVAL").filter(|seconds| *seconds > 0.0);
        LoopMonitor {
            iterations: self.number("CALI_LOOP_MONITOR_ITERATION_INTERVAL").unwrap_or(0.0) as u64,
            interval: seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
            targets: self.settings.list("CALI_LOOP_MONITOR_TARGET_LOOPS"),
        }
    }

    fn events(&mut self) -> Option<String> {
        let list = self.settings.get("CALI_PAPI_COUNTERS").filter(|list| !list.trim().is_empty());
        let problem = match list {
            None => "papi: No counters specified: set CALI_PAPI_COUNTERS",
            Some(_) if !self.has("event") => "papi is available only with event",
            Some(list) => return Some(list.into()),
        };
        self.problems.push(problem.into());
        None
    }

    fn check_services(&mut self) {
        for name in &self.services {
            match services::find(name).map(|service| &service.needs) {
                None => self.problems.push(format!("Service \"{name}\" not found{}", services::advice(name))),
                Some(Some(need)) => {
                    self.problems.push(format!("service {name} is not available yet: it needs {need}; the rest runs"));
                }
                Some(None) => {}
            }
        }
    }

    /// A channel needs a source of snapshots, a place to keep them, and an output.
    fn check_chain(&mut self) {
        const STAGES: [&[&str]; 3] =
            [&["event", "sampler", "loop_monitor"], &["aggregate", "trace"], &["recorder", "report", "mpireport"]];
        let present = STAGES.map(|stage| stage.iter().any(|service| self.has(service)));
        if present.contains(&true) && !self.has("validator") {
            for (stage, _) in STAGES.iter().zip(present).filter(|(_, present)| !present) {
                let choices = stage.join(" or ");
                self.problems.push(format!("Config check: add {choices} to {} to get output", services::ENABLE));
            }
        }
    }
}

/// Fortran's programmers write the names of MPI's functions in any letter case.
fn spelt_as_in_c(mut name: String) -> String {
    if let Some((head, tail)) = name.split_at_mut_checked("MPI_S".len()) {
        head.make_ascii_uppercase();
        tail.make_ascii_lowercase();
    }
    name
}

impl Setup {
    /// Whether it has an output for all ranks.
    pub fn reduces(&self) -> bool {
        self.outputs.iter().any(|output| matches!(output.share, Share::AllRanks | Share::OnlyWithMpi))
    }

    /// Reads a plan. What is wrong or unavailable is left out and told in `notices`; `doubts` may be intended.
    pub fn new(plan: Plan, notices: &mut Vec<String>, doubts: &mut Vec<String>) -> Self {
        let Plan { name, settings, metadata, companion, notices: problems, from_recipe } = plan;
        let services = split_list(settings.get(services::ENABLE).unwrap_or_default(), ",:");
        let mut reader = Reader { settings: &settings, services, problems };
        reader.check_services();
        let setup = Self {
            metadata,
            flushes_on_exit: reader.switch("CALI_CHANNEL_FLUSH_ON_EXIT", true),
            writes_on_finalize: reader.switch("CALI_MPIREPORT_WRITE_ON_FINALIZE", true) || reader.has("mpiflush"),
            traces: reader.has("trace"),
            aggregates: reader.has("aggregate"),
            keys: settings.list("CALI_AGGREGATE_KEY"),
            filter: reader.filter(),
            columns: reader.columns(),
            sampling: reader.has("sampler").then(|| reader.sampling()),
            loop_monitor: reader.has("loop_monitor").then(|| reader.loop_monitor()),
            memory: reader.has("memstat"),
            events: reader.has("papi").then(|| reader.events()).flatten(),
            adapters: reader.adapters(),
            hooked: Hooked::read(&mut reader),
            bindings: Binding::all(&mut reader),
            ranked: reader.has("mpi")
                || reader.has("mpireport") && !from_recipe
                || reader.switch("CALI_REPORT_RANK", false),
            flushes_on_finalize: reader.has("mpiflush"),
            mpi_patterns: reader.switch("CALI_MPI_MSG_PATTERN", false),
            validates: reader.has("validator"),
            outputs: Output::all(&mut reader),
            series: Series::read(&mut reader),
            companion: companion.map(|plan| Box::new(Self::new(*plan, notices, doubts))),
            checks_names: !from_recipe,
            name,
        };
        if setup.memory && setup.filter.silent && setup.loop_monitor.is_none() {
            reader.problems.push("memstat is available only with event or loop_monitor".into());
        }
        let checks_chain = reader.switch("CALI_CHANNEL_CONFIG_CHECK", true);
        notices.extend(reader.problems.drain(..).map(|problem| format!("{}: {problem}", setup.name)));
        if checks_chain {
            reader.check_chain();
        }
        doubts.extend(reader.problems.iter().map(|doubt| format!("{}: {doubt}", setup.name)));
        setup
    }
}
