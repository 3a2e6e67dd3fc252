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
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let is_blank = |character: char| character.is_whitespace() || matches!(character, '\u{feff}' | '\u{1a}');
    let contents = lines.map(move |line| line.split('#').next().unwrap_or_default().trim_matches(is_blank));
    (1..).zip(contents).filter(|(_, line)| !line.is_empty())
}

/// A user's line, fit for a message.
pub fn quoted(line: &str) -> String {
    format!("`{}`", hodo_text::shorten(&hodo_text::printable(line), 100))
}
