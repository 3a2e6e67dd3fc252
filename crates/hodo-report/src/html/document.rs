//! Joins the page's code and data into one file.
//!
//! Users' text is only ever inside JSON, where it can neither end its element nor begin another. Should that fail, the
//! policy still lets nothing run but the page's own script, and nothing be fetched.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use hodo_text::printable;
use serde_json::Value;
use sha2::{Digest, Sha256};

const STYLES: [&str; 4] = [
    include_str!("page/base.css"),
    include_str!("page/summary.css"),
    include_str!("page/table.css"),
    include_str!("page/charts.css"),
];

/// They become one module, so each comes after those that it imports, and no two declare the same name.
const SCRIPTS: [&str; 13] = [
    include_str!("page/units.js"),
    include_str!("page/dom.js"),
    include_str!("page/colours.js"),
    include_str!("page/table.js"),
    include_str!("page/frames.js"),
    include_str!("page/flame.js"),
    include_str!("page/tracks.js"),
    include_str!("page/lanes.js"),
    include_str!("page/timeline.js"),
    include_str!("page/matrix.js"),
    include_str!("page/ranks.js"),
    include_str!("page/summary.js"),
    include_str!("page/main.js"),
];

const LONGEST_NAME: usize = 300;
const LONGEST_TEXT: usize = 4000;

/// Takes bytes out of the middle of a text that has more than `most`.
fn cut(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(most * 2 / 3), text.ceil_char_boundary(text.len() - most / 3));
    format!("{}…{}", &text[..head], &text[tail..])
}

/// For names, of which a page has thousands.
pub fn short(name: &str) -> String {
    cut(&printable(name), LONGEST_NAME)
}

/// Spells out what would reorder or hide the text around it.
fn tame(value: &mut Value) {
    match value {
        Value::String(text) => *text = cut(&printable(text), LONGEST_TEXT),
        Value::Array(items) => items.iter_mut().for_each(tame),
        Value::Object(fields) => fields.values_mut().for_each(tame),
        _ => {}
    }
}

/// Without the imports, and with the line ends that a browser would hash.
fn joined(files: &[&str]) -> String {
    let lines = files.iter().flat_map(|file| file.lines()).filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// `spans` are the timeline's rows, which are too many numbers for a [`Value`].
pub fn write(mut report: Value, spans: &[Vec<i64>], out: &mut dyn Write) -> io::Result<()> {
    tame(&mut report);
    let (style, script) = (joined(&STYLES), joined(&SCRIPTS));
    let [style_hash, script_hash] = [&style, &script].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let (report, spans) = (report.to_string().replace('<', "\\u003c"), serde_json::to_string(spans)?);
    write!(
        out,
        include_str!("page/shell.html"),
        style_hash = style_hash,
        script_hash = script_hash,
        style = style,
        report = report,
        spans = spans,
        script = script,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_keep_both_ends_and_whole_characters() {
        assert_eq!([cut("abcdef", 6), cut("abcdefg", 6), cut("aééééé", 6)], ["abcdef", "abcd…fg", "aé…é"]);
    }
}
