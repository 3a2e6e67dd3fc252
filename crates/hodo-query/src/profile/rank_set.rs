use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// How many ranges a sentence names.
const NAMED: usize = 6;

/// Some ranks, written as in `0-3,8`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RankSet(Vec<(u32, u32)>);

impl RankSet {
    fn of_ranges(mut ranges: Vec<(u32, u32)>) -> Self {
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            kept.1 = if touches { kept.1.max(next.1) } else { kept.1 };
            touches
        });
        Self(ranges)
    }

    /// Whether `rank` is one of them.
    pub fn contains(&self, rank: u32) -> bool {
        self.0.get(self.0.partition_point(|range| range.1 < rank)).is_some_and(|range| range.0 <= rank)
    }

    /// How many there are.
    pub fn len(&self) -> u64 {
        self.0.iter().map(|(first, last)| u64::from(last - first) + 1).sum()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its runs of consecutive ranks, in order.
    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<u32>> {
        self.0.iter().map(|&(first, last)| first..=last)
    }

    /// The other ranks of a job of this size.
    pub fn complement(&self, size: u32) -> Self {
        let starts = [0].into_iter().chain(self.0.iter().map(|range| range.1.saturating_add(1)));
        let ends = self.0.iter().map(|range| range.0.min(size)).chain([size]);
        Self(starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| (start, end - 1)).collect())
    }

    /// For a sentence: `rank 2`, or `ranks 0-3,8`. A long list ends with how many more there are.
    pub fn in_words(&self) -> String {
        let named = Self(self.0.iter().copied().take(NAMED).collect());
        match (self.len(), self.len() - named.len()) {
            (1, _) => format!("rank {named}"),
            (_, 0) => format!("ranks {named}"),
            (_, more) => format!("ranks {named} and {more} more"),
        }
    }
}

impl FromIterator<u32> for RankSet {
    fn from_iter<I: IntoIterator<Item = u32>>(ranks: I) -> Self {
        Self::of_ranges(ranks.into_iter().map(|rank| (rank, rank)).collect())
    }
}

impl fmt::Display for RankSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range =
            |&(first, last): &(u32, u32)| if first == last { format!("{first}") } else { format!("{first}-{last}") };
        f.write_str(&self.0.iter().map(range).collect::<Vec<_>>().join(","))
    }
}

impl FromStr for RankSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |item: &str| {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            match (first.trim().parse(), last.trim().parse()) {
                (Ok(first), Ok(last)) if first <= last => Ok((first, last)),
                (Ok(_), Ok(_)) => Err(format!("the range {item:?} runs backwards")),
                _ => Err(format!("{item:?} is no rank or range; write a list such as 0-3,8")),
            }
        };
        text.split(',').map(range).collect::<Result<_, _>>().map(Self::of_ranges)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_read_in_any_order_and_written_short() {
        let set: RankSet = "8, 2 - 3,0-2,9,4294967295".parse().unwrap();
        assert_eq!((set.to_string().as_str(), set.len()), ("0-3,8-9,4294967295", 7));
        assert_eq!([0, 3, 4, 7, 9, 10].map(|rank| set.contains(rank)), [true, true, false, false, true, false]);
        assert_eq!([0, 6, 12].map(|size| set.complement(size).to_string()), ["", "4-5", "4-7,10-11"]);
        for bad in ["", "1,", "-1", "3-1", "1-2-3", "x", "4294967296"] {
            assert!(bad.parse::<RankSet>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_sentence_names_only_a_few() {
        assert_eq!(RankSet::from_iter([2, 2]).in_words(), "rank 2");
        assert_eq!(RankSet::from_iter(0..64).in_words(), "ranks 0-63");
        assert_eq!(RankSet::from_iter((0..100).step_by(2)).in_words(), "ranks 0,2,4,6,8,10 and 44 more");
    }
}
