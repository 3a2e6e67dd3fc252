//! What the GPUs did, under the regions that launched it. Their time is no part of any thread's.

use std::collections::BTreeMap;

use foldhash::HashMap;
use hodo_format::Part;
use hodo_format::adapters::{CUDA, ROCM};
use hodo_format::gpu::{self as recorded, Key};
pub use hodo_format::gpu::{Direction, Kind, Totals, Vendor};

use super::Interner;
use super::paths::Places;
use super::processes::{ProcessKey, Threads};
use super::warnings::Warnings;

/// See the module.
#[derive(Debug, Default)]
pub struct Gpu {
    /// Each device once for each process that used it.
    pub devices: Vec<Device>,
    /// Their streams.
    pub streams: Vec<Stream>,
    /// The names of the work; see [`operation_name`].
    pub names: Vec<String>,
    /// The work, by stream, launch, kind and name.
    pub work: Vec<Work>,
    /// How many operations are missing from it, by cause.
    pub dropped: BTreeMap<String, u64>,
    stream_numbers: HashMap<(String, u32, recorded::Stream), usize>,
}

/// A device, as one process used it. What other processes had it do is not known.
#[derive(Clone, Debug)]
pub struct Device {
    /// Whose it is.
    pub vendor: Vendor,
    /// The process's number for it.
    pub index: u32,
    /// Its model, or nothing.
    pub name: String,
    /// The host.
    pub host: String,
    /// The process.
    pub pid: u32,
    /// The rank that the process belongs to.
    pub rank: Option<u32>,
    /// For how long at least one operation ran, or a lower bound.
    pub busy_s: f64,
    /// How much longer that may have been. It is zero unless records came very late.
    pub doubt_s: f64,
    /// From the start of the first operation to the end of the last.
    pub span_s: f64,
    /// How long the process ran; at least `span_s`.
    pub life_s: f64,
}

/// A queue of work.
#[derive(Clone, Copy, Debug)]
pub struct Stream {
    /// Its device.
    pub device: usize,
    /// See [`recorded::Stream::id`].
    pub id: Option<u64>,
}

/// Where some work was launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Launch {
    /// The thread.
    pub thread: usize,
    /// The path, which usually ends in the vendor's function.
    pub path: usize,
}

/// Some operations that are alike.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    /// Their stream.
    pub stream: usize,
    /// Their launch, if it is known.
    pub launch: Option<Launch>,
    /// What they did.
    pub kind: Kind,
    /// Their name.
    pub name: usize,
    /// How many there were, how long they took, and their bytes.
    pub totals: Totals,
}

impl Gpu {
    /// The number of a stream of a part that this host and process wrote.
    pub fn find_stream(&self, host: &str, pid: u32, stream: recorded::Stream) -> Option<usize> {
        self.stream_numbers.get(&(host.into(), pid, stream)).copied()
    }

    /// The device that did this work.
    pub fn device_of(&self, work: &Work) -> &Device {
        &self.devices[self.streams[work.stream].device]
    }
}

/// What hodo's views call an operation: its demangled name, or else its kind.
pub fn operation_name(kind: Kind, recorded: &[u8]) -> String {
    if recorded.is_empty() { kind.label().into() } else { hodo_demangle::demangle(&String::from_utf8_lossy(recorded)) }
}

#[derive(Default)]
pub(super) struct Gpus {
    devices: Interner<(ProcessKey, recorded::Device), (ProcessKey, Device)>,
    streams: Interner<(String, u32, recorded::Stream), Stream>,
    names: Interner<String>,
    /// Demangling is slow, and ranks have the same kernels.
    known_names: HashMap<Vec<u8>, usize>,
    work: Vec<Work>,
    dropped: BTreeMap<String, u64>,
}

/// Whether the process called a vendor's runtime, which then may hold records back.
fn uses_a_gpu(part: &Part) -> bool {
    let is_call = |name: &str| [CUDA, ROCM].iter().any(|adapter| adapter.attributes.contains(&name));
    let calls: Vec<_> = (0..).zip(&part.attributes).filter(|(_, it)| is_call(&it.name)).map(|(id, _)| id).collect();
    !part.gpu.cells.is_empty()
        || (!calls.is_empty() && part.nodes[1..].iter().any(|node| calls.contains(&node.entry.attribute)))
}

impl Gpus {
    /// The part's process ran until `end_ns`.
    pub fn add(
        &mut self,
        (process, part): (ProcessKey, &Part),
        end_ns: u64,
        places: Option<&Places>,
        threads: &mut Threads,
    ) {
        let Part { gpu, writer, .. } = part;
        for (&device, busy) in &gpu.devices {
            let (_, known) = self.devices.item_with((process, device), |_| {
                let (recorded::Device { vendor, index }, host, pid) = (device, writer.host.clone(), writer.pid);
                let name = gpu.models.get(&device).cloned().unwrap_or_default();
                let [busy_s, doubt_s, span_s, life_s] = [0.0; 4];
                (process, Device { vendor, index, name, host, pid, rank: None, busy_s, doubt_s, span_s, life_s })
            });
            let span_ns = busy.span_ns.map_or(0, |(first, last)| last - first);
            known.busy_s += busy.sure_ns as f64 / 1e9;
            known.doubt_s += busy.doubt_ns as f64 / 1e9;
            known.span_s += span_ns as f64 / 1e9;
            known.life_s += end_ns.saturating_sub(writer.start_ns).max(span_ns) as f64 / 1e9;
        }
        let number = |&stream: &recorded::Stream| {
            let device = self.devices.find(&(process, stream.device)).expect("a part's streams have devices");
            self.streams.number_with((writer.host.clone(), writer.pid, stream), |_| Stream { device, id: stream.id })
        };
        let streams: Vec<_> = gpu.streams.iter().map(number).collect();

        let mut rows = Interner::<_, Work>::default();
        for &(Key { stream, site, kind, name, .. }, totals) in gpu.cells.iter().filter(|(_, it)| it.count > 0) {
            let launch = site.and_then(|site| {
                let thread = threads.number(process, part.threads[site.thread as usize].thread.tid, "");
                Some(Launch { thread, path: places?.path(site.node) })
            });
            let (stream, name) = (streams[stream as usize], self.name(kind, &gpu.names[name as usize]));
            let new = |_: &_| Work { stream, launch, kind, name, totals: Totals::default() };
            rows.item_with((stream, launch, kind, name), new).totals.add(&totals);
        }
        self.work.extend(rows.items);

        for (cause, count) in gpu.lost() {
            let sum = self.dropped.entry(cause.into()).or_default();
            *sum = sum.saturating_add(count);
        }
    }

    fn name(&mut self, kind: Kind, recorded: &[u8]) -> usize {
        self.known_names.get(recorded).copied().unwrap_or_else(|| {
            let number = self.names.number(operation_name(kind, recorded));
            if !recorded.is_empty() {
                self.known_names.insert(recorded.into(), number);
            }
            number
        })
    }

    pub fn warn_of_part(process: ProcessKey, part: &Part, live: bool, warnings: &mut Warnings) {
        if part.end.is_none() && uses_a_gpu(part) {
            let text = match live {
                true => "the latest GPU work is missing: the vendor's library delivers it a buffer at a time",
                false => {
                    "the latest GPU work may be missing: the process ended before the vendor's library delivered it"
                }
            };
            warnings.add_of(process, text);
        }
        if let count @ 1.. = part.gpu.losses.unlogged {
            warnings.add_of(
                process,
                &format!("{count} GPU operations had no room in the timeline; their totals are exact"),
            );
        }
    }

    pub fn finish(self, rank_of: impl Fn(ProcessKey) -> Option<u32>, warnings: &mut Warnings) -> Gpu {
        for (cause, count) in &self.dropped {
            let records = if *count == 1 { "record was" } else { "records were" };
            warnings.add(format!("{count} GPU {records} dropped: {cause}"));
        }
        let unplaced = self.work.iter().filter(|work| work.launch.is_none()).map(|work| work.totals.count);
        if let count @ 1.. = unplaced.fold(0, u64::saturating_add) {
            warnings.add(format!("no region has {count} of the GPU operations: their launch is unknown"));
        }
        let devices = self.devices.items.into_iter().map(|(process, it)| Device { rank: rank_of(process), ..it });
        let (stream_numbers, streams) = self.streams.into_parts();
        Gpu {
            devices: devices.collect(),
            streams,
            names: self.names.items,
            work: self.work,
            dropped: self.dropped,
            stream_numbers,
        }
    }
}
