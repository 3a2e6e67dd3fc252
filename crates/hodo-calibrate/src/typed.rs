//! Reads the small files that people type.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const LARGEST: u64 = 16 << 20;

/// The file's text.
pub fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST {
        return Err(io::Error::other("it is larger than 16 MiB"));
    }
    if bytes.contains(&0) {
        return Err(io::Error::other("it is binary or UTF-16; save it as UTF-8"));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The lines that hold more than a comment, with their numbers.
pub fn lines<'a>(text: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    let is_blank = |character: char| character.is_whitespace() || matches!(character, '\u{feff}' | '\u{1a}');
    let content = move |(number, line): (usize, &'a str)| {
        (number, line.split('#').next().unwrap_or_default().trim_matches(is_blank))
    };
    hodo_text::numbered_lines(text).map(content).filter(|(_, line)| !line.is_empty())
}

/// A user's line, fit for a message.
pub fn quoted(line: &str) -> String {
    format!("`{}`", hodo_text::shorten(&hodo_text::printable(line), 100))
}
