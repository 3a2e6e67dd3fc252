//! A region is so short that measuring is a large part of it.

use super::work::Activity;
use super::{Finding, Run};
use crate::regions::RegionTotal;
use crate::terminal::units::{count, time};

/// What recording a visit costs, roughly. `docs/performance.md` has the measurement.
const VISIT_COST_S: f64 = 30e-9;
const SHORT_S: f64 = 20.0 * VISIT_COST_S;
const LEAST_SHARE: f64 = 0.02;
const FEWEST_CALLS: u64 = 50_000;

pub fn find(run: &Run<'_>) -> Vec<Finding> {
    let finding = |region: &RegionTotal| {
        let each_s = region.inclusive_s / region.calls as f64;
        let at_stake_s = region.calls as f64 * VISIT_COST_S / run.ranks() / region.lanes.max(1) as f64;
        (region.calls >= FEWEST_CALLS && each_s < SHORT_S && at_stake_s >= LEAST_SHARE * run.span_s).then(|| Finding {
            kind: "short-region",
            path: region.path,
            at_stake_s,
            headline: format!("{} is too short to measure well", run.name(region.path)),
            evidence: format!(
                "Its {} visits take {} each, and recording one costs about {}. The count is exact; the time is not.",
                count(region.calls),
                time(each_s),
                time(VISIT_COST_S)
            ),
            next_step: "Measure the loop around it instead, and let the samples show what is inside.",
            ..Finding::default()
        })
    };
    run.doing(Activity::Computing).filter_map(finding).collect()
}
