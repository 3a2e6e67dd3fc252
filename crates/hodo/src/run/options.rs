//! The options of every subcommand that records.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use hodo_counters::split_names;
use hodo_format::adapters::{self, Adapter};
use hodo_record::settings::{self, parse_rate, parse_seconds, parse_switch};

use super::features::lacked_by;
use super::sensors::Watching;
use crate::instrument::Choosing;

#[derive(clap::Args)]
pub struct Recording {
    /// The recording; runs that it holds already stay [default: PROGRAM.hodo]
    #[arg(short, long, value_name = "REC")]
    pub(super) output: Option<PathBuf>,
    /// Keep every visit to a region, not only the long ones
    #[arg(long)]
    pub(super) trace: bool,
    /// Write a Perfetto trace at the end. A relative FILE lies in the recording [default: perfetto-trace-N.proto]
    #[arg(long, value_name = "FILE", require_equals = true)]
    pub(super) perfetto: Option<Option<PathBuf>>,
    #[arg(long, value_name = "A,B", env = settings::WITH, help = adapter_help())]
    pub(super) with: Vec<String>,
    /// Pass the regions on to these, for the tool that the program also runs under: nvtx, roctx, itt
    #[arg(long, value_name = "A,B", env = settings::FORWARD)]
    pub(super) forward: Vec<String>,
    /// Print no report
    #[arg(short, long)]
    pub(super) quiet: bool,
    /// Count these events, such as PAPI_TOT_INS,perf::PAGE-FAULTS; `hodo avail` lists them
    #[arg(long, value_name = "A,B", env = settings::COUNTERS, help_heading = "Counting")]
    pub(super) counters: Vec<String>,
    /// Count only for this. Counting for both takes two hardware counters for each event
    #[arg(long, value_enum, value_name = "WHAT", requires = "counters", help_heading = "Counting")]
    pub(super) count_only: Option<Counted>,
    #[command(flatten)]
    pub(super) watching: Watching,
    /// Take no samples
    #[arg(long, help_heading = "Sampling", conflicts_with_all = ["period", "delay", "sampler", "stack_size"])]
    pub(super) no_sample: bool,
    /// Samples per second of a thread's CPU time [default: 1000; 200 for MPI's ranks]
    #[arg(long = "rate", value_name = "HZ", value_parser = parse_rate, help_heading = "Sampling")]
    pub(super) period: Option<Duration>,
    /// Sample at overflows of this event instead of CPU time, to see which code causes it
    #[arg(long, value_name = "EVENT", conflicts_with_all = ["no_sample", "period"], help_heading = "Sampling")]
    pub(super) sample_on: Option<String>,
    /// The event's counts between two samples [default: 1000003; 101 for faults and switches]
    #[arg(long, value_name = "N", requires = "sample_on", value_parser = clap::value_parser!(u64).range(1..1 << 48), help_heading = "Sampling")]
    pub(super) every: Option<u64>,
    /// Start sampling after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, help_heading = "Sampling")]
    pub(super) delay: Option<Duration>,
    /// Sample for this many seconds; with --pid, watch for so long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, help_heading = "Sampling")]
    pub(super) duration: Option<Duration>,
    /// How to sample
    #[arg(long, value_enum, default_value_t = Sampler::Auto, help_heading = "Sampling")]
    pub(super) sampler: Sampler,
    /// How much of each stack perf_event copies, up to 64K [default: 32K]
    #[arg(long, value_name = "BYTES", value_parser = stack_size, help_heading = "Sampling")]
    pub(super) stack_size: Option<usize>,
    #[command(flatten)]
    pub choosing: Choosing,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Counted {
    /// The whole run: annotations stay as cheap as without counters
    Run,
    /// Each region
    Regions,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Sampler {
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
    let is_offered = |adapter: &&&Adapter| ***adapter != adapters::CALLS && lacked_by(adapter).is_none();
    let lines: String = adapters::ALL.iter().filter(is_offered).map(line).collect();
    format!("Also run these adapters; `no-NAME` turns one off{lines}")
}

fn stack_size(text: &str) -> Result<usize, &'static str> {
    let text = text.trim();
    let (digits, unit) = text.strip_suffix(['K', 'k']).map_or((text, 1), |digits| (digits, 1 << 10));
    let bytes = digits.parse::<usize>().ok().and_then(|count| count.checked_mul(unit));
    bytes.filter(|bytes| (1 << 10..=64 << 10).contains(bytes)).ok_or("it takes 1024 to 65536 bytes, or 1K to 64K")
}

fn variable<T>(name: &str, parse: fn(&str) -> Result<T, &'static str>) -> Result<Option<T>, String> {
    let text = env::var(name).ok().filter(|text| !text.is_empty());
    text.map(|text| parse(&text).map_err(|reason| format!("{name}={text:?}: {reason}"))).transpose()
}

impl Recording {
    pub(super) fn named_adapters(&self) -> impl Iterator<Item = &'static Adapter> {
        self.with.iter().flat_map(|list| list.split(',')).filter_map(|word| Adapter::named(word.trim()))
    }

    pub(super) fn counter_names(&self) -> Vec<String> {
        self.counters.iter().flat_map(|list| split_names(list)).map(Into::into).collect()
    }

    /// Whether an option says how or when to sample.
    pub(super) fn asks_for_samples(&self) -> bool {
        let is_timed = self.period.or(self.delay).or(self.duration).is_some();
        is_timed || self.stack_size.is_some() || self.sample_on.is_some() || !matches!(self.sampler, Sampler::Auto)
    }

    /// Fills in what the options leave open. Inside a run, the variables are its launcher's, not the user's.
    pub(super) fn take_variables(&mut self) -> Result<(), String> {
        if env::var_os(settings::RUN).is_some_and(|run| !run.is_empty()) {
            return Ok(());
        }
        let output = env::var_os(settings::OUTPUT).filter(|path| !path.is_empty());
        self.output = self.output.take().or(output.map(Into::into));
        self.trace |= variable(settings::TRACE, parse_switch)?.unwrap_or(false);
        self.no_sample |= !self.asks_for_samples() && variable(settings::SAMPLE, parse_switch)? == Some(false);
        if !self.no_sample {
            self.period = self.period.or(variable(settings::RATE, parse_rate)?.filter(|_| self.sample_on.is_none()));
            self.delay = self.delay.or(variable(settings::DELAY, parse_seconds)?);
            self.duration = self.duration.or(variable(settings::DURATION, parse_seconds)?);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stack_size_is_bytes() {
        assert_eq!(["1024", "8k", " 64K"].map(stack_size), [Ok(1024), Ok(8192), Ok(65536)]);
        assert!(["64", "65K", "K", "-1K", "18446744073709551615K"].map(stack_size).iter().all(Result::is_err));
    }
}
