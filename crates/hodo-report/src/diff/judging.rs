//! Decides what has changed, where that arose, and what fails the limit.

use std::collections::BTreeSet;

use foldhash::HashMap;
use hodo_query::profile::ROOT;

use super::measures::{Catalog, Key, Kind, Measured, Metric, Value};
use super::statistics::{Summary, drop_outliers, margin, standard_error};
use crate::terminal::units::share;

/// The chance that any interval of a table misses the truth.
pub const CHANCE: f64 = 0.01;
/// Intervals from few runs are so wide that they would pass what one run fails. So what would fail with one run a side
/// also fails if it is this many standard errors.
const LIKELY: f64 = 3.0;
/// A change arose in a region if the changed regions inside it leave this much of it unexplained.
const OWN_SHARE: f64 = 0.25;

/// What a difference must reach to count, however sure it is. A machine drifts between two series as it does not in one.
#[derive(Clone, Copy)]
pub struct Floor {
    /// A share of the value itself.
    pub of_itself: f64,
    /// A share of the table's whole.
    of_whole: f64,
    seconds: f64,
}

const WITH_NOISE_KNOWN: Floor = Floor { of_itself: 0.02, of_whole: 0.005, seconds: 1e-3 };
const WITH_NOISE_UNKNOWN: Floor = Floor { of_itself: 0.05, of_whole: 0.02, seconds: 5e-3 };

impl Floor {
    /// A lower limit lowers the floor.
    fn under(self, limit: Option<f64>) -> Self {
        let of_itself = self.of_itself.min(limit.unwrap_or(f64::INFINITY));
        Self { of_itself, of_whole: self.of_whole.min(of_itself), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No change can be shown.
    Same,
    More,
    Less,
    New,
    Vanished,
}

/// One measure on both sides.
#[derive(Clone, Debug)]
pub struct Change {
    pub kind: Kind,
    pub subject: usize,
    pub metric: Metric,
    pub sides: [Summary; 2],
    /// How many runs of each side were left out.
    pub outliers: [usize; 2],
    /// Half the width of the difference's interval.
    pub margin: Option<f64>,
    pub verdict: Verdict,
    /// Whether the difference is above the floor.
    pub matters: bool,
    /// Whether it is a change that those of the regions inside do not explain.
    pub is_origin: bool,
    /// Whether it can fail the limit, and the difference is beyond that.
    pub is_over: bool,
}

impl Change {
    pub fn difference(&self) -> f64 {
        self.sides[1].mean - self.sides[0].mean
    }

    /// An amount as a share of side A.
    pub fn relative(&self, amount: f64) -> Option<f64> {
        (self.sides[0].mean > 0.0).then(|| amount / self.sides[0].mean)
    }

    pub fn size(&self) -> f64 {
        (self.sides[0].mean + self.sides[1].mean) / 2.0
    }

    /// Whether the difference is beyond both the floor and the noise.
    pub fn is_shown(&self) -> bool {
        self.matters && self.difference().abs() > self.margin.unwrap_or(0.0)
    }

    /// The least growth that its noise lets fail.
    pub fn resolution(&self) -> f64 {
        standard_error(self.sides).map_or(0.0, |(error, _)| LIKELY * error)
    }

    pub fn fails(&self) -> bool {
        self.is_over && self.verdict == Verdict::More
    }
}

pub fn knows_noise(sides: &[Vec<Measured>; 2]) -> bool {
    sides.iter().any(|side| side.len() > 1)
}

pub fn floor(sides: &[Vec<Measured>; 2], limit: Option<f64>) -> Floor {
    if knows_noise(sides) { WITH_NOISE_KNOWN } else { WITH_NOISE_UNKNOWN }.under(limit)
}

pub fn judge(catalog: &Catalog, sides: &[Vec<Measured>; 2], limit: Option<f64>) -> Vec<Change> {
    let (runs, floor) = (|| sides.iter().flatten(), floor(sides, limit));
    let sampled_alike = runs().all(|run| run.sampled_on() == sides[0][0].sampled_on());
    let samples_events = sides[0][0].run.sampled_event.is_some();
    let keys: BTreeSet<Key> = runs().flat_map(|run| run.values.keys().copied()).collect();
    let mut changes: Vec<_> = keys.into_iter().filter_map(|key| summarise(catalog, sides, key)).collect();
    changes.retain(|change| sampled_alike || change.kind != Kind::Function);

    // The sum and the largest of each table's sizes.
    let mut tables = HashMap::<_, (f64, f64)>::default();
    for change in &changes {
        let (sum, largest) = tables.entry((change.kind, change.metric)).or_default();
        (*sum, *largest) = (*sum + change.size(), largest.max(change.size()));
    }
    for change in &mut changes {
        let ((sum, largest), kind) = (tables[&(change.kind, change.metric)], change.kind);
        // Regions contain each other.
        let whole = if kind == Kind::Region { largest } else { sum };
        let least = |floor: Floor| {
            let least = match change.metric {
                Metric::Calls => 0.0,
                Metric::Time | Metric::Cpu if !(kind == Kind::Function && samples_events) => {
                    floor.seconds.max(floor.of_whole * whole)
                }
                _ => floor.of_whole * whole,
            };
            least.max(floor.of_itself * change.sides[0].mean)
        };
        let (least, least_for_one_run) = (least(floor), least(WITH_NOISE_UNKNOWN.under(limit)));
        // Bonferroni's rule, with shares by size: a thousand small rows neither raise alarms nor blunt the large ones.
        change.margin = margin(change.sides, CHANCE * share(change.size(), sum));
        change.matters = change.difference().abs() > least;

        // Inlining moves time between functions.
        let is_gated = kind != Kind::Function && !catalog.subject(change.subject).is_passive;
        let is_beyond = change.relative(change.difference()).zip(limit).is_some_and(|(growth, limit)| growth > limit);
        change.is_over = is_gated && change.metric == Metric::Time && change.matters && is_beyond;
        let is_likely = change.is_over && change.difference() > least_for_one_run.max(change.resolution());
        change.verdict = if is_likely { Verdict::More } else { verdict(change) };
    }
    limit.inspect(|&limit| confirm_run(catalog, &mut changes, limit));
    find_origins(catalog, &mut changes);
    changes
}

fn summarise(catalog: &Catalog, sides: &[Vec<Measured>; 2], key @ (subject, metric): Key) -> Option<Change> {
    let mut values: [Vec<Value>; 2] = sides.each_ref().map(|side| side.iter().filter_map(|it| it.get(key)).collect());
    if values.iter().any(Vec::is_empty) {
        return None;
    }
    let (all, kind) = (values.each_ref().map(Vec::len), catalog.subject(subject).kind);
    // What happens in only some runs is no disturbance.
    if matches!(metric, Metric::Time | Metric::Cpu) && values.iter().flatten().all(|value| value.amount > 0.0) {
        drop_outliers(&mut values);
    }
    Some(Change {
        kind,
        subject,
        metric,
        sides: values.each_ref().map(|values| Summary::of(values)),
        outliers: [0, 1].map(|side| all[side] - values[side].len()),
        margin: None,
        verdict: Verdict::Same,
        matters: false,
        is_origin: false,
        is_over: false,
    })
}

fn verdict(change: &Change) -> Verdict {
    let is_shown = change.is_shown();
    // A function may have escaped the samples.
    let is_exact = matches!(change.kind, Kind::Region | Kind::Gpu) && change.metric == Metric::Time;
    match change.sides.map(|side| side.most > 0.0) {
        [false, true] if is_exact || is_shown => Verdict::New,
        [true, false] if is_exact || is_shown => Verdict::Vanished,
        _ if !is_shown => Verdict::Same,
        _ if change.difference() > 0.0 => Verdict::More,
        _ => Verdict::Less,
    }
}

/// Starting and ending make the run noisier than its regions, and it alone can fail for a new outermost one.
fn confirm_run(catalog: &Catalog, changes: &mut [Change], limit: f64) {
    let is_outermost = |it: &Change| it.kind == Kind::Region && catalog.subject(it.subject).parent == ROOT;
    let changed =
        changes.iter().filter(|it| is_outermost(it) && it.metric == Metric::Time && it.verdict != Verdict::Same);
    let growth: f64 = changed.map(Change::difference).sum();
    if let Some(run) = changes.iter_mut().find(|it| it.kind == Kind::Run && it.is_over)
        && run.relative(growth) > Some(limit)
    {
        run.verdict = Verdict::More;
    }
}

fn find_origins(catalog: &Catalog, changes: &mut [Change]) {
    let mut inside = HashMap::<Key, f64>::default();
    // Children come after their parents. Each hands up what it has changed, or else what has changed inside it.
    for change in changes.iter_mut().rev() {
        let (explained, has_changed) =
            (inside.remove(&(change.subject, change.metric)).unwrap_or(0.0), change.verdict != Verdict::Same);
        change.is_origin = has_changed && 1.0 - explained / change.difference() >= OWN_SHARE;
        let parent = catalog.subject(change.subject).parent;
        if parent != ROOT && change.metric != Metric::Calls {
            *inside.entry((parent, change.metric)).or_default() +=
                if has_changed { change.difference() } else { explained };
        }
    }
}
