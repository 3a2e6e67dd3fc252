//! The host's side: a chip's metrics, the configurations that collect them, and their values. It needs no GPU.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};

use hodo_vendor::{Library, loader};

use crate::{Error, ErrorKind, Result};

type Text = *const c_char;

mod raw {
    use super::super::calls::{calls, of_perfworks};
    use super::{Factor, RawRequest, Request, Text};

    calls! {
        of_perfworks;
        start = c"NVPW_InitializeHost" () {}
        scratch_size = c"NVPW_CUDA_MetricsEvaluator_CalculateScratchBufferSize" (chip: Text, available: usize) {size: usize}
        new_evaluator = c"NVPW_CUDA_MetricsEvaluator_Initialize"
            (scratch: *mut u128, size: usize, chip: Text, available: usize, data: usize, data_size: usize) {evaluator: usize}
        end_evaluator = c"NVPW_MetricsEvaluator_Destroy" (evaluator: usize) {}
        names = c"NVPW_MetricsEvaluator_GetMetricNames"
            (evaluator: usize, kind: u8) {names: Text, starts: *const usize, count: usize}
        request = c"NVPW_MetricsEvaluator_ConvertMetricNameToMetricEvalRequest"
            (evaluator: usize, name: Text, request: *mut Request, size: usize) {}
        about_counter = c"NVPW_MetricsEvaluator_GetCounterProperties" (evaluator: usize, index: usize) {text: Text, unit: u32}
        about_ratio = c"NVPW_MetricsEvaluator_GetRatioMetricProperties" (evaluator: usize, index: usize) {text: Text, unit: u64}
        about_throughput = c"NVPW_MetricsEvaluator_GetThroughputMetricProperties"
            (evaluator: usize, index: usize) {text: Text, unit: u32, parts: [usize; 4]}
        units = c"NVPW_MetricsEvaluator_GetMetricDimUnits"
            (evaluator: usize, request: *const Request, size: usize, factors: *mut Factor, count: usize, factor_size: usize) {}
        unit_name = c"NVPW_MetricsEvaluator_DimUnitToString" (evaluator: usize, unit: u32) {singular: Text, plural: Text}
        dependencies = c"NVPW_MetricsEvaluator_GetMetricRawDependencies" (
            evaluator: usize, requests: *const Request, count: usize, size: usize, stride: usize,
            names: *mut Text, name_count: usize,
        ) {optional: usize, optional_count: usize}
        adopt_device = c"NVPW_MetricsEvaluator_SetDeviceAttributes" (evaluator: usize, data: *const u8, size: usize) {}
        evaluate = c"NVPW_MetricsEvaluator_EvaluateToGpuValues" (
            evaluator: usize, requests: *const Request, count: usize, size: usize, stride: usize,
            data: *const u8, data_size: usize, range: usize, is_isolated: u8, values: *mut f64,
        ) {}

        new_config = c"NVPW_CUDA_RawMetricsConfig_Create_V2" (activity: u32, chip: Text, available: usize) {config: usize}
        end_config = c"NVPW_RawMetricsConfig_Destroy" (config: usize) {}
        restrict = c"NVPW_RawMetricsConfig_SetCounterAvailability" (config: usize, available: *const u8) {}
        begin_group = c"NVPW_RawMetricsConfig_BeginPassGroup" (config: usize, most_passes: usize) {}
        add = c"NVPW_RawMetricsConfig_AddMetrics" (config: usize, requests: *const RawRequest, count: usize) {}
        end_group = c"NVPW_RawMetricsConfig_EndPassGroup" (config: usize) {}
        generate = c"NVPW_RawMetricsConfig_GenerateConfigImage" (config: usize, merges: u8) {}
        passes = c"NVPW_RawMetricsConfig_GetNumPasses_V2" (config: usize) {count: usize}
        image = c"NVPW_RawMetricsConfig_GetConfigImage" (config: usize, room: usize, buffer: *mut u8) {size: usize}

        new_builder = c"NVPW_CUDA_CounterDataBuilder_Create" (chip: Text, available: usize) {builder: usize}
        end_builder = c"NVPW_CounterDataBuilder_Destroy" (builder: usize) {}
        add_to_data = c"NVPW_CounterDataBuilder_AddMetrics" (builder: usize, requests: *const RawRequest, count: usize) {}
        prefix = c"NVPW_CounterDataBuilder_GetCounterDataPrefix" (builder: usize, room: usize, buffer: *mut u8) {size: usize}
    }
}

/// The kinds of metric.
pub const COUNTER: u8 = 0;
pub const RATIO: u8 = 1;
pub const THROUGHPUT: u8 = 2;

const PROFILER: u32 = 1;
/// The sizes of three structs without their padding.
const REQUEST_SIZE: usize = 12;
const FACTOR_SIZE: usize = 5;
const RAW_REQUEST_SIZE: usize = 26;

/// `NVPW_MetricEvalRequest`: a metric with all its suffixes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Request {
    index: usize,
    kind: u8,
    rollup: u8,
    submetric: u16,
}

/// `NVPW_DimUnitFactor`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Factor {
    unit: u32,
    exponent: i8,
}

/// `NVPA_RawMetricRequest`.
#[repr(C)]
pub struct RawRequest {
    size: usize,
    private: usize,
    name: Text,
    is_isolated: u8,
    keeps_instances: u8,
}

impl Request {
    /// Whether the values of two stretches of time add up: a plain counter's mean or sum over its units.
    pub fn is_additive(self) -> bool {
        self.kind == COUNTER && matches!(self.rollup, 0 | 3) && self.submetric == 0
    }
}

/// What a session needs to collect some metrics.
pub struct Images {
    pub config: Vec<u8>,
    pub prefix: Vec<u8>,
}

/// One kind of chip.
pub struct Chip {
    library: Library,
    pub name: CString,
    evaluator: usize,
    /// The evaluator lives in it.
    _scratch: Vec<u128>,
}

/// Runs when it is dropped.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Asks for the size with no buffer, and then for the bytes.
pub fn fetch(mut ask: impl FnMut(usize, *mut u8) -> Result<usize>) -> Result<Vec<u8>> {
    let mut bytes = vec![0; ask(0, null_mut())?];
    ask(bytes.len(), bytes.as_mut_ptr()).map(|_| bytes)
}

impl Chip {
    pub fn new(library: Library, name: &CStr) -> Result<Self> {
        let unknown = |_| {
            let cause = format!("{library} does not know the chip {}", hodo_text::printable(&name.to_string_lossy()));
            Error::new(ErrorKind::Absent, cause).cured_by("set PAPI_CUDA_ROOT to a CUDA that supports this GPU")
        };
        // SAFETY: the name is terminated, and the scratch is as large as asked and stays in place.
        unsafe {
            raw::start(library)?;
            let size = raw::scratch_size(library, name.as_ptr(), 0).map_err(unknown)?.size;
            let mut scratch = vec![0; size.div_ceil(size_of::<u128>())];
            let evaluator = raw::new_evaluator(library, scratch.as_mut_ptr(), size, name.as_ptr(), 0, 0, 0)?.evaluator;
            Ok(Self { library, name: name.into(), evaluator, _scratch: scratch })
        }
    }

    /// The metrics of one kind, without suffixes.
    pub fn names(&self, kind: u8) -> Result<Vec<String>> {
        // SAFETY: the library gives so many offsets of terminated names.
        unsafe {
            let list = raw::names(self.library, self.evaluator, kind)?;
            Ok((0..list.count).map(|index| loader::text(list.names.add(*list.starts.add(index)))).collect())
        }
    }

    /// The metric with this name, such as `dram__bytes.sum`.
    pub fn request(&self, name: &str) -> Option<Request> {
        let (name, mut request) = (CString::new(name).ok()?, Request::default());
        // SAFETY: the name is terminated, and the request has that size.
        unsafe { raw::request(self.library, self.evaluator, name.as_ptr(), &mut request, REQUEST_SIZE) }.ok()?;
        Some(request)
    }

    pub fn description(&self, Request { index, kind, .. }: Request) -> Result<String> {
        // SAFETY: the library has made the request, and its texts are terminated.
        unsafe {
            Ok(loader::text(match kind {
                COUNTER => raw::about_counter(self.library, self.evaluator, index)?.text,
                RATIO => raw::about_ratio(self.library, self.evaluator, index)?.text,
                _ => raw::about_throughput(self.library, self.evaluator, index)?.text,
            }))
        }
    }

    /// Such as `bytes/second`.
    pub fn unit(&self, request: Request) -> Result<String> {
        let (mut factors, mut unit) = ([Factor::default(); 8], String::new());
        let (room, buffer) = (factors.len(), factors.as_mut_ptr());
        // SAFETY: there is room for so many factors.
        let count =
            unsafe { raw::units(self.library, self.evaluator, &request, REQUEST_SIZE, buffer, room, FACTOR_SIZE) }?
                .count;
        let factors = &mut factors[..count.min(room)];
        factors.sort_by_key(|factor| factor.exponent < 0);
        for &mut Factor { unit: number, exponent } in factors {
            // SAFETY: the library's texts are terminated.
            let name = unsafe {
                let names = raw::unit_name(self.library, self.evaluator, number)?;
                loader::text(if exponent < 0 { names.singular } else { names.plural })
            };
            let joint = if exponent < 0 { "/" } else { &"*"[..unit.len().min(1)] };
            unit += &format!("{joint}{name}").repeat(exponent.unsigned_abs().into());
        }
        Ok(match &*unit {
            "nanoseconds" => "ns".into(),
            "percent" => "%".into(),
            _ => unit,
        })
    }

    /// The hardware's counters behind these metrics.
    fn raw_requests(&self, requests: &[Request]) -> Result<Vec<RawRequest>> {
        let (all, count, stride) = (requests.as_ptr(), requests.len(), size_of::<Request>());
        let ask = |names, room| {
            // SAFETY: the buffer is null, or has room for so many.
            unsafe { raw::dependencies(self.library, self.evaluator, all, count, REQUEST_SIZE, stride, names, room) }
        };
        let mut names = vec![null(); ask(null_mut(), 0)?.name_count];
        ask(names.as_mut_ptr(), names.len())?;
        let request =
            |name| RawRequest { size: RAW_REQUEST_SIZE, private: 0, name, is_isolated: 1, keeps_instances: 1 };
        Ok(names.into_iter().map(request).collect())
    }

    /// Fails unless one pass collects them all. Planning takes milliseconds, and one counter needs none.
    pub fn check_one_pass(&self, requests: &[Request]) -> Result<()> {
        let counters = self.raw_requests(requests)?;
        if counters.len() == 1 { Ok(()) } else { self.config(&counters, None).map(drop) }
    }

    /// `available` tells which counters a context may use.
    pub fn images(&self, requests: &[Request], available: Option<&[u8]>) -> Result<Images> {
        let (library, counters) = (self.library, self.raw_requests(requests)?);
        // SAFETY: the builder lives until the end of the block, and the buffers are as large as stated.
        let prefix = unsafe {
            let builder = raw::new_builder(library, self.name.as_ptr(), 0)?.builder;
            let _end = Finally(|| _ = raw::end_builder(library, builder));
            raw::add_to_data(library, builder, counters.as_ptr(), counters.len())?;
            fetch(|room, buffer| Ok(raw::prefix(library, builder, room, buffer)?.size))?
        };
        Ok(Images { config: self.config(&counters, available)?, prefix })
    }

    fn config(&self, counters: &[RawRequest], available: Option<&[u8]>) -> Result<Vec<u8>> {
        let library = self.library;
        let unavailable = |_| Error::new(ErrorKind::Absent, "the profiler cannot collect that on this GPU");
        // SAFETY: the configuration lives until the end of the block, and the buffers are as large as stated.
        unsafe {
            let config = raw::new_config(library, PROFILER, self.name.as_ptr(), 0)?.config;
            let _end = Finally(|| _ = raw::end_config(library, config));
            available.map(|image| raw::restrict(library, config, image.as_ptr())).transpose()?;
            raw::begin_group(library, config, 0)?;
            raw::add(library, config, counters.as_ptr(), counters.len()).map_err(unavailable)?;
            raw::end_group(library, config)?;
            raw::generate(library, config, 0)?;
            if raw::passes(library, config)?.count > 1 {
                let error =
                    Error::new(ErrorKind::SeveralPasses, "collecting that would take several runs of each kernel");
                return Err(error.cured_by("count fewer or simpler metrics at once"));
            }
            fetch(|room, buffer| Ok(raw::image(library, config, room, buffer)?.size))
        }
    }

    /// Their values in the one range of a session's data. A ratio of nothing is not a number.
    pub fn evaluate(&self, requests: &[Request], data: &[u8]) -> Result<Vec<f64>> {
        let (mut values, stride) = (vec![f64::NAN; requests.len()], size_of::<Request>());
        let (all, count, bytes, out) = (requests.as_ptr(), requests.len(), data.as_ptr(), values.as_mut_ptr());
        // SAFETY: CUPTI has made the data, and there is a value for each request.
        unsafe {
            raw::adopt_device(self.library, self.evaluator, bytes, data.len())?;
            raw::evaluate(
                self.library,
                self.evaluator,
                all,
                count,
                REQUEST_SIZE,
                stride,
                bytes,
                data.len(),
                0,
                1,
                out,
            )?;
        }
        Ok(values)
    }
}

impl Drop for Chip {
    fn drop(&mut self) {
        // SAFETY: nothing uses it afterwards.
        _ = unsafe { raw::end_evaluator(self.library, self.evaluator) };
    }
}
