//! Event codes. A preset's is its place in the list; a native event gets the next free one when it is first named.
#![allow(unsafe_code)]

pub mod enumerate;
pub mod info;

use std::ffi::c_int;
use std::sync::Arc;

use foldhash::HashMap;
use hodo_counters::presets::{self, Preset};
use hodo_counters::{Event, Options};

use super::components::CPU;
use super::entry::call;
use super::error::{Code, Failure, Result};
use super::library::{self, Library};
use super::pointers::{Array, Out, Text, required, required_text};
use super::sets;
use crate::c_string::CText;

const PRESET: c_int = c_int::MIN;
const NATIVE: c_int = 0x4000_0000;
const KIND: c_int = PRESET | NATIVE;

#[derive(Default)]
pub struct Natives {
    events: Vec<Arc<Event>>,
    codes: HashMap<String, c_int>,
    lists: HashMap<usize, enumerate::List>,
}

impl Natives {
    fn code(&mut self, event: Event) -> c_int {
        *self.codes.entry(event.name.clone()).or_insert_with(|| {
            self.events.push(Arc::new(event));
            NATIVE | (self.events.len() - 1) as c_int
        })
    }

    pub fn forget_lists(&mut self) {
        self.lists.clear();
    }
}

pub fn preset_code(name: &str) -> Option<c_int> {
    presets::find(name).map(|preset| preset.code().cast_signed())
}

/// Whether the number has the form of a code.
pub fn is_code(code: c_int) -> bool {
    code & KIND != 0
}

/// What a code stands for.
enum Meaning {
    Preset(&'static Preset),
    Native(Arc<Event>),
}

impl Library {
    fn meaning(&self, code: c_int) -> Result<Meaning> {
        let index = (code & !KIND) as usize;
        let meaning = match code & KIND {
            PRESET => presets::ALL.get(index).map(Meaning::Preset).ok_or(Code::NotPreset),
            NATIVE => self.natives.events.get(index).cloned().map(Meaning::Native).ok_or(Code::NoEvent),
            _ => Err(Code::NoEvent),
        };
        meaning.map_err(|error| error.because(format!("no event has the code {code:#x}")))
    }

    pub fn code_of(&mut self, name: &str) -> Result<c_int> {
        match preset_code(name.trim()) {
            Some(code) => Ok(code),
            None => Ok(self.natives.code(self.catalog.find(name)?)),
        }
    }

    pub fn name_of(&self, code: c_int) -> Result<String> {
        Ok(match self.meaning(code)? {
            Meaning::Preset(preset) => preset.name.into(),
            Meaning::Native(event) => event.name.clone(),
        })
    }

    pub fn component_of(&self, code: c_int) -> Result<usize> {
        match self.meaning(code)? {
            Meaning::Preset(_) => Ok(CPU),
            Meaning::Native(event) => self.component_named(event.component),
        }
    }

    pub fn event(&self, code: c_int) -> Result<Arc<Event>> {
        match self.meaning(code)? {
            Meaning::Preset(preset) => Ok(Arc::new(self.catalog.find(preset.name)?)),
            Meaning::Native(event) => Ok(event),
        }
    }

    /// The event, if it opens. It may take turns, so that the answer is the same while other sets hold the counters.
    pub fn available(&self, code: c_int) -> Result<Arc<Event>> {
        let event = self.event(code)?;
        self.catalog.open(std::slice::from_ref(&event), &Options { multiplex: true, ..Options::default() })?;
        Ok(event)
    }
}

/// The library, for a call that opens events on trial.
pub fn for_trials() -> Result<std::sync::MutexGuard<'static, Library>> {
    sets::release_idle();
    library::initialised()
}

pub fn code_of(name: &str) -> Result<c_int> {
    library::initialised()?.code_of(name)
}

pub fn query(code: c_int) -> Result {
    for_trials()?.available(code).map(drop).map_err(Failure::into_answer)
}

pub fn query_named(name: &str) -> Result {
    query(code_of(name).map_err(Failure::into_answer)?)
}

#[unsafe(export_name = "hodo_PAPI_event_name_to_code")]
extern "C" fn event_name_to_code(name: CText, code: Out<c_int>) -> c_int {
    call(|| {
        required(code)?.write(code_of(&required_text(name)?)?);
        Ok(())
    })
}

#[unsafe(export_name = "hodo_PAPI_event_code_to_name")]
extern "C" fn event_code_to_name(code: c_int, mut out: Array<u8>) -> c_int {
    call(|| {
        let name = Text::<128>::new(library::lock().name_of(code)?);
        let terminated = [name.bytes(), &[0]].concat();
        out.of(terminated.len())?.copy_from_slice(&terminated);
        Ok(())
    })
}

#[unsafe(export_name = "hodo_PAPI_query_event")]
pub extern "C" fn query_event(code: c_int) -> c_int {
    call(|| query(code))
}

#[unsafe(export_name = "hodo_PAPI_query_named_event")]
extern "C" fn query_named_event(name: CText) -> c_int {
    call(|| query_named(&required_text(name)?))
}

#[unsafe(export_name = "hodo_PAPI_get_event_component")]
extern "C" fn get_event_component(code: c_int) -> c_int {
    call(|| Ok(library::lock().component_of(code)? as c_int))
}
