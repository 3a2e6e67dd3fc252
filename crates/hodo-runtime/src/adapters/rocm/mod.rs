//! HIP's calls, and the work of AMD's GPUs: through rocprofiler-sdk where the program's ROCm has it, else roctracer.

mod calls;
mod delivery;
mod roctracer;
mod sdk;
mod topology;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, OnceLock};

use hodo_counters::{Catalog, Sysroot};
use hodo_format::adapters::ROCM;
use hodo_record::Shield;
use hodo_record::settings::Settings;
use hodo_vendor::rocm::tool::{self, Stage};
use hodo_vendor::rocm::{self, Sdk, Version};

use super::not_measured;

/// Nothing more is looked for.
static IS_SETTLED: AtomicBool = AtomicBool::new(false);
/// The user has asked for it by name, so the driver need not be there.
static IS_NAMED: AtomicBool = AtomicBool::new(false);

/// Must come before any counter opens, since that may start the SDK.
pub fn prepare(settings: &Settings) {
    if settings.adapters.contains(&&ROCM) {
        _ = tool::TRACING.set(sdk::CLIENT);
        IS_NAMED.store(settings.adapters.iter().any(|&it| Some(it) == ROCM.when_named), SeqCst);
        rocm::forget_parents_sdk();
    }
}

pub fn start() -> Result<(), String> {
    _ = tool::TRACING.set(sdk::CLIENT);
    if IS_NAMED.load(SeqCst) || Sysroot::from_environment().join(rocm::DRIVER).exists() {
        #[cfg(feature = "intercept")]
        hodo_patch::libraries::after_each_load(look);
        look();
    }
    Ok(())
}

/// Attaches to ROCm as soon as the process has it.
fn look() {
    /// Only ever tried: loading the tracers' libraries leads here again.
    static LOOKING: Mutex<()> = Mutex::new(());
    static SDK: OnceLock<Result<(), Refusal>> = OnceLock::new();
    if IS_SETTLED.load(SeqCst) || !rocm::has(rocm::REGISTER) && !rocm::has(rocm::HIP) {
        return;
    }
    let (Ok(_looking), _shield) = (LOOKING.try_lock(), Shield::raise()) else { return };
    let warning = match SDK.get_or_init(join_sdk) {
        Ok(()) => None,
        // HSA alone may come first, as with MPI or OpenMP.
        Err(_) if !rocm::has(rocm::HIP) => return,
        Err(Refusal::Taken(cause)) => Some(not_measured(&ROCM, cause)),
        Err(refusal @ (Refusal::Unusable(cause) | Refusal::Unknown(cause))) => match roctracer::attach() {
            Ok(()) => matches!(refusal, Refusal::Unknown(_)).then(|| format!("roctracer was used, as {cause}")),
            Err(second) => Some(not_measured(&ROCM, &format!("{cause}; {second}"))),
        },
    };
    IS_SETTLED.store(true, SeqCst);
    warning.into_iter().for_each(hodo_record::warn);
}

/// Why the SDK does not trace.
enum Refusal {
    /// It is missing, or it is too late for it.
    Unusable(String),
    /// hodo cannot read this release.
    Unknown(String),
    /// Another tool has it, and roctracer would disturb that.
    Taken(String),
}

fn join_sdk() -> Result<(), Refusal> {
    if !rocm::suits_sdk() {
        return Err(Refusal::Unusable("the program's ROCm has no rocprofiler-sdk".into()));
    }
    let sdk =
        Sdk::get().map_err(|it| if rocm::has(rocm::SDK) { Refusal::Unknown(it) } else { Refusal::Unusable(it) })?;
    if sdk.version < Version(1, 0) && !Sysroot::from_environment().join(rocm::TOPOLOGY).exists() {
        return Err(Refusal::Unusable(format!("rocprofiler-sdk {} aborts without /{}", sdk.version, rocm::TOPOLOGY)));
    }
    if sdk.stage() == Stage::Waiting {
        // The program may add a GPU's events later, when the SDK takes no more services.
        _ = Catalog::for_papi(&Sysroot::from_environment()).component("rocm").inspect(|it| it.prepare());
    }
    let is_named = std::env::var(rocm::TOOLS).is_ok_and(|tools| tools.contains(rocm::TOOL_FILE));
    let is_invited = is_named && crate::copies::is_shared_library();
    match sdk.stage() {
        // The SDK will come by itself, and until then the program's own tools can still join it.
        Stage::Waiting if is_invited => Ok(()),
        Stage::Looking => Ok(()),
        Stage::Taken => sdk.join().map_err(Refusal::Taken),
        _ => sdk.join().and_then(|()| sdk::outcome()).map_err(Refusal::Unusable),
    }
}
