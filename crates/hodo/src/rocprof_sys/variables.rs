//! Every `ROCPROFSYS_` variable, and what it stands for.

use self::Means::*;

pub const PREFIX: &str = "ROCPROFSYS_";

pub const GPU: &str = "of ROCm, hodo traces HIP's calls, kernels, copies and ROCTx's ranges";
pub const EVERY_THREAD: &str = "hodo samples every thread; `hodo report --thread` picks some";
pub const NO_BUFFER: &str = "events go straight to the recording, so no buffer fills";
pub const ONE_RECORDING: &str = "hodo writes one recording, which `hodo report` and `hodo export` convert";
const WHOLE_RUN: &str = "hodo records regions for the whole run; `hodo export --from --to` cuts a window afterwards";
const USAGE: &str = "hodo always records the program's use of resources, at its own pace";
const VIEW: &str = "`hodo report` chooses the view afterwards";

#[derive(Clone, Copy)]
pub enum Means {
    /// A switch that the translation reads, and which means this.
    Switch(&'static str),
    /// The same for a value.
    Text(&'static str),
    /// Its value is that of this option, if samples are taken.
    Sampling(&'static str),
    /// Switches this adapter of `--with`.
    Adapter(&'static str),
    /// hodo does it always, for this reason.
    Always(&'static str),
    /// hodo never does it, for this reason. Switching it off asks for nothing.
    Lacks(&'static str),
}

/// Names without the prefix, where a `*` stands for any ending. The first row that has a name counts.
pub const ALL: &[(&str, Means)] = &[
    ("CONFIG_FILE", Text("the files of variables; by default ~/.rocprof-sys.cfg")),
    ("SUPPRESS_CONFIG", Switch("read no such file")),
    ("OUTPUT_PATH", Text("--output")),
    ("OUTPUT_PREFIX", Text("a directory in --output")),
    ("VERBOSE", Text("above 0, print hodo's command line")),
    ("DEBUG", Switch("print hodo's command line")),
    ("MONOCHROME", Switch("NO_COLOR")),
    ("TRACE", Switch("--trace --perfetto; on unless a profile is asked for")),
    ("PERFETTO_FILE", Text("the file of --perfetto")),
    ("PROFILE FLAT_PROFILE", Switch("no --trace, unless that is asked for too")),
    ("USE_SAMPLING SAMPLING_CPUTIME", Switch("take samples; otherwise --no-sample")),
    ("SAMPLING_REALTIME", Switch("take samples, but by CPU time")),
    ("SAMPLING_OVERFLOW", Switch("--sample-on")),
    ("SAMPLING_OVERFLOW_EVENT", Text("the event of --sample-on")),
    ("SAMPLING_OVERFLOW_FREQ", Text("--every")),
    ("SAMPLING_FREQ", Sampling("--rate")),
    ("SAMPLING_DELAY", Sampling("--delay")),
    ("SAMPLING_DURATION", Sampling("--duration")),
    ("PAPI_EVENTS", Text("--counters")),
    ("USE_MPIP", Adapter("mpi")),
    ("USE_OMPT", Adapter("openmp")),
    ("USE_KOKKOSP", Adapter("kokkos")),
    ("USE_ROCM USE_ROCTRACER", Adapter("rocm")),
    ("USE_ROCTX", Adapter("roctx")),
    ("ROCM_DOMAINS", Text("--with no-rocm or no-roctx, if it lists nothing of theirs")),
    ("ROCM_EVENTS GPU_PERF_COUNTERS", Text("--counters, each after rocm:::")),
    ("USE_ROCPROFILER", Switch("off leaves out the GPU's counters")),
    ("ROCTRACER_HIP_API ROCTRACER_HIP_ACTIVITY", Always("HIP's calls and their work are traced together")),
    ("TRACE_THREAD_LOCKS TRACE_THREAD_RW_LOCKS TRACE_THREAD_SPIN_LOCKS", Adapter("pthread")),
    ("TRACE_THREAD_BARRIERS TRACE_THREAD_JOIN", Adapter("pthread")),
    ("USE_PROCESS_SAMPLING", Always(USAGE)),
    ("SAMPLING_INCLUDE_INLINES", Always("stacks always have their inlined calls")),
    ("ENABLED", Always("start the program by itself to measure nothing")),
    ("COLLAPSE_THREADS COLLAPSE_PROCESSES PERFETTO_COMBINE_TRACES", Always(VIEW)),
    ("TIMELINE_PROFILE MAX_DEPTH PRECISION WIDTH SCIENTIFIC TIMING_* MEMORY_*", Lacks(VIEW)),
    ("TRACE_DELAY TRACE_DURATION TRACE_PERIODS TRACE_PERIOD_CLOCK_ID", Lacks(WHOLE_RUN)),
    ("ENABLE_CATEGORIES DISABLE_CATEGORIES SELECTED_REGIONS", Lacks("`hodo report --region` filters afterwards")),
    ("SAMPLING_TIDS SAMPLING_CPUTIME_TIDS SAMPLING_REALTIME_TIDS SAMPLING_OVERFLOW_TIDS", Lacks(EVERY_THREAD)),
    ("SAMPLING_CPUTIME_SIGNAL SAMPLING_REALTIME_SIGNAL SAMPLING_OVERFLOW_SIGNAL", Lacks("hodo samples from outside")),
    ("SAMPLING_CPUS CPU_FREQ_ENABLED", Lacks("hodo does not record the frequencies of CPUs")),
    ("PROCESS_SAMPLING_*", Lacks(USAGE)),
    ("TIMEMORY_COMPONENTS", Lacks("regions have calls and wall time, and ROCPROFSYS_PAPI_EVENTS adds counters")),
    ("PERFETTO_BUFFER_SIZE_KB PERFETTO_FILL_POLICY PERFETTO_SHMEM_SIZE_HINT_KB", Lacks(NO_BUFFER)),
    ("TMPDIR USE_TEMPORARY_FILES", Lacks(NO_BUFFER)),
    (
        "PERFETTO_* OUTPUT_FILE USE_ROCPD TEXT_OUTPUT JSON_OUTPUT TREE_OUTPUT COUT_OUTPUT FILE_OUTPUT",
        Lacks(ONE_RECORDING),
    ),
    ("TIME_OUTPUT TIME_FORMAT USE_PID", Lacks("one recording holds every run and process, and overwrites none")),
    ("USE_CAUSAL CAUSAL_*", Lacks("hodo does no causal profiling")),
    ("USE_CODE_COVERAGE", Lacks("hodo does not record coverage")),
    ("USE_ROCM_SMI USE_AMD_SMI", Switch("timelines of the GPUs' sensors; otherwise --gpus none")),
    ("SAMPLING_GPUS", Text("--gpus")),
    ("AMD_SMI_METRICS ROCM_SMI_METRICS", Text("--gpu-sensors")),
    ("AMD_SMI_*", Lacks("hodo reads the GPUs' sensors at its own pace")),
    ("USE_RCCLP ROCTRACER_* ROCM_*", Lacks(GPU)),
];

/// Other names of a variable.
const SYNONYMS: [(&str, &str); 7] = [
    ("USE_PERFETTO", "TRACE"),
    ("USE_TIMEMORY", "PROFILE"),
    ("USE_THREAD_SAMPLING", "USE_PROCESS_SAMPLING"),
    ("SAMPLING_CPUTIME_FREQ", "SAMPLING_FREQ"),
    ("SAMPLING_REALTIME_FREQ", "SAMPLING_FREQ"),
    ("SAMPLING_CPUTIME_DELAY", "SAMPLING_DELAY"),
    ("SAMPLING_REALTIME_DELAY", "SAMPLING_DELAY"),
];

/// The words of `-I`, `-E` and `--parallel`, each with its variable.
pub const BACKENDS: [(&str, &str); 11] = [
    ("mpip mpi", "USE_MPIP"),
    ("ompt openmp", "USE_OMPT"),
    ("kokkosp kokkos", "USE_KOKKOSP"),
    ("rcclp rccl", "USE_RCCLP"),
    ("mutex-locks", "TRACE_THREAD_LOCKS"),
    ("rw-locks", "TRACE_THREAD_RW_LOCKS"),
    ("spin-locks", "TRACE_THREAD_SPIN_LOCKS"),
    ("rocm-smi amd-smi", "USE_ROCM_SMI"),
    ("roctracer rocm", "USE_ROCTRACER"),
    ("rocprofiler", "USE_ROCPROFILER"),
    ("roctx", "USE_ROCTX"),
];

pub fn synonym_of(name: &str) -> Option<&'static str> {
    SYNONYMS.iter().find(|(other, _)| *other == name).map(|&(_, usual)| usual)
}

pub fn each() -> impl Iterator<Item = (&'static str, Means)> {
    ALL.iter().flat_map(|&(names, means)| names.split(' ').map(move |name| (name, means)))
}

pub fn find(name: &str) -> Option<Means> {
    let covers = |known: &str| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start));
    each().find(|(known, _)| covers(known)).map(|(_, means)| means)
}

impl Means {
    pub fn describe(self) -> String {
        match self {
            Switch(meaning) | Text(meaning) | Sampling(meaning) => meaning.into(),
            Adapter(name) => format!("--with {name}"),
            Always(_) => "always on".into(),
            Lacks(reason) => format!("no equivalent: {reason}"),
        }
    }

    pub fn is_available(self) -> bool {
        !matches!(self, Lacks(_))
    }
}
