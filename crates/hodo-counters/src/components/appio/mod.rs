//! The program's calls of the C library's I/O functions, counted by hooks.

mod events;
mod hooks;
mod ledger;
mod observe;
#[cfg(test)]
mod tests;

use self::events::{Definition, Value};
use self::ledger::{Audience, Subscription};
use crate::files;
use crate::{Component, Error, ErrorKind, Event, Options, Reader, Reading, Result, Target};

const NAME: &str = "appio";

pub struct Appio;

impl Component for Appio {
    fn name(&self) -> &'static str {
        NAME
    }

    fn description(&self) -> &'static str {
        "The program's calls of read, write, open and the like"
    }

    fn events(&self) -> Result<Vec<Event>> {
        Ok(events::all().map(Definition::event).collect())
    }

    fn open(&self, events: &[Event], options: &Options) -> Result<Box<dyn Reader>> {
        files::refuse_overflows(NAME, options)?;
        self.check()?;
        let audience = match options.target {
            Target::Thread if !options.inherit => Audience::ThisThread,
            Target::Process if !options.inherit => Audience::AllThreads,
            _ => {
                let error = Error::new(ErrorKind::Unsupported, "appio counts only inside the process that opens it");
                return Err(error.cured_by("the io component counts other processes"));
            }
        };
        let define = |event: &Event| {
            events::all().find(|it| it.name() == event.short_name()).ok_or_else(|| files::no_such(event))
        };
        let definitions: Vec<_> = events.iter().map(define).collect::<Result<_>>()?;
        let probes = definitions.iter().fold(0, |probes, definition| probes | definition.probes());
        hodo_patch::install(hooks::HOOKS);
        let subscription = Subscription::new(audience, probes)?;
        let values = definitions.into_iter().map(|definition| Value::new(definition, &subscription)).collect();
        Ok(Box::new(AppioReader { subscription, values }))
    }

    /// Opening would install the hooks.
    fn check(&self) -> Result<()> {
        let refusal = || Error::new(ErrorKind::Absent, "appio cannot see the calls of a fully static program");
        if hodo_patch::is_possible() {
            Ok(())
        } else {
            Err(refusal().cured_by("link without -static, or use the io component"))
        }
    }
}

struct AppioReader {
    subscription: Subscription,
    values: Vec<Value>,
}

impl Reader for AppioReader {
    fn read(&mut self, readings: &mut [Reading]) -> Result<()> {
        for (reading, value) in readings.iter_mut().zip(&self.values) {
            *reading = Reading { count: value.read(&self.subscription), ..Reading::default() };
        }
        Ok(())
    }

    /// A mean cannot be subtracted, so it starts anew with each start.
    fn set_enabled(&mut self, enabled: bool) -> Result<()> {
        if enabled {
            self.values.iter_mut().for_each(|value| value.restart_level(&self.subscription));
        }
        Ok(())
    }
}
