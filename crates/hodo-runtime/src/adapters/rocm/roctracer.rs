//! Tracing through roctracer. HIP itself reports to it, so it can join at any time.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::panic::catch_unwind;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use hodo_counters::Sysroot;
use hodo_format::adapters::ROCM;
use hodo_record::gpu::{self, Batch, Direction, Kind, Operation, Vendor};
use hodo_vendor::{Library, rocm};

use super::calls::{Function, Transfer};
use super::{delivery, topology};
use crate::adapters::not_measured;

// Domains.
const HIP_WORK: u32 = 2;
const HIP_CALLS: u32 = 3;
// Kinds of work. The third is a barrier, which is only a wait.
const DISPATCH: u32 = 0;
const COPY: u32 = 1;
const ENTER: u32 = 0;

const BUFFER_BYTES: usize = 2 << 20;
const REMEMBERED_COPIES: usize = 1 << 16;

/// `roctracer_properties_t`.
#[repr(C)]
struct Properties {
    mode: u32,
    buffer_bytes: usize,
    allocator: [usize; 2],
    receive: unsafe extern "C" fn(*const Record, *const Record, usize),
    word: usize,
}

/// The start of `hip_api_data_t`.
#[repr(C)]
struct Call {
    correlation: u64,
    phase: u32,
    arguments: [u64; 0],
}

/// `activity_record_t`.
#[repr(C)]
struct Record {
    domain: u32,
    /// OpenCL's `cl_command_type`.
    command: u32,
    work: u32,
    correlation: u64,
    start_ns: u64,
    end_ns: u64,
    /// The driver's node.
    node: u32,
    queue: u64,
    bytes_or_name: u64,
}

type OnCall = unsafe extern "C" fn(u32, u32, *const Call, usize);

hodo_vendor::functions! {
    struct Functions {
        follow_calls = c"roctracer_enable_domain_callback": fn(u32, OnCall, usize) -> c_int;
        open_pool = c"roctracer_open_pool_expl": fn(&Properties, *mut usize) -> c_int;
        follow_work = c"roctracer_enable_op_activity_expl": fn(u32, u32, usize) -> c_int;
        flush = c"roctracer_flush_activity_expl": fn(usize) -> c_int;
        next = c"roctracer_next_record": fn(*const Record, *mut *const Record) -> c_int;
        name = c"roctracer_op_string": fn(u32, u32, u32) -> *const c_char;
        now = c"roctracer_get_timestamp": fn(*mut u64) -> c_int;
    }
}

static FUNCTIONS: OnceLock<Functions> = OnceLock::new();
static POOL: OnceLock<usize> = OnceLock::new();
static NODES: OnceLock<Vec<topology::Node>> = OnceLock::new();
static HAS_CLOCK: AtomicBool = AtomicBool::new(false);
/// The latest calls' directions, packed with their ids in the place of the bytes. HIP reports a copy to or from pinned
/// memory as one within the device.
static DIRECTIONS: [AtomicU64; REMEMBERED_COPIES] = [const { AtomicU64::new(0) }; REMEMBERED_COPIES];

fn check(attempt: &str, status: c_int) -> Result<(), String> {
    if status == 0 { Ok(()) } else { Err(format!("roctracer cannot {attempt}: status {status}")) }
}

pub fn attach() -> Result<(), String> {
    let hip = Library::loaded(rocm::HIP).ok_or("HIP is not loaded")?;
    // SAFETY: nothing is called. roctracer would abort without it.
    let entry = unsafe { hip.function::<*const c_void>(c"hipRegisterTracerCallback") };
    entry.map_err(|_| format!("{hip} is older than ROCm 5.4"))?;
    // SAFETY: the types are those of the known release.
    let functions = unsafe { Functions::bind(rocm::roctracer()?) }.map_err(|missing| missing.to_string())?;
    // SAFETY: the callback reads this domain's data.
    check("follow HIP's calls", unsafe { (FUNCTIONS.get_or_init(|| functions).follow_calls)(HIP_CALLS, on_call, 0) })
}

/// A pool has a thread, which a fork would lose. So it waits for the first call.
fn open_pool(functions: &Functions) -> Result<(), String> {
    for node in NODES.get_or_init(|| topology::gpus(&Sysroot::from_environment())) {
        gpu::describe_device(delivery::device(node.index), &node.name);
    }
    let (properties, mut pool) =
        (Properties { mode: 0, buffer_bytes: BUFFER_BYTES, allocator: [0; 2], receive, word: 0 }, 0);
    // SAFETY: the properties are copied, and the pool is never closed.
    unsafe {
        check("open a pool", (functions.open_pool)(&properties, &mut pool))?;
        _ = POOL.set(pool);
        [DISPATCH, COPY].into_iter().try_for_each(|work| check("trace", (functions.follow_work)(HIP_WORK, work, pool)))
    }
}

fn flush(_: bool) {
    if let (Some(functions), Some(&pool)) = (FUNCTIONS.get(), POOL.get()) {
        // SAFETY: the pool is open.
        check("flush", unsafe { (functions.flush)(pool) }).unwrap_or_else(hodo_record::warn);
        // With an empty buffer it returns at once, even if the one before is still being read.
        drop(Batch::open());
    }
}

unsafe extern "C" fn on_call(_: u32, number: u32, call: *const Call, _: usize) {
    let Some(functions) = FUNCTIONS.get() else { return };
    let set_up = || open_pool(functions).unwrap_or_else(|cause| hodo_record::warn(not_measured(&ROCM, &cause)));
    // SAFETY: the name is null or terminated.
    let function = unsafe { Function::numbered(number, || (functions.name)(HIP_CALLS, number, 0)) };
    let Some(function) = function.filter(|_| delivery::use_gpu(set_up, flush)) else { return };
    // SAFETY: the data is that of this call.
    let (&Call { correlation, phase, .. }, arguments) = unsafe { (&*call, &raw const (*call).arguments) };
    if phase != ENTER {
        return function.leave();
    }
    // There is no time before HSA has started.
    if !HAS_CLOCK.load(Relaxed) {
        let _shield = hodo_record::Shield::raise();
        let now = || {
            let mut ns = 0;
            // SAFETY: the number is writable.
            unsafe { (functions.now)(&mut ns) };
            ns
        };
        HAS_CLOCK.fetch_or(delivery::set_clock(now), Relaxed);
    }
    function.enter();
    if let Some(launch) = function.may_queue.then(gpu::launch).flatten() {
        gpu::remember(Vendor::Amd, correlation, launch);
    }
    // SAFETY: as above.
    if let Some(transfer) = unsafe { function.transfer(arguments.cast()) } {
        direction_slot(correlation).store(Transfer { bytes: correlation, ..transfer }.pack(), Relaxed);
    }
}

fn direction_slot(correlation: u64) -> &'static AtomicU64 {
    &DIRECTIONS[correlation as usize % REMEMBERED_COPIES]
}

fn kind_of_copy(record: &Record) -> Kind {
    match record.command {
        0x11f3 | 0x1201 => Kind::Copy(Direction::DeviceToHost),
        0x11f4 | 0x1202 => Kind::Copy(Direction::HostToDevice),
        0x11f5 | 0x1203 => match Transfer::unpack(direction_slot(record.correlation).load(Relaxed)) {
            Transfer { bytes: id, direction } if id == record.correlation => Kind::Copy(direction),
            _ => Kind::Copy(Direction::Unknown),
        },
        0x1207 | 0x1208 => Kind::Fill,
        _ => Kind::Copy(Direction::Unknown),
    }
}

unsafe extern "C" fn receive(begin: *const Record, end: *const Record, _: usize) {
    let (Some(functions), Some(nodes)) = (FUNCTIONS.get(), NODES.get()) else { return };
    _ = catch_unwind(|| {
        let (mut batch, mut next, mut unreadable, clock) = (Batch::open(), begin, 0, delivery::CLOCK.converter());
        while next < end {
            // SAFETY: records lie between the two addresses.
            let record = unsafe { &*next };
            // SAFETY: it is roctracer's.
            match unsafe { decode(record, nodes, clock) } {
                Some(operation) => batch.add(&operation),
                None => unreadable += 1,
            }
            // SAFETY: as above, and the result is writable.
            if unsafe { (functions.next)(next, &mut next) } != 0 {
                break;
            }
        }
        gpu::dropped(unreadable, "they named no GPU");
    });
}

#[inline]
unsafe fn decode<'a>(
    record: &'a Record,
    nodes: &[topology::Node],
    clock: impl Fn(u64) -> u64,
) -> Option<Operation<'a>> {
    let (kind, name, bytes) = match (record.domain, record.work, record.bytes_or_name) {
        (HIP_WORK, DISPATCH, 0) => (Kind::Kernel, c"", 0),
        // SAFETY: roctracer has copied the name into the buffer.
        (HIP_WORK, DISPATCH, name) => (Kind::Kernel, unsafe { CStr::from_ptr(name as *const c_char) }, 0),
        (HIP_WORK, COPY, bytes) => (kind_of_copy(record), c"", bytes),
        _ => return None,
    };
    let index = if nodes.is_empty() { record.node } else { nodes.iter().find(|it| it.number == record.node)?.index };
    Some(Operation {
        device: delivery::device(index),
        stream: record.queue,
        kind,
        name: name.to_bytes(),
        start_ns: clock(record.start_ns),
        end_ns: clock(record.end_ns),
        bytes,
        launch: gpu::recall(Vendor::Amd, record.correlation),
    })
}
