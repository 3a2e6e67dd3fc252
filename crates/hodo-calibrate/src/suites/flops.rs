//! `.flops`: the events of three algorithms as their matrices grow, beside the operations that they take.

use super::cell;
use crate::Result;
use crate::kernels::{Algorithm, Dense, Operation};
use crate::meter::Meter;

const COLUMNS: &str =
    "#N RawEvtCnt NormdEvtCnt ExpectedAdd ExpectedSub ExpectedMul ExpectedDiv ExpectedSqrt ExpectedFMA ExpectedTotal";
const LARGEST_ORDER: u64 = 50;

pub fn run(meter: &mut Meter) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for dense in Dense::all() {
        for (algorithm, name) in
            Algorithm::ALL.into_iter().zip(["Vector Normalization", "Cholesky Decomposition", "GEMM"])
        {
            lines.extend([format!("#{:?}-Precision {name}", dense.precision), COLUMNS.into()]);
            for order in 0..=LARGEST_ORDER {
                let count =
                    || meter.difference([0, order], || dense.matrices(), |n, data| dense.run(algorithm, n, data));
                let count = dense.can_run(algorithm).then(count).transpose()?;
                let operations = algorithm.operations(order);
                let total = operations.iter().sum::<u64>() + operations[Operation::Fma as usize];
                let ratio = count.map(|count| count as f64 / total.max(1) as f64);
                let operations = operations.map(|number| number.to_string()).join(" ");
                lines.push(format!("{order} {} {} {operations} {total}", cell(count), cell(ratio)));
            }
        }
    }
    Ok(lines)
}
