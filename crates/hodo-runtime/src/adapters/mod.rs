//! Starts the [adapters](hodo_format::adapters) that the environment or a channel asks for. Each is one module here.

#[cfg(feature = "intercept")]
pub mod calls;
#[cfg(feature = "intercept")]
pub mod instrument;
#[cfg(feature = "mpi")]
pub mod mpi;
mod python;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hodo_format::adapters::{self, Adapter};
use hodo_format::record::{self, Kind, property};
use hodo_record::Attribute;

/// Installs an adapter's hooks, for good, or says why it cannot. It is called at most once.
type Start = fn() -> Result<(), String>;

/// Those that this build has.
const BUILT: &[(&Adapter, Start)] = &[];

/// A bit for each of [`adapters::ALL`].
static STARTED: AtomicU64 = AtomicU64::new(0);

fn bit(adapter: &Adapter) -> u64 {
    adapters::ALL.iter().position(|known| known.name == adapter.name).map_or(0, |index| 1 << index)
}

/// Starts the adapter, unless that has been tried.
pub fn start(adapter: &Adapter) -> Result<(), String> {
    if STARTED.fetch_or(bit(adapter), Relaxed) & bit(adapter) != 0 {
        return Ok(());
    }
    let built = BUILT.iter().find(|(built, _)| built.name == adapter.name);
    let started = built.map_or(Err("this hodo was built without it".into()), |(_, start)| start());
    started.map_err(|reason| format!("{} is not measured: {reason}", adapter.name))
}

/// An automatic adapter that cannot start says nothing, since the program may have no use for it.
pub fn start_all(wanted: &[&Adapter]) {
    for adapter in wanted {
        start(adapter).err().filter(|_| !adapter.automatic).into_iter().for_each(hodo_record::warn);
    }
}

/// A text attribute on the call path.
fn path_attribute(name: &str) -> Option<&'static Attribute> {
    let properties = property::NESTED | property::SCOPE_THREAD;
    hodo_record::define(record::Attribute { name: name.into(), kind: Kind::Text, properties, metadata: Vec::new() })
}

/// An attribute for [`hodo_record::observe`].
#[expect(dead_code, reason = "no adapter is built")]
fn amount_attribute(name: &str) -> Option<&'static Attribute> {
    let properties = property::AS_VALUE | property::AGGREGATABLE | property::SKIP_EVENTS | property::SCOPE_THREAD;
    hodo_record::define(record::Attribute { name: name.into(), kind: Kind::Uint, properties, metadata: Vec::new() })
}
