//! Says what an event counts, from its rates in the kernels.

mod check;
mod fit;
mod levels;
mod meaning;

use serde::Serialize;

pub use self::check::{Expectation, Finding};
use self::fit::Signature;
pub use self::levels::{Step, Walk};
pub use self::meaning::{ADD_SUB, DIV, FMA, Floats, MUL, Meaning, Registers, SQRT, Worth};
use crate::Result;
use crate::kernels::Kernel;

/// An event with fewer in each iteration of every loop does not follow instructions.
const QUIET: f64 = 0.1;
/// A meaning that is further off than this is no help.
const NEAR: f64 = 0.6;

/// How often one event happens.
pub trait Rates {
    /// In one iteration; `None` if the CPU lacks the kernel.
    fn of_loop(&mut self, kernel: &Kernel) -> Result<Option<f64>>;

    /// In one access that the first cache serves, in one that the second serves, and so on to one beyond them.
    /// Empty if the caches are unknown.
    fn by_level(&mut self, walk: Walk) -> Result<Vec<f64>>;

    /// In one read that hits the first cache but not the first TLB.
    fn across_pages(&mut self) -> Result<f64>;

    /// In the first write to a page.
    fn of_new_pages(&mut self) -> Result<f64>;
}

/// What an event counts.
#[derive(Debug, Default, Serialize)]
pub struct Verdict {
    /// `None` if it matches nothing.
    pub matches: Option<String>,
    /// The events for each of those.
    pub factor: Option<f64>,
    /// The largest relative error, where the kernels' counts are exact.
    pub error: Option<f64>,
    /// All of that in words.
    pub text: String,
}

impl Verdict {
    fn nothing(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    fn about(matches: String, factor: f64, unit: &str) -> Self {
        let text = format!("matches {matches}: {factor:.2} per {unit}");
        Self { matches: Some(matches), factor: Some(factor), error: None, text }
    }
}

pub fn identify(rates: &mut dyn Rates) -> Result<Verdict> {
    let signature = Signature::measure(rates)?;
    if signature.peak() < QUIET {
        return beyond_the_loops(rates, signature.peak());
    }
    let nothing = "matches nothing that the kernels vary";
    let fit = match signature.best() {
        Some(fit) if fit.holds() => fit,
        Some(fit) if fit.error <= NEAR => {
            let (subject, percent, kernel) = (fit.subject(), fit.percent(), &fit.worst.0);
            return Ok(Verdict::nothing(format!("{nothing}; nearest: {subject}, but off by {percent} in `{kernel}`")));
        }
        _ => return Ok(Verdict::nothing(nothing.into())),
    };
    // The loops never leave the first cache, so they cannot tell its hits from all accesses.
    let walk = match fit.meaning {
        Meaning::Loads | Meaning::Accesses => Some(Walk::Reads),
        Meaning::Stores => Some(Walk::Writes),
        _ => None,
    };
    let curve = walk.map_or(Ok(Vec::new()), |walk| rates.by_level(walk))?;
    let place = if matches!(Step::of(&curve), Some((Step::Hits(1), _))) { " that hit L1" } else { "" };
    Ok(Verdict {
        matches: Some(format!("{}{place}", fit.meaning)),
        factor: Some(fit.factor),
        error: Some(fit.error),
        text: format!("matches {}{place}, within {}", fit.subject(), fit.percent()),
    })
}

fn beyond_the_loops(rates: &mut dyn Rates, peak_in_loops: f64) -> Result<Verdict> {
    let (reads, writes, code) =
        (rates.by_level(Walk::Reads)?, rates.by_level(Walk::Writes)?, rates.by_level(Walk::Code)?);
    let (across_pages, new_pages) = (rates.across_pages()?, rates.of_new_pages()?);
    if Step::of(&[reads.first().copied().unwrap_or(0.0), across_pages]).is_some_and(|(step, _)| step == Step::Misses(1))
    {
        return Ok(Verdict::about("data TLB misses".into(), across_pages, "read"));
    }
    // A write follows a read of its line, so an event of reads steps there too.
    let data = [(Walk::Reads, &reads), (Walk::Writes, &writes)]
        .into_iter()
        .find_map(|(walk, curve)| Some((walk, Step::of(curve)?)));
    let found = match (data, Step::of(&code)) {
        (Some((walk, found)), Some((step, _))) if step == found.0 => Some((walk, found, "data and code")),
        (Some((walk, found)), _) => Some((walk, found, if walk == Walk::Writes { "writes" } else { "data" })),
        (None, found) => found.map(|found| (Walk::Code, found, "code")),
    };
    if let Some((walk, (step, height), content)) = found {
        return Ok(Verdict::about(format!("{} of {content}", step.name()), height, walk.unit()));
    }
    let peak = [&reads, &writes, &code]
        .into_iter()
        .flatten()
        .fold(peak_in_loops.max(across_pages), |peak, &rate| peak.max(rate));
    if peak < QUIET && (new_pages - 1.0).abs() <= 0.03 {
        return Ok(Verdict::about("first touches of a page".into(), new_pages, "page"));
    }
    let remark = if peak.max(new_pages) == 0.0 { ": it stayed at zero" } else { "" };
    let unprobed =
        if reads.is_empty() { "; the caches were not probed, for lack of their sizes or of memory" } else { "" };
    Ok(Verdict::nothing(format!("matches nothing that the kernels vary{remark}{unprobed}")))
}
