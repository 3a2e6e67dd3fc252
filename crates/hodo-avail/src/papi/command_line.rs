//! `papi_command_line`: counts a built-in loop, to show that events work together.

use std::hint::black_box;

use clap::Parser;
use hodo_counters::{Catalog, Event, Kind, Options, Result, Set};
use hodo_text::printable;

use super::{Answer, Session};

const MULTIPLY_ADDS: usize = 10_000_000;
const WRITTEN_BYTES: usize = 16 << 20;

/// Counts events over 10,000,000 multiplications and additions and a pass through 16 MiB of new memory.
#[derive(Parser)]
#[command(name = "papi_command_line", args_override_self = true)]
pub struct Args {
    /// Show values as unsigned integers
    #[arg(short, overrides_with = "hexadecimal")]
    unsigned: bool,
    /// Show values in hexadecimal
    #[arg(short = 'x')]
    hexadecimal: bool,
    /// Presets and native events
    #[arg(value_name = "EVENTNAME")]
    names: Vec<String>,
}

impl Args {
    pub(super) fn answer(&self, mut session: Session) -> Answer {
        let Session { catalog, text, .. } = &mut session;
        text.push("\nThis command counts the events that you name over a built-in loop, to see whether they work.\n");
        let (mut names, mut events) = (Vec::new(), Vec::new());
        for name in &self.names {
            match add(catalog, &mut events, name) {
                Ok(()) => {
                    text.push(format!("Successfully added: {}", printable(name)));
                    names.push(printable(name));
                }
                Err(error) => text.push(format!("Failed adding: {}\nbecause: {error}", printable(name))),
            }
        }
        if events.is_empty() {
            text.push("No events specified!\nTry running something like: papi_command_line perf::TASK-CLOCK\n");
            return session.end(0);
        }
        text.push("");
        let values = match count(catalog, &events) {
            Ok(values) => values,
            Err(error) => {
                text.push(format!("Failed counting\nbecause: {error}"));
                return session.end(1);
            }
        };
        for ((name, event), value) in names.iter().zip(&events).zip(values) {
            let value = value.map_or("not counted: no counter was free".into(), |value| self.show(event, value));
            text.push(format!("{name} : \t{value}"));
        }
        text.push("\n----------------------------------");
        session.end(0)
    }

    fn show(&self, event: &Event, value: u64) -> String {
        let number = match event.kind {
            _ if self.hexadecimal => format!("0X{value:X}"),
            _ if self.unsigned => format!("{value}(u)"),
            Kind::Real => format!("{:.3}", f64::from_bits(value)),
            Kind::Sum | Kind::Level => value.cast_signed().to_string(),
        };
        match &*crate::text::unit(event) {
            "" => number,
            unit if event.scale == 1.0 => format!("{number} {unit}"),
            unit => format!("{number} x {unit}"),
        }
    }
}

/// Adds the event if it opens together with the others.
fn add(catalog: &Catalog, events: &mut Vec<Event>, name: &str) -> Result<()> {
    events.push(catalog.find(name)?);
    Set::open(catalog, events, &Options::default()).map(drop).inspect_err(|_| _ = events.pop())
}

/// An event that never got a counter has no value.
fn count(catalog: &Catalog, events: &[Event]) -> Result<Vec<Option<u64>>> {
    let mut values = vec![0; events.len()];
    let mut set = Set::open(catalog, events, &Options::default())?;
    black_box((0..MULTIPLY_ADDS).fold(0.0, |sum: f64, _| black_box(sum) * 0.5 + 1.0));
    black_box(vec![1_u8; WRITTEN_BYTES]);
    set.read(&mut values)?;
    Ok(values.into_iter().enumerate().map(|(index, value)| (set.coverage(index) > 0.0).then_some(value)).collect())
}
