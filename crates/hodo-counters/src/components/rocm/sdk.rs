//! The SDK's calls for counters.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, OnceLock, PoisonError};

use hodo_vendor::rocm::{Gpu, Header, Sdk, Version};

const COUNTER_RECORDS: u32 = 3;
const VALUE_RECORD: u32 = 2;
const INFO_LAYOUT_0: u32 = 1;
const WAIT_FOR_SAMPLE: u32 = 0;
/// Some releases put the GPU into the higher bits of a counter's id, but a record has room only for these.
const COUNTER_BITS: u64 = 0xffff;
const BUFFER_BYTES: usize = 1 << 18;

type ListCallback = unsafe extern "C" fn(u64, *const u64, usize, *mut c_void) -> u32;
type StartCallback = extern "C" fn(u64, u64, extern "C" fn(u64, u64) -> u32, &Shared);
type CreateConfig = unsafe extern "C" fn(u64, *const u64, usize, *mut u64) -> u32;

hodo_vendor::functions! {
    struct Functions {
        list = c"rocprofiler_iterate_agent_supported_counters": fn(u64, ListCallback, *mut c_void) -> u32;
        describe = c"rocprofiler_query_counter_info": fn(u64, u32, *mut Info) -> u32;
        counter_of = c"rocprofiler_query_record_counter_id": fn(u64, *mut u64) -> u32;
        configure = c"rocprofiler_configure_device_counting_service": fn(u64, u64, u64, StartCallback, &Shared) -> u32;
        /// Release 0.5 lacks the last two arguments, by which later ones can also return the records.
        sample = c"rocprofiler_sample_device_counting_service": fn(u64, u64, u32, usize, usize) -> u32;
    }
}

/// `rocprofiler_counter_info_v0_t`.
#[derive(Default)]
#[repr(C)]
struct Info {
    id: u64,
    name: *const c_char,
    description: *const c_char,
    block: *const c_char,
    expression: *const c_char,
    /// Bit 0: it is a constant.
    flags: u8,
}

/// The start of `rocprofiler_counter_record_t`.
#[repr(C)]
struct Record {
    instance: u64,
    value: f64,
}

pub struct Counter {
    pub id: u64,
    pub name: String,
    pub description: String,
    /// Whether it only adds up events. Others are constants, ratios and the like.
    pub is_sum: bool,
}

pub struct Counting {
    pub sdk: &'static Sdk,
    functions: Functions,
    create_config: CreateConfig,
}

/// What the SDK's callbacks use of a [`Service`].
#[derive(Default)]
struct Shared {
    config: AtomicU64,
    records: Mutex<Vec<Record>>,
}

/// The counting on one GPU.
pub struct Service {
    counting: &'static Counting,
    agent: u64,
    context: u64,
    buffer: u64,
    shared: &'static Shared,
}

impl Counting {
    pub fn of(sdk: &'static Sdk) -> Result<&'static Self, String> {
        static BOUND: OnceLock<Result<Counting, String>> = OnceLock::new();
        let bind = || {
            let create_config = match sdk.version {
                Version(0, ..5) => return Err(format!("rocprofiler-sdk {} cannot count for a device", sdk.version)),
                Version(0, _) => c"rocprofiler_create_profile_config",
                _ => c"rocprofiler_create_counter_config",
            };
            // SAFETY: the types are those of the known releases.
            let bound =
                unsafe { Functions::bind(sdk.library).and_then(|it| Ok((it, sdk.library.function(create_config)?))) };
            let (functions, create_config) = bound.map_err(|missing| missing.to_string())?;
            Ok(Self { sdk, functions, create_config })
        };
        BOUND.get_or_init(bind).as_ref().map_err(Clone::clone)
    }

    pub fn counters(&self, agent: u64) -> Result<Vec<Counter>, String> {
        unsafe extern "C" fn collect(_: u64, ids: *const u64, count: usize, list: *mut c_void) -> u32 {
            // SAFETY: there are so many ids, and the list is that from below.
            unsafe { (*list.cast::<Vec<u64>>()).extend((0..count).map(|index| ids.add(index).read())) };
            0
        }
        let mut ids = Vec::<u64>::new();
        // SAFETY: the callback gets the list.
        self.sdk.check("list counters", unsafe { (self.functions.list)(agent, collect, (&raw mut ids).cast()) })?;
        ids.into_iter().map(|id| self.describe(id)).collect()
    }

    fn describe(&self, id: u64) -> Result<Counter, String> {
        let mut info = Info::default();
        // SAFETY: the layout is the one that is asked for.
        self.sdk.check("describe a counter", unsafe { (self.functions.describe)(id, INFO_LAYOUT_0, &mut info) })?;
        // SAFETY: its texts are null or terminated.
        let text = |text| unsafe { hodo_vendor::loader::text(text) };
        let [name, description, expression] = [info.name, info.description, info.expression].map(text);
        Ok(Counter { id, name, description, is_sum: info.flags & 1 == 0 && adds_up(&expression) })
    }

    /// Only while the SDK initialises its tools.
    pub fn serve(&'static self, gpu: &Gpu) -> Result<Service, String> {
        let (context, shared) = (self.sdk.create_context()?, &*Box::leak(Box::<Shared>::default()));
        // SAFETY: `receive` gets the address of `shared`, which lasts, and so does `choose`.
        unsafe {
            let word = std::ptr::from_ref(shared) as usize;
            let buffer = self.sdk.create_buffer(context, BUFFER_BYTES, receive, word)?;
            self.sdk.check("count on a GPU", (self.functions.configure)(context, buffer, gpu.agent, choose, shared))?;
            Ok(Service { counting: self, agent: gpu.agent, context, buffer, shared })
        }
    }
}

/// Whether a derived counter's expression has nothing but sums of other counters.
fn adds_up(expression: &str) -> bool {
    let is_name = |it: &str| it.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    expression.replace(' ', "").split('+').all(|term| {
        is_name(term.strip_prefix("reduce(").and_then(|it| it.strip_suffix(",sum)")).unwrap_or(term))
            && (term.is_empty() || term.starts_with("reduce("))
    })
}

/// Runs as a context starts.
extern "C" fn choose(context: u64, _agent: u64, set_config: extern "C" fn(u64, u64) -> u32, shared: &Shared) {
    set_config(context, shared.config.load(SeqCst));
}

unsafe extern "C" fn receive(_: u64, _: u64, headers: *const &Header, count: usize, shared: usize, _: u64) {
    // SAFETY: there are so many headers, each says what its record is, and the word is that from `serve`.
    unsafe {
        let headers = (0..count).map(|index| headers.add(index).read());
        let values = headers.filter(|header| (header.category, header.kind) == (COUNTER_RECORDS, VALUE_RECORD));
        let mut records = (*(shared as *const Shared)).records.lock().unwrap_or_else(PoisonError::into_inner);
        records.extend(values.map(|header| header.payload.cast::<Record>().read()));
    }
}

impl Service {
    /// A set of counters to count together. It fails if they do not fit.
    pub fn configure(&self, counters: &[u64]) -> Result<u64, String> {
        let mut config = 0;
        // SAFETY: the SDK only reads the list. An id that is not zero would name a set to extend.
        let status =
            unsafe { (self.counting.create_config)(self.agent, counters.as_ptr(), counters.len(), &mut config) };
        self.counting.sdk.check("count these together", status).map(|()| config)
    }

    /// Counts from zero.
    pub fn start(&self, config: u64) -> Result<(), String> {
        self.shared.config.store(config, SeqCst);
        // A context whose start fails still counts as active.
        self.counting.sdk.run(self.context, true).inspect_err(|_| _ = self.stop())
    }

    pub fn stop(&self) -> Result<(), String> {
        self.counting.sdk.run(self.context, false)
    }

    /// For each of the running counters, its instances' values since the start, in a lasting order.
    pub fn sample(&self, counters: &[u64]) -> Result<Vec<Vec<f64>>, String> {
        let Counting { sdk, functions, .. } = self.counting;
        // SAFETY: it takes no pointer but null.
        let status = unsafe { (functions.sample)(self.context, 0, WAIT_FOR_SAMPLE, 0, 0) };
        let flushed = sdk.flush(self.buffer);
        let records = std::mem::take(&mut *self.shared.records.lock().unwrap_or_else(PoisonError::into_inner));
        sdk.check("read counters", status).and(flushed)?;
        let mut values = vec![Vec::new(); counters.len()];
        for Record { instance, value } in records {
            let mut counter = 0;
            // SAFETY: the id is writable.
            sdk.check("read counters", unsafe { (functions.counter_of)(instance, &mut counter) })?;
            if let Some(place) = counters.iter().position(|id| id & COUNTER_BITS == counter & COUNTER_BITS) {
                values[place].push(value);
            }
        }
        Ok(values)
    }
}

/// Runs `handler` before the exit handlers that exist so far.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: it is a function of this library, which is never unloaded.
    unsafe { libc::atexit(handler) };
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_raw_counters_and_their_sums_add_up() {
        for sum in ["", "reduce(SQ_WAVES,sum)", "reduce(TCC_HIT, sum) + reduce(TCC_MISS, sum)"] {
            assert!(super::adds_up(sum), "{sum}");
        }
        for other in
            ["reduce(TA_BUSY,avr)", "100*GRBM_GUI_ACTIVE/GRBM_COUNT", "reduce(A,sum)/reduce(B,sum)", "simd_count"]
        {
            assert!(!super::adds_up(other), "{other}");
        }
    }
}
