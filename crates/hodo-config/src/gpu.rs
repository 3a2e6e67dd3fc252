//! The services that follow GPUs.

use hodo_query::recording::{Columns, GpuTerms};

use crate::reader::Reader;

/// What they can be asked for in Caliper, and not here.
const LACKING: [(&str, &str, &str); 3] = [
    ("cupti", "CALI_CUPTI_SAMPLE_EVENTS", "papi.counters takes the events of the component cuda"),
    ("rocprofiler", "CALI_ROCPROFILER_COUNTERS", "papi.counters takes the events of the component rocm"),
    ("rocprofiler", "CALI_ROCPROFILER_ENABLE_ALLOCATION_TRACING", "allocations on a device are not followed"),
];

/// Adds their columns to the others.
pub(crate) fn columns(reader: &mut Reader<'_>, others: Columns) -> Columns {
    for (service, name, advice) in LACKING {
        if reader.has(service) && reader.settings.get(name).is_some_and(|text| crate::truth(text) != Some(false)) {
            reader.problems.push(format!("{name} is not available: {advice}; the rest runs"));
        }
    }
    let amd = [
        (GpuTerms::Rocprofiler, reader.switch_of("rocprofiler", "ENABLE_ACTIVITY_TRACING", false)),
        (GpuTerms::Roctracer, reader.switch_of("roctracer", "TRACE_ACTIVITIES", true)),
    ];
    let host_durations = [
        ("cupti.host.duration", reader.switch_of("cuptitrace", "SNAPSHOT_DURATION", false)),
        ("rocm.host.duration", reader.switch_of("roctracer", "SNAPSHOT_DURATION", false)),
        ("rocm.host.duration", reader.switch_of("rocprofiler", "ENABLE_SNAPSHOT_TIMESTAMPS", false)),
    ];
    Columns {
        nvidia: reader.has("cuptitrace").then_some(GpuTerms::Cupti),
        amd: amd.into_iter().find_map(|(terms, is_on)| is_on.then_some(terms)),
        host_duration: host_durations.into_iter().find_map(|(name, is_on)| is_on.then_some(name)),
        ..others
    }
}
