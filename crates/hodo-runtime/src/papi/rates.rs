//! The rate calls. The first starts counting, and each later one covers the time since the one before.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::c_int;
use std::mem::ManuallyDrop;

use super::counters::Counters;
use super::entry::call;
use super::error::{Code, Result};
use super::events::preset_code;
use super::pointers::{Out, required};
use super::{clocks, high_level, library, sets};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rate {
    PerMicrosecond(c_int),
    InstructionsPerCycle,
    PerCycle(c_int),
}

struct Running {
    rate: Rate,
    counters: Counters,
    real_ns: u64,
    cpu_ns: u64,
}

#[derive(Default)]
struct Interval {
    real_ns: u64,
    cpu_ns: u64,
    events: u64,
    cycles: u64,
    /// Zero where the machine does not count them, as in PAPI.
    reference_cycles: u64,
}

thread_local! {
    static RUNNING: ManuallyDrop<RefCell<Option<Running>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

/// Whether the calling thread has counters for a rate.
#[inline]
pub fn is_counting() -> bool {
    RUNNING.with(|running| running.borrow().is_some())
}

/// Returns whether a rate was being measured.
pub fn stop_this_thread() -> bool {
    RUNNING.with(|running| running.take().is_some())
}

impl Running {
    fn start(rate: Rate) -> Result<Self> {
        high_level::stop_this_thread();
        sets::release_idle();
        let library = library::initialised_now();
        let preset = |name| preset_code(name).ok_or(Code::Bug);
        let mut codes = match rate {
            Rate::PerMicrosecond(code) => vec![code],
            Rate::InstructionsPerCycle | Rate::PerCycle(0) => vec![preset("PAPI_TOT_INS")?, preset("PAPI_TOT_CYC")?],
            Rate::PerCycle(code) => vec![code, preset("PAPI_TOT_CYC")?],
        };
        if matches!(rate, Rate::PerCycle(_)) {
            codes.extend(Some(preset("PAPI_REF_CYC")?).filter(|&code| library.available(code).is_ok()));
        }
        let events = codes.into_iter().map(|code| library.event(code)).collect::<Result<_>>()?;
        let mut counters = Counters::open(&library.catalog, events, &library.default_options())?;
        counters.warm_up()?;
        let (real_ns, cpu_ns) = (clocks::real_nsec(), clocks::virt_nsec());
        counters.restart().map(|()| Self { rate, counters, real_ns, cpu_ns })
    }

    fn next(&mut self) -> Result<Interval> {
        let values = self.counters.read_for_program()?;
        let [events, cycles, reference_cycles] = std::array::from_fn(|index| values.get(index).copied().unwrap_or(0));
        self.counters.zero();
        let since = |latest: &mut u64, now| now - std::mem::replace(latest, now);
        let (real_ns, cpu_ns) =
            (since(&mut self.real_ns, clocks::real_nsec()), since(&mut self.cpu_ns, clocks::virt_nsec()));
        Ok(Interval { real_ns, cpu_ns, events, cycles, reference_cycles })
    }
}

/// Stores what all the calls give, and returns the rest.
fn measure(rate: Rate, real_s: Out<f32>, cpu_s: Out<f32>, events: Out<u64>, ratio: Out<f32>) -> Result<Interval> {
    let (real_s, cpu_s, events, ratio) = (required(real_s)?, required(cpu_s)?, required(events)?, required(ratio)?);
    let interval = RUNNING.with(|running| match &mut *running.borrow_mut() {
        Some(running) if running.rate == rate => running.next(),
        running => {
            *running = None;
            *running = Some(Running::start(rate)?);
            Ok(Interval::default())
        }
    })?;
    let divisor =
        if let Rate::PerMicrosecond(_) = rate { interval.cpu_ns as f64 / 1e3 } else { interval.cycles as f64 };
    real_s.write(interval.real_ns as f32 / 1e9);
    cpu_s.write(interval.cpu_ns as f32 / 1e9);
    events.write(interval.events);
    ratio.write(if divisor > 0.0 { (interval.events as f64 / divisor) as f32 } else { 0.0 });
    Ok(interval)
}

fn one_of(names: [&str; 3], code: c_int) -> Result<Rate> {
    match names.map(preset_code).contains(&Some(code)) {
        true => Ok(Rate::PerMicrosecond(code)),
        false => Err(Code::NoEvent.because(format!("this call takes one of {}", names.join(", ")))),
    }
}

#[unsafe(export_name = "hodo_PAPI_flops_rate")]
pub extern "C" fn flops_rate(code: c_int, real_s: Out<f32>, cpu_s: Out<f32>, count: Out<u64>, rate: Out<f32>) -> c_int {
    call(|| measure(one_of(["PAPI_FP_OPS", "PAPI_SP_OPS", "PAPI_DP_OPS"], code)?, real_s, cpu_s, count, rate).map(drop))
}

#[unsafe(export_name = "hodo_PAPI_flips_rate")]
pub extern "C" fn flips_rate(code: c_int, real_s: Out<f32>, cpu_s: Out<f32>, count: Out<u64>, rate: Out<f32>) -> c_int {
    call(|| measure(one_of(["PAPI_FP_INS", "PAPI_VEC_SP", "PAPI_VEC_DP"], code)?, real_s, cpu_s, count, rate).map(drop))
}

#[unsafe(export_name = "hodo_PAPI_ipc")]
pub extern "C" fn ipc(real_s: Out<f32>, cpu_s: Out<f32>, count: Out<u64>, rate: Out<f32>) -> c_int {
    call(|| measure(Rate::InstructionsPerCycle, real_s, cpu_s, count, rate).map(drop))
}

#[unsafe(export_name = "hodo_PAPI_epc")]
pub extern "C" fn epc(
    code: c_int,
    real_s: Out<f32>,
    cpu_s: Out<f32>,
    reference_cycles: Out<u64>,
    cycles: Out<u64>,
    count: Out<u64>,
    rate: Out<f32>,
) -> c_int {
    call(|| {
        let (reference_cycles, cycles) = (required(reference_cycles)?, required(cycles)?);
        let interval = measure(Rate::PerCycle(code), real_s, cpu_s, count, rate)?;
        reference_cycles.write(interval.reference_cycles);
        cycles.write(interval.cycles);
        Ok(())
    })
}

#[unsafe(export_name = "hodo_PAPI_rate_stop")]
pub extern "C" fn rate_stop() -> c_int {
    call(|| Code::NoEvent.unless(stop_this_thread()))
}
