//! Compares an event's rates in the loops with what the loops do.

use super::{Meaning, Rates};
use crate::Result;
use crate::kernels::{Kernel, distinct_loops};

/// An event's rate in each loop that this CPU can run.
pub struct Signature(Vec<(Kernel, f64)>);

/// How well an event follows a multiple of one meaning.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    pub meaning: Meaning,
    pub factor: f64,
    /// The largest relative error in any loop.
    pub error: f64,
    /// That loop, with the counted and the expected events of an iteration.
    pub worst: (String, f64, f64),
}

impl Fit {
    pub fn holds(&self) -> bool {
        self.error <= self.meaning.tolerance()
    }

    /// `retired branches`, or `2 per double-precision FMA`.
    pub fn subject(&self) -> String {
        if self.factor == 1.0 {
            return self.meaning.to_string();
        }
        format!("{} per {}", (self.factor * 1000.0).round() / 1000.0, self.meaning.singular())
    }

    /// The error as a bound, so rounded up.
    pub fn percent(&self) -> String {
        format!("{:.1}%", ((self.error * 1000.0).ceil() / 10.0).max(0.1))
    }
}

impl Signature {
    pub fn measure(rates: &mut dyn Rates) -> Result<Self> {
        let mut signature = Vec::new();
        for kernel in distinct_loops() {
            signature.extend(rates.of_loop(&kernel)?.map(|rate| (kernel, rate)));
        }
        Ok(Self(signature))
    }

    /// The events of one iteration, with what it does.
    pub fn rates(&self) -> impl Iterator<Item = (&Kernel, f64)> {
        self.0.iter().map(|(kernel, rate)| (kernel, *rate))
    }

    pub fn peak(&self) -> f64 {
        self.rates().map(|(_, rate)| rate).fold(0.0, f64::max)
    }

    /// `None` if no loop on this CPU does any of it.
    pub fn compare(&self, meaning: Meaning, factor: f64) -> Option<Fit> {
        let expected = |kernel: &Kernel| factor * meaning.amount(&kernel.work);
        let least = self.rates().map(|(kernel, _)| expected(kernel)).filter(|&amount| amount > 0.0).reduce(f64::min)?;
        // Where none is expected, an error is measured against one in each iteration, or less if a loop has less.
        let least = least.min(factor);
        let errors = self
            .rates()
            .map(|(kernel, rate)| ((rate - expected(kernel)).abs() / expected(kernel).max(least), kernel, rate));
        let (error, kernel, rate) = errors.max_by(|one, other| one.0.total_cmp(&other.0))?;
        Some(Fit { meaning, factor, error, worst: (kernel.name.clone(), rate, expected(kernel)) })
    }

    /// The comparison with the median factor, or with the whole number or plain fraction that is near it.
    fn fit(&self, meaning: Meaning) -> Option<Fit> {
        let ratios = self.rates().map(|(kernel, rate)| (meaning.amount(&kernel.work), rate));
        let mut ratios: Vec<_> =
            ratios.filter(|(amount, _)| *amount > 0.0).map(|(amount, rate)| rate / amount).collect();
        ratios.sort_by(f64::total_cmp);
        let median = *ratios.get(ratios.len() / 2).filter(|&&median| median >= 1.0 / 32.0)?;
        let round = if median >= 1.0 { median.round() } else { median.recip().round().recip() };
        self.compare(meaning, if (median / round - 1.0).abs() <= meaning.tolerance() { round } else { median })
    }

    /// The plainest meaning that holds, else the one with the least error.
    pub fn best(&self) -> Option<Fit> {
        let mut widths: Vec<_> =
            self.rates().flat_map(|(kernel, _)| &kernel.work.floats).map(|(float, _)| float.width).collect();
        widths.sort();
        widths.dedup();
        let fits: Vec<_> = Meaning::all(&widths).into_iter().filter_map(|meaning| self.fit(meaning)).collect();
        let nearest = || fits.iter().min_by(|one, other| one.error.total_cmp(&other.error));
        fits.iter().find(|fit| fit.holds()).or_else(nearest).cloned()
    }
}
