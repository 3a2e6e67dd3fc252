//! Recordings from earlier releases read whole. Together, the samples hold every kind of record.

use std::fs;
use std::path::Path;

use hodo_format::directory::Run;
use serde_json::{Value, json};

use crate::support::{Sandbox, keeps, repository};

/// For each part: its events and the sum of their times, and its GPU operations and the sum of their ends.
fn logs(recording: &Path) -> Vec<String> {
    let mut logs = Vec::new();
    for run in Run::all(recording).unwrap() {
        for name in &run.parts {
            let (part, mut sums) = (run.read(name).unwrap().0, [(0, 0u64); 2]);
            let mut count = |log: usize, time| {
                sums[log] = (sums[log].0 + 1, sums[log].1.wrapping_add(time));
                Ok::<_, hodo_format::Error>(())
            };
            part.read_log(|_, time, _| count(0, time)).unwrap();
            part.read_gpu_log(|_, operation| count(1, operation.end_ns)).unwrap();
            logs.push(format!("{sums:?}"));
        }
    }
    logs.sort();
    logs
}

#[test]
fn ranks_gpus_calls_and_killed_or_attached_programs_of_version_1_read_whole() {
    for name in ["attached", "calls", "gpu", "killed", "ranks"] {
        let sample = repository(&format!("tests/data/recordings/version-1-{name}.hodo"));
        let promised: Value = serde_json::from_slice(&fs::read(sample.with_extension("json")).unwrap()).unwrap();
        let found = json!({"report": Sandbox::new().report(sample.to_str().unwrap()), "logs": logs(&sample)});
        assert!(keeps(&found, &promised), "{name}: {found}");
    }
}
