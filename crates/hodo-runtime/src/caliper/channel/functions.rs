//! The C functions for channels. `cali_functions.h` and `wrapChannel.h` describe them.
#![allow(unsafe_code)]

use std::ffi::c_int;

use hodo_config::{Plan, Settings, Stages, Variables};
use hodo_format::record::{self, Entry, Kind, property};
use hodo_query::recording::ADDRESSEE;
use hodo_query::{QuerySpec, Ranks};

use super::registry::{Channel, DEFAULT};
use super::rows::Reading;
use super::{Channels, job, outputs, reduce};
use crate::c_string::CText;
use crate::caliper::annotate::variant::{self, Variant};
use crate::caliper::annotate::{INVALID_ID, Id, current_value, snapshot};
use crate::caliper::config::{log, startup};
use crate::caliper::shroud::{Array, Place, terminated};
use crate::caliper::state::guarded;
use crate::caliper::{hooks, state};

const CLEAR_BUFFERS: c_int = 1;
const LEAVE_INACTIVE: c_int = 1;
const ALLOW_READ_ENV: c_int = 2;

/// Runs `work` if the channel exists, and else says that `function` was given a wrong one.
fn with_channels<R>(function: &str, id: Id, work: impl FnOnce(&mut Channels) -> R) -> Option<R> {
    // The others come from calls that read the configuration, or from a ConfigManager, which must not.
    if id == DEFAULT {
        hooks::ready();
    }
    state::with(|state| match state.channels.get(id) {
        Some(_) => Some(work(&mut state.channels)),
        None => {
            log::problem(&format!("{function}(): invalid channel id {id}"));
            None
        }
    })?
}

fn with_channel<R>(function: &str, id: Id, work: impl FnOnce(&mut Channel) -> R) -> Option<R> {
    with_channels(function, id, |channels| channels.get(id).map(work))?
}

fn exists(function: &str, id: Id) -> bool {
    with_channels(function, id, |_| ()).is_some()
}

fn clear_if_asked(id: Id, options: c_int) {
    if options & CLEAR_BUFFERS != 0 {
        state::with(|state| state.channels.clear(id));
    }
}

pub fn create(name: String, settings: Settings, reads_environment: bool) -> Option<Id> {
    let mut notices = Vec::new();
    let settings = startup::resolve(&Variables::fixed(settings, reads_environment), &mut notices);
    state::with(|state| state.channels.add(Plan { name, settings, notices, ..Plan::default() }))
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_create_channel(name: CText, flags: c_int, settings: Option<&Settings>) -> Id {
    hooks::ready();
    let make = || create(name.to_text(), settings.cloned().unwrap_or_default(), flags & ALLOW_READ_ENV != 0);
    let id = guarded(make).flatten();
    id.filter(|_| flags & LEAVE_INACTIVE == 0).into_iter().for_each(super::start);
    id.unwrap_or(INVALID_ID)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_delete_channel(id: Id) {
    with_channels("cali_delete_channel", id, |channels| channels.remove(id));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_activate_channel(id: Id) {
    hooks::ready();
    job::watch();
    with_channels("cali_activate_channel", id, |channels| channels.start(id));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_deactivate_channel(id: Id) {
    with_channels("cali_deactivate_channel", id, |channels| channels.stop(id));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_channel_is_active(id: Id) -> c_int {
    with_channels("cali_channel_is_active", id, |channels| channels.is_running(id)).unwrap_or(false).into()
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_flush(options: c_int) {
    hodo_cali_channel_flush(DEFAULT, options);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_channel_flush(id: Id, options: c_int) {
    if exists("cali_channel_flush", id) {
        guarded(|| super::flush(id));
        clear_if_asked(id, options);
    }
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_channel_get(id: Id, attribute: Id) -> Variant {
    if exists("cali_channel_get", id) { current_value(attribute) } else { Variant::default() }
}

/// # Safety
/// `attributes` and `values` must be null or hold `count` items.
#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_channel_push_snapshot(
    id: Id,
    _scope: c_int,
    count: c_int,
    attributes: *const Id,
    values: *const Variant,
) {
    if with_channels("cali_channel_push_snapshot", id, |channels| channels.is_running(id)) != Some(true) {
        return;
    }
    guarded(|| {
        let properties = property::AS_VALUE | property::HIDDEN | property::SKIP_EVENTS | property::SCOPE_THREAD;
        let addressee = record::Attribute::new(ADDRESSEE, Kind::Uint, properties);
        // SAFETY: the caller's promise.
        let mut entries = unsafe { variant::entries(count, attributes, values) };
        entries.extend(
            hodo_record::define(addressee).map(|it| Entry { attribute: it.id, value: id.to_le_bytes().into() }),
        );
        crate::caliper::services::allocations::take_snapshot(entries);
    });
}

/// # Safety
/// `buffer` must be null or have room for `capacity` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_channel_pull_snapshot(id: Id, _scope: c_int, capacity: usize, buffer: *mut u8) -> usize {
    let pack = || {
        let entries = if exists("cali_channel_pull_snapshot", id) { hodo_record::context() } else { Vec::new() };
        // SAFETY: the caller's promise.
        unsafe { snapshot::pack(&entries, buffer, capacity) }
    };
    guarded(pack).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ext_channel_clear(id: Id) {
    with_channels("cali_ext_channel_clear", id, |channels| channels.clear(id));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ext_channel_set_metadata(id: Id, name: CText, value: CText) {
    with_channel("cali_ext_channel_set_metadata", id, |it| it.metadata.push((name.to_text(), value.to_text())));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ext_channel_describe(id: Id, description: Place<'_, Array>) {
    let describe = |channel: &mut Channel| {
        let settings = channel.settings.iter().flat_map(|(name, value)| [name, value]);
        terminated([channel.setup.name.as_str()].into_iter().chain(settings))
    };
    Array::fill(description, || with_channel("cali_ext_channel_describe", id, describe));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ext_channel_report(id: Id, query: CText, options: c_int, report: Place<'_, Array>) {
    const FUNCTION: &str = "write_report_for_query";
    let complain = |problem: String| log::problem(&format!("{FUNCTION}(): {problem}"));
    Array::fill(report, || {
        let local =
            QuerySpec::parse(&query.to_text()).map_err(|it| complain(format!("query parse error: {it}"))).ok()?;
        let (reading, mut text) = (Reading::of(exists(FUNCTION, id).then_some(id)?, false)?, Vec::new());
        let written = outputs::write_report(&reading, &Stages { local, cross: None }, &Ranks::ALONE, &mut text);
        written.map_err(|error| complain(error.to_string())).ok()?;
        clear_if_asked(id, options);
        Some(text)
    });
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ext_channel_make_collective(id: Id) -> bool {
    let steer = |channel: &mut Channel| {
        channel.is_steered = channel.setup.reduces();
        channel.is_steered
    };
    with_channel("cali_ext_channel_make_collective", id, steer).unwrap_or(false)
}

/// # Safety
/// `communicator` must be one of the program's, or `MPI_COMM_NULL`.
#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_ext_channel_collective_flush(id: Id, communicator: usize, report: Place<'_, Array>) {
    let (mut text, wants_text) = (Vec::new(), report.is_some());
    guarded(|| {
        let reading = Reading::of(exists("collective_flush", id).then_some(id)?, false)?;
        // SAFETY: the caller's promise.
        let communicator = job::library().and_then(|library| unsafe { library.communicator(communicator) }.ok());
        reduce::flush_over(&reading, communicator.as_ref(), wants_text.then_some(&mut text));
        Some(())
    });
    Array::fill(report, || Some(text));
}
