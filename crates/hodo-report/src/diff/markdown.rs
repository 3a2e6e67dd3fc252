//! A comparison for a pull request or a job's summary.

use std::io::{self, Write};

use hodo_text::printable;

use super::tables::{HEADINGS, tables};
use super::{Diff, words};

/// Writes it. `all` adds the rows that are the same.
pub fn write(diff: &Diff, all: bool, out: &mut dyn Write) -> io::Result<()> {
    words::conclusions(diff).iter().try_for_each(|sentence| writeln!(out, "{}\n", escaped(sentence)))?;
    for (name, side) in ["A", "B"].into_iter().zip(&diff.sides) {
        writeln!(out, "- **{name}:** {}", escaped(&words::side(side).join(" · ")))?;
    }
    for table in tables(diff, all) {
        writeln!(out, "\n| {} | {} |", escaped(&table.title), HEADINGS.join(" | "))?;
        writeln!(out, "|---|---{}|", "|--:".repeat(HEADINGS.len() - 1))?;
        for line in table.lines {
            let note = if line.note.is_empty() { line.note } else { format!(" *{}*", line.note) };
            writeln!(out, "| {}{note} | {} |", escaped(&line.name), line.cells.map(|cell| escaped(&cell)).join(" | "))?;
        }
        if table.hidden > 0 {
            writeln!(out, "\n{} more changed.", table.hidden)?;
        }
    }
    words::warnings(diff).iter().try_for_each(|text| writeln!(out, "\n> **Warning:** {}", escaped(text)))?;
    writeln!(out, "\n{}", words::method(diff))
}

/// Text inside a line that makes no markup, no link and no mention.
fn escaped(text: &str) -> String {
    let (text, mut plain) = (printable(text), String::new());
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        match character {
            '<' => plain.push_str("&lt;"),
            '>' => plain.push_str("&gt;"),
            '&' => plain.push_str("&amp;"),
            // Forges look for these after they have undone escapes; a word joiner shows as nothing.
            '@' | '#' => plain.extend([character.encode_utf8(&mut [0; 4]), "&#8288;"]),
            '_' if before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric) => {
                plain.push('_')
            }
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => plain.extend(['\\', character]),
            ':' if after.starts_with("//") => plain.push_str(":&#8288;"),
            '.' if before.ends_with("www") => plain.push_str("&#8288;."),
            _ => plain.push(character),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_make_no_markup() {
        let cases = [
            ("MPI_Send std::sort", "MPI_Send std::sort"),
            ("<img src=x> &lt;", "&lt;img src=x&gt; &amp;lt;"),
            (r"a\|b __c__ ![d](e) `f`", r"a\\\|b \_\_c\_\_ !\[d\](e) \`f\`"),
            ("@me #1 http://www.a", "@&#8288;me #&#8288;1 http:&#8288;//www&#8288;.a"),
            ("\n\x1b", r"\\n\\u{1b}"),
        ];
        cases.into_iter().for_each(|(name, expected)| assert_eq!(super::escaped(name), expected));
    }
}
