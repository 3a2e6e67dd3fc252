//! The difference between two sets of measurements, and how far chance may have moved it.

use distrs::{Normal, StudentsT};

use super::measures::Value;

/// An outlier lies further above the other runs than chance puts one in so many, by this factor.
const OUTLIER_CHANCE: f64 = 0.002;
const OUTLIER_FACTOR: f64 = 1.5;
/// Or by this many deviations. With three runs, chance alone would keep one that took half as long again.
const FAR_OUT: f64 = 15.0;
/// Sides whose sizes differ by more than this factor do not pool their variances.
const MOST_UNEVEN: f64 = 1.5;
/// Below this, `1 - chance` loses its digits.
const LEAST_CHANCE: f64 = 1e-12;

/// What one side's runs say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub runs: usize,
    pub mean: f64,
    pub least: f64,
    pub most: f64,
    /// The sum of the squared distances from the mean.
    squares: f64,
    /// The variance of the mean that sampling alone causes.
    sampling: f64,
}

impl Summary {
    /// There must be a value.
    pub fn of(values: &[Value]) -> Self {
        let (runs, amounts) = (values.len() as f64, || values.iter().map(|value| value.amount));
        let mean = amounts().sum::<f64>() / runs;
        Self {
            runs: values.len(),
            mean,
            least: amounts().fold(f64::INFINITY, f64::min),
            most: amounts().fold(0.0, f64::max),
            squares: amounts().map(|amount| (amount - mean).powi(2)).sum(),
            sampling: values.iter().map(|value| value.variance).sum::<f64>() / runs.powi(2),
        }
    }

    /// The standard deviation of a run.
    pub fn deviation(&self) -> Option<f64> {
        pooled(&[*self]).map(|(variance, _)| variance.sqrt())
    }
}

/// The variance of a run, and its degrees of freedom.
fn pooled(sides: &[Summary]) -> Option<(f64, f64)> {
    let freedom: f64 = sides.iter().map(|side| side.runs as f64 - 1.0).sum();
    (freedom > 0.0).then(|| (sides.iter().map(|side| side.squares).sum::<f64>() / freedom, freedom))
}

/// The value that Student's t exceeds, in either direction, with this chance.
fn critical_t(chance: f64, freedom: f64) -> f64 {
    StudentsT::ppf(1.0 - chance.max(LEAST_CHANCE) / 2.0, freedom.max(1.0))
}

/// Drops those of each side's runs above its median that lie far above the rest. A disturbance only ever adds time.
pub fn drop_outliers(sides: &mut [Vec<Value>; 2]) {
    sides.iter_mut().for_each(|side| side.sort_by(|a, b| a.amount.total_cmp(&b.amount)));
    let cores = sides.each_ref().map(|side| Summary::of(&side[..side.len() / 2 + 1]));
    let Some((variance, freedom)) = pooled(&cores).filter(|&(_, freedom)| freedom >= 2.0) else { return };
    let deviations = FAR_OUT.min(OUTLIER_FACTOR * critical_t(OUTLIER_CHANCE, freedom));
    for (side, core) in sides.iter_mut().zip(cores) {
        side.retain(|value| {
            value.amount <= core.most.max(core.mean + deviations * variance.max(value.variance).sqrt())
        });
    }
}

/// Half the width of the interval that misses the true difference with this chance. With one run a side, only sampling
/// gives one.
pub fn margin([a, b]: [Summary; 2], chance: f64) -> Option<f64> {
    let sampling = Some(a.sampling + b.sampling).filter(|&variance| variance > 0.0);
    let sampling = sampling.map(|variance| Normal::ppf(1.0 - chance.max(LEAST_CHANCE) / 2.0, 0.0, variance.sqrt()));
    let between_runs = standard_error([a, b]).map(|(error, freedom)| critical_t(chance, freedom) * error);
    between_runs.into_iter().chain(sampling).reduce(f64::max)
}

/// That of the difference of the means, and its degrees of freedom.
pub fn standard_error([a, b]: [Summary; 2]) -> Option<(f64, f64)> {
    let ((variance, freedom), m, n) = (pooled(&[a, b])?, a.runs as f64, b.runs as f64);
    if m.min(n) < 2.0 || m.max(n) <= MOST_UNEVEN * m.min(n) || variance == 0.0 {
        return Some(((variance / m + variance / n).sqrt(), freedom));
    }
    // Welch's.
    let (u, v) = (a.squares / (m - 1.0) / m, b.squares / (n - 1.0) / n);
    Some(((u + v).sqrt(), (u + v).powi(2) / (u * u / (m - 1.0) + v * v / (n - 1.0))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(amounts: &[f64]) -> Vec<Value> {
        amounts.iter().map(|&amount| amount.into()).collect()
    }

    fn margin_of(a: &[f64], b: &[f64]) -> Option<f64> {
        margin([a, b].map(|side| Summary::of(&values(side))), 0.01).map(|margin| (margin * 100.0).round() / 100.0)
    }

    #[test]
    fn margins_are_those_of_the_tables() {
        // t is 4.604 for 4 degrees of freedom, 9.925 for 2, and 63.657 for 1.
        assert_eq!(margin_of(&[9.0, 10.0, 11.0], &[19.0, 20.0, 21.0]), Some(3.76));
        assert_eq!(margin_of(&[9.0, 10.0, 11.0], &[20.0]), Some(11.46));
        assert_eq!(margin_of(&[10.0; 6], &[19.0, 21.0]), Some(63.66));
        assert_eq!((margin_of(&[10.0], &[20.0]), margin_of(&[1.0; 5], &[2.0; 2])), (None, Some(0.0)));
    }

    #[test]
    fn only_a_few_far_slower_runs_are_outliers() {
        let kept = |b: &[f64]| {
            let mut sides = [values(&[99.0, 100.0, 101.0, 102.0, 98.0]), values(b)];
            drop_outliers(&mut sides);
            sides.map(|side| side.len())
        };
        assert_eq!(kept(&[150.0, 110.0, 111.0, 109.0, 112.0]), [5, 4]);
        assert_eq!(kept(&[50.0, 110.0, 111.0, 109.0, 112.0]), [5, 5]);
        assert_eq!(kept(&[150.0, 151.0, 111.0, 109.0, 112.0]), [5, 3]);
        assert_eq!(kept(&[150.0, 151.0, 152.0, 109.0, 112.0]), [5, 5]);
    }
}
