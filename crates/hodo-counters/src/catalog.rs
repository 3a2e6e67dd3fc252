//! All components, and finding an event by its name.

use hodo_text::{nearest_word, printable};

use crate::disabled::Disabled;
use crate::{Component, Error, ErrorKind, Event, Options, Reader, Result, Sysroot, components, mixed, presets};

const LONGEST_NAME: usize = 1023;

/// All components, and their events by name.
pub struct Catalog {
    components: Vec<Box<dyn Component>>,
}

impl Catalog {
    /// The components of this build. Nothing is read yet.
    pub fn new(root: &Sysroot) -> Self {
        Self { components: components::all(root) }
    }

    /// The same, with those turned off that `PAPI_DISABLE_COMPONENTS` lists between commas.
    pub fn for_papi(root: &Sysroot) -> Self {
        let mut catalog = Self::new(root);
        for name in std::env::var_os("PAPI_DISABLE_COMPONENTS").unwrap_or_default().to_string_lossy().split(',') {
            catalog.disable(name.trim(), "PAPI_DISABLE_COMPONENTS turns it off");
        }
        catalog
    }

    /// Makes a component fail with this cause from now on. False if there is none of that name.
    pub fn disable(&mut self, name: &str, cause: &str) -> bool {
        let Some(slot) = self.components.iter_mut().find(|slot| slot.name().eq_ignore_ascii_case(name)) else {
            return false;
        };
        let why = Error::new(ErrorKind::Absent, cause);
        *slot = Box::new(Disabled { name: slot.name(), description: slot.description(), why });
        true
    }

    /// All of them, active or not.
    pub fn components(&self) -> &[Box<dyn Component>] {
        &self.components
    }

    /// The component of this name.
    pub fn component(&self, name: &str) -> Result<&dyn Component> {
        // PAPI has two components for the same counters.
        let name = if name.eq_ignore_ascii_case("rocp_sdk") { "rocm" } else { name };
        let mut all = self.components.iter().map(Box::as_ref);
        all.clone().find(|component| component.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = all.by_ref().map(Component::name).collect();
            unknown(format!("there is no component `{}`", printable(name)), nearest_word(name, names))
        })
    }

    /// The event of this name. Without `component:::`, the first component that knows it has it, but an
    /// exact letter case wins.
    pub fn find(&self, name: &str) -> Result<Event> {
        let name = name.trim();
        if name.len() > LONGEST_NAME {
            return Err(Error::new(ErrorKind::Unknown, format!("an event's name has at most {LONGEST_NAME} bytes")));
        }
        let found = match name.split_once(":::") {
            Some((component, name)) => self.component(component)?.find(name),
            None => self.find_unprefixed(name),
        };
        let cause = match found {
            Ok(Some(event)) => return Ok(event),
            Ok(None) => format!("there is no event `{}`", printable(name)),
            Err(Error { kind: ErrorKind::Unknown, cause, cure: None }) => cause,
            Err(error) => return Err(error),
        };
        Err(unknown(cause, self.nearest(name).as_deref()))
    }

    fn find_unprefixed(&self, name: &str) -> Result<Option<Event>> {
        let is_preset = name.split(':').next().and_then(presets::find).is_some();
        let (mut objection, mut in_other_case) = (None, None);
        for component in self.components.iter().filter(|component| component.may_have(name)) {
            match component.find(name) {
                Ok(None) => {}
                // `read_bytes` is io's, and `READ_BYTES` appio's.
                Ok(Some(event)) if !is_preset && differ_in_case(event.short_name(), name) => {
                    in_other_case = in_other_case.or(Some(event));
                }
                Ok(Some(event)) if in_other_case.is_some() && event.short_name() != name => {}
                // A component that fails for every name says nothing about this one.
                Err(error) if !is_preset => {
                    objection =
                        objection.or_else(|| Some(error).filter(|it| component.find("").err().as_ref() != Some(it)));
                }
                answer => return answer,
            }
        }
        in_other_case.map(Ok).or(objection.map(Err)).transpose()
    }

    /// The nearest name, with the same modifiers.
    fn nearest(&self, name: &str) -> Option<String> {
        let mut known = Vec::new();
        let (prefix, bare) = name.split_once(":::").unwrap_or(("", name));
        for component in self.components.iter().filter(|it| it.name().eq_ignore_ascii_case(prefix) || it.may_have(bare))
        {
            let events = component.events().unwrap_or_default();
            let names = events.iter().map(|event| event.short_name().to_owned()).chain(component.aliases());
            for short in names {
                let bare = short.split_once("::").map(|(_, bare)| bare.to_owned());
                let prefix = if name.contains(":::") { format!("{}:::", component.name()) } else { String::new() };
                known.extend([Some(short), bare].into_iter().flatten().map(|known| format!("{prefix}{known}")));
            }
        }
        let (base, modifiers) = name.split_at(components::perf_event::modifiers_start(name));
        let others = known.iter().map(String::as_str).filter(|known| !known.eq_ignore_ascii_case(base));
        nearest_word(base, others).map(|nearest| format!("{nearest}{modifiers}"))
    }

    /// Starts counting events of any components.
    pub fn open(&self, events: &[Event], options: &Options) -> Result<Box<dyn Reader>> {
        mixed::open(self, events, options)
    }
}

fn differ_in_case(one: &str, other: &str) -> bool {
    one != other && one.eq_ignore_ascii_case(other)
}

fn unknown(cause: String, nearest: Option<&str>) -> Error {
    let cure = nearest
        .map_or("`hodo avail` lists what there is".into(), |name| format!("did you mean `{}`?", printable(name)));
    Error::new(ErrorKind::Unknown, cause).cured_by(cure)
}

#[cfg(test)]
mod tests;
