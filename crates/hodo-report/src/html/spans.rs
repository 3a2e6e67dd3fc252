//! The timeline's rows, which hold any number of visits in a bounded number of spans.
//!
//! Visits stay as they are until there are too many. Then neighbours merge as long as they fit into the *resolution*,
//! which doubles whenever that is needed. So a long visit, and a short one that is alone, are always exact.

/// Flags, as `page/tracks.js` knows them: a span has visits to several items; its end was not seen.
const MIXED: u64 = 1;
const OPEN: u64 = 2;
const FINEST_RESOLUTION_NS: u64 = 50;

/// One visit, sample or operation, or several in a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    start_ns: u64,
    end_ns: u64,
    /// The row in a table of the page. Of several, the one that has most of the time, if any has.
    item: Option<u32>,
    /// By how much that one leads in Boyer and Moore's majority vote.
    lead_ns: u64,
    busy_ns: u64,
    count: u64,
    flags: u64,
}

impl Span {
    pub fn new(start_ns: u64, end_ns: u64, item: Option<u32>, is_open: bool) -> Self {
        let (length, flags) = (end_ns.saturating_sub(start_ns), if is_open { OPEN } else { 0 });
        Self { start_ns, end_ns: start_ns + length, item, lead_ns: length, busy_ns: length, count: 1, flags }
    }

    /// Takes in `next` if both together last less than `resolution_ns`.
    #[inline]
    fn absorb(&mut self, next: &Self, resolution_ns: u64) -> bool {
        let (start_ns, end_ns) = (self.start_ns.min(next.start_ns), self.end_ns.max(next.end_ns));
        if end_ns - start_ns >= resolution_ns {
            return false;
        }
        (self.start_ns, self.end_ns, self.count) = (start_ns, end_ns, self.count + next.count);
        (self.busy_ns, self.flags) = (self.busy_ns.saturating_add(next.busy_ns), self.flags | next.flags);
        if self.item == next.item {
            self.lead_ns = self.lead_ns.saturating_add(next.lead_ns);
        } else {
            self.item = if next.lead_ns > self.lead_ns { next.item } else { self.item };
            (self.lead_ns, self.flags) = (self.lead_ns.abs_diff(next.lead_ns), self.flags | MIXED);
        }
        true
    }
}

/// See the module.
pub struct Spans {
    rows: Vec<Vec<Span>>,
    held: usize,
    most: usize,
    /// Zero while nothing has merged.
    pub resolution_ns: u64,
}

impl Spans {
    /// There must be far fewer rows than `most`.
    pub fn new(most: usize) -> Self {
        Self { rows: Vec::new(), held: 0, most, resolution_ns: 0 }
    }

    /// Gives the number of a new row.
    pub fn add_row(&mut self) -> usize {
        self.rows.push(Vec::new());
        self.rows.len() - 1
    }

    #[inline]
    pub fn push(&mut self, row: usize, span: Span) {
        let row = &mut self.rows[row];
        if !row.last_mut().is_some_and(|last| last.absorb(&span, self.resolution_ns)) {
            row.push(span);
            self.held += 1;
            if self.held > self.most {
                self.coarsen();
            }
        }
    }

    /// When the latest span of a row ends.
    pub fn end_ns(&self, row: usize) -> u64 {
        self.rows[row].last().map_or(0, |span| span.end_ns)
    }

    #[cold]
    fn coarsen(&mut self) {
        // A GPU's operations may come in any order.
        self.rows.iter_mut().for_each(|row| row.sort_by_key(|span| span.start_ns));
        while self.held > self.most / 4 * 3 && self.resolution_ns < u64::MAX {
            self.resolution_ns = self.resolution_ns.saturating_mul(2).max(FINEST_RESOLUTION_NS);
            for row in &mut self.rows {
                row.dedup_by(|next, last| last.absorb(next, self.resolution_ns));
                row.shrink_to_fit();
            }
            self.held = self.rows.iter().map(Vec::len).sum();
        }
    }

    /// The rows as `page/tracks.js` reads them.
    pub fn into_words(self) -> Vec<Vec<i64>> {
        let encode = |mut row: Vec<Span>| {
            row.sort_by_key(|span| span.start_ns);
            let mut before_ns = 0;
            let words = row.iter().flat_map(|span| {
                let (gap, length) = (span.start_ns - before_ns, span.end_ns - span.start_ns);
                let percent =
                    if length == 0 { 100.0 } else { (100.0 * span.busy_ns as f64 / length as f64).min(100.0) };
                before_ns = span.start_ns;
                let (item, marked) = (span.item.map_or(-1, i64::from), 4 * span.count + span.flags);
                [gap as i64, length as i64, item, marked as i64, percent.round() as i64]
            });
            words.collect()
        };
        self.rows.into_iter().map(encode).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gathered(most: usize, visits: impl Iterator<Item = (u64, u64, u32)>) -> (u64, Vec<i64>) {
        let mut spans = Spans::new(most);
        let row = spans.add_row();
        visits.for_each(|(start, length, item)| spans.push(row, Span::new(start, start + length, Some(item), false)));
        (spans.resolution_ns, spans.into_words().remove(0))
    }

    #[test]
    fn few_visits_stay_exact_in_whatever_order_they_come() {
        assert_eq!(gathered(8, [(30, 0, 2), (10, 5, 1)].into_iter()), (0, vec![10, 5, 1, 4, 100, 20, 0, 2, 4, 100]));
    }

    #[test]
    fn many_merge_but_none_is_lost_and_a_long_one_stays_exact() {
        // Item 1 has three quarters of the busy time, though item 2 comes first.
        let short = (0..50_000).flat_map(|step| [(100 * step, 10, 2), (100 * step + 10, 30, 1)]);
        let (resolution_ns, words) = gathered(100, short.chain([(5_000_000, 1_000_000, 7)]));
        let (long, merged) = words.as_chunks::<5>().0.split_last().unwrap();
        assert!(merged.len() < 100 && merged.iter().all(|span| span[1] < resolution_ns as i64));
        assert_eq!(merged.iter().map(|span| span[3] / 4).sum::<i64>(), 100_000);
        assert!(merged.iter().all(|span| (span[2], span[3] % 4, span[4]) == (1, MIXED as i64, 40)), "{merged:?}");
        assert_eq!(long[1..], [1_000_000, 7, 4, 100]);
        assert_eq!(words.iter().step_by(5).sum::<i64>(), 5_000_000);
    }
}
