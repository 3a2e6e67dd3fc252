//! The services `kokkostime` and `kokkoslookup`, and the configuration that Kokkos passes on.

use std::sync::OnceLock;

use hodo_config::{Hooked, Parser};
use hodo_format::record::property::{SCOPE_THREAD, SKIP_EVENTS};
use hodo_format::record::{self, Kind};
use hodo_record::Attribute;

use super::allocations::{self, Block};
use super::{NUMBER, define, number, text};
use crate::caliper::config::log;
use crate::caliper::{annotate, channel, hooks, state};

static KERNEL_TYPE: OnceLock<Option<&'static Attribute>> = OnceLock::new();
static LOOKUP: OnceLock<Option<Lookup>> = OnceLock::new();

struct Lookup {
    space: &'static Attribute,
    size: &'static Attribute,
    to: &'static Attribute,
    from: &'static Attribute,
}

pub fn start(hooked: &Hooked) {
    if hooked.kokkos_kernels {
        KERNEL_TYPE.get_or_init(|| define("kernel_type", Kind::Text, SKIP_EVENTS));
    }
    let address = |name: &str| {
        let metadata = vec![number(define("class.memoryaddress", Kind::Bool, SKIP_EVENTS)?, 1)];
        let properties = NUMBER | SCOPE_THREAD;
        hodo_record::define(record::Attribute { name: name.into(), kind: Kind::Address, properties, metadata })
    };
    if hooked.kokkos_memory {
        LOOKUP.get_or_init(|| {
            Some(Lookup {
                space: define("kokkos.space", Kind::Text, SKIP_EVENTS)?,
                size: define("kokkos.size", Kind::Uint, NUMBER)?,
                to: address("kokkos.dst.addr")?,
                from: address("kokkos.src.addr")?,
            })
        });
    }
}

/// Returns whether `kokkostime` runs. If so, [`end_type`] must follow.
pub fn begin_type(name: &str) -> bool {
    KERNEL_TYPE.get().copied().flatten().inspect(|attribute| hodo_record::begin(attribute, name.as_bytes())).is_some()
}

pub fn end_type() {
    KERNEL_TYPE.get().copied().flatten().inspect(|attribute| hodo_record::end(attribute, None::<&[u8]>));
}

pub fn allocated(space: &[u8], label: &[u8], address: usize, size: u64) {
    if let Some(Some(lookup)) = LOOKUP.get() {
        let detail = Some(text(lookup.space, space));
        allocations::track(address, Block { label: label.into(), size, element_size: 1, detail });
    }
}

pub fn freed(address: usize) {
    LOOKUP.get().inspect(|_| allocations::untrack(address));
}

pub fn copying(to: usize, from: usize, size: u64) {
    if let Some(Some(it)) = LOOKUP.get() {
        allocations::take_snapshot(vec![number(it.to, to as u64), number(it.from, from as u64), number(it.size, size)]);
    }
}

/// Reads the `CALI_*` variables, unless Kokkos has loaded hodo by its own name: they may be meant for the real Caliper.
pub fn initialise() {
    if annotate::is_linked() {
        hooks::ready();
    }
}

/// Starts the recipes of `--kokkos-tools-args`.
pub fn configure(config: &str) {
    let start = || {
        let parsed = Parser::default().parse(config)?;
        parsed.complaint.map_or(Ok(()), Err)?;
        for plan in parsed.plans {
            let add = |state: &mut state::State| {
                let id = state.channels.add(plan);
                state.kokkos_channels.push(id);
                id
            };
            state::with(add).into_iter().for_each(channel::start);
        }
        Ok::<_, String>(())
    };
    state::guarded(|| start().map_err(|error| log::problem(&format!("Kokkos's arguments: error: {error}"))));
}

pub fn flush() {
    for id in state::with(|state| std::mem::take(&mut state.kokkos_channels)).unwrap_or_default() {
        state::guarded(|| channel::flush(id));
        state::with(|state| state.channels.remove(id));
    }
}

pub fn print_help() {
    state::guarded(|| {
        let catalog = Parser::default().catalog;
        let recipes: Vec<_> = catalog.names().into_iter().filter_map(|name| catalog.documentation(name)).collect();
        log::problem(&format!("--kokkos-tools-args takes these recipes:\n{}", recipes.join("\n")));
    });
}
