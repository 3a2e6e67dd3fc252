//! Turns the words of open groups into readings.

use std::io;
use std::os::fd::RawFd;

use super::counter::Span;
use super::kernel::{ENABLED, Group, Loss, RUNNING, count_of};
use super::plan::Formula;
use super::switches::Switches;
use crate::{Error, ErrorKind, Reader, Reading, Result};

/// Groups are read one after another, so their times never add up exactly. A turn lasts a millisecond or more.
const JITTER_NS: u64 = 250_000;

pub struct Source<G> {
    pub group: G,
    pub words: Box<[u64]>,
    /// Whether it holds hardware counters or sends signals, and may be switched.
    pub pauses: bool,
}

/// How one event's reading comes about.
pub enum Recipe {
    Sum { formula: Formula, span: Span, missed_ns: u64 },
    Switches(Switches),
}

/// Events that are the members of one group, in order: the usual case, which has to be as fast as the system call.
struct Plain<G> {
    source: Source<G>,
    signals: Vec<(RawFd, usize)>,
}

struct Composed<G> {
    sources: Vec<Source<G>>,
    recipes: Vec<Recipe>,
    signals: Vec<(RawFd, usize)>,
}

pub fn new<G: Group>(
    mut sources: Vec<Source<G>>,
    recipes: Vec<Recipe>,
    signals: Vec<(RawFd, usize)>,
) -> Box<dyn Reader> {
    let is_member = |(member, recipe): (usize, &Recipe)| matches!(recipe, Recipe::Sum { formula, span: Span::Each, .. } if formula.terms == [(1, 0, member)]);
    if sources.len() == 1 && recipes.iter().enumerate().all(is_member) {
        return Box::new(Plain { source: sources.remove(0), signals });
    }
    Box::new(Composed { sources, recipes, signals })
}

impl From<Loss> for Error {
    #[cold]
    fn from(loss: Loss) -> Self {
        match loss {
            Loss::Closed => Self::new(ErrorKind::System, "the program closed the descriptors of its counters"),
            Loss::Evicted => Self::new(ErrorKind::Conflict, "another measurement took the hardware counters"),
            Loss::Failed(errno) => {
                Self::new(ErrorKind::System, format!("a counter failed: {}", io::Error::from_raw_os_error(errno)))
            }
        }
    }
}

impl<G: Group> Source<G> {
    fn set_enabled(&mut self, enabled: bool) -> Result<()> {
        if self.pauses { Ok(self.group.set_enabled(enabled)?) } else { Ok(()) }
    }
}

impl<G: Group> Reader for Plain<G> {
    fn read(&mut self, readings: &mut [Reading]) -> Result<()> {
        let Source { group, words, .. } = &mut self.source;
        group.read(words)?;
        if let [_, enabled_ns, running_ns, ref members @ ..] = **words {
            for (reading, &[count, _id]) in readings.iter_mut().zip(members.as_chunks().0) {
                *reading = Reading { count, enabled_ns, running_ns };
            }
        }
        Ok(())
    }

    fn set_enabled(&mut self, enabled: bool) -> Result<()> {
        self.source.set_enabled(enabled)
    }

    fn overflow_sources(&self) -> Vec<(RawFd, usize)> {
        self.signals.clone()
    }
}

fn add_up<G>(sources: &[Source<G>], formula: &Formula, span: Span, missed_ns: &mut u64) -> Reading {
    let count = formula.terms.iter().fold(0u64, |sum, &(weight, group, member)| {
        sum.wrapping_add(sources[group].words[count_of(member)].wrapping_mul(weight.cast_unsigned()))
    });
    let times = |word: usize| formula.groups.iter().map(move |&group| sources[group].words[word]);
    let running_ns = times(RUNNING).fold(0, u64::wrapping_add);
    let due_ns = match span {
        Span::Each => return Reading { count, enabled_ns: times(ENABLED).fold(0, u64::wrapping_add), running_ns },
        Span::Shared => times(ENABLED).max().unwrap_or(0),
        Span::Tied => formula.witness.map_or(0, |witness| sources[witness].words[RUNNING]),
    };
    if due_ns.saturating_sub(running_ns) > missed_ns.saturating_add(JITTER_NS) {
        *missed_ns = due_ns - running_ns;
    }
    Reading { count, enabled_ns: running_ns.wrapping_add(*missed_ns), running_ns }
}

impl<G: Group> Reader for Composed<G> {
    fn read(&mut self, readings: &mut [Reading]) -> Result<()> {
        for source in &mut self.sources {
            source.group.read(&mut source.words)?;
        }
        for (reading, recipe) in readings.iter_mut().zip(&mut self.recipes) {
            *reading = match recipe {
                Recipe::Sum { formula, span, missed_ns } => add_up(&self.sources, formula, *span, missed_ns),
                Recipe::Switches(switches) => Reading { count: switches.read()?, ..Reading::default() },
            };
        }
        Ok(())
    }

    fn set_enabled(&mut self, enabled: bool) -> Result<()> {
        self.sources.iter_mut().try_for_each(|source| source.set_enabled(enabled))
    }

    fn overflow_sources(&self) -> Vec<(RawFd, usize)> {
        self.signals.clone()
    }
}
