//! Holds an event to what it is meant to count.

use std::fmt;

use super::fit::Signature;
use super::levels::NOTICEABLE;
use super::{Meaning, Rates, Step, Walk};
use crate::Result;

/// No CPU retires more instructions in a cycle, and no instruction of the loops takes more cycles.
const WIDEST_CORE: f64 = 32.0;
const SLOWEST_INSTRUCTION: f64 = 1000.0;

#[derive(Clone, Copy, Debug)]
pub enum Expectation {
    /// One event for each of these.
    Exactly(Meaning),
    /// Prefetchers blur the number, so only the place of the step is held.
    Steps(Walk, Step),
    /// Their number is not known, only its bounds.
    Cycles,
}

pub enum Finding {
    Holds(String),
    /// It counts, but not quite what is expected.
    Deviates(String),
    /// It counts none of what is expected.
    Fails(String),
    /// Why the kernels cannot tell on this machine.
    Open(String),
}

impl Expectation {
    pub fn check(self, rates: &mut dyn Rates) -> Result<Finding> {
        Ok(match self {
            Self::Exactly(meaning) => exactly(meaning, &Signature::measure(rates)?),
            Self::Steps(walk, step) => steps(step, walk, &rates.by_level(walk)?),
            Self::Cycles => cycles(&Signature::measure(rates)?),
        })
    }
}

fn exactly(meaning: Meaning, signature: &Signature) -> Finding {
    let Some(fit) = signature.compare(meaning, 1.0) else { return Finding::Open("this CPU lacks the kernels".into()) };
    if fit.holds() {
        return Finding::Holds(format!("within {}", fit.percent()));
    }
    let (kernel, counted, expected) = fit.worst;
    let text = match signature.best() {
        Some(other) if other.holds() => format!("counts {}", other.subject()),
        _ => format!("counts {counted:.2} for {expected} in `{kernel}`"),
    };
    let is_felt = signature
        .rates()
        .map(|(kernel, rate)| (meaning.amount(&kernel.work), rate))
        .any(|(amount, rate)| amount > 0.0 && rate > amount / 32.0);
    if is_felt { Finding::Deviates(text) } else { Finding::Fails(text) }
}

fn steps(step: Step, walk: Walk, curve: &[f64]) -> Finding {
    let (Step::Hits(level) | Step::Misses(level)) = step;
    if level >= curve.len() {
        return Finding::Open(format!("the size of L{level} is unknown, or there is no memory to outgrow it"));
    }
    let should_count = |place: usize| if step == Step::Hits(level) { place == level } else { place > level };
    // Neighbours may take the last cache away, and what is meant to fit it then comes from memory.
    let is_sure = |place: usize| place <= 2 || place != curve.len() - 1;
    let places = || (1..).zip(curve).filter(|&(place, _)| is_sure(place));
    let rates: Vec<_> = curve.iter().map(|rate| format!("{rate:.2}")).collect();
    let text = format!("{} per {}, from L1 outward", rates.join(", "), walk.unit());
    if places().all(|(place, &rate)| should_count(place) == (rate >= NOTICEABLE)) {
        Finding::Holds(text)
    } else if walk == Walk::Code && places().all(|(place, &rate)| should_count(place) || rate < NOTICEABLE) {
        Finding::Open(format!("{text}; prefetching can hide the misses of straight code"))
    } else if curve.iter().any(|&rate| rate >= NOTICEABLE / 10.0) {
        Finding::Deviates(text)
    } else {
        Finding::Fails(text)
    }
}

fn cycles(signature: &Signature) -> Finding {
    let each: Vec<_> = signature.rates().map(|(kernel, rate)| rate / kernel.work.instructions).collect();
    let (least, most) = each.iter().fold((f64::MAX, 0.0_f64), |(least, most), &rate| (least.min(rate), most.max(rate)));
    let text = format!("{least:.2} to {most:.2} per instruction");
    // Noise can swallow one short loop, so most of them decide.
    let plausible = each.iter().filter(|rate| (1.0 / WIDEST_CORE..SLOWEST_INSTRUCTION).contains(rate)).count();
    if 10 * plausible >= 9 * each.len() { Finding::Holds(text) } else { Finding::Fails(text) }
}

impl fmt::Display for Expectation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(meaning) => meaning.fmt(out),
            Self::Steps(walk, step) => {
                write!(out, "{} of {}", step.name(), ["reads", "writes", "code"][*walk as usize])
            }
            Self::Cycles => out.write_str("a plausible number of cycles"),
        }
    }
}
