//! An event's description.
#![allow(unsafe_code)]

use std::ffi::c_int;

use hodo_counters::presets::{Derivation, Preset};
use hodo_counters::{Event, Kind, Scope};

use super::{Meaning, for_trials};
use crate::papi::counters::units;
use crate::papi::entry::call;
use crate::papi::error::{Code, Failure, Result};
use crate::papi::library::Library;
use crate::papi::pointers::{Text, required};
use crate::papi::version::Version;

const MOST_TERMS: usize = 12;
const LOCATION_UNCORE: c_int = 3;
const DATA_TYPE_FLOAT: c_int = 2;
const VALUE_TYPE_ABSOLUTE: c_int = 1;
const TIME_SCOPE_POINT: c_int = 3;

/// What 7.2 has at the end, for the qualifiers of GPU presets.
const QUALIFIER_BYTES: usize = 4 + 2 * 8 * 1024;

/// `PAPI_event_info_t` of 7.0.
#[derive(Default)]
#[repr(C)]
pub struct Info {
    code: c_int,
    pub symbol: Text<1024>,
    pub short_description: Text<64>,
    pub long_description: Text<1024>,
    component: c_int,
    units: Text<64>,
    location: c_int,
    data_type: c_int,
    value_type: c_int,
    time_scope: c_int,
    update_type: c_int,
    update_frequency: c_int,
    pub term_count: c_int,
    event_type: u32,
    derived: Text<64>,
    postfix: Text<256>,
    term_codes: [c_int; MOST_TERMS],
    term_names: [Text<256>; MOST_TERMS],
    pub note: Text<1024>,
}

const _: () = assert!(size_of::<Info>() == 6680 && size_of::<Info>() + QUALIFIER_BYTES == 23068);

impl Info {
    fn of(event: &Event) -> Self {
        let is_level = event.kind != Kind::Sum;
        Self {
            symbol: Text::new(&event.name),
            short_description: Text::new(&event.description),
            long_description: Text::new(&event.description),
            units: Text::new(units(event)),
            location: if event.scope == Scope::Machine { LOCATION_UNCORE } else { 0 },
            data_type: if event.kind == Kind::Real { DATA_TYPE_FLOAT } else { 0 },
            value_type: if is_level { VALUE_TYPE_ABSOLUTE } else { 0 },
            time_scope: if is_level { TIME_SCOPE_POINT } else { 0 },
            note: Text::new(&event.note),
            ..Self::default()
        }
    }
}

impl Library {
    fn describe_preset(&mut self, code: c_int, preset: &Preset) -> Info {
        let event = self.available(code).ok();
        let terms = event.as_ref().map_or(&[][..], |event| &event.definition);
        let Derivation { kind, postfix } = Derivation::of(terms);
        let mut info = Info {
            symbol: Text::new(preset.name),
            short_description: Text::new(preset.short),
            long_description: Text::new(preset.long),
            event_type: Version::current().event_type(preset),
            term_count: terms.len().min(MOST_TERMS) as c_int,
            derived: Text::new(kind),
            postfix: Text::new(postfix),
            ..event.as_deref().map(Info::of).unwrap_or_default()
        };
        for (index, term) in terms.iter().take(MOST_TERMS).enumerate() {
            // Programs add these names, and the vendor's own is known only where libpfm4 is.
            let name = if self.code_of(&term.name).is_ok() { &term.name } else { &term.encoding };
            (info.term_names[index], info.term_codes[index]) = (Text::new(name), self.code_of(name).unwrap_or(0));
        }
        info
    }
}

pub fn describe(code: c_int) -> Result<Info> {
    let mut library = for_trials()?;
    // Programs try all 128 preset codes.
    let unused = |failure: Failure| if failure.code == Code::NotPreset { failure.into_answer() } else { failure };
    let info = match library.meaning(code).map_err(unused)? {
        Meaning::Preset(preset) => library.describe_preset(code, preset),
        Meaning::Native(event) => Info::of(&event),
    };
    Ok(Info { code, component: library.component_of(code)? as c_int, ..info })
}

#[unsafe(export_name = "hodo_PAPI_get_event_info")]
unsafe extern "C" fn get_event_info(code: c_int, out: *mut Info) -> c_int {
    call(|| {
        let (out, info) = (required(std::ptr::NonNull::new(out))?, describe(code)?);
        // SAFETY: the caller's structure is that of the version that it declared.
        unsafe {
            out.write(info);
            if Version::current() == Version::V7_2 {
                out.add(1).cast::<u8>().write_bytes(0, QUALIFIER_BYTES);
            }
        }
        Ok(())
    })
}
