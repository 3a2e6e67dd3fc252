//! How a time differs between ranks.

/// The least, the mean and the most over ranks. A rank that has none of it counts as 0; of equal ranks, the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub min: f64,
    pub mean: f64,
    pub max: f64,
    pub min_rank: u32,
    pub max_rank: u32,
}

/// Gathers a [`Spread`] from the ranks that have a value. They come in order, each once, by their place in a list.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spreading {
    sum: f64,
    min: (f64, usize),
    max: (f64, usize),
    /// How many came before the first that did not.
    unbroken: usize,
    any: bool,
}

impl Spreading {
    #[inline]
    pub fn add(&mut self, place: usize, value: f64) {
        if !self.any || value < self.min.0 {
            self.min = (value, place);
        }
        if value > self.max.0 {
            self.max = (value, place);
        }
        (self.sum, self.any) = (self.sum + value, true);
        self.unbroken += usize::from(place == self.unbroken);
    }

    /// Nothing unless there are several ranks, and one of them had a value.
    pub fn finish(self, ranks: &[u32]) -> Option<Spread> {
        let absent = (self.unbroken < ranks.len()).then_some((0.0, self.unbroken));
        let (min, least) = absent.filter(|&absent| absent < self.min).unwrap_or(self.min);
        (self.any && ranks.len() > 1).then(|| Spread {
            min,
            mean: self.sum / ranks.len() as f64,
            max: self.max.0,
            min_rank: ranks[least],
            max_rank: ranks[self.max.1],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spread(values: &[(usize, f64)], ranks: &[u32]) -> Option<Spread> {
        let mut spreading = Spreading::default();
        values.iter().for_each(|&(place, value)| spreading.add(place, value));
        spreading.finish(ranks)
    }

    #[test]
    fn a_rank_that_never_came_counts_as_zero() {
        let (ranks, all) = ([0, 2, 5, 7], [(0, 2.0), (1, 1.0), (2, 8.0), (3, 1.0)]);
        assert_eq!(spread(&all, &ranks), Some(Spread { min: 1.0, mean: 3.0, max: 8.0, min_rank: 2, max_rank: 5 }));
        let some = [(0, 2.0), (1, 1.0), (3, 1.0)];
        assert_eq!(spread(&some, &ranks), Some(Spread { min: 0.0, mean: 1.0, max: 2.0, min_rank: 5, max_rank: 0 }));
        assert_eq!((spread(&[], &ranks), spread(&all[..1], &[0])), (None, None));
    }
}
