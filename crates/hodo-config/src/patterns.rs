//! Lists of region names and of `match(...)`, `startswith(...)` and `regex(...)`.

use hodo_query::recording::Pattern;
use hodo_text::did_you_mean;

use crate::cursor::{Cursor, split_list};

const FUNCTIONS: [&str; 3] = ["match", "startswith", "regex"];

pub(crate) fn parse(text: &str) -> Result<Vec<Pattern>, String> {
    let (mut cursor, mut patterns) = (Cursor::new(text), Vec::new());
    while cursor.peek().is_some() {
        // A name keeps the blanks inside it, whose quotes the config string has used up.
        let word = cursor.phrase(",()")?;
        if cursor.eat('(') {
            let arguments = cursor.enclosed().ok_or_else(|| format!("in {word}(): missing ')'"))?;
            for argument in split_list(arguments, ",") {
                patterns.push(match word.as_str() {
                    "match" => Pattern::Name(argument),
                    "startswith" => Pattern::Prefix(argument),
                    "regex" => {
                        Pattern::regex(&argument).map_err(|problem| format!("in regex({argument}): {problem}"))?
                    }
                    _ => return Err(format!("unknown pattern {word}(){}", did_you_mean(&word, FUNCTIONS))),
                });
            }
        } else if !word.is_empty() {
            patterns.push(Pattern::Name(word));
        }
        if !cursor.eat(',') && cursor.peek().is_some() {
            return Err(cursor.blame("expected ','"));
        }
    }
    Ok(patterns)
}
