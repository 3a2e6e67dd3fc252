//! The keys for the work of GPUs.

use hodo_query::profile::gpu::{Device, Direction, Kind, Totals};
use serde_json::{Value, json};

use super::{seconds, spread};
use crate::Selection;
use crate::gpu::{Activity, sum};
use crate::regions::RegionTotal;

fn totals(totals: &Totals, mut object: Value) -> Value {
    object["count"] = json!(totals.count);
    object["time_s"] = json!(totals.seconds());
    object["bytes"] = json!((totals.sized > 0).then_some(totals.bytes));
    object
}

/// A region's `gpu`, if it or one inside it launched anything.
pub fn of_region(region: &RegionTotal) -> Value {
    if region.inclusive_gpu.count == 0 {
        return Value::Null;
    }
    json!({
        "inclusive_s": region.inclusive_gpu.seconds(),
        "exclusive_s": region.gpu.seconds(),
        "operations": region.inclusive_gpu.count,
    })
}

fn activity(selection: &Selection<'_>, activity: &Activity<'_>) -> Value {
    let region = |(path, own): (&Option<usize>, _)| {
        totals(own, json!({"path": path.map(|path| selection.profile.path_names(path))}))
    };
    let direction = if let Kind::Copy(direction) = activity.kind { Some(direction) } else { None };
    let facts = json!({
        "kind": activity.kind.name(),
        "name": activity.name,
        "direction": direction.map(|direction| match direction {
            Direction::HostToDevice => "host_to_device",
            Direction::DeviceToHost => "device_to_host",
            Direction::DeviceToDevice => "device_to_device",
            Direction::PeerToPeer => "peer_to_peer",
            Direction::HostToHost => "host_to_host",
            Direction::Unknown => "unknown",
        }),
        "min_s": seconds(activity.totals.shortest_ns),
        "max_s": seconds(activity.totals.longest_ns),
        "bytes_per_s": activity.totals.bandwidth(),
        "ranks": activity.ranks.map(|ranks| spread(ranks, |stem| format!("{stem}_s"))),
        "regions": activity.regions.iter().map(region).collect::<Vec<_>>(),
    });
    totals(&activity.totals, facts)
}

/// The report's `gpu`, if the run has anything to say there.
pub fn of_run(selection: &Selection<'_>) -> Value {
    let gpu = &selection.profile.gpu;
    if gpu.work.is_empty() && gpu.dropped.is_empty() {
        return Value::Null;
    }
    let streams = selection.gpu_streams();
    let device = |(number, device): (usize, &Device)| {
        let Device { vendor, index, name, host, pid, rank, busy_s, doubt_s, span_s, life_s } = device;
        let streams: Vec<_> = streams[&number].iter().map(|(id, own)| totals(own, json!({"number": id}))).collect();
        json!({
            "vendor": vendor.name(), "number": index, "model": name, "host": host, "pid": pid, "rank": rank,
            "busy_s": busy_s, "busy_doubt_s": doubt_s, "idle_s": (life_s - busy_s).max(0.0), "span_s": span_s,
            "streams": streams,
        })
    };
    let activities = selection.gpu_activities();
    let list = |is_one: fn(Kind) -> bool| {
        activities.iter().filter(|it| is_one(it.kind)).map(|it| activity(selection, it)).collect::<Vec<_>>()
    };
    let all = sum(selection.gpu_work.iter().copied());
    let unplaced = sum(selection.gpu_work.iter().copied().filter(|work| work.launch.is_none()));
    json!({
        "time_s": all.seconds(),
        "operations": all.count,
        "devices": selection.gpu_devices().into_iter().map(device).collect::<Vec<_>>(),
        "kernels": list(|kind| kind == Kind::Kernel),
        "copies": list(|kind| matches!(kind, Kind::Copy(_))),
        "others": list(|kind| matches!(kind, Kind::Fill | Kind::Other)),
        "unknown_launch": totals(&unplaced, json!({})),
        "dropped": gpu.dropped.iter().map(|(cause, count)| json!({"cause": cause, "count": count})).collect::<Vec<_>>(),
    })
}
