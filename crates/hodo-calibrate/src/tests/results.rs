//! The kernels compute what their names say.

use crate::kernels::{Algorithm, Dense, Precision};

const ORDER: usize = 50;

fn result(algorithm: Algorithm) -> Option<impl Fn(usize, usize) -> f64> {
    let dense =
        Dense::all().into_iter().find(|dense| dense.precision == Precision::Double && dense.can_run(algorithm))?;
    let mut matrices = dense.matrices();
    dense.run(algorithm, ORDER as u64, &mut matrices);
    let start = if matches!(algorithm, Algorithm::Normalize) { 0 } else { 4096 };
    Some(move |row: usize, column: usize| f64::from_bits(matrices.0[start + 64 * row + column]))
}

#[test]
fn linear_algebra_gives_the_right_answers() {
    let input = |row, column| if row == column { 64.0 } else { 1.0 };
    let (unit, factor) = (result(Algorithm::Normalize).unwrap(), result(Algorithm::Cholesky).unwrap());
    assert!(((0..ORDER).map(|column| unit(0, column).powi(2)).sum::<f64>() - 1.0).abs() < 1e-12);
    let square = result(Algorithm::Multiply);
    for (row, column) in (0..ORDER).flat_map(|row| (0..=row).map(move |column| (row, column))) {
        let product: f64 = (0..=column).map(|k| factor(row, k) * factor(column, k)).sum();
        assert!((product - input(row, column)).abs() < 1e-12);
        let expected: f64 = (0..ORDER).map(|k| input(row, k) * input(k, column)).sum();
        assert!(square.as_ref().is_none_or(|square| square(row, column) == expected));
    }
}
