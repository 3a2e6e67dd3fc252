//! The settings of `--preset`.

use anyhow::Context;
use hodo_text::did_you_mean;

use super::settings::{Notes, Settings};
use super::variables::{GPU, PREFIX};

const EVENTS: &str = "not every machine has them; add -C PAPI_TOT_INS PAPI_TOT_CYC PAPI_L3_TCM";

/// Name and variables. GPUs are traced unless they say otherwise.
const ALL: [(&str, &str); 11] = [
    ("balanced", "TRACE=on USE_SAMPLING=on SAMPLING_FREQ=50"),
    ("profile-only", "TRACE=off USE_SAMPLING=off USE_ROCM=off"),
    ("detailed", "TRACE=on USE_SAMPLING=on"),
    ("trace-gpu", "TRACE=on USE_SAMPLING=off"),
    ("workload-trace", "TRACE=on USE_SAMPLING=off USE_MPIP=on"),
    ("trace-hw-counters", "PROFILE=on"),
    ("trace-hpc", "TRACE=on USE_SAMPLING=off USE_MPIP=on USE_OMPT=on USE_KOKKOSP=on"),
    ("trace-openmp", "TRACE=on USE_OMPT=on"),
    ("profile-mpi", "TRACE=off USE_MPIP=on USE_ROCM=off"),
    ("sys-trace", "TRACE=on"),
    ("runtime-trace", "TRACE=on"),
];

fn find(name: &str) -> anyhow::Result<(&'static str, &'static str)> {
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
        let (name, variables) = find(name)?;
        let origin = format!("--preset={name}");
        let pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
        pairs.for_each(|(variable, value)| settings.set(variable, value, &origin));
        if name == "trace-hw-counters" {
            notes.add(&format!("the GPU events of {origin}"), "they differ between GPUs; choose some with -G");
        }
        if matches!(name, "sys-trace" | "runtime-trace") {
            notes.add(&format!("the other ROCm domains of {origin}"), GPU);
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
    let line = |(name, variables): (&str, &str)| {
        let variables = variables.replace(' ', &format!(" {PREFIX}"));
        format!("{name:<18} {PREFIX}{variables}\n")
    };
    Ok(presets.into_iter().map(line).collect())
}
