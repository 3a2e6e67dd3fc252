//! PAPI's high-level output, in which every number is a string. It is written a record at a time.

use std::fmt::Display;
use std::io::{self, Write};

use hodo_counters::Kind;
use hodo_text::from_bytes;

use super::log::{Log, Record};
use super::plan::{CLOCKS, Plan};
use crate::papi::version::Version;

/// Writes nested objects, with a line for each member.
struct Objects<W> {
    out: W,
    depth: usize,
    is_first: bool,
}

impl<W: Write> Objects<W> {
    fn new_line(&mut self) -> io::Result<()> {
        self.out.write_all(&b"\n                "[..1 + 2 * self.depth])
    }

    fn key(&mut self, key: &str) -> io::Result<()> {
        if !std::mem::take(&mut self.is_first) {
            self.out.write_all(b",")?;
        }
        self.new_line()?;
        serde_json::to_writer(&mut self.out, key)?;
        self.out.write_all(b":")
    }

    fn text(&mut self, key: &str, text: &str) -> io::Result<()> {
        self.key(key)?;
        Ok(serde_json::to_writer(&mut self.out, text)?)
    }

    fn number(&mut self, key: &str, number: impl Display) -> io::Result<()> {
        self.key(key)?;
        write!(self.out, "\"{number}\"")
    }

    fn braces(&mut self, members: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        self.out.write_all(b"{")?;
        (self.depth, self.is_first) = (self.depth + 1, true);
        members(self)?;
        (self.depth, self.is_first) = (self.depth - 1, false);
        self.new_line()?;
        self.out.write_all(b"}")
    }

    fn object(&mut self, key: &str, members: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        self.key(key)?;
        self.braces(members)
    }

    fn record(&mut self, plan: &Plan, record: &Record) -> io::Result<()> {
        self.text("name", &from_bytes(&record.name))?;
        self.number("parent_region_id", record.parent.map_or(-1, u64::cast_signed))?;
        let events =
            plan.columns.iter().filter(|_| !record.lacks_counts).map(|column| (&*column.name, column.event.kind));
        for (index, (key, kind)) in CLOCKS.map(|clock| (clock, Kind::Sum)).into_iter().chain(events).enumerate() {
            // PAPI's reader takes only whole numbers.
            let whole =
                |&bits: &u64| if kind == Kind::Real { f64::from_bits(bits).round() as i64 } else { bits as i64 };
            let mut samples = record.values.iter().skip(index).step_by(plan.width()).map(whole);
            let Some(value) = samples.next_back() else { continue };
            if samples.len() == 0 {
                self.number(key, value)?;
                continue;
            }
            self.object(key, |json| {
                json.number("region_value", value)?;
                samples.zip(1..).try_for_each(|(value, read)| json.number(&format!("read_{read}"), value))
            })?;
        }
        Ok(())
    }

    fn thread(&mut self, plan: &Plan, log: &Log) -> io::Result<()> {
        self.object("regions", |json| {
            log.each(|record| json.object(&record.id.to_string(), |json| json.record(plan, record)))
        })
    }
}

pub fn write(out: &mut impl Write, plan: &Plan, logs: &[Log]) -> io::Result<()> {
    let info = &plan.machine.info;
    Objects { out: &mut *out, depth: 0, is_first: true }.braces(|json| {
        json.text("papi_version", &Version::current().text())?;
        json.text("cpu_info", &from_bytes(info.model_name.bytes()))?;
        json.number("max_cpu_rate_mhz", info.cpu_max_mhz)?;
        json.number("min_cpu_rate_mhz", info.cpu_min_mhz)?;
        json.object("event_definitions", |json| {
            plan.columns.iter().try_for_each(|column| {
                json.object(&column.name, |json| {
                    json.text("component", column.event.component)?;
                    json.text("type", column.style.word())
                })
            })
        })?;
        json.object("threads", |json| {
            (0..)
                .zip(logs)
                .try_for_each(|(thread, log)| json.object(&format!("{thread}"), |json| json.thread(plan, log)))
        })
    })?;
    out.write_all(b"\n")
}
