//! The CUDA adapter, against doubles and against the real libraries' failures.

pub mod double;
mod exports;
mod layouts;
mod missing;
mod tracing;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use hodo_query::profile::Profile;
use hodo_query::profile::gpu::Totals;

use self::double::{Double, source};
use crate::support::{Sandbox, prefix};

/// `workload.c`, built for this release.
pub fn workload(release: u32) -> &'static PathBuf {
    static BUILT: [OnceLock<PathBuf>; 3] = [const { OnceLock::new() }; 3];
    BUILT[(release - double::RELEASES[0]) as usize].get_or_init(|| {
        let (double, sandbox) = (Double::of(release), Sandbox::new());
        let kept = double.toolkit().join("workload");
        std::fs::copy(double.compile(&sandbox, &source("workload.c"), &[]), &kept).unwrap();
        kept
    })
}

/// Runs the workload's steps under `hodo run`, into the recording `r`.
fn launched(sandbox: &Sandbox, release: u32, steps: &str) -> Command {
    let mut command = sandbox.command(prefix().join("bin/hodo"));
    command.args(["run", "--no-sample", "-o", "r", "--"]).arg(workload(release)).args(steps.split(' '));
    command
}

/// The same with no launcher.
fn linked(sandbox: &Sandbox, steps: &str) -> Command {
    let mut command = sandbox.command(workload(12));
    command.args(steps.split(' ')).env("HODO_OUTPUT", "r").env("HODO_SAMPLE", "off");
    command
}

/// A sorted line for each path and name: `PATH: NAME COUNT NANOSECONDS BYTES`.
fn work(profile: &Profile) -> Vec<String> {
    let mut rows = BTreeMap::<_, Totals>::new();
    for work in &profile.gpu.work {
        let path = work.launch.map(|launch| profile.path_names(launch.path).join("/")).unwrap_or_default();
        rows.entry((path, &profile.gpu.names[work.name])).or_default().add(&work.totals);
    }
    rows.iter().map(|((path, name), it)| format!("{path}: {name} {} {} {}", it.count, it.total_ns, it.bytes)).collect()
}

/// What [`work`] gives for the workload's single kernels.
fn kernels(names: &str) -> Vec<String> {
    names.split_whitespace().map(|name| format!("{name}/cudaLaunchKernel: {name} 1 1000 0")).collect()
}
