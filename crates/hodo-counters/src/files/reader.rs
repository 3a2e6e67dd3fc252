//! Reads open events, each of their files once.

use std::collections::HashMap;
use std::sync::Arc;

use super::poller::Polled;
use super::wrapping::Widened;
use super::{Gauge, Offer, Parser, Ratio, Source, no_such};
use crate::{Event, Kind, Reader, Reading, Result};

/// A sum that goes on rising when its source restarts from zero.
#[derive(Clone, Copy, Default)]
pub struct Total {
    latest: u64,
    before_restart: u64,
}

impl Total {
    pub fn advance(&mut self, value: u64) -> u64 {
        if value < self.latest {
            self.restart();
        }
        self.latest = value;
        self.before_restart.wrapping_add(value)
    }

    /// For a source that never restarts unannounced: a lower value changes nothing.
    pub fn hold(&mut self, value: u64) -> u64 {
        self.advance(value.max(self.latest))
    }

    pub fn restart(&mut self) {
        self.before_restart = self.before_restart.wrapping_add(std::mem::take(&mut self.latest));
    }
}

/// How one value comes from the files and counters with these indices.
enum Recipe {
    Parsed { file: usize, parse: Parser, total: Option<Total> },
    Wrapping { counters: Vec<usize>, ratio: Ratio },
    SameAs { event: usize },
}

struct FileReader {
    recipes: Vec<Recipe>,
    files: Vec<(Source, Vec<u8>)>,
    polled: Polled,
    /// One for each polled counter.
    totals: Vec<u64>,
    buffer: Vec<u8>,
}

pub fn open(offers: Vec<Offer>, events: &[Event]) -> Result<Box<dyn Reader>> {
    let mut by_name = HashMap::new();
    for (index, offer) in offers.iter().enumerate() {
        offer.names().for_each(|name| _ = by_name.entry(name.clone()).or_insert(index));
    }
    let mut offers: Vec<_> = offers.into_iter().map(Ok).collect();
    let (mut recipes, mut files, mut counters) = (Vec::new(), Vec::new(), Vec::new());
    let (mut file_indices, mut counter_indices) = (HashMap::new(), HashMap::new());
    for (place, event) in events.iter().enumerate() {
        let index = *by_name.get(event.short_name()).ok_or_else(|| no_such(event))?;
        // An offer that is taken leaves the place of its event behind.
        let offer = match std::mem::replace(&mut offers[index], Err(place)) {
            Ok(offer) => offer,
            Err(event) => {
                recipes.push(Recipe::SameAs { event });
                continue;
            }
        };
        recipes.push(match offer.gauge {
            Gauge::Parsed(source, parse) => {
                let file = index_of(source.clone(), (source, Vec::new()), &mut file_indices, &mut files);
                Recipe::Parsed { file, parse, total: (offer.event.kind == Kind::Sum).then(Total::default) }
            }
            Gauge::Wrapping(wraps, ratio) => {
                let indices =
                    wraps.into_iter().map(|it| index_of(it.source.clone(), it, &mut counter_indices, &mut counters));
                Recipe::Wrapping { counters: indices.collect(), ratio }
            }
        });
    }
    let totals = vec![0; counters.len()];
    let counters = counters.into_iter().map(|wrap| Widened::new(wrap).map(Arc::new)).collect::<Result<_>>()?;
    let mut reader = FileReader { recipes, files, polled: Polled::new(counters)?, totals, buffer: Vec::new() };
    reader.read(&mut vec![Reading::default(); events.len()])?;
    Ok(Box::new(reader))
}

/// Where the item of this source stands in `items`, which gets `item` if it has none.
fn index_of<T>(source: Source, item: T, indices: &mut HashMap<Source, usize>, items: &mut Vec<T>) -> usize {
    *indices.entry(source).or_insert_with(|| {
        items.push(item);
        items.len() - 1
    })
}

impl Reader for FileReader {
    fn read(&mut self, readings: &mut [Reading]) -> Result<()> {
        self.files.iter_mut().try_for_each(|(source, content)| source.read(content))?;
        for (total, counter) in self.totals.iter_mut().zip(self.polled.counters()?) {
            *total = counter.advance(&mut self.buffer)?;
        }
        for (place, recipe) in self.recipes.iter_mut().enumerate().take(readings.len()) {
            let count = match recipe {
                Recipe::Parsed { file, parse, total } => {
                    let (source, content) = &self.files[*file];
                    let value = parse(content).map_err(|fault| source.fault(&fault))?;
                    total.as_mut().map_or(value, |total| total.advance(value))
                }
                Recipe::Wrapping { counters, ratio } => {
                    ratio.of(counters.iter().fold(0, |sum, &counter| self.totals[counter].wrapping_add(sum)))
                }
                Recipe::SameAs { event } => readings[*event].count,
            };
            readings[place] = Reading { count, ..Reading::default() };
        }
        Ok(())
    }
}
