//! Opens events to see whether they can be counted.

use hodo_counters::presets::{self, Preset};
use hodo_counters::{Catalog, Component, Error, Event, Options, Scope, Set};
use serde::Serialize;

/// The component that counts presets.
pub const CPU: &str = "perf_event";
/// Events of one file open together for the price of one, and a node may have thousands.
const TRIED_TOGETHER: usize = 256;

/// Why something cannot be counted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Obstacle {
    /// The cause and the cure in one line.
    pub reason: String,
    pub cause: String,
    pub cure: Option<String>,
}

impl Obstacle {
    pub fn new(cause: String, cure: Option<&str>) -> Self {
        let reason = cure.map_or(cause.clone(), |cure| format!("{cause}; {cure}"));
        Self { reason, cause, cure: cure.map(Into::into) }
    }
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self { reason: error.to_string(), cause: error.cause, cure: error.cure }
    }
}

#[derive(Serialize)]
pub struct Source {
    pub name: &'static str,
    pub description: &'static str,
    pub active: bool,
    #[serde(flatten)]
    pub obstacle: Option<Obstacle>,
}

impl Source {
    pub fn check(component: &dyn Component) -> Self {
        let obstacle = component.check().err().map(Obstacle::from);
        Self { name: component.name(), description: component.description(), active: obstacle.is_none(), obstacle }
    }
}

/// An event that was tried.
#[derive(Serialize)]
pub struct Trial {
    #[serde(flatten)]
    pub event: Event,
    pub available: bool,
    #[serde(flatten)]
    pub obstacle: Option<Obstacle>,
}

impl Trial {
    pub fn of(catalog: &Catalog, event: Event) -> Self {
        let failure = try_to_count(catalog, std::slice::from_ref(&event));
        Self::ended(event, failure)
    }

    pub fn of_preset(catalog: &Catalog, preset: &Preset) -> Self {
        match catalog.find(&format!("{CPU}:::{}", preset.name)) {
            Ok(event) => Self::of(catalog, event),
            Err(error) => Self::ended(Event::new(CPU, preset.name, preset.long, Scope::Thread), Some(error)),
        }
    }

    /// A preset always has a trial, even where it has no definition.
    pub fn of_name(catalog: &Catalog, name: &str) -> Result<Self, Error> {
        match presets::find(name.trim()) {
            Some(preset) => Ok(Self::of_preset(catalog, preset)),
            None => catalog.find(name).map(|event| Self::of(catalog, event)),
        }
    }

    fn ended(event: Event, failure: Option<Error>) -> Self {
        Self { event, available: failure.is_none(), obstacle: failure.map(Obstacle::from) }
    }
}

fn try_to_count(catalog: &Catalog, events: &[Event]) -> Option<Error> {
    Set::open(catalog, events, &Options::default()).err()
}

/// Tries a component's wanted events.
pub fn events(catalog: &Catalog, component: &dyn Component, is_wanted: impl Fn(&Event) -> bool) -> Vec<Trial> {
    let events: Vec<_> = component.events().unwrap_or_default().into_iter().filter(is_wanted).collect();
    if component.starts_slowly() {
        let plan = |event: &Event| component.open(std::slice::from_ref(event), &Options::default()).err();
        return events
            .into_iter()
            .map(|event| (plan(&event), event))
            .map(|(failure, it)| Trial::ended(it, failure))
            .collect();
    }
    let try_batch = |batch: &[Event]| -> Vec<_> {
        let all_open = try_to_count(catalog, batch).is_none();
        let trial = |event| if all_open { Trial::ended(event, None) } else { Trial::of(catalog, event) };
        batch.iter().cloned().map(trial).collect()
    };
    events.chunks(TRIED_TOGETHER).flat_map(try_batch).collect()
}

pub fn presets(catalog: &Catalog) -> Vec<Trial> {
    presets::ALL.iter().map(|preset| Trial::of_preset(catalog, preset)).collect()
}

/// Events that fail for the same reason.
pub struct Group<'a> {
    /// The cause, with `it` in the place of an event's name.
    pub cause: String,
    pub cure: Option<&'a str>,
    pub events: Vec<&'a Event>,
}

/// The failed trials, in the order in which their causes first occur.
pub fn by_cause<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> Vec<Group<'a>> {
    let (mut groups, mut places) = (Vec::new(), std::collections::HashMap::new());
    for Trial { event, obstacle, .. } in trials {
        let Some(Obstacle { cause, cure, .. }) = obstacle else { continue };
        let (cause, cure) = (cause.replace(&format!("`{}`", event.name), "it"), cure.as_deref());
        let place = *places.entry((cause.clone(), cure)).or_insert_with(|| {
            groups.push(Group { cause, cure, events: Vec::new() });
            groups.len() - 1
        });
        groups[place].events.push(event);
    }
    groups
}
