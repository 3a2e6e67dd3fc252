//! The ConfigManager of C, Fortran and Python, on which that of C++ stands. `wrapConfigManager.h` describes it.
#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::ffi::c_int;

use hodo_config::{Pairs, Parser};

use crate::c_string::CText;
use crate::caliper::annotate::{INVALID_ID, Id};
use crate::caliper::shroud::{Array, Capsule, Content, Place, terminated};
use crate::caliper::{channel, state};

#[derive(Default)]
pub struct Manager {
    parser: Parser,
    channels: VecDeque<Id>,
    /// The latest error. As in Caliper it stays, and no recipe is added after it.
    error: Option<String>,
}

impl Content for Manager {
    const KIND: c_int = 101;
}

impl Drop for Manager {
    fn drop(&mut self) {
        state::with(|state| self.channels.iter().for_each(|&id| state.channels.remove(id)));
    }
}

impl Manager {
    fn note(&mut self, outcome: Result<(), String>) {
        self.error = outcome.err().or(self.error.take());
    }

    /// Returns the items that are neither recipes nor options, which are an error unless the program `takes_extras`.
    fn add(&mut self, config: CText, takes_extras: bool) -> Pairs {
        let parsed = match self.parser.parse(&text(config)) {
            Ok(parsed) => parsed,
            Err(error) => {
                self.error = Some(error);
                return Pairs::new();
            }
        };
        if self.error.is_none() {
            state::with(|state| self.channels.extend(parsed.plans.into_iter().map(|plan| state.channels.add(plan))));
        }
        self.note(parsed.complaint.filter(|_| !takes_extras).map_or(Ok(()), Err));
        parsed.unknown
    }
}

type Handle<'a> = Option<&'a mut Capsule<Manager>>;

/// Programs pass on what `getenv` gave them, so a null is an empty text.
fn text(given: CText) -> String {
    given.to_option().unwrap_or_default()
}

fn answer(handle: Handle<'_>, place: Place<'_, Array>, ask: impl FnOnce(&mut Manager) -> Option<Vec<u8>>) {
    Array::fill(place, || Capsule::with(handle, ask)?);
}

fn amend(handle: Handle<'_>, change: impl FnOnce(&mut Parser) -> Result<(), String>) {
    Capsule::with(handle, |manager| {
        let outcome = change(&mut manager.parser);
        manager.note(outcome);
    });
}

fn for_each_channel(handle: Handle<'_>, act: fn(Id)) {
    Capsule::with(handle, |manager| manager.channels.iter().copied().for_each(act));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_new(place: Place<'_, Capsule<Manager>>) -> Handle<'_> {
    Capsule::fill(place, || Some(Manager::default()))
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_delete(handle: Handle<'_>) {
    Capsule::release(handle);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_add(handle: Handle<'_>, config: CText) {
    Capsule::with(handle, |manager| drop(manager.add(config, false)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_add_with_extras(handle: Handle<'_>, config: CText, extras: Place<'_, Array>) {
    let pairs = Capsule::with(handle, |manager| manager.add(config, true)).unwrap_or_default();
    Array::fill(extras, move || Some(terminated(pairs.iter().flat_map(|(name, value)| [&**name, &**value]))));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_set_default_parameter(handle: Handle<'_>, option: CText, value: CText) {
    Capsule::with(handle, |manager| manager.parser.set_default(None, &text(option), &text(value)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_set_default_parameter_for_config(
    handle: Handle<'_>,
    recipe: CText,
    option: CText,
    value: CText,
) {
    Capsule::with(handle, |manager| manager.parser.set_default(Some(&text(recipe)), &text(option), &text(value)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_add_config_spec(handle: Handle<'_>, json: CText) {
    amend(handle, |parser| parser.catalog.add_recipes(&text(json)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_add_option_spec(handle: Handle<'_>, json: CText) {
    amend(handle, |parser| parser.catalog.add_options(&text(json)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_load(handle: Handle<'_>, file: CText) {
    amend(handle, |parser| parser.catalog.load(&text(file)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_error(handle: Handle<'_>) -> bool {
    Capsule::with(handle, |manager| manager.error.is_some()).unwrap_or(true)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_error_msg_bufferify(handle: Handle<'_>, message: Place<'_, Array>) {
    let error = || Capsule::with(handle, |manager| manager.error.clone());
    Array::fill(message, || error().unwrap_or(Some("the ConfigManager does not exist".into())).map(Vec::from));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_check_bufferify(
    handle: Handle<'_>,
    config: CText,
    allows_extras: bool,
    message: Place<'_, Array>,
) {
    answer(handle, message, |manager| match manager.parser.clone().parse(&text(config)) {
        Ok(parsed) => parsed.complaint.filter(|_| !allows_extras).map(Vec::from),
        Err(error) => Some(error.into()),
    });
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_available_config_specs_bufferify(handle: Handle<'_>, names: Place<'_, Array>) {
    answer(handle, names, |manager| Some(terminated(manager.parser.catalog.names())));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_description_bufferify(handle: Handle<'_>, recipe: CText, line: Place<'_, Array>) {
    answer(handle, line, |manager| manager.parser.catalog.description(&text(recipe)).map(Vec::from));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_documentation_bufferify(
    handle: Handle<'_>,
    recipe: CText,
    lines: Place<'_, Array>,
) {
    answer(handle, lines, |manager| {
        let name = text(recipe);
        Some(manager.parser.catalog.documentation(&name).unwrap_or(name + ": Not available").into())
    });
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_take_channel(handle: Handle<'_>) -> Id {
    Capsule::with(handle, |manager| manager.channels.pop_front()).flatten().unwrap_or(INVALID_ID)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_start(handle: Handle<'_>) {
    for_each_channel(handle, channel::start);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_stop(handle: Handle<'_>) {
    for_each_channel(handle, |id| _ = state::with(|state| state.channels.stop(id)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ConfigManager_flush(handle: Handle<'_>) {
    for_each_channel(handle, channel::flush);
}
