//! ROCm's domains and counters.

use super::settings::{Notes, Setting, Settings};
use super::variables::GPU;

/// What turns an adapter off, and the domains that it covers.
const DOMAINS: [(&str, &str); 2] = [
    ("no-rocm", "hip hip_api hip_runtime_api kernel kernel_dispatch memory memory_copy"),
    ("no-roctx", "marker marker_api marker_core_api marker_core_range_api roctx"),
];

/// The words for `--with` that turn off what the list of domains lacks.
pub fn left_out(settings: &Settings, notes: &mut Notes) -> Vec<&'static str> {
    let Some(list) = settings.get("ROCM_DOMAINS") else { return Vec::new() };
    let covers = |domains: &str, word: &str| domains.split(' ').any(|domain| domain.eq_ignore_ascii_case(word));
    for word in list.words().filter(|word| !list.is_off() && !DOMAINS.iter().any(|(_, it)| covers(it, word))) {
        notes.add(&format!("{word} in {}", list.origin), GPU);
    }
    DOMAINS.iter().filter(|(_, domains)| !list.words().any(|word| covers(domains, word))).map(|it| it.0).collect()
}

/// The GPU's counters, by hodo's names.
pub fn events(settings: &Settings) -> anyhow::Result<Vec<String>> {
    if settings.switch("USE_ROCPROFILER")? == Some(false) {
        return Ok(Vec::new());
    }
    let lists = ["ROCM_EVENTS", "GPU_PERF_COUNTERS"].into_iter().filter_map(|name| settings.get(name));
    Ok(lists.filter(|list| !list.is_off()).flat_map(Setting::words).map(|name| format!("rocm:::{name}")).collect())
}
