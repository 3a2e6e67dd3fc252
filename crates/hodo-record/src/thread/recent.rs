//! The tallies that a thread used lately, each found by one comparison.

use hodo_format::record::Subject;

use super::tree::Line;

const PLACES: usize = 64;

#[derive(Clone, Copy)]
struct Known {
    slot: u32,
    stamp: u32,
    subject: Subject,
    line: Line,
}

/// Empty until it is needed, since most threads tally nothing.
pub struct Recent(Vec<Option<Known>>);

#[inline(always)]
fn place(slot: u32, subject: Subject) -> usize {
    let number = match subject {
        Subject::Visits(id) | Subject::Amounts(id) => !id,
        Subject::SentTo(rank) => rank,
        Subject::Detached => 0,
    };
    // Neighbours in a grid have ranks that differ by powers of two.
    ((number ^ slot.rotate_left(20)).wrapping_mul(0x9e37_79b1) >> (u32::BITS - PLACES.ilog2())) as usize
}

impl Recent {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    #[inline(always)]
    pub fn get(&self, slot: u32, stamp: u32, subject: Subject) -> Option<Line> {
        let known = self.0.get(place(slot, subject))?.as_ref()?;
        ((known.slot, known.stamp, known.subject) == (slot, stamp, subject)).then_some(known.line)
    }

    pub fn put(&mut self, slot: u32, stamp: u32, subject: Subject, line: Line) {
        self.0.resize(PLACES, None);
        self.0[place(slot, subject)] = Some(Known { slot, stamp, subject, line });
    }
}
