//! How often the verdicts are wrong, on made-up runs whose truth is known. `docs/diff.md` quotes these rates.

use distrs::Normal;
use hodo_format::record::Sampling;
use hodo_query::profile::ROOT;

use super::judging::Verdict;
use super::measures::{Catalog, Kind, Measured, Metric, Subject, Value};
use super::{Diff, words};

const TRIALS: usize = 400;
/// The seconds of the regions in `main`. Beside them are many of a few microseconds.
const LARGE: [f64; 5] = [0.5, 0.25, 0.15, 0.07, 0.03];
const TINY: usize = 20;

#[derive(Clone, Copy)]
struct Setting {
    runs: [usize; 2],
    /// The relative deviation of each region, and that of the machine's speed from run to run.
    noise: f64,
    /// The chance that a run takes half as long again.
    disturbed: f64,
    /// What side B's first region is multiplied by.
    factor: f64,
}

const QUIET: Setting = Setting { runs: [5, 5], noise: 0.01, disturbed: 0.0, factor: 1.0 };

fn normal(random: &mut fastrand::Rng) -> f64 {
    Normal::ppf(random.f64().max(1e-12), 0.0, 1.0)
}

fn regions(catalog: &mut Catalog, setting: Setting, side: usize, random: &mut fastrand::Rng) -> Measured {
    let (mut run, main) = (Measured::default(), catalog.named(Kind::Region, "main"));
    let speed = (setting.noise * normal(random)).exp() * if random.f64() < setting.disturbed { 1.5 } else { 1.0 };
    let mut sum = 0.0;
    for (index, seconds) in LARGE.into_iter().chain([2e-6; TINY]).enumerate() {
        // The tiny ones are noisy, and far slower on side B.
        let (noise, factor) = match index {
            0 => (setting.noise, setting.factor),
            _ if index < LARGE.len() => (setting.noise, 1.0),
            _ => (0.5, 10.0),
        };
        let seconds = seconds * speed * (noise * normal(random)).exp() * factor.powi(side as i32);
        let subject = Subject { kind: Kind::Region, parent: main, name: index.to_string(), ..Subject::default() };
        run.values.insert((catalog.subjects.number(subject), Metric::Time), seconds.into());
        sum += seconds;
    }
    run.values.extend([ROOT, main].map(|subject| ((subject, Metric::Time), sum.into())));
    run
}

/// 1,000 samples a second fall on 40 functions. The first takes 0.2 s times `factor`.
fn functions(catalog: &mut Catalog, setting: Setting, side: usize, random: &mut fastrand::Rng) -> Measured {
    let (mut run, first) = (Measured::default(), 0.2 * setting.factor.powi(side as i32));
    run.run.sampling = Some(Sampling { method: String::new(), period_ns: 1_000_000, delay_ns: 0, duration_ns: None });
    let (mut weights, whole) = ([0.0; 40], first + 0.8);
    for _ in 0..(whole * 1e3) as usize {
        weights[if random.f64() * whole < first { 0 } else { 1 + (39.0 * random.f64().powi(2)) as usize }] += 1e-3;
    }
    for (index, weight) in weights.into_iter().enumerate().filter(|(_, weight)| *weight > 0.0) {
        let function = catalog.named(Kind::Function, &index.to_string());
        run.values.insert((function, Metric::Time), Value::sampled(weight, whole, 1e-3));
    }
    run
}

type Model = fn(&mut Catalog, Setting, usize, &mut fastrand::Rng) -> Measured;

/// The percentage of comparisons with a limit of 5% of which `holds` is true.
fn rate(model: Model, setting: Setting, holds: fn(&Diff) -> bool) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let trial = |_: &usize| {
        let mut catalog = Catalog::default();
        let sides = [0, 1]
            .map(|side| (0..setting.runs[side]).map(|_| model(&mut catalog, setting, side, &mut random)).collect());
        holds(&Diff::of(catalog, sides, Some(0.05)))
    };
    let rate = 100.0 * (0..TRIALS).filter(trial).count() as f64 / TRIALS as f64;
    println!(
        "{:?} runs, noise {}, disturbed {}, factor {}: {rate}%",
        setting.runs, setting.noise, setting.disturbed, setting.factor
    );
    rate
}

fn fails(diff: &Diff) -> bool {
    diff.failure().is_some()
}

fn has_change(diff: &Diff) -> bool {
    diff.changes.iter().any(|change| change.is_shown())
}

fn blames_only_the_first(diff: &Diff) -> bool {
    let origins = diff.changes.iter().filter(|change| change.kind != Kind::Run && change.is_origin);
    origins.map(|change| (&*diff.catalog.subject(change.subject).name, change.verdict)).eq([("0", Verdict::More)])
}

#[test]
fn noise_is_seldom_called_a_change() {
    for runs in [[2, 2], [3, 3], [5, 5], [10, 3], [5, 1]] {
        for (noise, disturbed) in [(0.01, 0.0), (0.1, 0.0), (0.02, 0.1)] {
            // One disturbed run that stands alone looks exactly like a slowdown.
            if runs[1] > 1 || disturbed == 0.0 {
                assert!(rate(regions, Setting { runs, noise, disturbed, ..QUIET }, has_change) <= 4.0);
            }
        }
    }
}

#[test]
fn a_slowdown_is_found_where_it_arose() {
    let slower = Setting { factor: 1.1, ..QUIET };
    assert!(rate(regions, slower, blames_only_the_first) >= 95.0);
    assert!(rate(regions, Setting { noise: 0.05, factor: 1.5, ..slower }, fails) >= 99.0);
    assert_eq!(rate(regions, Setting { factor: 0.9, ..QUIET }, fails), 0.0);
}

/// For 1, 2, 3, 5 and 10 runs a side.
fn failures(setting: Setting) -> [f64; 5] {
    [1, 2, 3, 5, 10].map(|runs| rate(regions, Setting { runs: [runs; 2], ..setting }, fails))
}

#[test]
fn few_runs_do_not_blind_the_limit() {
    let slower = Setting { factor: 1.1, ..QUIET };
    for (setting, least) in [
        (slower, [97.0, 97.0, 99.0, 99.0, 99.0]),
        (Setting { disturbed: 0.1, ..slower }, [88.0, 60.0, 92.0, 95.0, 98.0]),
        (Setting { noise: 0.03, ..slower }, [72.0, 40.0, 48.0, 65.0, 93.0]),
    ] {
        let rates = failures(setting);
        assert!(rates.iter().zip(least).all(|(&rate, least)| rate >= least), "{rates:?}");
    }
}

#[test]
fn more_runs_raise_fewer_false_alarms() {
    for (setting, most) in [
        (QUIET, [2.0, 0.5, 0.5, 0.5, 0.5]),
        (Setting { disturbed: 0.1, ..QUIET }, [14.0, 2.0, 1.0, 1.0, 1.0]),
        (Setting { noise: 0.03, ..QUIET }, [28.0, 7.0, 4.0, 2.0, 1.0]),
        (Setting { noise: 0.1, ..QUIET }, [66.0, 15.0, 12.0, 5.0, 4.0]),
    ] {
        let rates = failures(setting);
        assert!(rates.iter().zip(most).all(|(&rate, most)| rate <= most), "{rates:?}");
    }
}

#[test]
fn sampling_error_is_known_from_one_run() {
    let once = Setting { runs: [1, 1], ..QUIET };
    assert!(rate(functions, once, has_change) <= 1.5);
    assert!(rate(functions, Setting { factor: 1.5, ..once }, blames_only_the_first) >= 95.0);
}

/// Each run is given by its wall time, and that of a region which it may lack.
fn given(sides: [&[(f64, Option<f64>)]; 2]) -> Diff {
    let mut catalog = Catalog::default();
    let region = catalog.named(Kind::Region, "extra");
    let run = |&(wall_s, region_s): &(f64, Option<f64>)| {
        let times = [(ROOT, wall_s)].into_iter().chain(region_s.map(|seconds| (region, seconds)));
        let values = times.map(|(subject, seconds)| ((subject, Metric::Time), seconds.into())).collect();
        Measured { values, ..Measured::default() }
    };
    Diff::of(catalog, sides.map(|side| side.iter().map(run).collect()), Some(0.05))
}

#[test]
fn a_new_region_fails_the_run_and_is_named() {
    let diff = given([&[(0.91, None), (1.11, None)], &[(1.02, Some(0.1)), (1.22, Some(0.1))]]);
    let expected = [
        "The run is likely slower: 1.01 s in A, 1.12 s in B (+10.9%).",
        "Slower regions: extra (+100 ms, new).",
        "Failed, as more than 5% slower: the run (+110 ms, +10.9%).",
    ];
    assert_eq!(words::conclusions(&diff), expected);
    // Old work may get a new name, and a small region does not vouch for a large difference.
    assert!(!fails(&given([&[(0.9, None), (1.1, None)], &[(0.9, Some(0.5)), (1.1, Some(0.5))]])));
    assert!(!fails(&given([&[(0.9, None), (1.1, None)], &[(1.0, Some(0.01)), (1.2, Some(0.01))]])));
}

#[test]
fn a_pass_says_what_the_noise_would_hide() {
    let (noisy, quiet) = ([(0.9, None), (1.1, None)], [(0.999, None), (1.001, None)]);
    let expected = ["the noise would hide a run that is 42.4% slower; record more runs"];
    assert_eq!(words::warnings(&given([&noisy, &noisy])), expected);
    assert!(words::warnings(&given([&quiet, &quiet])).is_empty());
}
