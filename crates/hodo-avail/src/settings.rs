//! The environment variables that hodo reads.

use std::env;

use hodo_text::did_you_mean;
use serde::Serialize;

/// Name, default and meaning.
const KNOWN: &[(&str, Option<&str>, &str)] = &[
    ("HODO_OUTPUT", None, "The recording that a linked program writes"),
    ("HODO_COUNTERS", None, "The events that it counts for each region, with commas between them"),
    ("HODO_WITH", None, "What it measures without annotations, such as io,malloc,no-mpi"),
    ("HODO_FORWARD", None, "Where it passes its regions on to: nvtx, roctx or itt, with commas between them"),
    ("HODO_INSTRUMENT", None, "A pattern for the functions whose calls it counts and times"),
    ("HODO_INSTRUMENT_SWEEP", None, "default or all: the same for its larger functions, or for all of them"),
    ("HODO_INSTRUMENT_NAMES", None, "The same for these functions, one on each line"),
    ("HODO_INSTRUMENT_MODULE", None, "The same for the functions of matching modules"),
    ("HODO_INSTRUMENT_ONLY_IN", None, "A pattern for the only modules to instrument"),
    ("HODO_INSTRUMENT_EXCLUDE", None, "A pattern for functions to leave alone"),
    ("HODO_INSTRUMENT_EXCLUDE_MODULE", None, "A pattern for modules to leave alone"),
    ("HODO_INSTRUMENT_MIN_SIZE", None, "The bytes that a function needs, unless it is asked for by name"),
    ("HODO_TRACE", Some("off"), "Whether it keeps every visit of a region"),
    ("HODO_SAMPLE", Some("on"), "Whether it samples its stacks"),
    ("HODO_SAMPLE_RATE", Some("1000"), "Samples per second of CPU time"),
    ("HODO_SAMPLE_DELAY", Some("0"), "Seconds before sampling starts"),
    ("HODO_SAMPLE_DURATION", None, "Seconds after which sampling stops"),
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
    let names = || KNOWN.iter().map(|&(name, ..)| name);
    let mut strangers: Vec<_> = env::vars_os().filter_map(|(name, _)| name.into_string().ok()).collect();
    strangers.retain(|name| name.to_uppercase().starts_with("HODO_") && names().all(|known| known != name));
    strangers.sort();
    let stranger = |name: &String| setting(name, None, format!("hodo does not read it{}", did_you_mean(name, names())));
    let known = KNOWN.iter().map(|&(name, default, description)| setting(name, default, description.into()));
    known.chain(strangers.iter().map(stranger)).collect()
}
