//! Adds up what several programs used over time.

use hodo_format::record::Usage;

/// How many readings stand for each of several programs, and for their sum.
const READINGS: usize = 32;

/// Keeps a few evenly spread readings, the last one among them.
pub(super) fn thin(readings: &mut Vec<Usage>) {
    let step = readings.len().div_ceil(READINGS).max(1);
    *readings = readings.iter().copied().skip(readings.len().saturating_sub(1) % step).step_by(step).collect();
}

fn combine(a: Usage, b: Usage, join: impl Fn(u64, u64) -> u64) -> Usage {
    let (a_io, b_io) = (a.io_bytes.unwrap_or_default(), b.io_bytes.unwrap_or_default());
    Usage {
        ns: join(a.ns, b.ns),
        user_ns: join(a.user_ns, b.user_ns),
        system_ns: join(a.system_ns, b.system_ns),
        resident_bytes: join(a.resident_bytes, b.resident_bytes),
        peak_resident_bytes: join(a.peak_resident_bytes, b.peak_resident_bytes),
        minor_faults: join(a.minor_faults, b.minor_faults),
        major_faults: join(a.major_faults, b.major_faults),
        voluntary_switches: join(a.voluntary_switches, b.voluntary_switches),
        involuntary_switches: join(a.involuntary_switches, b.involuntary_switches),
        io_bytes: a.io_bytes.or(b.io_bytes).map(|_| (join(a_io.0, b_io.0), join(a_io.1, b_io.1))),
    }
}

/// The usage at `ns`, on the line between the readings around it.
fn at(readings: &[Usage], ns: u64) -> Usage {
    let (earlier, later) = readings.split_at(readings.partition_point(|reading| reading.ns <= ns));
    let before = earlier.last().copied().unwrap_or_default();
    let Some(&after) = later.first() else { return before };
    let share = ns.saturating_sub(before.ns) as f64 / after.ns.saturating_sub(before.ns).max(1) as f64;
    combine(before, after, |from, to| (from as f64 + share * (to as f64 - from as f64)) as u64)
}

/// Each program comes with its start. The last reading is the sum of theirs, so its peak memory is a sum of peaks.
pub(super) fn sum(programs: &[(u64, &[Usage])]) -> Vec<Usage> {
    if let [(_, only)] = programs {
        return only.to_vec();
    }
    let ends = programs.iter().filter_map(|(start_ns, readings)| Some(start_ns.saturating_add(readings.last()?.ns)));
    let Some(end_ns) = ends.max() else { return Vec::new() };
    let steps = programs.iter().map(|(_, readings)| readings.len()).max().unwrap_or(1).min(READINGS) as u128;
    let reading = |step| {
        let ns = (u128::from(end_ns) * step / steps) as u64;
        let each = programs.iter().map(|(start_ns, readings)| at(readings, ns.saturating_sub(*start_ns)));
        Usage { ns, ..each.fold(Usage::default(), |sum, more| combine(sum, more, u64::saturating_add)) }
    };
    (1..=steps).map(reading).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn used(ns: u64, user_ns: u64) -> Usage {
        Usage { ns, user_ns, ..Usage::default() }
    }

    #[test]
    fn programs_add_up_from_their_own_starts() {
        let (early, late) = ([used(10, 10), used(20, 20)], [used(30, 300)]);
        assert_eq!(sum(&[(0, &early), (10, &late), (5, &[])]), [used(20, 120), used(40, 320)]);
    }

    #[test]
    fn thinning_keeps_the_totals() {
        let mut readings: Vec<_> = (1..=1000).map(|ns| used(ns, ns)).collect();
        thin(&mut readings);
        assert_eq!((readings.len(), readings.last()), (READINGS, Some(&used(1000, 1000))));
    }
}
