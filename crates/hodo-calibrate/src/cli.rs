//! The arguments of `hodo calibrate` and `cat_collect`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, ValueEnum, value_parser};

use crate::suites::Suite;

/// Shows what events count, by running kernels with known counts. With no event, checks this machine's presets.
#[derive(Debug, clap::Args)]
#[command(group = ArgGroup::new("chosen").multiple(true), args_override_self = true)]
#[command(after_help = "One dash will do for any flag, as in: -in events.txt -out results -branch -dcr")]
pub struct Args {
    /// Events to identify
    #[arg(value_name = "EVENT", group = "chosen")]
    pub(crate) events: Vec<String>,
    /// Take events from a file. A line holds an event and how many of its qualifiers to combine
    #[arg(long = "in", value_name = "FILE", group = "chosen")]
    pub(crate) list: Option<PathBuf>,
    /// Take all of the CPU's events, with every combination of N qualifiers
    #[arg(short = 'k', long, value_name = "N", group = "chosen", conflicts_with = "list")]
    pub(crate) qualifiers: Option<usize>,
    /// Write a file for each event and suite into this directory
    #[arg(short, long = "output", visible_alias = "out", value_name = "DIR", requires = "chosen")]
    pub(crate) out: Option<PathBuf>,
    /// Cache sizes and the shape of the sweep [default: .cat_cfg]
    #[arg(long, value_name = "FILE")]
    pub(crate) conf: Option<PathBuf>,
    /// Run each data-cache measurement N times, and keep the least
    #[arg(short = 'n', long = "repeat", value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=1000))]
    pub(crate) runs: u32,
    /// Threads for the data-cache kernels [default: OMP_NUM_THREADS, else 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MOST_THREADS.into()))]
    pub(crate) threads: Option<u16>,
    /// Shorten the kernels, and skip the latency sweep
    #[arg(long)]
    pub(crate) quick: bool,
    /// Print the architecture and each file as it is written; list unavailable presets too
    #[arg(short, long)]
    pub(crate) verbose: bool,
    /// Print the architecture and its extensions, and stop
    #[arg(long, conflicts_with = "chosen")]
    pub(crate) arch: bool,
    /// The form of the output
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(crate) format: Format,
    #[command(flatten)]
    pub(crate) suites: SuiteFlags,
}

pub const MOST_THREADS: u16 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Suites, for --output")]
#[group(requires = "out")]
pub struct SuiteFlags {
    /// Branches (the default)
    #[arg(long)]
    branch: bool,
    /// Data-cache reads
    #[arg(long)]
    dcr: bool,
    /// Data-cache writes
    #[arg(long)]
    dcw: bool,
    /// Scalar linear algebra
    #[arg(long)]
    flops: bool,
    /// Instruction caches
    #[arg(long)]
    ic: bool,
    /// Floating-point instructions of each precision and width
    #[arg(long)]
    vec: bool,
    /// Loads, stores and arithmetic, one kind at a time
    #[arg(long)]
    instr: bool,
}

impl SuiteFlags {
    pub fn chosen(&self) -> Vec<Suite> {
        let flags = [
            (self.branch, Suite::Branch),
            (self.dcr, Suite::DataReads),
            (self.dcw, Suite::DataWrites),
            (self.flops, Suite::Flops),
            (self.ic, Suite::InstructionCache),
            (self.vec, Suite::Vector),
            (self.instr, Suite::Instructions),
        ];
        let chosen: Vec<_> = flags.into_iter().filter_map(|(is_set, suite)| is_set.then_some(suite)).collect();
        if chosen.is_empty() { vec![Suite::Branch] } else { chosen }
    }
}

/// Turns CAT's `-branch` into `--branch`, up to a `--`.
pub fn with_double_dashes(arguments: impl IntoIterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let mut has_ended = false;
    arguments.into_iter().map(move |argument| {
        has_ended |= argument == "--";
        let name = argument.as_encoded_bytes().split(|&byte| byte == b'=').next().unwrap_or_default();
        let is_word =
            name.strip_prefix(b"-").is_some_and(|word| word.len() > 1 && word.iter().all(u8::is_ascii_lowercase));
        if is_word && !has_ended { ["-".into(), argument].into_iter().collect() } else { argument }
    })
}
