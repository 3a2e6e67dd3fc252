//! Chooses how to sample, and keeps the outside sampler to its schedule.

use std::time::Duration;

use hodo_record::settings::Schedule;
use hodo_sample::Sink;
use hodo_sample::outside::{self, Mode, Sampler};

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

pub struct Scheduled {
    sampler: Sampler,
    schedule: Schedule,
    sampling: bool,
}

impl Scheduled {
    pub fn new(method: Method, schedule: Schedule, stack_bytes: Option<usize>) -> Result<Self, outside::Error> {
        let mode = match method {
            Method::PerfPerCpu => Mode::PerCpu,
            Method::PerfPerThread => Mode::PerThread,
            Method::Automatic | Method::Timer => Mode::Automatic,
        };
        let start_paused = !schedule.delay.is_zero();
        let mut settings = outside::Settings { period: schedule.period, start_paused, mode, ..Default::default() };
        settings.stack_bytes = stack_bytes.unwrap_or(settings.stack_bytes);
        Ok(Self { sampler: Sampler::for_children(&settings)?, schedule, sampling: !start_paused })
    }

    pub fn method(&self) -> &'static str {
        if self.sampler.mode() == Mode::PerThread { "perf_event per thread" } else { "perf_event" }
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
