//! Events that are simulated from what the kernels really execute, with noise.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::Result;
use crate::kernels::{Float, Kernel, Operation, Precision, Width, Work, distinct_loops};
use crate::matching::{Rates, Walk, identify};
use crate::presets::{Status, judge};
use crate::report::preset_table;

/// Each loop's work: single-stepped where that can be done, with the declared mispredictions.
static TRUTH: LazyLock<HashMap<String, Work>> = LazyLock::new(|| {
    #[cfg(target_arch = "x86_64")]
    let truth = |kernel: &Kernel| Work { mispredicted: kernel.work.mispredicted, ..super::stepper::iteration(kernel) };
    #[cfg(not(target_arch = "x86_64"))]
    let truth = |kernel: &Kernel| kernel.work.clone();
    distinct_loops().iter().map(|kernel| (kernel.name.clone(), truth(kernel))).collect()
});

type PerIteration = fn(&Work) -> f64;

struct Simulated {
    in_loops: PerIteration,
    /// For reads, writes and code.
    curves: [&'static [f64]; 3],
    across_pages: f64,
    noise: f64,
    random: fastrand::Rng,
}

const FLAT: &[f64] = &[0.0; 4];

fn event(in_loops: PerIteration) -> Simulated {
    Simulated { in_loops, curves: [FLAT; 3], across_pages: 0.0, noise: 0.004, random: fastrand::Rng::with_seed(7) }
}

fn cache(curves: [&'static [f64]; 3]) -> Simulated {
    Simulated { curves, ..event(|_| 0.0) }
}

impl Rates for Simulated {
    fn of_loop(&mut self, kernel: &Kernel) -> Result<Option<f64>> {
        let exact = (self.in_loops)(&TRUTH[&kernel.name]);
        let (relative, stray) = (2.0 * self.random.f64() - 1.0, self.random.f64() / 4.0);
        Ok(Some(exact + self.noise * (exact * relative + stray)))
    }

    fn by_level(&mut self, walk: Walk) -> Result<Vec<f64>> {
        Ok(self.curves[walk as usize].into())
    }

    fn across_pages(&mut self) -> Result<f64> {
        Ok(self.across_pages)
    }

    fn of_new_pages(&mut self) -> Result<f64> {
        Ok(0.0)
    }
}

fn floats(work: &Work, worth: fn(Float) -> u32) -> f64 {
    work.floats.iter().map(|&(float, number)| number * f64::from(worth(float))).sum()
}

fn fused(float: Float) -> u32 {
    1 + u32::from(float.operation == Operation::Fma)
}

fn says(mut event: Simulated) -> String {
    identify(&mut event).unwrap().text
}

#[test]
fn names_what_an_event_counts_whatever_the_noise() {
    let cases: [(PerIteration, &str); 16] = [
        (|work| work.instructions, "retired instructions"),
        (|work| work.conditional, "retired conditional branches"),
        (|work| work.conditional + work.jumps, "retired branches"),
        (|work| work.taken, "taken conditional branches"),
        (|work| work.taken + work.jumps, "taken branches (jumps included)"),
        (|work| work.jumps, "retired unconditional jumps"),
        (|work| work.mispredicted * 0.95, "mispredicted branches"),
        (|work| work.loads, "loads"),
        (|work| 2.0 * work.stores, "2 per store"),
        (|work| work.loads + work.stores, "loads or stores"),
        (|work| 11.5 * work.divides, "per integer division"),
        (|work| floats(work, |float| fused(float) * float.lanes()), "matches FLOPs"),
        (
            |work| floats(work, |float| 2 * u32::from(fused(float) == 2 && float.precision == Precision::Double)),
            "2 per double-precision FMA",
        ),
        (
            |work| {
                floats(work, |float| fused(float) * u32::from(float.width == Width::Vector(128) && float.lanes() == 4))
            },
            "128-bit single-precision floating-point instructions (an FMA counts twice)",
        ),
        (
            |work| floats(work, |float| float.lanes() * u32::from(float.operation <= Operation::Sub)),
            "FLOPs in additions or subtractions",
        ),
        (|work| floats(work, |float| u32::from(float.width != Width::Scalar)), "vector floating-point instructions"),
    ];
    for (in_loops, name) in cases {
        for seed in 0..4 {
            let text = says(Simulated { random: fastrand::Rng::with_seed(seed), ..event(in_loops) });
            assert!(text.starts_with("matches") && text.contains(&format!("{name}, within")), "{name}: {text}");
        }
    }
}

#[test]
fn the_error_is_a_bound() {
    let off_in_one = |work: &Work| work.conditional * if work.jumps > 0.0 { 1.0035 } else { 1.0 };
    assert_eq!(
        says(Simulated { noise: 0.0, ..event(off_in_one) }),
        "matches retired conditional branches, within 0.4%"
    );
}

#[test]
fn does_not_force_a_match() {
    let cycles =
        |work: &Work| work.instructions / 4.0 + 15.0 * work.mispredicted + 6.0 * work.divides + 3.0 * work.loads;
    assert_eq!(says(event(cycles)), "matches nothing that the kernels vary");
    assert_eq!(
        says(Simulated { noise: 0.0, ..event(|_| 0.0) }),
        "matches nothing that the kernels vary: it stayed at zero"
    );
    let speculative = says(event(|work| work.conditional + work.mispredicted));
    assert!(
        speculative.starts_with("matches nothing") && speculative.contains("nearest: retired conditional"),
        "{speculative}"
    );
    let stall_cycles: &[f64] = &[0.0, 9.0, 40.0, 300.0];
    assert!(says(cache([stall_cycles, stall_cycles, FLAT])).starts_with("matches nothing"));
}

#[test]
fn reads_the_level_from_the_step() {
    let (beyond_first, beyond_second): (&[f64], &[f64]) = (&[0.0, 0.97, 1.01, 1.02], &[0.0, 0.08, 0.9, 1.0]);
    assert_eq!(says(cache([beyond_first, beyond_first, FLAT])), "matches L1 misses of data: 1.00 per read");
    assert_eq!(
        says(cache([beyond_second, FLAT, &[0.0, 0.0, 1.0]])),
        "matches L2 misses of data and code: 0.95 per read"
    );
    assert_eq!(says(cache([&[0.0, 0.02, 0.8, 0.1], FLAT, FLAT])), "matches L3 hits of data: 0.80 per read");
    assert_eq!(says(cache([FLAT, beyond_first, FLAT])), "matches L1 misses of writes: 1.00 per write");
    assert_eq!(says(cache([FLAT, FLAT, &[0.0, 1.0, 1.0]])), "matches L1 misses of code: 1.00 per line of code");
    let tlb = Simulated { across_pages: 0.9, ..cache([beyond_second, beyond_second, FLAT]) };
    assert_eq!(says(tlb), "matches data TLB misses: 0.90 per read");
    let hits = Simulated { curves: [&[1.0, 0.1, 0.0, 0.0], FLAT, FLAT], ..event(|work| work.loads) };
    assert!(says(hits).starts_with("matches loads that hit L1, within"));
}

#[test]
fn tells_right_presets_from_wrong_ones() {
    let with_jumps = || event(|work| work.taken + work.jumps);
    let reads = |curve| cache([curve, FLAT, FLAT]);
    let cases = [
        ("PAPI_TOT_INS", "", event(|work| work.instructions), Status::Ok),
        ("PAPI_TOT_INS", "", event(|work| 1.05 * work.instructions), Status::Wrong),
        ("PAPI_BR_TKN", "", with_jumps(), Status::Wrong),
        ("PAPI_BR_TKN", "includes jumps", with_jumps(), Status::Differs),
        ("PAPI_BR_TKN", "includes jumps", event(|_| 0.0), Status::Wrong),
        ("PAPI_FP_OPS", "", event(|work| floats(work, |float| fused(float) * float.lanes())), Status::Ok),
        ("PAPI_FP_OPS", "", event(|work| floats(work, Float::lanes)), Status::Wrong),
        ("PAPI_TOT_CYC", "", event(|work| work.instructions / 3.0), Status::Ok),
        ("PAPI_TOT_CYC", "", event(|_| 0.0), Status::Wrong),
        ("PAPI_L2_DCM", "", reads(&[0.0, 0.1, 0.9, 1.0]), Status::Ok),
        ("PAPI_L2_DCM", "", reads(&[0.0, 1.0, 1.0, 1.0]), Status::Wrong),
        ("PAPI_L3_TCM", "", reads(&[0.0, 0.0, 0.7, 1.0]), Status::Ok),
        ("PAPI_L3_TCM", "", reads(&[0.0, 0.0, 1.0]), Status::Unchecked),
        ("PAPI_L1_ICM", "", cache([FLAT, FLAT, &[0.0, 0.1, 0.2]]), Status::Unchecked),
        ("PAPI_HW_INT", "", event(|_| 0.0), Status::Unchecked),
    ];
    for (name, note, mut event, status) in cases {
        let checked = judge(name, note, &mut event).unwrap();
        assert_eq!(checked.status, status, "{checked:?}");
    }
}

#[test]
fn the_table_says_what_a_wrong_preset_counts() {
    let presets = [
        judge("PAPI_TOT_INS", "", &mut Simulated { noise: 0.0, ..event(|work| work.instructions) }).unwrap(),
        judge("PAPI_LD_INS", "", &mut event(|work| 2.0 * work.loads)).unwrap(),
    ];
    let table = "\
PRESET        STATUS  SHOULD COUNT          FOUND
PAPI_TOT_INS  ok      retired instructions  within 0.1%
PAPI_LD_INS   WRONG   loads                 counts 2 per load

1 ok, 0 differs, 1 wrong, 0 unchecked, 0 unavailable
";
    assert_eq!(preset_table(&presets, false), table);
}
