//! The GPUs wait for the CPUs, spend their time on copies, or get their work in crumbs.

use std::collections::BTreeMap;

use hodo_query::profile::ROOT;
use hodo_query::profile::gpu::{Direction, Kind, Totals};

use super::{Finding, Run};
use crate::gpu::{is_gpu_call, launching_region, sum};
use crate::regions::RegionTotal;
use crate::terminal::units::{bytes, count, counted, percent, time};
use crate::totals::heaviest;

const LEAST_IDLE_SHARE: f64 = 0.25;
const LEAST_COPY_SHARE: f64 = 0.10;
const LEAST_LAUNCH_SHARE: f64 = 0.10;
/// A launch costs the CPU several microseconds, so it cannot keep a device busy with shorter kernels.
const TINY_NS: u64 = 10_000;
const MANY_LAUNCHES: u64 = 1000;

/// Before its first operation and after its last, a program reads input and starts the runtime: that does not count.
pub fn idle(run: &Run<'_>) -> Vec<Finding> {
    // Work that is missing would pass for idleness.
    if !run.profile.gpu.dropped.is_empty() || run.selection.omits_gpu_work() {
        return Vec::new();
    }
    // Processes of one host that name the same device may share it, and then its time is theirs together.
    let mut devices = BTreeMap::<_, (f64, f64)>::new();
    run.selection
        .gpu_devices()
        .iter()
        .for_each(|(_, it)| _ = devices.entry((&it.host, it.vendor, it.index)).or_default());
    for device in &run.profile.gpu.devices {
        if let Some((busy_s, span_s)) = devices.get_mut(&(&device.host, device.vendor, device.index)) {
            (*busy_s, *span_s) = (*busy_s + device.busy_s + device.doubt_s, span_s.max(device.span_s));
        }
    }
    let busiest = devices.values().max_by(|a, b| a.0.total_cmp(&b.0));
    let idle =
        busiest.filter(|(busy_s, span_s)| 2.0 * busy_s < *span_s && run.matters(span_s - busy_s, LEAST_IDLE_SHARE));
    let finding = |&(busy_s, span_s): &(f64, f64)| Finding {
        kind: "gpu-idle",
        at_stake_s: span_s - busy_s,
        headline: if devices.len() == 1 { "The GPU is mostly idle" } else { "The GPUs are mostly idle" }.into(),
        evidence: format!(
            "{} works for {} ({}) of the {} from its first operation to its last.",
            if devices.len() == 1 { "It" } else { "The busiest" },
            time(busy_s),
            percent(busy_s, span_s),
            time(span_s)
        ),
        next_step: "Move the regions with much CPU time and no GPU time to the GPU, or queue work that runs beside them.",
        ..Finding::default()
    };
    idle.map(finding).into_iter().collect()
}

pub fn copies(run: &Run<'_>) -> Vec<Finding> {
    let work = |is_one: fn(Kind) -> bool| run.selection.gpu_work.iter().copied().filter(move |work| is_one(work.kind));
    let transfers = work(|kind| matches!(kind, Kind::Copy(Direction::HostToDevice | Direction::DeviceToHost)));
    let (copies, kernels) = (sum(transfers.clone()), sum(work(|kind| kind == Kind::Kernel)));
    let at_stake_s = copies.seconds() / run.selection.gpu_devices().len().max(1) as f64;
    if copies.total_ns <= kernels.total_ns || !run.matters(at_stake_s, LEAST_COPY_SHARE) {
        return Vec::new();
    }
    let mut regions = BTreeMap::<_, f64>::new();
    for work in transfers {
        let path = work.launch.map_or(ROOT, |launch| launching_region(run.profile, launch.path));
        *regions.entry(path).or_default() += work.totals.seconds();
    }
    let path = heaviest(&regions).filter(|path| 2.0 * regions[path] > copies.seconds()).unwrap_or(ROOT);
    let volume = copies.bandwidth().map(|rate| format!(" for {}, at {}/s", bytes(copies.bytes), bytes(rate as u64)));
    vec![Finding {
        kind: "gpu-copies",
        path,
        at_stake_s,
        headline: format!(
            "Copies outweigh kernels{}",
            if path == ROOT { String::new() } else { format!(", mostly{}", run.place(path)) }
        ),
        evidence: format!(
            "Between host and GPU, {} {}{}; all kernels take {}.",
            counted(copies.count, "copy takes", "copies take"),
            time(copies.seconds()),
            volume.unwrap_or_default(),
            time(kernels.seconds())
        ),
        next_step: "Keep data on the GPU between kernels. Copy the rest in large blocks, from pinned memory, on another stream.",
        ..Finding::default()
    }]
}

pub fn tiny_kernels(run: &Run<'_>) -> Vec<Finding> {
    let mut launched = BTreeMap::<_, Totals>::new();
    for work in run.selection.gpu_work.iter().filter(|work| work.kind == Kind::Kernel) {
        work.launch.inspect(|launch| launched.entry(launch.path).or_default().add(&work.totals));
    }
    let finding = |call: &RegionTotal| {
        let kernels = launched.get(&call.path).filter(|_| is_gpu_call(&run.profile.paths[call.path]))?;
        // A graph launches many kernels in one call, which is the cure.
        let is_tiny = kernels.total_ns / kernels.count < TINY_NS && kernels.count / 2 < call.calls;
        let is_costly = kernels.count >= MANY_LAUNCHES && run.matters(call.wall_s, LEAST_LAUNCH_SHARE);
        let path = launching_region(run.profile, call.path);
        (is_tiny && is_costly).then(|| Finding {
            kind: "gpu-tiny-kernels",
            path,
            at_stake_s: call.wall_s,
            headline: format!("Very many tiny kernels are launched{}", run.place(path)),
            evidence: format!(
                "{} kernels run for {} each, and a call of {} takes {}.",
                count(kernels.count),
                time(kernels.seconds() / kernels.count as f64),
                run.profile.paths[call.path].name,
                time(call.inclusive_s / call.calls as f64)
            ),
            next_step: "Fuse kernels, give each more work, or launch them together as a graph.",
            ..Finding::default()
        })
    };
    run.selection.regions().iter().filter_map(finding).collect()
}
