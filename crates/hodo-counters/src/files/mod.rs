//! What the components that read the kernel's files share.
//!
//! Such a component only lists its [`Offer`]s. Opening, reading, restarts and wrap-around are done here.
#![cfg_attr(not(feature = "default"), allow(dead_code, unused_imports, reason = "each component uses a part"))]

mod host;
mod own_reads;
mod poller;
mod reader;
mod source;
#[cfg(test)]
pub mod testing;
mod wrapping;

pub use host::PerProcess;
pub use own_reads::{OwnReads, without_other_reads};
pub use reader::Total;
pub use source::{Advice, Parsed, Source, list, number, row, words};
pub use wrapping::{Ratio, Wrap};

use crate::component::any_success;
use crate::{Component, Error, ErrorKind, Event, Kind, Options, Reader, Result, Scope, Sysroot};

type Parser = Box<dyn Fn(&[u8]) -> Parsed<u64> + Send>;

/// Where an event's value comes from.
pub enum Gauge {
    /// A number in a file. A sum that falls has restarted from zero.
    Parsed(Source, Parser),
    /// The sum of counters that wrap around, times a ratio.
    Wrapping(Vec<Wrap>, Ratio),
}

impl Gauge {
    pub fn parsed(source: Source, parse: impl Fn(&[u8]) -> Parsed<u64> + Send + 'static) -> Self {
        Self::Parsed(source, Box::new(parse))
    }
}

/// An event of the whole machine, and how to read it.
pub struct Offer {
    /// Its name still lacks the component's.
    event: Event,
    /// Another name that finds it, and is not listed.
    alias: Option<String>,
    gauge: Gauge,
}

impl Offer {
    pub fn new(kind: Kind, name: impl Into<String>, description: impl Into<String>, unit: &str, gauge: Gauge) -> Self {
        let event = Event { kind, unit: unit.into(), ..Event::new("", name, description, Scope::Machine) };
        Self { event, alias: None, gauge }
    }

    pub fn scaled(mut self, scale: f64) -> Self {
        self.event.scale = scale;
        self
    }

    pub fn noting(mut self, note: impl Into<String>) -> Self {
        self.event.note = note.into();
        self
    }

    pub fn also_named(self, alias: Option<String>) -> Self {
        Self { alias, ..self }
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.event.name).chain(&self.alias)
    }
}

/// The definition of a component that reads files.
#[derive(Clone, Copy)]
pub struct Files {
    pub name: &'static str,
    pub description: &'static str,
    /// Looks at the machine. It fails rather than offer nothing.
    pub offers: fn(&Sysroot) -> Result<Vec<Offer>>,
}

impl Files {
    pub fn under(self, root: &Sysroot) -> Box<dyn Component> {
        Box::new(FileComponent { files: self, root: root.clone() })
    }
}

struct FileComponent {
    files: Files,
    root: Sysroot,
}

impl FileComponent {
    fn offers(&self) -> Result<Vec<Offer>> {
        (self.files.offers)(&self.root)
    }

    fn event(&self, offer: &Offer, name: &str) -> Event {
        Event { component: self.name(), name: format!("{}:::{name}", self.name()), ..offer.event.clone() }
    }
}

impl Component for FileComponent {
    fn name(&self) -> &'static str {
        self.files.name
    }

    fn description(&self) -> &'static str {
        self.files.description
    }

    fn events(&self) -> Result<Vec<Event>> {
        Ok(self.offers()?.iter().map(|offer| self.event(offer, &offer.event.name)).collect())
    }

    fn find(&self, name: &str) -> Result<Option<Event>> {
        let offers = self.offers()?;
        let names = || offers.iter().flat_map(|offer| offer.names().map(move |own| (offer, own)));
        // Two network interfaces may differ in letter case alone.
        let exact = names().find(|(_, own)| *own == name);
        let found = exact.or_else(|| names().find(|(_, own)| own.eq_ignore_ascii_case(name)));
        Ok(found.map(|(offer, own)| self.event(offer, own)))
    }

    fn open(&self, events: &[Event], options: &Options) -> Result<Box<dyn Reader>> {
        refuse_overflows(self.name(), options)?;
        reader::open(self.offers()?, events)
    }

    /// Unlike opening, it starts no thread. Where there are sums, a readable setting does not make it active.
    fn check(&self) -> Result<()> {
        let mut offers = self.offers()?;
        if offers.iter().any(|offer| offer.event.kind == Kind::Sum) {
            offers.retain(|offer| offer.event.kind == Kind::Sum);
        }
        let tries = offers.iter().map(|offer| match &offer.gauge {
            Gauge::Parsed(source, parse) => source.parse(parse).map(drop),
            Gauge::Wrapping(wraps, _) => wraps.iter().try_for_each(|wrap| wrap.read(&mut Vec::new()).map(drop)),
        });
        any_success(tries).unwrap_or(Ok(()))
    }
}

/// For components whose events cannot raise a signal.
pub fn refuse_overflows(component: &str, options: &Options) -> Result<()> {
    if options.overflows.is_empty() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Unsupported, format!("events of {component} cannot signal an overflow")))
}

/// The error for an event that its component does not have, or no longer has.
pub fn no_such(event: &Event) -> Error {
    Error::new(ErrorKind::Absent, format!("this machine has no event `{}` now", hodo_text::printable(&event.name)))
}
