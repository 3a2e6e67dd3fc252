//! Starting, reading and stopping.
//!
//! A thread's latest set goes on counting when it is stopped, so that a start and a stop are one read each. It gives
//! the hardware back when that thread opens or starts anything else, and at once if anything else is counting.

use std::ffi::c_int;
use std::os::fd::RawFd;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use hodo_counters::{Kind, Options, Overflow};
use hodo_record::{Shield, settings};

use super::{EventSet, Member, NO_SET, table};
use crate::papi::components::CPU;
use crate::papi::counters::Counters;
use crate::papi::error::{Code, Failure, Result};
use crate::papi::overflow::signal::{self, Timer};
use crate::papi::threads::{self, Thread};
use crate::papi::{high_level, library, rates, system};

pub enum Phase {
    Stopped,
    /// An attached set takes no turn.
    Running {
        _turn: Option<Turn>,
    },
    /// It was running when this process was forked.
    Inherited,
}

/// A thread's right to run one set of a component.
pub struct Turn {
    thread: Arc<Thread>,
    bit: u64,
}

impl Turn {
    fn take(thread: Arc<Thread>, component: usize) -> Result<Self> {
        let bit = 1 << component;
        match thread.running.fetch_or(bit, Relaxed) & bit {
            0 => Ok(Self { thread, bit }),
            _ => Err(Code::IsRunning.because("this thread runs another set of the same component")),
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.thread.running.fetch_and(!self.bit, Relaxed);
    }
}

pub struct Open {
    counters: Counters,
    /// The one that opened the events, and that they count.
    thread: Arc<Thread>,
    is_warm: bool,
    /// Whether threads may have got copies, which no later opening would reach.
    is_handed_down: bool,
    /// Whether hodo's recorder counts events in this process too.
    has_recorder: bool,
    has_triggers: bool,
    sources: Vec<(RawFd, usize)>,
    timer: Option<Timer>,
}

impl Open {
    /// The way to the next overflow stays as far as it has come.
    fn set_running(&mut self, running: bool) -> Result {
        self.timer.as_mut().map_or(Ok(()), |timer| timer.set_running(running))?;
        self.counters.set_enabled(running)
    }

    /// Whether others would have to take turns with it, if it went on counting.
    #[inline]
    fn has_rivals(&self) -> bool {
        self.has_recorder || rates::is_counting() || high_level::is_counting()
    }
}

/// Frees the hardware counters that a stopped set of the calling thread holds.
pub fn release_idle() {
    table::try_with(threads::current().idle.swap(NO_SET, Relaxed), |set| {
        if let (Phase::Stopped, Some(open)) = (&set.phase, &mut set.open) {
            _ = open.counters.set_enabled(false);
        }
    });
}

/// Keeps the polled events' way to their thresholds, when these counts go back to zero.
fn carry_over(members: &mut [Member], counts: &[u64]) {
    for (member, &count) in members.iter_mut().zip(counts).filter(|(member, _)| member.event.kind == Kind::Sum) {
        member.trigger.iter_mut().for_each(|trigger| trigger.subtract(count));
    }
}

fn inherited() -> Failure {
    Code::Lost.because("the set counts the parent of this process; call PAPI_start to count the child")
}

impl EventSet {
    fn open_from(&mut self, first: usize) -> Result<Open> {
        let _shield = Shield::raise();
        release_idle();
        let overflow =
            |(place, period): (usize, u64)| Overflow { event: place - first, period, signal: signal::number() };
        let periods = self.triggers().filter_map(|(place, trigger)| Some((place, trigger.kernel_period()?)));
        let overflows = periods.filter(|&(place, _)| place >= first).map(overflow).collect();
        let (options, thread) = (Options { overflows, ..self.settings.options() }, threads::current());
        let events = self.members[first..].iter().map(|member| member.event.clone()).collect();
        let mut counters = Counters::open(&library::lock().catalog, events, &options)?;
        let (sources, has_triggers) = (counters.overflow_sources(), self.triggers().next().is_some());
        let is_set = |variable| std::env::var_os(variable).is_some_and(|list| !list.is_empty());
        let (is_handed_down, has_recorder) = (options.inherit, is_set(settings::COUNTERS) || is_set(settings::TOTALS));
        Ok(Open { counters, thread, is_warm: false, is_handed_down, has_recorder, has_triggers, sources, timer: None })
    }

    /// Checks that the events from `first` on open. If those are all, they are kept for the start.
    /// A failure leaves open what other threads may have inherited.
    pub(super) fn try_opening(&mut self, first: usize) -> Result {
        self.open.take_if(|open| !open.is_handed_down);
        if !self.members.is_empty() {
            let mut open = self.open_from(first)?;
            open.counters.set_enabled(false)?;
            self.open = (first == 0 && !open.has_triggers).then_some(open);
        }
        Ok(())
    }

    #[cold]
    fn prepare(&mut self, thread: &Arc<Thread>) -> Result {
        let _shield = Shield::raise();
        Code::Invalid.unless(!self.members.is_empty())?;
        if self.component == Some(CPU) {
            // Faults after the opening would count towards an overflow.
            system::image::touch();
        }
        let kept = self.open.take().filter(|open| Arc::ptr_eq(&open.thread, thread));
        let mut open = kept.map_or_else(|| self.open_from(0), Ok)?;
        open.counters.set_enabled(!open.has_triggers)?;
        open.counters.warm_up()?;
        open.is_warm = true;
        if open.has_triggers {
            self.members.iter_mut().flat_map(|member| &mut member.trigger).for_each(|trigger| trigger.restart());
            let is_polled = self.triggers().any(|(_, trigger)| trigger.kernel_period().is_none());
            open.timer = is_polled.then(|| Timer::new(self.handle)).transpose()?;
        }
        self.open = Some(open);
        Ok(())
    }

    #[inline(always)]
    fn count_from_zero(&mut self) -> Result {
        let open = self.open.as_mut().ok_or(Code::Bug)?;
        let started = if open.has_triggers {
            signal::expect(self.handle, !open.sources.is_empty());
            open.counters.restart().and_then(|()| open.set_running(true))
        } else {
            open.counters.set_enabled(true).and_then(|()| open.counters.restart())
        };
        started.inspect_err(|_| self.open = None)
    }

    #[inline(always)]
    pub(super) fn start(&mut self) -> Result {
        let (component, thread) = (self.component()?, threads::current());
        self.must_be_stopped()?;
        let turn = (!self.settings.is_attached()).then(|| Turn::take(thread.clone(), component)).transpose()?;
        if component == CPU && thread.idle.load(Relaxed) != self.handle {
            release_idle();
        }
        let is_ready = self.open.as_ref().is_some_and(|open| open.is_warm && Arc::ptr_eq(&open.thread, &thread));
        if !is_ready || self.count_from_zero().is_err() {
            // The program may have closed the descriptors since they were opened.
            let mut attempt = || self.prepare(&thread).and_then(|()| self.count_from_zero());
            attempt().or_else(|_| attempt())?;
        }
        self.phase = Phase::Running { _turn: turn };
        Ok(())
    }

    #[inline(always)]
    pub(super) fn read(&mut self) -> Result<&[u64]> {
        self.component()?;
        match (&self.phase, &mut self.open) {
            (Phase::Running { .. }, Some(open)) => open.counters.read_for_program(),
            (Phase::Inherited, _) => Err(inherited()),
            _ => Ok(&self.held),
        }
    }

    /// Starts from zero at the instant of the latest read.
    #[inline(always)]
    fn zero(&mut self) {
        let (Phase::Running { .. }, Some(open)) = (&self.phase, &mut self.open) else { return self.held.fill(0) };
        open.counters.zero();
        if open.timer.is_some() {
            carry_over(&mut self.members, open.counters.values());
        }
    }

    #[inline(always)]
    pub(super) fn reset(&mut self) -> Result {
        self.component()?;
        match (&self.phase, &mut self.open) {
            (Phase::Running { .. }, Some(open)) => open.counters.read()?,
            (Phase::Inherited, _) => return self.start(),
            _ => {}
        }
        self.zero();
        Ok(())
    }

    #[inline(always)]
    pub(super) fn accumulate(&mut self, sums: &mut [u64]) -> Result {
        self.read()?;
        let values = match (&self.phase, &self.open) {
            (Phase::Running { .. }, Some(open)) => open.counters.values(),
            _ => &self.held,
        };
        for ((sum, &value), member) in sums.iter_mut().zip(values).zip(&self.members) {
            *sum = match member.event.kind {
                Kind::Real => (f64::from_bits(*sum) + f64::from_bits(value)).to_bits(),
                _ => sum.wrapping_add(value),
            };
        }
        self.zero();
        Ok(())
    }

    /// The set is stopped even if its counts are lost.
    #[inline(always)]
    pub(super) fn stop(&mut self) -> Result<&[u64]> {
        let component = self.component()?;
        let (Phase::Running { .. }, Some(open)) = (&self.phase, &mut self.open) else {
            let was_inherited = matches!(std::mem::replace(&mut self.phase, Phase::Stopped), Phase::Inherited);
            return Err(if was_inherited { inherited() } else { Code::NotRunning.into() });
        };
        let paused = if open.has_triggers { open.set_running(false) } else { Ok(()) };
        let read =
            paused.and_then(|()| open.counters.read_for_program()).map(|values| self.held.copy_from_slice(values));
        self.phase = Phase::Stopped;
        if read.is_err() {
            let _shield = Shield::raise();
            self.open = None;
        } else if open.has_triggers {
            carry_over(&mut self.members, &self.held);
        } else if component == CPU && self.settings.is_own() && !open.has_rivals() {
            open.thread.idle.store(self.handle, Relaxed);
        } else {
            open.counters.set_enabled(false)?;
        }
        read.map(|()| &self.held[..])
    }

    pub(super) fn write(&mut self, values: &[u64]) -> Result {
        self.component()?;
        self.must_be_stopped().map_err(|_| Code::Unsupported.because("hodo writes to no counter or device"))?;
        self.held.copy_from_slice(values);
        Ok(())
    }

    /// Closes this process's copies of the counters without a word to the kernel, which would stop the parent's.
    pub(super) fn leave_to_parent(&mut self) {
        // A child has no timers, and would soon use their numbers again.
        std::mem::forget(self.open.take().and_then(|open| open.timer));
        if self.must_be_stopped().is_err() {
            self.phase = Phase::Inherited;
            self.held.fill(0);
        }
    }

    /// Pauses or resumes a running set around the work that an overflow causes. A failure shows at the next read.
    pub fn set_paused(&mut self, paused: bool) {
        if let (Phase::Running { .. }, Some(open)) = (&self.phase, &mut self.open) {
            _ = open.set_running(!paused);
        }
    }

    /// The place of the event behind an overflow signal's descriptor, while the set runs.
    pub fn source(&self, descriptor: c_int) -> Option<usize> {
        let (Phase::Running { .. }, Some(open)) = (&self.phase, &self.open) else { return None };
        open.sources.iter().find(|&&(own, _)| own == descriptor).map(|&(_, place)| place)
    }

    /// Reads for the timer. Returns one bit for each event that has passed its threshold.
    pub fn poll(&mut self) -> Result<u64> {
        let (Phase::Running { .. }, Some(open @ Open { timer: Some(_), .. })) = (&self.phase, &mut self.open) else {
            return Ok(0);
        };
        open.counters.read()?;
        let triggers = self.members.iter_mut().map(|member| &mut member.trigger).zip(open.counters.values());
        let passed = triggers.map(|(trigger, &count)| trigger.as_mut().is_some_and(|trigger| trigger.passes(count)));
        Ok(passed.enumerate().filter(|&(_, passed)| passed).map(|(place, _)| 1 << place).sum())
    }
}
