//! Slices on one track must nest, but a stream's operations may overlap, and come in any order. So a stream has several
//! tracks of one name, which Perfetto shows as one.

use std::io;

use super::packets::Uuid;

/// Beyond this, a new lane takes the place of the one that ended first.
const MOST_REMEMBERED: usize = 64;

/// Each with the time from its first begin to its last end.
#[derive(Default)]
pub struct Lanes(Vec<(Uuid, (u64, u64))>);

impl Lanes {
    /// A track that is free from `begin` to `end`. `make` gives a new one.
    pub fn take(&mut self, (begin, end): (u64, u64), make: impl FnOnce() -> io::Result<Uuid>) -> io::Result<Uuid> {
        // Events at the same time keep their order in the file, so a slice may touch only earlier ones.
        if let Some((uuid, used)) = self.0.iter_mut().find(|(_, (first, last))| begin >= *last || end < *first) {
            *used = (begin.min(used.0), end.max(used.1));
            return Ok(*uuid);
        }
        let (new, is_full) = ((make()?, (begin, end)), self.0.len() == MOST_REMEMBERED);
        match self.0.iter_mut().min_by_key(|(_, (_, last))| *last).filter(|_| is_full) {
            Some(oldest) => *oldest = new,
            None => self.0.push(new),
        }
        Ok(new.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_lane_gets_operations_that_overlap() {
        let (mut lanes, mut made) = (Lanes::default(), 0..);
        let mut take = |span| lanes.take(span, || Ok(made.next().unwrap())).unwrap();
        assert_eq!([(10, 20), (20, 30), (25, 40), (0, 5), (12, 13), (8, 12)].map(&mut take), [0, 0, 1, 0, 1, 2]);
        assert!((0..200).map(|late| take((0, 100 + late))).eq(3..203));
        assert_eq!(lanes.0.len(), MOST_REMEMBERED);
    }
}
