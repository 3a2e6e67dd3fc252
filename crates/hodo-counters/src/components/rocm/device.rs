//! Shares each GPU's one set of running counters among all readers of the process.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, Once, OnceLock, PoisonError};

use hodo_record::Shield;
use hodo_vendor::rocm::tool::{self, Client};
use hodo_vendor::rocm::{self, Sdk};

use super::sdk::{self, Counting, Service};
use crate::{Error, ErrorKind, Reading, Result};

/// What one event needs.
#[derive(Clone, Copy)]
pub struct Claim {
    pub device: u32,
    pub counter: u64,
    pub is_sum: bool,
    /// All together, if none.
    pub instance: Option<usize>,
}

pub struct Devices {
    by_index: BTreeMap<u32, Result<Device>>,
    /// Whether they were read at exit.
    is_read_out: bool,
    /// The SDK has ended, and the counts stay as they were.
    are_final: bool,
}

struct Device {
    service: Service,
    /// How many claims each counter has.
    claims: BTreeMap<u64, usize>,
    /// The counters that run.
    running: Vec<u64>,
    /// The SDK's name for each set that has run.
    configs: HashMap<Vec<u64>, u64>,
    /// For each instance of each counter that has run.
    tallies: HashMap<u64, Vec<Tally>>,
}

/// A change of the set starts all its counters from zero.
#[derive(Clone, Copy, Default)]
struct Tally {
    before_start: f64,
    total: f64,
    latest: f64,
}

/// With the id of the process that has them.
static DEVICES: OnceLock<Result<(u32, Mutex<Devices>)>> = OnceLock::new();

fn failed(cause: String) -> Error {
    Error::new(ErrorKind::System, cause)
}

fn initialize(sdk: &'static Sdk) {
    let serve_all = || {
        let counting = Counting::of(sdk)?;
        let serve = |gpu| counting.serve(gpu).map(Device::new).map_err(failed);
        let gpus = sdk.gpus()?;
        let by_index = gpus.iter().map(|gpu| (gpu.index, serve(gpu))).collect();
        Ok((std::process::id(), Mutex::new(Devices { by_index, is_read_out: false, are_final: false })))
    };
    _ = DEVICES.set(serve_all().map_err(failed));
}

/// Has the SDK set up counting too, should tracing start it.
pub fn enlist() {
    _ = tool::COUNTING.set(Client { initialize, finalize });
}

/// Makes the SDK set up counting, if it is not too late.
pub fn join(counting: &Counting) -> Result<&'static Mutex<Devices>> {
    enlist();
    let late = |cause: String| {
        let cure = "set PAPI_ROCP_SDK_ROOT to ROCm's prefix, and call PAPI_library_init before the first HIP call";
        Error::new(ErrorKind::Conflict, cause).cured_by(cure)
    };
    if DEVICES.get().is_none() {
        counting.sdk.join().map_err(late)?;
    }
    match DEVICES.get().ok_or_else(|| late("rocprofiler-sdk has started without counters".into()))? {
        Ok((owner, devices)) if *owner == std::process::id() => Ok(devices),
        Ok(_) => Err(Error::new(ErrorKind::Unsupported, "a forked process cannot use its parent's GPU counters")),
        Err(error) => Err(error.clone()),
    }
}

pub fn with_all(counting: &Counting, work: impl FnOnce(&mut Devices) -> Result<()>) -> Result<()> {
    static HSA: OnceLock<Result<()>> = OnceLock::new();
    static LAST_READING: Once = Once::new();
    let _shield = Shield::raise();
    let devices = join(counting)?;
    HSA.get_or_init(|| rocm::start_hsa().map_err(failed)).clone()?;
    LAST_READING.call_once(|| {
        sdk::at_exit(read_last);
        if rustix::thread::gettid() == rustix::process::getpid() {
            MAIN_THREAD.with(|_| ());
        }
    });
    work(&mut devices.lock().unwrap_or_else(PoisonError::into_inner))
}

fn with_own(work: impl FnOnce(&mut Devices)) {
    let _shield = Shield::raise();
    if let Some(Ok((owner, devices))) = DEVICES.get()
        && *owner == std::process::id()
    {
        work(&mut devices.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

/// Handlers that were registered before `main` run in the loader's order, but this goes before them all.
struct BeforeExit;

thread_local! {
    static MAIN_THREAD: BeforeExit = const { BeforeExit };
}

impl Drop for BeforeExit {
    fn drop(&mut self) {
        read_last();
    }
}

/// The SDK stops counting before it tells its tools of its end.
extern "C" fn read_last() {
    with_own(|devices| devices.is_read_out = devices.by_index.values_mut().flatten().all(|it| it.sample().is_ok()));
}

fn finalize() {
    with_own(|devices| {
        for slot in devices.by_index.values_mut() {
            if slot.as_mut().is_ok_and(|it| !std::mem::take(&mut it.running).is_empty()) && !devices.is_read_out {
                *slot = Err(failed("rocprofiler-sdk ended before the last reading".into()));
            }
        }
        devices.are_final = true;
    });
}

impl Devices {
    fn device(&mut self, index: u32) -> Result<&mut Device> {
        let slot = self.by_index.get_mut(&index).ok_or_else(|| failed(format!("device {index} is gone")))?;
        slot.as_mut().map_err(|error| error.clone())
    }

    /// Starts the counters, or else changes nothing.
    pub fn take(&mut self, claims: &[Claim]) -> Result<()> {
        if self.are_final {
            return Err(failed("the GPU's runtime has ended".into()));
        }
        claims.iter().try_for_each(|claim| self.device(claim.device).map(drop))?;
        let taken =
            self.adjust(claims, 1).and_then(|()| self.read(claims, &mut vec![Reading::default(); claims.len()]));
        taken.inspect_err(|_| _ = self.give(claims))
    }

    pub fn give(&mut self, claims: &[Claim]) -> Result<()> {
        if self.are_final { Ok(()) } else { self.adjust(claims, -1) }
    }

    fn adjust(&mut self, claims: &[Claim], change: isize) -> Result<()> {
        for claim in claims {
            let count = self.device(claim.device)?.claims.entry(claim.counter).or_default();
            *count = count.saturating_add_signed(change);
        }
        self.by_index.values_mut().flatten().try_for_each(|device| {
            device.claims.retain(|_, count| *count > 0);
            device.run(device.claims.keys().copied().collect())
        })
    }

    pub fn read(&mut self, claims: &[Claim], readings: &mut [Reading]) -> Result<()> {
        for (index, (claim, reading)) in claims.iter().zip(readings).enumerate() {
            let device = self.device(claim.device)?;
            if claims[..index].iter().all(|earlier| earlier.device != claim.device) {
                device.sample()?;
            }
            *reading = Reading { count: device.value(claim)?, ..Reading::default() };
        }
        Ok(())
    }
}

impl Device {
    fn new(service: Service) -> Self {
        Self { service, claims: BTreeMap::new(), running: Vec::new(), configs: HashMap::new(), tallies: HashMap::new() }
    }

    /// Runs these counters in place of the present ones, which go on if the new ones do not fit.
    fn run(&mut self, counters: Vec<u64>) -> Result<()> {
        if counters == self.running {
            return Ok(());
        }
        if !counters.is_empty() && !self.configs.contains_key(&counters) {
            let config = self.service.configure(&counters).map_err(|cause| Error::new(ErrorKind::Conflict, cause))?;
            self.configs.insert(counters.clone(), config);
        }
        self.sample()?;
        if !std::mem::take(&mut self.running).is_empty() {
            self.service.stop().map_err(failed)?;
        }
        self.tallies.values_mut().flatten().for_each(|tally| tally.before_start = tally.total);
        self.configs.get(&counters).map_or(Ok(()), |&config| self.service.start(config)).map_err(failed)?;
        self.running = counters;
        Ok(())
    }

    fn sample(&mut self) -> Result<()> {
        if self.running.is_empty() {
            return Ok(());
        }
        for (&counter, values) in self.running.iter().zip(self.service.sample(&self.running).map_err(failed)?) {
            if values.is_empty() {
                return Err(failed("rocprofiler-sdk gave no value for a counter".into()));
            }
            let tallies = self.tallies.entry(counter).or_default();
            tallies.resize(values.len(), Tally::default());
            for (tally, value) in tallies.iter_mut().zip(values) {
                (tally.total, tally.latest) = (tally.before_start + value, value);
            }
        }
        Ok(())
    }

    fn value(&self, claim: &Claim) -> Result<u64> {
        let all = self.tallies.get(&claim.counter).map_or(&[][..], Vec::as_slice);
        let beyond = || Error::new(ErrorKind::Unknown, format!("the counter has {} instances, from 0", all.len()));
        let chosen = claim.instance.map_or(Some(all), |instance| all.get(instance..=instance)).ok_or_else(beyond)?;
        Ok(chosen.iter().map(|it| if claim.is_sum { it.total } else { it.latest }).sum::<f64>().round() as u64)
    }
}
