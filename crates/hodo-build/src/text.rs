//! Words and figures for people.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use hodo_text::{printable, push_printable_lines, shell_word, wrapped};

const LABEL_WIDTH: usize = 10;
const WIDEST_PROSE: usize = 120;

/// Tells the user how it goes. Stdout is kept for the result.
pub fn say(text: impl fmt::Display) {
    let mut harmless = String::new();
    push_printable_lines(&format!("{text}\n"), &mut harmless);
    _ = io::stderr().write_all(harmless.as_bytes());
}

/// Labelled values, one below the other.
#[derive(Default)]
pub struct Fields(Vec<(&'static str, String)>);

impl Fields {
    pub fn add(&mut self, label: &'static str, value: impl fmt::Display) {
        self.0.push((label, printable(&value.to_string()).into()));
    }

    /// Only the first value gets the label.
    pub fn add_all(&mut self, mut label: &'static str, values: impl IntoIterator<Item = impl fmt::Display>) {
        values.into_iter().for_each(|value| self.add(std::mem::take(&mut label), value));
    }

    /// Breaks the text at blanks to fit a terminal. In a pipe it stays on one line, for grep.
    pub fn add_prose(&mut self, label: &'static str, text: &str) {
        let columns = rustix::termios::tcgetwinsize(io::stdout()).map_or(0, |size| usize::from(size.ws_col));
        let room = if columns == 0 { usize::MAX } else { columns.clamp(40, WIDEST_PROSE) - LABEL_WIDTH - 3 };
        let lines = wrapped(text.split(' ').filter(|word| !word.is_empty()), room);
        self.add_all(label, lines.iter().filter(|line| !line.is_empty()));
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|(label, value)| writeln!(out, "  {label:LABEL_WIDTH$} {value}"))
    }
}

pub fn shell_path(path: &Path) -> String {
    shell_word(&path.to_string_lossy()).into()
}

/// The pattern with which ctest matches just this text.
pub fn regex_literal(text: &str) -> String {
    text.chars().flat_map(|next| r"\^$.[]|()?*+".contains(next).then_some('\\').into_iter().chain([next])).collect()
}

pub fn size(bytes: u64) -> String {
    let mebibytes = bytes as f64 / f64::from(1 << 20);
    if mebibytes < 1000.0 { format!("{mebibytes:.0} MiB") } else { format!("{:.1} GiB", mebibytes / 1024.0) }
}

pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        ..60 => format!("{seconds:.1} s"),
        whole @ ..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole % 3600 / 60),
    }
}
