//! The ratios and rates that follow from some counts.

use crate::counts::Figure;

/// One such figure.
#[derive(Clone, Debug, PartialEq)]
pub struct Derived {
    /// The name of the counter that it is mainly about.
    pub counter: String,
    /// What it is, as a heading or after the number.
    pub unit: &'static str,
    pub value: f64,
}

/// Events go by their presets' names, without `PAPI_`. These generic events stand for presets, or get such a name.
const GENERIC: [(&str, &[&str]); 13] = [
    ("TOT_INS", &["INSTRUCTIONS"]),
    ("TOT_CYC", &["CYCLES", "CPU_CYCLES"]),
    ("BR_INS", &["BRANCHES", "BRANCH_INSTRUCTIONS"]),
    ("BR_MSP", &["BRANCH_MISSES"]),
    ("CACHE_A", &["CACHE_REFERENCES"]),
    ("CACHE_M", &["CACHE_MISSES"]),
    ("L1_LOAD_A", &["L1_DCACHE_LOADS"]),
    ("L1_LOAD_M", &["L1_DCACHE_LOAD_MISSES"]),
    ("LLC_LOAD_A", &["LLC_LOADS"]),
    ("LLC_LOAD_M", &["LLC_LOAD_MISSES"]),
    ("TLB_LOAD_A", &["DTLB_LOADS"]),
    ("TLB_LOAD_M", &["DTLB_LOAD_MISSES"]),
    ("CPU_TIME", &["TASK_CLOCK", "CPU_CLOCK"]),
];

/// Units of energy, in joules.
const ENERGIES: [(&str, f64); 5] = [("J", 1.0), ("Joules", 1.0), ("mJ", 1e-3), ("uJ", 1e-6), ("nJ", 1e-9)];

/// What an event measures, and its modifiers: only counts of the same domain make a ratio.
fn role(event: &str) -> Option<(String, &str)> {
    let name = event.strip_prefix("perf::").or(event.strip_prefix("PAPI_"))?;
    let (name, modifiers) = name.split_once(':').unwrap_or((name, ""));
    let name = name.to_ascii_uppercase().replace('-', "_");
    let bare = name.trim_start_matches("PERF_COUNT_HW_").trim_start_matches("PERF_COUNT_SW_");
    let preset = GENERIC.iter().find(|(_, names)| names.contains(&bare)).map(|(preset, _)| preset.to_string());
    Some((preset.or(event.starts_with("PAPI_").then_some(name))?, modifiers))
}

/// At most one for each figure, in their order.
pub fn derive(figures: &[Figure<'_>]) -> Vec<Derived> {
    let derive = |figure: &Figure<'_>| {
        let (unit, value) = ratio(figure, figures).or_else(|| rate(figure)).filter(|(_, value)| value.is_finite())?;
        Some(Derived { counter: figure.counter.name.clone(), unit, value })
    };
    figures.iter().filter(|figure| !figure.counter.is_level).filter_map(derive).collect()
}

fn ratio(figure: &Figure<'_>, all: &[Figure<'_>]) -> Option<(&'static str, f64)> {
    let ((name, modifiers), amount) = (role(&figure.counter.event)?, figure.amount()?);
    let other = |wanted: &str| {
        let is_it = |(name, theirs): (String, &str)| name == wanted && (theirs == modifiers || name == "CPU_TIME");
        all.iter().find(|figure| role(&figure.counter.event).is_some_and(is_it))?.amount()
    };
    let per_thousand = || Some(("per 1000 instructions", 1000.0 * amount / other("TOT_INS")?));
    let missed = |tries: Option<f64>| tries.map(|tries| ("% missed", 100.0 * amount / tries)).or_else(per_thousand);
    match name.as_str() {
        "TOT_INS" => Some(("IPC", amount / other("TOT_CYC")?)),
        "TOT_CYC" => Some(("GHz", amount / other("CPU_TIME")?)),
        "CPU_TIME" => Some(("CPUs busy", amount / 1e9 / figure.seconds)),
        "FP_OPS" | "DP_OPS" | "SP_OPS" => Some(("GFLOP/s", amount / 1e9 / figure.seconds)),
        "BR_MSP" => missed(other("BR_INS").or_else(|| other("BR_CN"))),
        // The names of misses, accesses and hits differ in their last letter.
        _ => {
            let stem = name.strip_suffix('M')?;
            missed(other(&format!("{stem}A")).or_else(|| Some(amount + other(&format!("{stem}H"))?)))
        }
    }
}

fn rate(figure: &Figure<'_>) -> Option<(&'static str, f64)> {
    let (unit, per_second) = (&*figure.counter.unit, figure.amount()? / figure.seconds);
    match ENERGIES.iter().find(|(name, _)| *name == unit) {
        Some((_, joules)) => Some(("W", per_second * joules)),
        None if unit == "bytes" => Some(("MiB/s", per_second / f64::from(1 << 20))),
        None if unit == "MiB" => Some(("MiB/s", per_second)),
        None => None,
    }
}

#[cfg(test)]
mod tests {
    use hodo_format::counter::Counter;

    use super::*;

    fn derived(counts: &[(&str, &str, Option<u64>)]) -> Vec<String> {
        let counters: Vec<_> =
            counts.iter().map(|(name, unit, _)| Counter { unit: unit.to_string(), ..Counter::plain(name) }).collect();
        let figures = counters.iter().zip(counts).map(|(counter, it)| Figure {
            counter,
            count: it.2,
            coverage: 1.0,
            is_lower_bound: false,
            seconds: 2.0,
        });
        derive(&figures.collect::<Vec<_>>())
            .iter()
            .map(|it| format!("{} {} {}", it.counter, it.value, it.unit))
            .collect()
    }

    #[test]
    fn presets_and_generic_events_give_ratios_together() {
        let counts = [
            ("PAPI_TOT_INS", 12_000_000_000),
            ("perf::CYCLES", 8_000_000_000),
            ("perf::TASK-CLOCK", 4_000_000_000),
            ("perf::BRANCH-MISSES", 5),
            ("PAPI_BR_INS", 200),
            ("PAPI_L1_DCM", 1),
            ("PAPI_L1_DCA", 10),
            ("PAPI_L2_DCM", 1),
            ("PAPI_L2_DCH", 3),
            ("PAPI_L3_TCM", 36_000_000),
            ("PAPI_DP_OPS", 6_000_000_000),
            ("perf::PAGE-FAULTS", 9),
        ];
        let expected = [
            "PAPI_TOT_INS 1.5 IPC",
            "perf::CYCLES 2 GHz",
            "perf::TASK-CLOCK 2 CPUs busy",
            "perf::BRANCH-MISSES 2.5 % missed",
            "PAPI_L1_DCM 10 % missed",
            "PAPI_L2_DCM 25 % missed",
            "PAPI_L3_TCM 3 per 1000 instructions",
            "PAPI_DP_OPS 3 GFLOP/s",
        ];
        assert_eq!(derived(&counts.map(|(name, count)| (name, "", Some(count)))), expected);
    }

    #[test]
    fn units_give_rates() {
        let counts = [("a:::energy", "uJ", Some(90_000_000)), ("net:::lo:rx:bytes", "bytes", Some(8 << 20))];
        assert_eq!(derived(&counts), ["a:::energy 45 W", "net:::lo:rx:bytes 4 MiB/s"]);
    }

    #[test]
    fn nothing_follows_from_an_unknown_count_a_zero_or_another_domain() {
        for cycles in [("PAPI_TOT_CYC", "", None), ("PAPI_TOT_CYC", "", Some(0)), ("perf::CYCLES:k", "", Some(5))] {
            assert_eq!(derived(&[("PAPI_TOT_INS", "", Some(5)), cycles]), [""; 0]);
        }
    }
}
