//! What differs between the versions of PAPI, structures aside.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use hodo_counters::presets::Preset;

use super::error::{Code, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    V7_0 = 0x0700_0000,
    V7_2 = 0x0702_0000,
}

/// That of the header that the program was compiled with; until it says so, that of the library that it loaded.
static CURRENT: AtomicI32 = AtomicI32::new(0);

/// Where an enumeration goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Modifier {
    Next,
    First,
    Available,
    /// The next preset with one of these category bits.
    Category(u32),
    /// To something that hodo does not list: another component's presets, or an event's qualifiers.
    Nowhere,
}

impl Version {
    pub fn of(number: c_int) -> Result<Self> {
        [Self::V7_0, Self::V7_2].into_iter().find(|&known| known as c_int == number).ok_or_else(|| {
            let [major, minor, ..] = number.to_be_bytes();
            Code::Invalid.because(format!(
                "hodo knows the structures of PAPI 7.0 and 7.2, not of {major}.{minor}; compile against hodo's papi.h"
            ))
        })
    }

    pub fn current() -> Self {
        if CURRENT.load(Relaxed) == Self::V7_0 as c_int { Self::V7_0 } else { Self::V7_2 }
    }

    pub fn choose(self) {
        CURRENT.store(self as c_int, Relaxed);
    }

    pub fn text(self) -> String {
        (self as c_int).to_be_bytes().map(|part| part.to_string()).join(".")
    }

    pub fn error_codes(self) -> usize {
        match self {
            Self::V7_0 => 28,
            Self::V7_2 => 29,
        }
    }

    /// `PAPI_PRESET_ENUM_MSC`.
    fn first_category(self) -> c_int {
        match self {
            Self::V7_0 => 3,
            Self::V7_2 => 4,
        }
    }

    pub fn event_type(self, preset: &Preset) -> u32 {
        preset.categories << self.first_category()
    }

    pub fn modifier(self, number: c_int) -> Result<Modifier> {
        Ok(match (self, number, number.wrapping_sub(self.first_category())) {
            (_, 0, _) | (Self::V7_2, 16, _) => Modifier::Next,
            (_, 1, _) => Modifier::First,
            (_, _, -1) | (Self::V7_2, 17, _) => Modifier::Available,
            (_, _, category @ 0..12) => Modifier::Category(1 << category),
            (Self::V7_0, 15..=22, _) | (Self::V7_2, 2 | 18..=25, _) => Modifier::Nowhere,
            _ => return Err(Code::Invalid.because("no enumeration has this modifier")),
        })
    }
}
