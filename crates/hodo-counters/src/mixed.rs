//! Events of several components, read as one.

use std::os::fd::RawFd;

use crate::{Catalog, Error, ErrorKind, Event, Options, Overflow, Reader, Reading, Result};

struct Share {
    reader: Box<dyn Reader>,
    /// Where its events stand among all.
    places: Vec<usize>,
    readings: Vec<Reading>,
}

struct Mixed(Vec<Share>);

pub fn open(catalog: &Catalog, events: &[Event], options: &Options) -> Result<Box<dyn Reader>> {
    if let Some(overflow) = options.overflows.iter().find(|overflow| overflow.event >= events.len()) {
        return Err(Error::new(ErrorKind::Unknown, format!("there is no event {} to overflow", overflow.event)));
    }
    let mut shares: Vec<Share> = Vec::new();
    for (first, event) in events.iter().enumerate() {
        if shares.iter().any(|share| events[share.places[0]].component == event.component) {
            continue;
        }
        let places: Vec<_> = (first..events.len()).filter(|&at| events[at].component == event.component).collect();
        let own: Vec<_> = places.iter().map(|&at| events[at].clone()).collect();
        let renumber =
            |overflow: &Overflow| Some(Overflow { event: places.binary_search(&overflow.event).ok()?, ..*overflow });
        let options = Options { overflows: options.overflows.iter().filter_map(renumber).collect(), ..*options };
        let reader = catalog.component(event.component)?.open(&own, &options)?;
        if places.len() == events.len() {
            return Ok(reader);
        }
        shares.push(Share { reader, readings: vec![Reading::default(); places.len()], places });
    }
    Ok(Box::new(Mixed(shares)))
}

impl Reader for Mixed {
    fn read(&mut self, readings: &mut [Reading]) -> Result<()> {
        self.0.iter_mut().try_for_each(|share| {
            share.reader.read(&mut share.readings)?;
            share.places.iter().zip(&share.readings).for_each(|(&place, &reading)| readings[place] = reading);
            Ok(())
        })
    }

    fn set_enabled(&mut self, enabled: bool) -> Result<()> {
        self.0.iter_mut().try_for_each(|share| share.reader.set_enabled(enabled))
    }

    fn overflow_sources(&self) -> Vec<(RawFd, usize)> {
        let of = |share: &Share| -> Vec<_> {
            share.reader.overflow_sources().into_iter().map(|(source, index)| (source, share.places[index])).collect()
        };
        self.0.iter().flat_map(of).collect()
    }
}
