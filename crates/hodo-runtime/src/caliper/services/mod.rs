//! Caliper's services that stand on the adapters' hooks, with Caliper's attributes.
//!
//! As in Caliper, the annotations that a service makes are the whole process's: once one has started, it goes on.

pub mod adiak;
pub mod allocations;
#[cfg(feature = "intercept")]
pub mod io;
pub mod kokkos;
pub mod levels;

use hodo_config::Hooked;
use hodo_format::record::{self, Entry, Kind, property};
use hodo_record::Attribute;

/// Of a number that is stored as a value, and may be added up.
const AMOUNT: u32 = property::AS_VALUE | property::AGGREGATABLE | property::SKIP_EVENTS;
/// Of one that may not.
const NUMBER: u32 = property::AS_VALUE | property::SKIP_EVENTS;

/// Starts what the channel has of them, and returns the problems. `reads` says whether its queries read an attribute.
pub fn start(hooked: &Hooked, reads: &dyn Fn(&str) -> bool) -> Vec<String> {
    allocations::start(hooked, reads);
    kokkos::start(hooked);
    if !hooked.adiak_categories.is_empty() {
        // It keeps what may be gone at exit. Most programs have no Adiak, which is no problem.
        _ = crate::adapters::start(&hodo_format::adapters::ADIAK);
    }
    #[cfg(feature = "intercept")]
    let hooks: [fn() -> Result<(), String>; 2] = [io::start, crate::adapters::malloc::install];
    #[cfg(not(feature = "intercept"))]
    let hooks = [|| Err::<(), _>("this hodo was built without call interception"); 2];
    let wanted = [("io", hooked.io), ("sysalloc", hooked.heap)].into_iter().zip(hooks).filter(|((_, on), _)| *on);
    wanted.filter_map(|((name, _), start)| Some(format!("service {name} cannot run: {}", start().err()?))).collect()
}

fn define(name: &str, kind: Kind, properties: u32) -> Option<&'static Attribute> {
    let properties = properties | property::SCOPE_THREAD;
    hodo_record::define(record::Attribute::new(name, kind, properties))
}

fn number(attribute: &Attribute, number: u64) -> Entry {
    Entry { attribute: attribute.id, value: number.to_le_bytes().into() }
}

fn text(attribute: &Attribute, text: &[u8]) -> Entry {
    Entry { attribute: attribute.id, value: text.into() }
}
