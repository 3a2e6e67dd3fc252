//! The settings of `--preset`.

use anyhow::Context;
use hodo_text::did_you_mean;

use super::settings::{Notes, Settings};
use super::variables::{GPU, PREFIX};

const EVENTS: &str = "not every machine has them; add -C PAPI_TOT_INS PAPI_TOT_CYC PAPI_L3_TCM";

/// Name, variables, and whether it measures GPUs too.
const ALL: [(&str, &str, bool); 11] = [
    ("balanced", "TRACE=on USE_SAMPLING=on SAMPLING_FREQ=50", true),
    ("profile-only", "TRACE=off USE_SAMPLING=off", false),
    ("detailed", "TRACE=on USE_SAMPLING=on", true),
    ("trace-gpu", "TRACE=on USE_SAMPLING=off", true),
    ("workload-trace", "TRACE=on USE_SAMPLING=off USE_MPIP=on", true),
    ("trace-hw-counters", "PROFILE=on", true),
    ("trace-hpc", "TRACE=on USE_SAMPLING=off USE_MPIP=on USE_OMPT=on USE_KOKKOSP=on", true),
    ("trace-openmp", "TRACE=on USE_OMPT=on", true),
    ("profile-mpi", "TRACE=off USE_MPIP=on", false),
    ("sys-trace", "TRACE=on", true),
    ("runtime-trace", "TRACE=on", true),
];

fn find(name: &str) -> anyhow::Result<(&'static str, &'static str, bool)> {
    ALL.into_iter().find(|preset| preset.0.eq_ignore_ascii_case(name)).with_context(|| {
        let is_file = name.contains('/') || name.ends_with(".json");
        let advice =
            if is_file { "; hodo reads no preset files".into() } else { did_you_mean(name, ALL.map(|it| it.0)) };
        format!("there is no preset {name:?}{advice}")
    })
}

pub fn settings(names: &[String], notes: &mut Notes) -> anyhow::Result<Settings> {
    let mut settings = Settings::default();
    for name in names {
        let (name, variables, has_gpu) = find(name)?;
        let origin = format!("--preset={name}");
        let pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
        pairs.for_each(|(variable, value)| settings.set(variable, value, &origin));
        if has_gpu {
            notes.add(&format!("the GPU part of {origin}"), GPU);
        }
        if name == "trace-hpc" {
            notes.add(&format!("the CPU events of {origin}"), EVENTS);
        }
    }
    Ok(settings)
}

/// These presets, or all.
pub fn explain(names: &[String]) -> anyhow::Result<String> {
    let presets =
        if names.is_empty() { ALL.into() } else { names.iter().map(|it| find(it)).collect::<Result<Vec<_>, _>>()? };
    let line = |(name, variables, has_gpu): (&str, &str, bool)| {
        let variables = variables.replace(' ', &format!(" {PREFIX}"));
        format!("{name:<18} {PREFIX}{variables}{}\n", if has_gpu { "; its GPU part is left out" } else { "" })
    };
    Ok(presets.into_iter().map(line).collect())
}
