//! `.branch`: the events of one iteration of each kernel, to the nearest quarter.

use super::cell;
use crate::Result;
use crate::kernels::branches;
use crate::meter::Meter;

pub fn run(meter: &mut Meter) -> Result<Vec<String>> {
    let quarters = |rate: f64| format!("{:.2}", (rate * 4.0).round() / 4.0);
    branches().iter().map(|kernel| Ok(cell(meter.rate(kernel)?.map(quarters)))).collect()
}
