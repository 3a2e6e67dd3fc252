//! A component that the user has switched off.

use crate::{Component, Error, Event, Options, Reader, Result};

/// Stands in the place of a component that was turned off, so that the others keep their indices.
pub struct Disabled {
    pub name: &'static str,
    pub description: &'static str,
    pub why: Error,
}

impl Component for Disabled {
    fn name(&self) -> &'static str {
        self.name
    }

    fn description(&self) -> &'static str {
        self.description
    }

    fn events(&self) -> Result<Vec<Event>> {
        Err(self.why.clone())
    }

    fn open(&self, _events: &[Event], _options: &Options) -> Result<Box<dyn Reader>> {
        Err(self.why.clone())
    }
}
