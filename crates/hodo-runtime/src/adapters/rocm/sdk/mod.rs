//! Tracing through rocprofiler-sdk.
//!
//! It reports the packets in HSA's queues, and asks for a word to go with each as it is queued. So OpenMP's kernels
//! get their regions just like HIP's.
#![allow(unsafe_code)]

mod records;

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hodo_record::Shield;
use hodo_record::gpu::{self, Vendor};
use hodo_vendor::rocm::tool::Client;
use hodo_vendor::rocm::{Gpu, Sdk, Version};

use super::calls::{Function, Transfer};
use super::delivery;

pub const CLIENT: Client = Client { initialize, finalize: delivery::close };

// Kinds of callback, and the one operation on code objects that matters.
const HIP_RUNTIME: u32 = 5;
const CODE_OBJECT: u32 = 10;
const KERNEL_SYMBOL: u32 = 2;
// Phases. A code object is loaded in the first.
const ENTER: u32 = 1;
const EXIT: u32 = 2;

/// Some 20,000 records.
const BUFFER_BYTES: usize = 4 << 20;
/// The SDK hears of a kernel's end a moment after the program does.
const WAITS_FOR_LATEST: u32 = 10;

/// `rocprofiler_callback_tracing_record_t`. Its correlation id has two words before release 1.0, and then three.
#[repr(C)]
struct Call<const ID_WORDS: usize> {
    context: u64,
    thread: u64,
    correlation: [u64; ID_WORDS],
    kind: u32,
    operation: u32,
    phase: u32,
    /// It starts with its size.
    payload: *const u64,
}

type Request = extern "C" fn(u64, u64, u32, u32, u64, &mut u64, usize) -> c_int;

hodo_vendor::functions! {
    struct Functions {
        call_back = c"rocprofiler_configure_callback_tracing_service":
            fn(u64, u32, *const u32, usize, *const c_void, usize) -> u32;
        buffer = c"rocprofiler_configure_buffer_tracing_service": fn(u64, u32, *const u32, usize, u64) -> u32;
        request = c"rocprofiler_configure_external_correlation_id_request_service":
            fn(u64, *const u32, usize, Request, usize) -> u32;
        name = c"rocprofiler_query_callback_tracing_kind_operation_name":
            fn(u32, u32, *mut *const c_char, *mut u64) -> u32;
        now = c"rocprofiler_get_timestamp": fn(*mut u64) -> u32;
    }
}

struct Tracer {
    sdk: &'static Sdk,
    functions: Functions,
    buffer: u64,
    gpus: Vec<Gpu>,
}

static TRACER: OnceLock<Tracer> = OnceLock::new();
static OUTCOME: OnceLock<Result<(), String>> = OnceLock::new();
static QUEUED: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The packed [`Transfer`] of the open call. HIP does many with kernels, whose records do not say how much.
    static TRANSFER: Cell<u64> = const { Cell::new(0) };
}

/// Whether the SDK traces for hodo, once it has started.
pub fn outcome() -> Result<(), String> {
    OUTCOME.get().cloned().unwrap_or(Err("rocprofiler-sdk has started without tracing".into()))
}

fn initialize(sdk: &'static Sdk) {
    let _shield = Shield::raise();
    if let Err(cause) = OUTCOME.get_or_init(|| set_up(sdk)) {
        hodo_record::warn(format!("rocprofiler-sdk does not trace: {cause}"));
    }
}

fn set_up(sdk: &'static Sdk) -> Result<(), String> {
    let on_call = if sdk.version < Version(1, 0) { on_call::<2> as *const c_void } else { on_call::<3> as _ };
    let (gpus, context, all) = (sdk.gpus()?, sdk.create_context()?, std::ptr::null());
    // SAFETY: the types are those of the known releases, and each callback reads the kinds that it is given.
    unsafe {
        let functions = Functions::bind(sdk.library).map_err(|missing| missing.to_string())?;
        let buffer = sdk.create_buffer(context, BUFFER_BYTES, records::receive, 0)?;
        sdk.check("follow HIP's calls", (functions.call_back)(context, HIP_RUNTIME, all, 0, on_call, 0))?;
        sdk.check("name kernels", (functions.call_back)(context, CODE_OBJECT, all, 0, on_call, 0))?;
        // Buffers and requests number these kinds alike.
        let kinds = [records::COPY, records::KERNEL];
        kinds.iter().try_for_each(|&kind| sdk.check("trace", (functions.buffer)(context, kind, all, 0, buffer)))?;
        sdk.check("tie work to regions", (functions.request)(context, kinds.as_ptr(), kinds.len(), on_queue, 0))?;
        _ = TRACER.set(Tracer { sdk, functions, buffer, gpus });
    }
    sdk.run(context, true)
}

/// The tracer, if this process may record.
#[inline]
fn in_use() -> Option<&'static Tracer> {
    let tracer = TRACER.get()?;
    let set_up = || {
        delivery::set_clock(|| {
            let mut ns = 0;
            // SAFETY: the number is writable.
            unsafe { (tracer.functions.now)(&mut ns) };
            ns
        });
        tracer.gpus.iter().for_each(|it| gpu::describe_device(delivery::device(it.index), &it.name));
    };
    delivery::use_gpu(set_up, flush).then_some(tracer)
}

fn flush(is_thorough: bool) {
    let (Some(Tracer { sdk, buffer, .. }), queued) = (TRACER.get(), QUEUED.load(Relaxed)) else { return };
    for waits_left in (0..=if is_thorough { WAITS_FOR_LATEST } else { 0 }).rev() {
        if sdk.flush(*buffer).map_err(hodo_record::warn).is_err() || waits_left == 0 || records::seen() >= queued {
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

unsafe extern "C" fn on_call<const ID_WORDS: usize>(call: Call<ID_WORDS>, _: *mut u64, _: usize) {
    match (call.kind, call.phase) {
        // SAFETY: the payload is of this operation.
        (CODE_OBJECT, ENTER) if call.operation == KERNEL_SYMBOL => unsafe { records::name_kernel(call.payload.cast()) },
        (HIP_RUNTIME, ENTER | EXIT) => {
            let Some(tracer) = in_use() else { return };
            let name = || {
                let mut name = std::ptr::null();
                // SAFETY: both results are writable.
                unsafe { (tracer.functions.name)(HIP_RUNTIME, call.operation, &mut name, &mut 0) };
                name
            };
            // SAFETY: the name is terminated.
            let Some(function) = (unsafe { Function::numbered(call.operation, name) }) else { return };
            if call.phase == ENTER {
                // SAFETY: the arguments follow the size.
                TRANSFER.set(unsafe { function.transfer(call.payload.add(1).cast()) }.map_or(0, Transfer::pack));
                function.enter();
            } else {
                TRANSFER.set(0);
                function.leave();
            }
        }
        _ => {}
    }
}

/// Runs on the thread that queues a kernel or a copy.
extern "C" fn on_queue(_: u64, _: u64, _: u32, _: u32, id: u64, word: &mut u64, _: usize) -> c_int {
    if in_use().is_some() {
        QUEUED.fetch_add(1, Relaxed);
        gpu::launch().inspect(|&launch| gpu::remember(Vendor::Amd, id, launch));
        // Of several pieces, the first has all the bytes.
        *word = TRANSFER.replace(Transfer { bytes: 0, ..Transfer::unpack(TRANSFER.get()) }.pack());
    }
    0
}
