//! The PMUs that sysfs describes.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use hodo_perf::Attributes;
use hodo_text::{nearest_word, printable};

use super::name::{malformed, number};
use crate::sysfs::{self, content, entries};
use crate::{Error, ErrorKind, Result, Sysroot};

/// These count in software or read free-running registers, so they join any group and never take turns.
const COUNTERLESS: [&str; 6] = ["software", "tracepoint", "breakpoint", "kprobe", "uprobe", "msr"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The counters of one type of core.
    Core,
    /// Counts for everybody, through the CPUs of its mask.
    Machine,
    Counterless,
    Other,
}

#[derive(Debug)]
pub struct Pmu {
    pub name: String,
    pub kind: u32,
    pub class: Class,
    /// Empty if it does not say.
    pub cpus: Vec<u32>,
    directory: PathBuf,
}

/// An event in a PMU's `events` directory.
pub struct Named {
    pub name: String,
    /// Such as `event=0x3c,umask=0x1`.
    pub fields: String,
    pub unit: String,
    pub scale: f64,
    pub is_level: bool,
}

/// `0-7,32-35`.
fn ranges(list: &str, end: u32) -> Option<Vec<RangeInclusive<u32>>> {
    list.split(',').map(|part| sysfs::range(part).filter(|range| *range.end() < end)).collect()
}

fn word<'a>(attributes: &'a mut Attributes, name: &str) -> Option<&'a mut u64> {
    match name {
        "config" => Some(&mut attributes.config),
        "config1" => Some(&mut attributes.config1),
        "config2" => Some(&mut attributes.config2),
        "config3" => Some(&mut attributes.config3),
        _ => None,
    }
}

/// All PMUs, by name.
pub fn all(root: &Sysroot) -> Vec<Pmu> {
    let devices = root.join("sys/bus/event_source/devices");
    let read = |name: String| {
        let directory = devices.join(&name);
        let kind = content(directory.join("type"))?.parse().ok()?;
        let list = |file| content(directory.join(file));
        let (class, cpus) = match name.as_str() {
            "cpu" => (Class::Core, None),
            name if COUNTERLESS.contains(&name) => (Class::Counterless, None),
            _ => match (list("cpus"), list("cpumask")) {
                // A type of core that is switched off.
                (Some(cpus), _) if cpus.is_empty() => return None,
                (Some(cpus), _) => (Class::Core, Some(cpus)),
                // Arm's profiling extension has a mask, and yet follows threads.
                (_, Some(mask)) if !name.starts_with("arm_spe") => (Class::Machine, Some(mask)),
                _ => (Class::Other, None),
            },
        };
        let cpus = cpus.and_then(|list| ranges(&list, sysfs::MOST_CPUS)).into_iter().flatten().flatten().collect();
        Some(Pmu { name, kind, class, cpus, directory })
    };
    entries(&devices).into_iter().filter_map(read).collect()
}

impl Pmu {
    fn event_names(&self) -> impl Iterator<Item = String> {
        let is_detail = |name: &str| [".unit", ".scale", ".snapshot", ".per-pkg"].iter().any(|end| name.ends_with(end));
        entries(&self.directory.join("events")).into_iter().filter(move |name| !is_detail(name))
    }

    fn describe(&self, name: String) -> Option<Named> {
        let detail = |end: &str| content(self.directory.join(format!("events/{name}{end}")));
        Some(Named {
            fields: detail("")?,
            unit: detail(".unit").unwrap_or_default(),
            scale: detail(".scale").and_then(|scale| scale.parse().ok()).unwrap_or(1.0),
            is_level: detail(".snapshot").is_some_and(|flag| flag == "1"),
            name,
        })
    }

    /// Its named events, but for those that need a parameter.
    pub fn events(&self) -> Vec<Named> {
        self.event_names().filter_map(|name| self.describe(name)).filter(|event| !event.fields.contains('?')).collect()
    }

    pub fn event(&self, name: &str) -> Option<Named> {
        self.describe(self.event_names().find(|known| known.eq_ignore_ascii_case(name))?)
    }

    /// The word and the bits of a field, such as `config:0-7,32-35`.
    fn format(&self, field: &str) -> Option<String> {
        if word(&mut Attributes::default(), &field.to_ascii_lowercase()).is_some() {
            return Some(format!("{}:0-63", field.to_ascii_lowercase()));
        }
        let formats = self.directory.join("format");
        content(formats.join(entries(&formats).into_iter().find(|known| known.eq_ignore_ascii_case(field))?))
    }

    /// Stores a value in a field, low bits first.
    fn set(&self, attributes: &mut Attributes, field: &str, value: u64) -> Result<()> {
        let format = self.format(field).ok_or_else(|| self.no_field(field))?;
        let place = format.split_once(':').and_then(|(name, bits)| word(attributes, name).zip(ranges(bits, 64)));
        let (word, bits) = place.ok_or_else(|| {
            let cause = format!("the format `{}` of `{}` makes no sense", printable(&format), printable(field));
            Error::new(ErrorKind::System, cause)
        })?;
        let (mut rest, mut width) = (value, 0);
        for bit in bits.into_iter().flatten() {
            *word = *word & !(1 << bit) | (rest & 1) << bit;
            (rest, width) = (rest >> 1, width + 1);
        }
        if rest != 0 {
            return Err(malformed(field, &format!("has {width} bits, too few for {value:#x}")));
        }
        Ok(())
    }

    /// The bits of a flag, if it has that field.
    pub fn bits(&self, field: &str) -> Option<Attributes> {
        let mut bits = Attributes::default();
        self.directory.join("format").join(field).exists().then(|| self.set(&mut bits, field, 1).ok())??;
        Some(bits)
    }

    fn no_field(&self, field: &str) -> Error {
        let fields = entries(&self.directory.join("format"));
        let events: Vec<_> = self.event_names().collect();
        let cure = match nearest_word(field, fields.iter().chain(&events).map(String::as_str)) {
            Some(nearest) => format!("did you mean `{}`?", printable(nearest)),
            None => format!("its fields are {}", printable(&[&fields[..], &["config".into()]].concat().join(", "))),
        };
        malformed(field, &format!("is neither an event nor a field of `{}`", printable(&self.name))).cured_by(cure)
    }

    /// Encodes a list of fields, which may name an event. Later values replace earlier ones.
    pub fn encode(&self, list: &str) -> Result<(Attributes, Option<Named>)> {
        let terms = |list: &str| -> Vec<String> {
            list.split(',').map(|term| term.trim().to_owned()).filter(|term| !term.is_empty()).collect()
        };
        let mut typed = terms(list);
        if typed.is_empty() {
            return Err(malformed(&format!("{}//", self.name), "names no event"));
        }
        let named = typed
            .iter()
            .enumerate()
            .filter(|(_, term)| !term.contains('='))
            .find_map(|(at, term)| Some((at, self.event(term)?)));
        let named = named.map(|(at, event)| {
            typed.remove(at);
            event
        });
        let mut attributes = Attributes { kind: self.kind, ..Attributes::default() };
        for term in named.iter().flat_map(|event| terms(&event.fields)).chain(typed.iter().cloned()) {
            let (field, value) =
                term.split_once('=').map_or((&*term, "1"), |(field, value)| (field.trim(), value.trim()));
            let is_given = || typed.iter().any(|other| other != &term && other.split('=').next() == Some(field));
            match number(value) {
                Some(value) => self.set(&mut attributes, field, value)?,
                None if value == "?" && is_given() => {}
                None => {
                    return Err(malformed(&term, "needs a number").cured_by(format!("write `{}=N`", printable(field))));
                }
            }
        }
        Ok((attributes, named))
    }
}
