//! The environment variables that hodo reads.

use std::env;

use hodo_text::did_you_mean;
use serde::Serialize;

/// The name, default and meaning of each environment variable that hodo reads.
pub const VARIABLES: &[(&str, Option<&str>, &str)] = &[
    ("HODO_OUTPUT", None, "The recording, as for -o. It makes a linked program record without `hodo run`"),
    ("HODO_COUNTERS", None, "Events to count, as for --counters"),
    ("HODO_WITH", None, "Adapters to turn on or off, as for --with"),
    ("HODO_FORWARD", None, "Tools to pass regions on to, as for --forward. It needs no recording"),
    ("HODO_TRACE", Some("off"), "Whether to keep every visit to a region, as for --trace"),
    ("HODO_SAMPLE", Some("on"), "Whether to take samples; off is --no-sample"),
    ("HODO_SAMPLE_RATE", Some("1000"), "Samples per second of CPU time, as for --rate"),
    ("HODO_SAMPLE_DELAY", Some("0"), "Seconds before sampling starts, as for --delay"),
    ("HODO_SAMPLE_DURATION", None, "Seconds to sample for, as for --duration"),
    ("HODO_INSTRUMENT", None, "Patterns for functions to count and time, one on each line, as for --instrument"),
    ("HODO_INSTRUMENT_SWEEP", None, "default or all, as for --instrument-default and --instrument-all"),
    ("HODO_INSTRUMENT_NAMES", None, "Whole names of functions to instrument, one on each line"),
    ("HODO_INSTRUMENT_MODULE", None, "Patterns for modules to instrument, as for --instrument-module"),
    ("HODO_INSTRUMENT_ONLY_IN", None, "Patterns for the only modules to instrument, as for --instrument-only-in"),
    ("HODO_INSTRUMENT_EXCLUDE", None, "Patterns for functions to leave alone, as for --instrument-exclude"),
    ("HODO_INSTRUMENT_EXCLUDE_MODULE", None, "Patterns for modules to leave alone, as for --instrument-exclude-module"),
    ("HODO_INSTRUMENT_MIN_SIZE", None, "The bytes that a function needs, as for --instrument-min-size"),
    ("HODO_WAIT", Some("30"), "Seconds that rank 0's report waits for ranks that still run"),
    ("HODO_STAGE", None, "A node-local directory in which to write a recording before it is copied, or off"),
    ("HODO_LIBRARY", None, "The path of libhodo.so.1, for Rust and Python programs"),
    ("HODO_LIBOMP", None, "The path of LLVM's OpenMP runtime, for --with libomp"),
    ("HODO_LIBPFM", None, "The path or prefix of libpfm4, which adds the vendors' event names"),
    ("HODO_CUPTI", None, "The path or prefix of the CUPTI that traces CUDA, unless the program has loaded one"),
    ("HODO_ROCTX", None, "The path or prefix of the ROCTx library that regions are passed on to"),
    ("HODO_MPI_LIBRARY", None, "The MPI library that mpi-caliquery loads"),
    ("HODO_SYSROOT", Some("/"), "The directory in which components look for proc, sys and dev"),
    ("HODO_RUN", None, "Set by `hodo run`: the id of the run"),
    ("HODO_LAUNCHER", None, "Set by `hodo run`: which process it is"),
    ("HODO_STAGED", None, "Set by `hodo run`: its stage"),
    ("HODO_START", None, "Set by `hodo run`: when the run started"),
    ("HODO_COUNTER_TOTALS", None, "Set by `hodo run`: the events that each process totals itself"),
];

#[derive(Serialize)]
pub struct Setting {
    pub name: String,
    pub default: Option<&'static str>,
    pub value: Option<String>,
    pub description: String,
}

/// All that hodo reads, then those that are set and only look like its own.
pub fn all() -> Vec<Setting> {
    let setting = |name: &str, default, description| {
        let value = env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into());
        Setting { name: name.into(), default, value, description }
    };
    let names = || VARIABLES.iter().map(|&(name, ..)| name);
    let mut strangers: Vec<_> = env::vars_os().filter_map(|(name, _)| name.into_string().ok()).collect();
    strangers.retain(|name| name.to_uppercase().starts_with("HODO_") && names().all(|known| known != name));
    strangers.sort();
    let stranger = |name: &String| setting(name, None, format!("hodo does not read it{}", did_you_mean(name, names())));
    let known = VARIABLES.iter().map(|&(name, default, description)| setting(name, default, description.into()));
    known.chain(strangers.iter().map(stranger)).collect()
}
