//! One time for all hosts of a run.
//!
//! Hosts' monotonic clocks are unrelated, so each is first tied to its wall clock. Wall clocks differ too, but ranks
//! leave a barrier at nearly the same instant, and note when they did.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::Part;

/// A rank was in a call that no rank of its job leaves before all have entered it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rendezvous {
    /// Tells apart the jobs of one run.
    pub job: u64,
    /// 0 for `MPI_Init`, else the number of the barrier on `MPI_COMM_WORLD`, from 1.
    pub number: u64,
    /// When the rank entered, on the monotonic clock.
    pub entered_ns: u64,
    /// When it left.
    pub left_ns: u64,
}

/// Over less than this, the scatter of barriers would pass for drift.
const SHORTEST_BASELINE_NS: i128 = 10_000_000_000;
/// The most that the kernel adjusts a clock's rate by.
const LARGEST_DRIFT: f64 = 5e-4;

/// What the parts of a run say about their hosts' clocks.
#[derive(Clone, Debug, Default)]
pub struct Clocks(BTreeMap<String, Host>);

#[derive(Clone, Debug)]
struct Host {
    /// The wall clock less the monotonic one.
    epoch_ns: i128,
    /// By job and number: the latest entry and the earliest exit among the host's ranks.
    meetings: BTreeMap<(u64, u64), (i128, i128)>,
}

/// Maps the monotonic times of all hosts to the wall clock of one.
#[derive(Clone, Debug, Default)]
pub struct Timeline(HashMap<String, Line>);

#[derive(Clone, Copy, Debug, Default)]
struct Line {
    at_ns: i128,
    offset_ns: i128,
    drift: f64,
}

impl Clocks {
    /// Takes in one part. Memory grows with the hosts, not with the parts.
    pub fn add(&mut self, part: &Part) {
        self.add_writer(&part.writer, &part.rendezvous);
    }

    /// The same, from what was kept of a part.
    pub fn add_writer(&mut self, writer: &crate::record::Writer, rendezvous: &[Rendezvous]) {
        let epoch_ns = i128::from(writer.start_unix_ns) - i128::from(writer.start_ns);
        let host = self.0.entry(writer.host.clone()).or_insert(Host { epoch_ns, meetings: BTreeMap::new() });
        for meeting in rendezvous {
            let (entered, left) = (meeting.entered_ns.into(), meeting.left_ns.into());
            let known = host.meetings.entry((meeting.job, meeting.number)).or_insert((entered, left));
            *known = (known.0.max(entered), known.1.min(left));
        }
    }

    /// Aligns every host with the first of those that noted the most.
    pub fn align(&self) -> Timeline {
        let Some(reference) = self.0.values().rev().max_by_key(|host| host.meetings.len()) else {
            return Timeline::default();
        };
        Timeline(self.0.iter().map(|(name, host)| (name.clone(), host.line_to(reference))).collect())
    }
}

impl Host {
    fn line_to(&self, reference: &Self) -> Line {
        let mut offset_ns = self.epoch_ns;
        let mut barriers = Vec::new();
        for (key @ (_, number), &(entered, left)) in &self.meetings {
            let Some(theirs) = reference.meetings.get(key) else { continue };
            let (they_entered, they_left) = (theirs.0 + reference.epoch_ns, theirs.1 + reference.epoch_ns);
            if *number > 0 {
                barriers.push((left, they_left - left));
            } else if !(they_entered - left..=they_left - entered).contains(&offset_ns) {
                // Ranks leave `MPI_Init` raggedly, so it overrules only a wall clock that it proves wrong.
                offset_ns = they_left - left;
            }
        }
        barriers.sort_unstable();
        let (early, late) = barriers.split_at(barriers.len() / 2);
        match median(early).zip(median(late)) {
            Some((early, late)) if late.0 - early.0 >= SHORTEST_BASELINE_NS => {
                let drift = (late.1 - early.1) as f64 / (late.0 - early.0) as f64;
                Line { at_ns: early.0, offset_ns: early.1, drift: drift.clamp(-LARGEST_DRIFT, LARGEST_DRIFT) }
            }
            _ => Line { offset_ns: median(&barriers).map_or(offset_ns, |point| point.1), ..Line::default() },
        }
    }
}

/// The (time, offset) with the middle offset. A rank that lost its CPU in a barrier is an outlier.
fn median(points: &[(i128, i128)]) -> Option<(i128, i128)> {
    let mut points = points.to_vec();
    points.sort_unstable_by_key(|&(time, offset)| (offset, time));
    points.get(points.len() / 2).copied()
}

impl Timeline {
    /// The run's time, in nanoseconds since 1970, at the instant `monotonic_ns` of a host that was added.
    pub fn common_ns(&self, host: &str, monotonic_ns: u64) -> u64 {
        let (line, ns) = (self.0.get(host).copied().unwrap_or_default(), i128::from(monotonic_ns));
        let drifted = (line.drift * (ns - line.at_ns) as f64) as i128;
        (ns + line.offset_ns + drifted).clamp(0, u64::MAX.into()) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Writer;

    const MS: u64 = 1_000_000;
    const EPOCH: u64 = 1_700_000_000_000 * MS;

    /// How far host b is put from host a at the true instant `at`. Its wall clock is `wrong` ns ahead, it runs fast by
    /// one part in `fast`, and it leaves each meeting (number, true entry, true exit, lateness) so late.
    fn error(wrong: u64, fast: u64, meetings: &[(u64, u64, u64, u64)], at: u64) -> u64 {
        let on_b = |ns: u64| ns + 5_000_000 * MS + ns / fast;
        let mut clocks = Clocks::default();
        for (host, clock, wrong, lag) in [("a", &(|ns| ns) as &dyn Fn(u64) -> u64, 0, 0), ("b", &on_b, wrong, 1)] {
            let writer =
                Writer { host: host.into(), start_ns: clock(0), start_unix_ns: EPOCH + wrong, ..Default::default() };
            let noted = meetings.iter().map(|&(number, entered, left, late)| Rendezvous {
                job: 1,
                number,
                entered_ns: clock(entered),
                left_ns: clock(left + lag * late),
            });
            clocks.add_writer(&writer, &noted.collect::<Vec<_>>());
        }
        let timeline = clocks.align();
        assert_eq!(timeline.common_ns("a", at), EPOCH + at);
        timeline.common_ns("b", on_b(at)).abs_diff(EPOCH + at)
    }

    #[test]
    fn wall_clocks_serve_until_the_start_of_mpi_proves_them_wrong() {
        let init = [(0, 0, 200 * MS, 30 * MS)];
        assert_eq!(error(2 * MS, u64::MAX, &[], 500 * MS), 2 * MS);
        assert_eq!(error(2 * MS, u64::MAX, &init, 500 * MS), 2 * MS);
        assert_eq!(error(60_000 * MS, u64::MAX, &init, 500 * MS), 30 * MS);
    }

    #[test]
    fn barriers_give_offset_and_drift_despite_an_outlier() {
        let barriers = |step: u64| -> Vec<_> {
            (1..=10).map(|n| (n, n * step - MS, n * step, if n == 2 { 40 * MS } else { 3000 })).collect()
        };
        assert_eq!(error(7 * MS, u64::MAX, &barriers(100 * MS), 0), 3000);
        // Uncorrected, 20 parts in a million would come to 20 ms.
        assert!(error(7 * MS, 50_000, &barriers(100_000 * MS), 1_000_000 * MS) < 5000);
    }
}
