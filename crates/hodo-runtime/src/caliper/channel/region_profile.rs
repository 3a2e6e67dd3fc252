//! The times of regions by name, for a program that looks at its own profile.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_int;

use hodo_config::Settings;
use hodo_query::{Query, QuerySpec, Value};

use super::rows::Reading;
use crate::c_string::CText;
use crate::caliper::annotate::{INVALID_ID, Id};
use crate::caliper::shroud::{Array, Capsule, Content, Place};
use crate::caliper::state;

/// In seconds.
#[derive(Default)]
struct Times {
    by_name: BTreeMap<String, f64>,
    in_regions: f64,
    total: f64,
}

impl Times {
    /// `attribute` names the one kind of region that counts; if it is empty, all nested ones do.
    fn of(id: Id, inclusive: bool, attribute: &str) -> Option<Self> {
        let mut query = Query::new(&QuerySpec::default());
        Reading::of(id, false)?.feed(&mut query).ok()?;
        let (table, mut times) = (query.finish().ok()?, Self::default());
        let context = table.context();
        let counts = |id| match context.attribute(id) {
            known if attribute.is_empty() => known.is_nested(),
            known => known.name == attribute,
        };
        let summed = table.for_each_row(|row| {
            let seconds = context.value(row, "sum#time.duration.ns").and_then(Value::as_f64).unwrap_or(0.0) / 1e9;
            let names = context.values(row).filter(|(id, _)| counts(*id)).map(|(_, name)| name.to_string());
            // A set, so that a recursive region's time counts once.
            let names: BTreeSet<String> = names.take(if inclusive { usize::MAX } else { 1 }).collect();
            times.total += seconds;
            times.in_regions += if names.is_empty() { 0.0 } else { seconds };
            names.into_iter().for_each(|name| *times.by_name.entry(name).or_default() += seconds);
            Ok(())
        });
        summed.ok().map(|()| times)
    }
}

pub struct BufferedProfile {
    channel: Id,
    times: Times,
}

impl Content for BufferedProfile {
    const KIND: c_int = 102;
}

impl Drop for BufferedProfile {
    fn drop(&mut self) {
        state::with(|state| state.channels.remove(self.channel));
    }
}

type Handle<'a> = Option<&'a mut Capsule<BufferedProfile>>;

fn create_channel() -> Option<Id> {
    let mut settings = Settings::default();
    settings.set("CALI_SERVICES_ENABLE", "event,timer,aggregate");
    for switch in ["CALI_CHANNEL_CONFIG_CHECK", "CALI_EVENT_ENABLE_SNAPSHOT_INFO"] {
        settings.set(switch, "false");
    }
    super::functions::create("region-profile".into(), settings, false)
}

fn fetch(handle: Handle<'_>, inclusive: bool) {
    Capsule::with(handle, |profile| profile.times = Times::of(profile.channel, inclusive, "").unwrap_or_default());
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ext_create_region_profile() -> Id {
    state::guarded(create_channel).flatten().unwrap_or(INVALID_ID)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ext_region_times(id: Id, inclusive: bool, attribute: CText, times: Place<'_, Array>) {
    Array::fill(times, || {
        let Times { by_name, in_regions, total } =
            Times::of(id, inclusive, &attribute.to_option().unwrap_or_default())?;
        let entries =
            [("", in_regions), ("", total)].into_iter().chain(by_name.iter().map(|(name, it)| (&**name, *it)));
        Some(
            entries
                .flat_map(|(name, seconds)| seconds.to_ne_bytes().into_iter().chain(name.bytes()).chain([0]))
                .collect(),
        )
    });
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_BufferedRegionProfile_new(place: Place<'_, Capsule<BufferedProfile>>) -> Handle<'_> {
    Capsule::fill(place, || Some(BufferedProfile { channel: create_channel()?, times: Times::default() }))
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_BufferedRegionProfile_delete(handle: Handle<'_>) {
    Capsule::release(handle);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_BufferedRegionProfile_start(handle: Handle<'_>) {
    Capsule::with(handle, |profile| super::start(profile.channel));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_BufferedRegionProfile_stop(handle: Handle<'_>) {
    Capsule::with(handle, |profile| state::with(|state| state.channels.stop(profile.channel)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_BufferedRegionProfile_clear(handle: Handle<'_>) {
    Capsule::with(handle, |profile| {
        profile.times = Times::default();
        state::with(|state| state.channels.clear(profile.channel));
    });
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_BufferedRegionProfile_fetch_exclusive_region_times(handle: Handle<'_>) {
    fetch(handle, false);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_BufferedRegionProfile_fetch_inclusive_region_times(handle: Handle<'_>) {
    fetch(handle, true);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_BufferedRegionProfile_total_profiling_time(handle: Handle<'_>) -> f64 {
    Capsule::with(handle, |profile| profile.times.total).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_BufferedRegionProfile_total_region_time(handle: Handle<'_>) -> f64 {
    Capsule::with(handle, |profile| profile.times.in_regions).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_BufferedRegionProfile_region_time(handle: Handle<'_>, name: CText) -> f64 {
    Capsule::with(handle, |profile| profile.times.by_name.get(&name.to_text()).copied()).flatten().unwrap_or_default()
}
