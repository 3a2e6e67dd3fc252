//! Users' text in a terminal: made harmless, measured, wrapped and shortened.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Whether a terminal would obey the character instead of showing it.
pub fn is_command(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn is_plain_ascii(text: &str) -> bool {
    text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte))
}

/// Spells out control characters (`\n`, `\u{1b}`), so that text stays on its line and cannot command a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if is_plain_ascii(text) || !text.contains(is_command) {
        return Cow::Borrowed(text);
    }
    let mut spelled = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if is_command(character) {
            spelled.extend(character.escape_default());
        } else {
            spelled.push(character);
        }
    }
    Cow::Owned(spelled)
}

/// Like [`printable`], but keeps line breaks and tabs.
pub fn push_printable_lines(text: &str, out: &mut String) {
    if is_plain_ascii(text) {
        return out.push_str(text);
    }
    for piece in text.split_inclusive(['\n', '\t']) {
        let (body, end) = piece.split_at(piece.trim_end_matches(['\n', '\t']).len());
        out.extend([&printable(body), end]);
    }
}

/// The terminal cells that printable text takes.
pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

/// At least one line, each within `room` if it can be. Words stay whole, so that names can be copied.
pub fn wrapped<'a>(words: impl IntoIterator<Item = &'a str>, room: usize) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for word in words {
        if line.is_empty() {
            line.push_str(word);
        } else if width(&line) + 1 + width(word) <= room {
            line.extend([" ", word]);
        } else {
            lines.push(std::mem::replace(&mut line, word.into()));
        }
    }
    lines.push(line);
    lines
}

/// Replaces the middle of text wider than `limit` by `~~`.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if width(text) <= limit {
        return Cow::Borrowed(text);
    }
    if limit < 4 {
        return Cow::Borrowed(&text[..bytes_within(text.chars(), limit)]);
    }
    let side = limit / 2 - 1;
    let head = &text[..bytes_within(text.chars(), side)];
    let tail = &text[text.len() - bytes_within(text.chars().rev(), side)..];
    Cow::Owned(format!("{head}~~{tail}"))
}

fn bytes_within(characters: impl Iterator<Item = char>, cells: usize) -> usize {
    let mut used = 0;
    let fitting = characters.take_while(|character| {
        used += character.width().unwrap_or(0);
        used <= cells
    });
    fitting.map(char::len_utf8).sum()
}
