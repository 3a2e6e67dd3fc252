//! PAPI's listing commands, with their flags, layouts and exit statuses.

mod avail;
mod banner;
mod command_line;
mod components;
mod native;

use clap::Parser;
use hodo_counters::{Catalog, Sysroot};

/// What a command prints, and its exit status.
pub struct Answer {
    /// For stdout.
    pub text: String,
    /// For the shell.
    pub status: u8,
}

/// `papi_avail`, on this process's arguments.
pub fn avail() -> Answer {
    avail::Args::parse().answer(Session::new())
}

/// `papi_native_avail`, on this process's arguments.
pub fn native_avail() -> Answer {
    native::Args::parse_or_refuse().answer(Session::new())
}

/// `papi_component_avail`, on this process's arguments.
pub fn component_avail() -> Answer {
    components::Args::parse().answer(Session::new())
}

/// `papi_command_line`, on this process's arguments.
pub fn command_line() -> Answer {
    command_line::Args::parse().answer(Session::new())
}

/// The machine, and the text so far.
struct Session {
    root: Sysroot,
    catalog: Catalog,
    text: Lines,
}

impl Session {
    fn new() -> Self {
        let root = Sysroot::from_environment();
        Self { catalog: Catalog::for_papi(&root), root, text: Lines::default() }
    }

    fn end(self, status: u8) -> Answer {
        Answer { text: self.text.0, status }
    }
}

#[derive(Default)]
struct Lines(String);

impl Lines {
    /// Adds the text and a line break. The tabs and breaks in it are the layout's; other controls are spelled out.
    fn push(&mut self, text: impl AsRef<str>) {
        hodo_text::push_printable_lines(text.as_ref(), &mut self.0);
        self.0.push('\n');
    }

    fn rule(&mut self, character: &str) {
        self.push(character.repeat(80));
    }

    fn not_found(&mut self, name: &str, error: &hodo_counters::Error) {
        self.push(format!("Sorry, an event by the name '{}' could not be found.", hodo_text::printable(name)));
        self.push(format!(" {error}\n"));
    }
}
