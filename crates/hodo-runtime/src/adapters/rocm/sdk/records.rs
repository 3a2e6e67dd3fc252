//! The SDK's records of kernels and copies.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, PoisonError, RwLock};

use foldhash::HashMap;
use hodo_record::Shield;
use hodo_record::gpu::{self, Batch, Direction, Kind, Operation, Vendor};
use hodo_vendor::rocm::{Gpu, Header};

use super::super::calls::Transfer;
use super::super::delivery;

const TRACING: u32 = 1;
pub const COPY: u32 = 10;
pub const KERNEL: u32 = 11;

/// A copy engine has no queue. Each direction gets a number after this one.
const COPY_STREAMS: u64 = 1000;

/// The start of both records.
#[repr(C)]
struct Record {
    size: u64,
    kind: u32,
    operation: u32,
    correlation: u64,
    transfer: u64,
    thread: u64,
    start_ns: u64,
    end_ns: u64,
}

/// The start of `rocprofiler_buffer_tracing_kernel_dispatch_record_t`.
#[repr(C)]
struct Dispatch {
    record: Record,
    info_size: u64,
    agent: u64,
    queue: u64,
    kernel: u64,
}

/// The start of `rocprofiler_buffer_tracing_memory_copy_record_t`.
#[repr(C)]
struct Copy {
    record: Record,
    to_agent: u64,
    from_agent: u64,
    bytes: u64,
}

/// The start of `rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t`.
#[repr(C)]
pub struct Symbol {
    size: u64,
    kernel: u64,
    code_object: u64,
    name: *const c_char,
}

enum Kernel {
    Named(Box<[u8]>),
    /// HIP's own, for a copy or a fill.
    Copy,
    Fill,
}

type Kernels = HashMap<u64, Kernel>;

/// They stay when their code is unloaded, as their records may come later.
static KERNELS: LazyLock<RwLock<Kernels>> = LazyLock::new(RwLock::default);
static SEEN: AtomicU64 = AtomicU64::new(0);
static DROPPED: AtomicU64 = AtomicU64::new(0);

/// How many records have come or were dropped.
pub fn seen() -> u64 {
    SEEN.load(Relaxed) + DROPPED.load(Relaxed)
}

/// The payload as `T`, if it says that it is that large.
///
/// # Safety
/// It starts with its size, and is a `T` if that suffices.
unsafe fn sized<'a, T>(payload: *const T) -> Option<&'a T> {
    // SAFETY: the caller's promise.
    unsafe { (*payload.cast::<u64>().as_ref()? >= size_of::<T>() as u64).then(|| &*payload) }
}

/// # Safety
/// It is the SDK's description of a kernel.
pub unsafe fn name_kernel(symbol: *const Symbol) {
    // SAFETY: the caller's promise.
    let Some(symbol) = (unsafe { sized(symbol) }).filter(|it| !it.name.is_null() && !delivery::is_orphaned()) else {
        return;
    };
    let _shield = Shield::raise();
    // SAFETY: the name is terminated.
    let kernel = match unsafe { CStr::from_ptr(symbol.name) }.to_bytes() {
        name if name.starts_with(b"__amd_rocclr_copy") => Kernel::Copy,
        name if name.starts_with(b"__amd_rocclr_fill") => Kernel::Fill,
        // The symbol is that of the kernel's descriptor.
        name => Kernel::Named(name.strip_suffix(b".kd").unwrap_or(name).into()),
    };
    KERNELS.write().unwrap_or_else(PoisonError::into_inner).insert(symbol.kernel, kernel);
}

pub unsafe extern "C" fn receive(_: u64, _: u64, headers: *const &Header, count: usize, _: usize, dropped: u64) {
    let Some(tracer) = super::TRACER.get().filter(|_| !delivery::is_orphaned()) else { return };
    _ = catch_unwind(AssertUnwindSafe(|| {
        let (mut batch, mut unreadable, clock) = (Batch::open(), 0, delivery::CLOCK.converter());
        let kernels = KERNELS.read().unwrap_or_else(PoisonError::into_inner);
        for index in 0..count {
            // SAFETY: there are so many headers, and each says what its record is.
            match unsafe { decode(headers.add(index).read(), &tracer.gpus, &kernels) } {
                Some(it) => batch.add(&Operation { start_ns: clock(it.start_ns), end_ns: clock(it.end_ns), ..it }),
                None => unreadable += 1,
            }
        }
        gpu::dropped(unreadable, "they were too short, or named no GPU");
        gpu::dropped(dropped.saturating_sub(DROPPED.fetch_max(dropped, Relaxed)), "rocprofiler-sdk's buffer was full");
        SEEN.fetch_add(count as u64, Relaxed);
    }));
}

/// The operation, still on the SDK's clock.
#[inline]
unsafe fn decode<'a>(header: &Header, gpus: &[Gpu], kernels: &'a Kernels) -> Option<Operation<'a>> {
    let index_of = |agent| gpus.iter().find(|gpu| gpu.agent == agent).map(|gpu| gpu.index);
    let (record, index, stream, kind, name, bytes) = match (header.category, header.kind) {
        (TRACING, KERNEL) => {
            // SAFETY: the header says so.
            let Dispatch { record, agent, queue, kernel, .. } = unsafe { sized(header.payload.cast()) }?;
            let Transfer { bytes, direction } = Transfer::unpack(record.transfer);
            let (kind, name, bytes) = match kernels.get(kernel) {
                Some(Kernel::Named(name)) => (Kind::Kernel, &name[..], 0),
                Some(Kernel::Copy) => (Kind::Copy(direction), &[][..], bytes),
                Some(Kernel::Fill) => (Kind::Fill, &[][..], bytes),
                None => (Kind::Kernel, &[][..], 0),
            };
            (record, index_of(*agent)?, *queue, kind, name, bytes)
        }
        (TRACING, COPY) => {
            // SAFETY: the header says so.
            let Copy { record, to_agent, from_agent, bytes } = unsafe { sized(header.payload.cast()) }?;
            let (from, to) = (index_of(*from_agent), index_of(*to_agent));
            let (direction, stream) = match record.operation {
                2 => (Direction::HostToDevice, 1),
                3 => (Direction::DeviceToHost, 2),
                4 if from == to => (Direction::DeviceToDevice, 3),
                4 => (Direction::PeerToPeer, 4),
                _ => (Direction::Unknown, 0),
            };
            (record, from.or(to)?, COPY_STREAMS + stream, Kind::Copy(direction), &[][..], *bytes)
        }
        _ => return None,
    };
    let (&Record { start_ns, end_ns, correlation, .. }, device) = (record, delivery::device(index));
    Some(Operation {
        device,
        stream,
        kind,
        name,
        start_ns,
        end_ns,
        bytes,
        launch: gpu::recall(Vendor::Amd, correlation),
    })
}
