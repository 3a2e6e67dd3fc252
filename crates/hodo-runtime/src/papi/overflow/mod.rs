//! Acting each time that an event has counted so much.
#![allow(unsafe_code)]

mod profile;
pub mod signal;

use std::ffi::{c_int, c_void};

use profile::Profile;
use signal::Cause;

use super::components::CPU;
use super::entry::{call, call_for};
use super::error::{Code, Result};
use super::pointers::{Array, required};
use super::sets::{EventSet, table};

/// Asks for a timer that looks at the count, rather than a signal from the counter.
const FORCE_SOFTWARE: c_int = 0x40;

type Handler = extern "C" fn(set: c_int, address: usize, vector: u64, context: *mut c_void);

pub struct Trigger {
    threshold: u64,
    is_polled: bool,
    /// For a polled event, the count at which it next acts.
    due: i64,
    /// How far past that count it was found.
    excess: u64,
    action: Action,
}

enum Action {
    Call(Handler),
    Tally(Profile),
}

impl Trigger {
    pub fn is_profile(&self) -> bool {
        matches!(self.action, Action::Tally(_))
    }

    pub fn kernel_period(&self) -> Option<u64> {
        (!self.is_polled).then_some(self.threshold)
    }

    pub fn restart(&mut self) {
        self.due = self.threshold.cast_signed();
    }

    /// The event's count has gone down by so much.
    pub fn subtract(&mut self, count: u64) {
        self.due = self.due.saturating_sub_unsigned(count);
    }

    pub fn passes(&mut self, count: u64) -> bool {
        let passes = self.is_polled && count.cast_signed() >= self.due;
        if passes {
            self.excess = count.cast_signed().abs_diff(self.due);
            self.due = count.wrapping_add(self.threshold).cast_signed();
        }
        passes
    }
}

fn arrange(set: &mut EventSet, code: c_int, threshold: c_int, flags: c_int, action: Result<Action>) -> Result {
    let component = set.component()?;
    set.must_be_stopped()?;
    set.settings.must_allow_overflow()?;
    let place = set.place_of(code).ok_or(Code::NoEvent.because("the event is not in the set"))?;
    if threshold <= 0 {
        Code::Invalid.unless(threshold == 0 && set.members[place].trigger.is_some())?;
        return set.set_trigger(place, None);
    }
    if place >= u64::BITS as usize {
        return Err(Code::TooMany.because("only the first 64 events of a set can overflow"));
    }
    signal::install()?;
    let is_polled = flags & FORCE_SOFTWARE != 0 || component != CPU;
    set.set_trigger(place, Some(Trigger { threshold: threshold as u64, is_polled, due: 0, excess: 0, action: action? }))
}

/// Runs in the signal's handler.
fn act(cause: Cause, address: usize, context: *mut c_void) {
    let mut calls: [Option<Handler>; u64::BITS as usize] = [None; _];
    let (Cause::Counter { set: handle, .. } | Cause::Timer { set: handle }) = cause;
    let passed = call_for(|| {
        let passed = table::with(handle, |set| {
            let passed = match cause {
                Cause::Counter { descriptor, .. } => set.source(descriptor).map_or(0, |place| 1 << place),
                Cause::Timer { .. } => set.poll()?,
            };
            if passed != 0 {
                // A handler's own events would count, and could overflow again before the program got anywhere.
                set.set_paused(true);
            }
            for place in places(passed) {
                match &mut set.members[place].trigger {
                    Some(Trigger { action: Action::Call(handler), .. }) => calls[place] = Some(*handler),
                    Some(Trigger { action: Action::Tally(profile), excess, threshold, .. }) => {
                        profile.tally(address, *excess / *threshold);
                    }
                    None => {}
                }
            }
            Ok(passed)
        });
        // The set may be gone by the time that its signal arrives.
        Ok(passed.unwrap_or(0))
    });
    // The set is free again, so the handlers may use it.
    for place in places(passed) {
        calls[place].inspect(|handler| handler(handle, address, 1 << place, context));
    }
    if passed != 0 {
        // A handler may have destroyed the set.
        call_for(|| {
            _ = table::with(handle, |set| {
                set.set_paused(false);
                Ok(())
            });
            Ok(())
        });
    }
}

/// A vector has one bit for each place in the set.
fn places(vector: u64) -> impl Iterator<Item = usize> {
    (0..(u64::BITS - vector.leading_zeros()) as usize).filter(move |place| vector >> place & 1 != 0)
}

#[unsafe(export_name = "hodo_PAPI_overflow")]
extern "C" fn overflow(handle: c_int, code: c_int, threshold: c_int, flags: c_int, handler: Option<Handler>) -> c_int {
    call(|| table::with(handle, |set| arrange(set, code, threshold, flags, required(handler).map(Action::Call))))
}

#[unsafe(export_name = "hodo_PAPI_get_overflow_event_index")]
extern "C" fn get_overflow_event_index(
    handle: c_int,
    vector: u64,
    mut out: Array<c_int>,
    count: Option<&mut c_int>,
) -> c_int {
    call(|| {
        let count = required(count)?;
        Code::Invalid.unless(vector != 0 && *count > 0 && !out.is_null())?;
        let events = table::with(handle, |set| Ok(set.members.len()))?;
        Code::Invalid.unless(events > 0)?;
        let found = || places(vector).take_while(|&place| place < events);
        let out = out.of(found().count().min(*count as usize))?;
        out.iter_mut().zip(found()).for_each(|(index, place)| *index = place as c_int);
        *count = out.len() as c_int;
        Ok(())
    })
}
