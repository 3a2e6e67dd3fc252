//! Rows for the work of GPUs, under the path that launched it: in hodo's terms, or in those of Caliper's services.

use hodo_format::Part;
use hodo_format::adapters::{CUDA, ROCM};
use hodo_format::gpu::{Direction, Key, Kind, Stream, Totals, Vendor};
use hodo_format::record::ROOT;

use super::filter::Verdict;
use super::names::{Labels, Metric, Names, label, thread_label};
use super::{ADDRESSEE, Selection};
use crate::profile::gpu::operation_name;
use crate::{Context, Entry, Query, Result, Type, Value};

/// Whose attributes describe GPU work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuTerms {
    /// hodo's `gpu.*`, for any vendor.
    Own,
    /// Those of the service `cuptitrace`.
    Cupti,
    /// Those of `rocprofiler`.
    Rocprofiler,
    /// Those of `roctracer`, which has other words for the kinds of work.
    Roctracer,
}

/// The name under which Caliper's services show one of the adapters' attributes.
pub(super) fn caliper_name(attribute: &str) -> &str {
    let renamed = [(&CUDA, "cupti.runtimeAPI"), (&ROCM, "rocm.api")];
    renamed.into_iter().find(|(adapter, _)| adapter.attributes.contains(&attribute)).map_or(attribute, |it| it.1)
}

/// What CUPTI, rocprofiler-sdk and roctracer call a kind of work, and what hodo does.
fn words(kind: Kind) -> [&'static str; 4] {
    match kind {
        Kind::Kernel => ["kernel", "KERNEL_DISPATCH_COMPLETE", "KernelExecution", "kernel"],
        Kind::Copy(Direction::HostToDevice) => ["HtoD", "MEMORY_COPY_HOST_TO_DEVICE", "CopyHostToDevice", "copy"],
        Kind::Copy(Direction::DeviceToHost) => ["DtoH", "MEMORY_COPY_DEVICE_TO_HOST", "CopyDeviceToHost", "copy"],
        Kind::Copy(Direction::DeviceToDevice) => ["DtoD", "MEMORY_COPY_DEVICE_TO_DEVICE", "CopyDeviceToDevice", "copy"],
        Kind::Copy(Direction::PeerToPeer) => ["PtoP", "MEMORY_COPY_DEVICE_TO_DEVICE", "CopyDeviceToDevice", "copy"],
        Kind::Copy(Direction::HostToHost) => ["HtoH", "MEMORY_COPY_HOST_TO_HOST", "CopyHostToHost", "copy"],
        Kind::Copy(Direction::Unknown) => ["<unknown>", "MEMORY_COPY_NONE", "Copy", "copy"],
        Kind::Fill => ["memset", "MEMORY_FILL", "FillBuffer", "fill"],
        Kind::Other => ["other", "OTHER", "Other", "other"],
    }
}

impl GpuTerms {
    /// The attributes for an operation's start, end, length and size.
    fn metrics(self) -> [&'static str; 4] {
        match self {
            Self::Own => ["gpu.start.ns", "gpu.end.ns", "gpu.duration.ns", "gpu.bytes"],
            Self::Cupti => {
                ["cupti.activity.start", "cupti.activity.end", "cupti.activity.duration", "cupti.memcpy.bytes"]
            }
            Self::Rocprofiler | Self::Roctracer => {
                ["rocm.starttime", "rocm.endtime", "rocm.activity.duration", "rocm.bytes"]
            }
        }
    }

    /// The attribute for the number of operations, beside `count`.
    fn counter(self) -> Option<&'static str> {
        match self {
            Self::Own => Some("gpu.count"),
            Self::Cupti => None,
            Self::Rocprofiler | Self::Roctracer => Some("rocm.activity.count"),
        }
    }

    /// Caliper gives a size to copies only.
    fn has_bytes(self, kind: Kind) -> bool {
        self == Self::Own || matches!(kind, Kind::Copy(_))
    }

    fn facts(self, stream: Stream, kind: Kind, name: &str) -> Vec<(&'static str, Option<Value>)> {
        let [cupti, rocprofiler, roctracer, own] = words(kind).map(|word| Some(Value::from(word)));
        let (device, id) = (Some(u64::from(stream.device.index).into()), stream.id.map(Value::from));
        let (is_copy, kernel) = (matches!(kind, Kind::Copy(_)), (kind == Kind::Kernel).then(|| name.into()));
        match self {
            Self::Own => vec![
                ("gpu.vendor", Some(stream.device.vendor.name().into())),
                ("gpu.device", device),
                ("gpu.stream", id),
                ("gpu.kind", own),
                ("gpu.name", Some(name.into())),
            ],
            Self::Cupti => vec![
                ("cupti.deviceID", device),
                ("cupti.streamID", id),
                ("cupti.activity.kind", if is_copy { Some("memcpy".into()) } else { cupti.clone() }),
                ("cupti.memcpy.kind", cupti.filter(|_| is_copy)),
                ("cupti.kernel.name", kernel),
            ],
            Self::Rocprofiler => {
                vec![("rocm.agent", device), ("rocm.activity", rocprofiler), ("rocm.kernel.name", kernel)]
            }
            Self::Roctracer => vec![
                ("rocm.activity.device", device),
                ("rocm.activity.queue", id),
                ("rocm.activity", roctracer),
                ("rocm.kernel.name", kernel),
            ],
        }
    }
}

struct Rows<'a> {
    part: &'a Part,
    selection: &'a Selection<'a>,
    verdicts: Vec<Verdict>,
    names: Names<'a>,
    /// By name. Demangling is slow.
    demangled: Vec<Option<String>>,
}

impl<'a> Rows<'a> {
    fn new(part: &'a Part, selection: &'a Selection<'a>) -> Option<Self> {
        (!part.gpu.cells.is_empty()).then(|| Self {
            part,
            selection,
            verdicts: selection.filter.judge(part),
            names: Names::of(part, selection),
            demangled: vec![None; part.gpu.names.len()],
        })
    }

    /// What the rows of a cell share, unless the selection leaves it out.
    fn start(&mut self, context: &mut Context, key: &Key) -> Option<(GpuTerms, Vec<Entry>)> {
        let (part, selection) = (self.part, self.selection);
        let stream = part.gpu.streams[key.stream as usize];
        let terms = match stream.device.vendor {
            Vendor::Nvidia => selection.columns.nvidia,
            Vendor::Amd => selection.columns.amd,
        };
        let terms = terms.filter(|_| selection.has_epoch(key.epoch))?;

        let (mut labels, mut node) = (Labels::default(), ROOT);
        if let Some(site) = key.site {
            let tid = part.threads[site.thread as usize].thread.tid;
            labels.chain = selection.columns.threads.then(|| thread_label(context, None, part.writer.pid, tid));
            let tags: Vec<_> = part.ancestry(site.tags).map(|tag| &part.nodes[tag as usize].entry).collect();
            for tag in tags.into_iter().rev() {
                let attribute = &part.attributes[tag.attribute as usize];
                if (selection.keeps)(attribute) && !super::totals::is_amount(attribute) && attribute.name != ADDRESSEE {
                    self.names.add(context, &mut labels, tag.attribute, &tag.value);
                }
            }
            node = if selection.filter.silent { site.node } else { self.verdicts[site.node as usize].shown_as };
        }
        let recorded = &part.gpu.names[key.name as usize];
        let name = match &mut self.demangled[key.name as usize] {
            _ if recorded.is_empty() => key.kind.label(),
            known if terms == GpuTerms::Own => known.get_or_insert_with(|| operation_name(key.kind, recorded)),
            known => known.get_or_insert_with(|| hodo_demangle::signature(&String::from_utf8_lossy(recorded))),
        };
        for (attribute, value) in terms.facts(stream, key.kind, name) {
            labels.chain = value.map(|value| label(context, labels.chain, attribute, value)).or(labels.chain);
        }
        let mut row: Vec<_> = self.names.path(context, node).map(Entry::Node).into_iter().collect();
        labels.append_to(&mut row);
        Some((terms, row))
    }
}

fn amount(context: &mut Context, name: &str, number: u64) -> Entry {
    Entry::Value(Metric::amount(name, Type::UInt).define(context), number.into())
}

/// Pushes one row for each stream, launch, kind and name.
pub fn push_gpu_totals(part: &Part, selection: &Selection<'_>, query: &mut Query<'_>) -> Result<()> {
    let Some(mut rows) = Rows::new(part, selection) else { return Ok(()) };
    // In the order of first visits, these come after all rows of regions.
    let first_slot = 4 * (part.statistics.len() + part.tallies.len() + part.nodes.len()) as u64;
    for (slot, (key, totals)) in (first_slot..).zip(&part.gpu.cells).filter(|(_, (_, totals))| totals.count > 0) {
        let context = query.context_mut();
        let Some((terms, mut row)) = rows.start(context, key) else { continue };
        let (&Totals { count, total_ns, shortest_ns, longest_ns, .. }, [.., duration, bytes]) =
            (totals, terms.metrics());
        let sizes = (totals.sized > 0 && terms.has_bytes(key.kind))
            .then_some((bytes, [totals.bytes, totals.smallest_bytes, totals.largest_bytes]));
        let ones = terms.counter().map(|name| (name, [count, 1, 1]));
        for (name, [sum, min, max]) in
            [(duration, [total_ns, shortest_ns, longest_ns])].into_iter().chain(sizes).chain(ones)
        {
            // Only ROCm's records pass through Caliper's aggregate service.
            if matches!(terms, GpuTerms::Own | GpuTerms::Cupti) {
                row.push(amount(context, name, sum));
            } else {
                let statistics = [("min", min), ("max", max), ("sum", sum), ("avg", sum / count)];
                row.extend(statistics.map(|(prefix, number)| amount(context, &format!("{prefix}#{name}"), number)));
            }
        }
        row.extend([amount(context, "count", count), amount(context, "aggregate.slot", slot)]);
        query.push(&row)?;
    }
    Ok(())
}

/// Pushes one row for each logged operation, in the order of their delivery. Times count like `time.offset.ns`.
pub fn push_gpu_operations(part: &Part, selection: &Selection<'_>, query: &mut Query<'_>) -> Result<()> {
    let Some(mut rows) = Rows::new(part, selection) else { return Ok(()) };
    let (mut starts, mut row) = (vec![None; part.gpu.cells.len()], Vec::new());
    part.read_gpu_log(|key, logged| {
        let context = query.context_mut();
        let start = starts[logged.cell as usize].get_or_insert_with(|| {
            let (terms, mut shared) = rows.start(context, key)?;
            shared.extend(terms.counter().map(|name| amount(context, name, 1)));
            let [start, end, duration, bytes] = terms.metrics();
            let instants = [start, end].map(|name| Metric::label(name, Type::UInt).define(context));
            let [duration, bytes] = [duration, bytes].map(|name| Metric::amount(name, Type::UInt).define(context));
            Some((shared, instants, duration, Some(bytes).filter(|_| terms.has_bytes(key.kind))))
        });
        let Some((shared, instants, duration, bytes)) = start else { return Ok(()) };
        row.clone_from(shared);
        let offsets = [logged.start_ns, logged.end_ns].map(|ns| ns.saturating_sub(selection.origin_ns));
        row.extend(instants.iter().zip(offsets).map(|(&id, ns)| Entry::Value(id, ns.into())));
        row.push(Entry::Value(*duration, (logged.end_ns - logged.start_ns).into()));
        row.extend(bytes.filter(|_| logged.bytes > 0).map(|id| Entry::Value(id, logged.bytes.into())));
        query.push(&row)
    })
}
