//! Counter tracks. A level is drawn as it is, and an amount as its rate.

use std::io;

use hodo_query::trace::{Reading, Series};

use super::fields::{counter, event, track};
use super::packets::{Packets, Place, Uuid};

pub struct Plot {
    uuid: Uuid,
    is_level: bool,
    /// Up to when a rate holds.
    until_ns: Option<u64>,
    /// What was counted in no time, and so goes to the next interval.
    carried: f64,
}

impl Plot {
    pub fn new(packets: &mut Packets<'_>, parent: Uuid, series: &Series) -> io::Result<Self> {
        let unit = match (series.is_level, &*series.unit) {
            (true, unit) => unit.into(),
            (false, "") => "1/s".into(),
            (false, unit) => format!("{unit}/s"),
        };
        let name = if unit.is_empty() { series.name.clone() } else { format!("{} ({unit})", series.name) };
        let uuid = packets.track(|it| {
            it.number(track::PARENT, parent).text(track::NAME, &name);
            it.message(track::COUNTER, |it| _ = it.text(counter::UNIT_NAME, &unit));
        })?;
        Ok(Self { uuid, is_level: series.is_level, until_ns: None, carried: 0.0 })
    }

    fn point(&self, packets: &mut Packets<'_>, ns: u64, value: f64) -> io::Result<()> {
        packets.event((Place::Track(self.uuid), ns), event::COUNTER, None, |it| {
            _ = it.fixed(event::VALUE, value.to_bits())
        })
    }

    /// Points stay between the two times of `window`.
    pub fn add(&mut self, packets: &mut Packets<'_>, reading: &Reading, window: (u64, u64)) -> io::Result<()> {
        if self.is_level {
            return self.point(packets, reading.ns, reading.value);
        }
        self.carried += reading.value;
        let Some(length_ns @ 1..) = reading.ns.checked_sub(reading.from_ns) else { return Ok(()) };
        let from_ns = reading.from_ns.max(window.0);
        if self.until_ns != Some(from_ns) {
            self.close(packets)?;
        }
        let rate = std::mem::take(&mut self.carried) * 1e9 / length_ns as f64;
        self.until_ns = Some(reading.ns.min(window.1));
        self.point(packets, from_ns, rate)
    }

    /// Perfetto draws the latest value for ever, so a rate ends with a zero.
    pub fn close(&mut self, packets: &mut Packets<'_>) -> io::Result<()> {
        self.until_ns.take().map_or(Ok(()), |ns| self.point(packets, ns, 0.0))
    }
}
