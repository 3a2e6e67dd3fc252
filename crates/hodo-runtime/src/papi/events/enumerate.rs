//! Walking through the presets, or through a component's events that open.
#![allow(unsafe_code)]

use std::ffi::c_int;

use foldhash::HashMap;
use hodo_counters::presets;

use super::{KIND, NATIVE, PRESET, for_trials};
use crate::papi::components::CPU;
use crate::papi::entry::call;
use crate::papi::error::{Code, Result};
use crate::papi::library::Library;
use crate::papi::pointers::required;
use crate::papi::version::{Modifier, Version};

/// A component's codes, and the place of each among them.
pub struct List {
    codes: Vec<c_int>,
    places: HashMap<c_int, usize>,
}

impl Library {
    fn next_preset(&self, code: c_int, modifier: Modifier) -> Option<c_int> {
        let later = presets::ALL.iter().zip(PRESET..).skip((code & !KIND) as usize + 1);
        let mut wanted = later.filter(|&(preset, code)| match modifier {
            Modifier::Available => self.available(code).is_ok(),
            Modifier::Category(bits) => preset.categories & bits != 0,
            _ => modifier == Modifier::Next,
        });
        if modifier == Modifier::First { Some(PRESET) } else { wanted.next().map(|(_, code)| code) }
    }

    fn next_native(&mut self, code: c_int, modifier: Modifier, component: usize) -> Result<Option<c_int>> {
        if !self.natives.lists.contains_key(&component) {
            let (was_asleep, events) = (self.component(component).is_asleep(), self.component(component).events());
            if was_asleep {
                self.republish(component);
            }
            let events = events.map_err(|error| Code::NoComponent.because(error.to_string()).into_answer())?;
            let codes: Vec<_> = events.into_iter().map(|event| self.natives.code(event)).collect();
            self.natives.lists.insert(component, List { places: codes.iter().copied().zip(0..).collect(), codes });
        }
        let list = &self.natives.lists[&component];
        let start = match modifier {
            Modifier::First => Some(0),
            Modifier::Next | Modifier::Available => list.places.get(&code).map(|place| place + 1),
            _ => None,
        };
        Ok(start.and_then(|start| list.codes[start..].iter().copied().find(|&code| self.available(code).is_ok())))
    }

    /// Without a component, it stays in that of the code.
    fn advance(&mut self, code: &mut c_int, modifier: c_int, component: Option<usize>) -> Result {
        let modifier = Version::current().modifier(modifier)?;
        let next = match (*code & KIND, component) {
            (PRESET, None | Some(CPU)) => self.next_preset(*code, modifier),
            (NATIVE, Some(component)) => self.next_native(*code, modifier, component)?,
            // The bare mask is also the code of whichever event was named first.
            (NATIVE, None) if *code == NATIVE && modifier == Modifier::First => {
                self.next_native(*code, modifier, CPU)?
            }
            (NATIVE, None) => self.next_native(*code, modifier, self.component_of(*code).unwrap_or(CPU))?,
            (0, _) => {
                return Err(Code::Invalid.because("an enumeration starts from the preset mask or the native mask"));
            }
            _ => None,
        };
        *code = next.ok_or(Code::NoEvent.as_answer())?;
        Ok(())
    }
}

#[unsafe(export_name = "hodo_PAPI_enum_event")]
pub extern "C" fn enum_event(code: Option<&mut c_int>, modifier: c_int) -> c_int {
    call(|| for_trials()?.advance(required(code)?, modifier, None))
}

#[unsafe(export_name = "hodo_PAPI_enum_cmp_event")]
extern "C" fn enum_cmp_event(code: Option<&mut c_int>, modifier: c_int, component: c_int) -> c_int {
    call(|| {
        let mut library = for_trials()?;
        let component = library.component_index(component)?;
        library.advance(required(code)?, modifier, Some(component))
    })
}
