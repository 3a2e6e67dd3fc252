//! `.vec`: the floating-point instructions in a loop's body and the events of one iteration, by precision and width.

use super::cell;
use crate::Result;
use crate::kernels::{Family, LISTED_WIDTHS, Width, families};
use crate::meter::Meter;

pub fn run(meter: &mut Meter) -> Result<Vec<String>> {
    let families = families();
    let mut sections = Vec::new();
    for (kind, kernels) in [("Non-FMA", Family::mixed as fn(&Family) -> _), ("FMA", Family::fused)] {
        for family in &families {
            let listed = LISTED_WIDTHS.iter().find(|(width, _)| *width == family.width);
            let (precision, width) = (["HP", "SP", "DP"][family.precision as usize], listed.map(|(_, name)| *name));
            sections.push((
                family.width,
                format!("# {precision} {kind} {}", width.unwrap_or("Vector SVE")),
                kernels(family),
            ));
        }
    }
    // Sections that CAT lacks come last, so that the others keep their places.
    sections.sort_by_key(|(width, ..)| matches!(width, Width::Scalable(_)));

    let mut lines = vec!["# ExpectedInstrs EventCount".into()];
    for (_, title, kernels) in sections {
        lines.push(title);
        for kernel in kernels {
            let expected: f64 = kernel.work.floats.iter().map(|(_, number)| number).sum();
            lines.push(format!("{expected} {}", cell(meter.rate(&kernel)?.map(f64::round))));
        }
    }
    Ok(lines)
}
