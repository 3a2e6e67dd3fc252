//! Describes the machine. It has no events.

mod cpuid;
pub mod hardware;
pub mod identity;
#[cfg(test)]
mod tests;
mod topology;

use crate::{Component, Error, ErrorKind, Event, Options, Reader, Result};

/// The component whose knowledge is [`hardware::Hardware`].
pub struct Sysdetect;

impl Component for Sysdetect {
    fn name(&self) -> &'static str {
        "sysdetect"
    }

    fn description(&self) -> &'static str {
        "Processors, caches and memory of this machine"
    }

    fn events(&self) -> Result<Vec<Event>> {
        Ok(Vec::new())
    }

    fn open(&self, _events: &[Event], _options: &Options) -> Result<Box<dyn Reader>> {
        Err(Error::new(ErrorKind::Unsupported, "sysdetect describes the machine and counts nothing"))
    }
}
