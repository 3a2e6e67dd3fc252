//! `CALI_CALIPER_ATTRIBUTE_DEFAULT_SCOPE` and `CALI_CALIPER_ATTRIBUTE_PROPERTIES`.

use std::sync::OnceLock;

use hodo_config::Settings;
use hodo_format::record::property::{SCOPE_MASK, SCOPE_PROCESS, SCOPE_THREAD};

use super::log;
use crate::caliper::annotate::parse_properties;

const DEFAULT_SCOPE: &str = "CALI_CALIPER_ATTRIBUTE_DEFAULT_SCOPE";
const PRESETS: &str = "CALI_CALIPER_ATTRIBUTE_PROPERTIES";

struct Rules {
    scope: u32,
    presets: Vec<(String, u32)>,
}

static RULES: OnceLock<Rules> = OnceLock::new();

pub fn configure(settings: &Settings) {
    let invalid = |name, value: &str, wanted| log::problem(&hodo_config::invalid(name, value, wanted));
    let scope = match settings.get(DEFAULT_SCOPE) {
        Some("process") => SCOPE_PROCESS,
        Some("thread") | None => SCOPE_THREAD,
        Some(other) => {
            invalid(DEFAULT_SCOPE, other, "thread or process");
            SCOPE_THREAD
        }
    };
    if scope == SCOPE_PROCESS {
        crate::sampling::share_regions();
    }
    let mut presets = Vec::new();
    for item in settings.list(PRESETS) {
        match item.split_once('=') {
            Some((name, list)) => presets.push((name.into(), parse_properties(list))),
            None => invalid(PRESETS, &item, "NAME=PROPERTY:PROPERTY"),
        }
    }
    _ = RULES.set(Rules { scope, presets });
}

/// The properties that a new attribute gets, given those that the program asked for.
pub fn properties(name: &str, requested: u32) -> u32 {
    let (scope, presets) = RULES.get().map_or((SCOPE_THREAD, &[][..]), |rules| (rules.scope, &rules.presets));
    let chosen = presets.iter().find(|(known, _)| known == name).map_or(requested, |(_, preset)| *preset);
    if chosen & SCOPE_MASK == 0 { chosen | scope } else { chosen }
}
