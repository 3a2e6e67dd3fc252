//! The demo's workload: Poisson's equation on the unit square, by conjugate gradients, one load case per thread.

use std::f64::consts::PI;

use hodo_annotate::{region, set_metadata};

/// Grid points along one side, the boundary included.
const SIDE: usize = 513;
const SPACING: f64 = 1.0 / (SIDE - 1) as f64;
const CASES: usize = 2;
const TOLERANCE: f64 = 1e-10;

/// Solves all cases, and says how well.
pub fn solve() -> String {
    set_metadata("grid", format!("{SIDE}x{SIDE}"));
    let results = std::thread::scope(|scope| {
        let workers: Vec<_> = (1..=CASES).map(|case| scope.spawn(move || solve_case(case as f64))).collect();
        workers.into_iter().map(|worker| worker.join().expect("the workload does not panic")).collect::<Vec<_>>()
    });
    let iterations: usize = results.iter().map(|(iterations, _)| iterations).sum();
    let error = results.iter().map(|(_, error)| *error).fold(0.0, f64::max);
    format!("Solved {CASES} Poisson problems in {iterations} iterations; the largest error is {error:.1e}")
}

/// Returns the number of iterations, and the largest difference from the known solution.
fn solve_case(waves: f64) -> (usize, f64) {
    let _case = region("load case");
    let (exact, mut residual) = {
        let _setup = region("set up");
        let exact = known_solution(waves);
        let mut load = vec![0.0; exact.len()];
        apply_laplacian(&exact, &mut load);
        (exact, load)
    };
    let (mut solution, mut product, mut direction) = (vec![0.0; exact.len()], vec![0.0; exact.len()], residual.clone());

    let _solve = region("solve");
    let (mut iterations, mut norm) = (0, dot(&residual, &residual));
    let goal = norm * TOLERANCE * TOLERANCE;
    while norm > goal {
        {
            let _stencil = region("stencil");
            apply_laplacian(&direction, &mut product);
        }
        let step = norm / dot(&direction, &product);
        combine(&mut solution, 1.0, step, &direction);
        combine(&mut residual, 1.0, -step, &product);
        let previous = std::mem::replace(&mut norm, dot(&residual, &residual));
        combine(&mut direction, norm / previous, 1.0, &residual);
        iterations += 1;
    }
    (iterations, solution.iter().zip(&exact).map(|(found, known)| (found - known).abs()).fold(0.0, f64::max))
}

#[inline(never)]
fn known_solution(waves: f64) -> Vec<f64> {
    let value = |x: f64, y: f64| x * (1.0 - x) * y * (1.0 - y) * (waves * PI * x * y).cos();
    (0..SIDE * SIDE).map(|index| value((index % SIDE) as f64 * SPACING, (index / SIDE) as f64 * SPACING)).collect()
}

#[inline(never)]
fn apply_laplacian(grid: &[f64], result: &mut [f64]) {
    for (rows, out) in grid.windows(3 * SIDE).step_by(SIDE).zip(result.chunks_mut(SIDE).skip(1)) {
        let (above, row, below) = (&rows[..SIDE], &rows[SIDE..2 * SIDE], &rows[2 * SIDE..]);
        for x in 1..SIDE - 1 {
            out[x] = 4.0 * row[x] - row[x - 1] - row[x + 1] - above[x] - below[x];
        }
    }
}

#[inline(never)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let _reduce = region("reduce");
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// `target = keep * target + add * other`
#[inline(never)]
fn combine(target: &mut [f64], keep: f64, add: f64, other: &[f64]) {
    let _update = region("update");
    target.iter_mut().zip(other).for_each(|(target, other)| *target = keep * *target + add * other);
}
