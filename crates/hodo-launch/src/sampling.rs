//! Chooses how to sample, and keeps the outside sampler to its schedule.

use std::time::Duration;

use hodo_counters::Sysroot;
use hodo_format::record::Record;
use hodo_record::settings::Schedule;
use hodo_sample::Sink;
use hodo_sample::outside::{self, Mode, Sampler, Trigger};

use crate::Error;

/// How to take samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Through perf_event if it is allowed, else with timers.
    Automatic,
    /// Through perf_event, with one event per CPU.
    PerfPerCpu,
    /// Through perf_event, with one event per thread.
    PerfPerThread,
    /// With CPU timers inside the program.
    Timer,
}

/// The longest that a sample may wait: the threads' rings must still remember its region.
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// An event to sample on, instead of CPU time.
#[derive(Clone, Debug)]
pub struct SampledEvent {
    /// Its name.
    pub name: String,
    /// The counts between two samples, if not the default.
    pub period: Option<u64>,
}

/// Primes, so that samples do not keep step with a loop.
const HARDWARE_PERIOD: u64 = 1_000_003;
const SOFTWARE_PERIOD: u64 = 101;
/// The software events up to this one count nanoseconds.
const SOFTWARE_CLOCKS: u64 = 1;
const SHORTEST_CLOCK_PERIOD: u64 = 10_000;
/// Events come in bursts, so their buffers are sized and read as for this period.
const BURST_PERIOD: Duration = Duration::from_micros(50);

impl SampledEvent {
    /// Its whole name, and how to sample on it.
    fn resolve(&self) -> Result<(String, Trigger), hodo_counters::Error> {
        let (name, events) = hodo_counters::trigger(&Sysroot::from_environment(), &self.name)?;
        let is_rare =
            events.iter().all(|event| event.kind == hodo_perf::kind::SOFTWARE && event.config > SOFTWARE_CLOCKS);
        let period = self.period.unwrap_or(if is_rare { SOFTWARE_PERIOD } else { HARDWARE_PERIOD });
        if !is_rare && events[0].kind == hodo_perf::kind::SOFTWARE && period < SHORTEST_CLOCK_PERIOD {
            let cause = format!("{name} cannot be sampled more often than every {SHORTEST_CLOCK_PERIOD} ns");
            return Err(hodo_counters::Error::new(hodo_counters::ErrorKind::Unsupported, cause));
        }
        Ok((name, Trigger { events: events.leak(), period }))
    }
}

pub struct Scheduled {
    sampler: Sampler,
    schedule: Schedule,
    sampling: bool,
}

/// Whom to sample.
#[derive(Clone, Copy)]
pub enum Subject {
    /// The programs that this thread starts.
    Children { method: Method, shares_node: bool },
    /// A process that runs already.
    Process(u32),
}

impl Scheduled {
    /// Adds to `records` what the report should say about it.
    pub fn new(
        subject: Subject,
        schedule: Schedule,
        (stack_bytes, event): (Option<usize>, Option<&SampledEvent>),
        records: &mut Vec<Record>,
    ) -> Result<Self, Error> {
        let (name, trigger) = event.map(SampledEvent::resolve).transpose()?.unzip();
        let start_paused = !schedule.delay.is_zero();
        let period = if trigger.is_some() { BURST_PERIOD } else { schedule.period };
        let mut settings = outside::Settings { period, start_paused, trigger, ..Default::default() };
        settings.stack_bytes = stack_bytes.unwrap_or(settings.stack_bytes);
        let sampler = match subject {
            Subject::Process(pid) => Sampler::for_process(pid, &settings),
            Subject::Children { method, shares_node } => {
                settings.mode = match method {
                    Method::PerfPerCpu => Mode::PerCpu,
                    Method::PerfPerThread => Mode::PerThread,
                    // Every rank would take a ring for each CPU, and ranks bind themselves anew.
                    Method::Automatic if shares_node => Mode::PerThread,
                    Method::Automatic | Method::Timer => Mode::Automatic,
                };
                Sampler::for_children(&settings)
            }
        };
        let sampler = sampler.map_err(Error::Sampler)?;
        let method = if sampler.mode() == Mode::PerThread { "perf_event per thread" } else { "perf_event" };
        let period = trigger.map_or(period, |trigger| Duration::from_nanos(trigger.period));
        records.push(Schedule { period, ..schedule }.describe(method));
        records.extend(name.map(Record::SampledEvent));
        Ok(Self { sampler, schedule, sampling: !start_paused })
    }

    /// Delivers the samples up to `elapsed` after the start. Returns how soon it must be called again.
    pub fn step(&mut self, elapsed: Duration, sink: &mut dyn Sink) -> Duration {
        let Schedule { delay, duration, .. } = self.schedule;
        let window = delay..duration.map_or(Duration::MAX, |duration| delay + duration);
        match (std::mem::replace(&mut self.sampling, window.contains(&elapsed)), self.sampling) {
            (false, true) => self.sampler.resume(),
            (true, false) => self.sampler.pause(),
            _ => {}
        }
        self.sampler.drain(sink);
        let next_change =
            [window.start, window.end].into_iter().find(|&change| change > elapsed).unwrap_or(Duration::MAX);
        self.sampler.longest_pause().min(LONGEST_PAUSE).min(next_change - elapsed)
    }

    pub fn finish(self, sink: &mut dyn Sink) {
        self.sampler.finish(sink);
    }
}
