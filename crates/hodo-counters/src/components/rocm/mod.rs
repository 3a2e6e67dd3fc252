//! The hardware counters of AMD's GPUs, through rocprofiler-sdk's device counting.

mod device;
mod names;
mod sdk;

use std::env;
use std::sync::OnceLock;

use hodo_vendor::rocm::{self, Sdk};
use hodo_vendor::{Need, Unusable};

use self::device::Claim;
use self::names::Name;
use self::sdk::{Counter, Counting};
use crate::{
    Component, Error, ErrorKind, Event, Kind, Options, Reader, Reading, Result, Scope, Sysroot, Target, files,
};

const NAME: &str = "rocm";

pub struct Rocm {
    root: Sysroot,
    offers: OnceLock<Vec<Offer>>,
}

/// One counter of one GPU.
struct Offer {
    device: u32,
    counter: Counter,
}

fn absent(cause: String) -> Error {
    Error::new(ErrorKind::Absent, cause)
}

/// Whether there is a sign that the program will name an event of a GPU.
fn is_expected() -> bool {
    let mut words = env::args_os().chain(env::vars_os().map(|(_, value)| value));
    env::var_os("PAPI_ROCP_SDK_ROOT").is_some_and(|root| !root.is_empty())
        || words.any(|word| {
            let word = word.to_string_lossy().to_ascii_lowercase();
            word.contains("rocm:::") || word.contains("rocp_sdk:::")
        })
}

impl Rocm {
    pub fn new(root: &Sysroot) -> Self {
        Self { root: root.clone(), offers: OnceLock::new() }
    }

    fn counting(&self) -> Result<&'static Counting> {
        rocm::check_driver(&self.root.join("")).map_err(|Unusable { need, cause, cure }| {
            let kind = if need == Need::Driver { ErrorKind::Absent } else { ErrorKind::Forbidden };
            Error { kind, cause, cure: cure.map(Into::into) }
        })?;
        let sdk = Sdk::get().map_err(|cause| absent(cause).cured_by("set ROCM_PATH to ROCm 6.3 or later"))?;
        Counting::of(sdk).map_err(absent)
    }

    /// This locks the GPUs against other profilers, and slows each kernel's launch.
    fn reserve(&self) {
        if rocm::has(rocm::REGISTER) && rocm::suits_sdk() {
            _ = self.counting().and_then(device::join);
        }
    }

    fn offers(&self) -> Result<&[Offer]> {
        if let Some(offers) = self.offers.get() {
            return Ok(offers);
        }
        let (counting, mut offers) = (self.counting()?, Vec::new());
        let gpus = counting.sdk.gpus().map_err(absent)?;
        // An integrated GPU without counters must not hide those of the others.
        let mut failure = "rocprofiler-sdk finds no GPU with counters".into();
        for gpu in gpus {
            let counters = counting.counters(gpu.agent).map_err(|cause| failure = cause).unwrap_or_default();
            offers.extend(counters.into_iter().map(|counter| Offer { device: gpu.index, counter }));
        }
        if offers.is_empty() { Err(absent(failure)) } else { Ok(self.offers.get_or_init(|| offers)) }
    }

    /// What the name stands for, and which instance of it.
    fn resolve(&self, name: &str) -> Result<Option<(&Offer, Option<usize>)>> {
        let Name { counter, qualifiers } = Name::split(name);
        let mut named = self.offers()?.iter().filter(|it| it.counter.name.eq_ignore_ascii_case(counter)).peekable();
        if named.peek().is_none() {
            return Ok(None);
        }
        let (device, instance) = names::parse(qualifiers)?;
        let lacking = || Error::new(ErrorKind::Unknown, format!("device {device} has no counter {counter}"));
        Ok(Some((named.find(|offer| offer.device == device).ok_or_else(lacking)?, instance)))
    }
}

impl Offer {
    fn event(&self, instance: Option<usize>) -> Event {
        let Self { device, counter } = self;
        let instance = instance.map(|instance| format!(":instance={instance}")).unwrap_or_default();
        let name = format!("{NAME}:::{}:device={device}{instance}", counter.name);
        let mut event = Event::new(NAME, name, &counter.description, Scope::Machine);
        if !counter.is_sum {
            event.kind = Kind::Level;
            event.note = "a rounded value over all the time since counting started".into();
        }
        event
    }
}

impl Component for Rocm {
    fn name(&self) -> &'static str {
        NAME
    }

    fn description(&self) -> &'static str {
        "Hardware counters of AMD's GPUs"
    }

    fn events(&self) -> Result<Vec<Event>> {
        Ok(self.offers()?.iter().map(|offer| offer.event(None)).collect())
    }

    fn find(&self, name: &str) -> Result<Option<Event>> {
        let found = self.resolve(name)?;
        // A launcher looks events up too, and has no HIP.
        if found.is_some() && rocm::has(rocm::HIP) {
            self.reserve();
        }
        Ok(found.map(|(offer, instance)| offer.event(instance)))
    }

    fn prepare(&self) {
        if rocm::has(rocm::REGISTER) && is_expected() {
            self.reserve();
        }
    }

    fn open(&self, events: &[Event], options: &Options) -> Result<Box<dyn Reader>> {
        files::refuse_overflows(NAME, options)?;
        if !matches!(options.target, Target::Thread | Target::Process) {
            return Err(Error::new(ErrorKind::Unsupported, "rocm counts only inside the process that uses the GPU"));
        }
        let claim = |event: &Event| {
            let (Offer { device, counter }, instance) =
                self.resolve(event.short_name())?.ok_or_else(|| files::no_such(event))?;
            Ok(Claim { device: *device, counter: counter.id, is_sum: counter.is_sum, instance })
        };
        let claims = events.iter().map(claim).collect::<Result<_>>()?;
        let mut reader =
            RocmReader { counting: Sdk::get().and_then(Counting::of).map_err(absent)?, claims, state: State::New };
        device::enlist();
        // A launcher only tries its events, and must not take the counters from the program.
        if rocm::has(rocm::HIP) {
            reader.set_enabled(true)?;
        }
        Ok(Box::new(reader))
    }

    /// Opening would start the GPU's runtime.
    fn check(&self) -> Result<()> {
        self.offers().map(drop)
    }
}

struct RocmReader {
    counting: &'static Counting,
    claims: Vec<Claim>,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    New,
    Enabled,
    Disabled,
}

impl Reader for RocmReader {
    fn read(&mut self, readings: &mut [Reading]) -> Result<()> {
        if self.state == State::New {
            self.set_enabled(true)?;
        }
        device::with_all(self.counting, |devices| devices.read(&self.claims, readings))
    }

    fn set_enabled(&mut self, enabled: bool) -> Result<()> {
        if enabled != (self.state == State::Enabled) {
            device::with_all(self.counting, |it| if enabled { it.take(&self.claims) } else { it.give(&self.claims) })?;
            self.state = if enabled { State::Enabled } else { State::Disabled };
        }
        Ok(())
    }
}

impl Drop for RocmReader {
    fn drop(&mut self) {
        _ = self.set_enabled(false);
    }
}
