//! A regular expression, and whether it names functions or sweeps them in.

use std::fmt;
use std::str::FromStr;

use regex_lite::Regex;

/// See the module.
#[derive(Clone, Debug)]
pub struct Pattern {
    whole: Regex,
    /// The alternatives that spell out something, if others do not.
    naming: Option<Regex>,
    /// The runs of plain letters, digits, underscores and colons.
    words: Vec<String>,
    is_broad: bool,
}

/// One side of a `|` that is outside all brackets.
#[derive(Default)]
struct Alternative {
    text: String,
    words: Vec<String>,
}

fn is_plain(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == ':'
}

/// The length of the piece at the start of a valid expression: an escape, a class, a count, flags or one character.
fn piece_length(text: &str) -> usize {
    let through = |ends: &[char]| text.find(ends).map_or(text.len(), |end| end + 1);
    let mut letters = text.chars();
    match (letters.next(), letters.next()) {
        (Some('\\'), Some(escaped)) => 1 + escaped.len_utf8(),
        (Some('('), Some('?')) => through(&[':', ')', '>']),
        (Some('{'), _) => through(&['}']),
        (Some('['), _) => {
            let first = if text.starts_with("[^") { 2 } else { 1 };
            let mut end = first;
            while let Some(letter) = text[end..].chars().next().filter(|&letter| letter != ']' || end == first) {
                end += match letter {
                    '\\' => piece_length(&text[end..]),
                    '[' if text[end..].starts_with("[:") => text[end..].find(":]").map_or(1, |close| close + 2),
                    _ => letter.len_utf8(),
                };
            }
            text.len().min(end + 1)
        }
        (first, _) => first.map_or(0, char::len_utf8),
    }
}

fn alternatives(mut text: &str) -> Vec<Alternative> {
    let (mut found, mut current, mut flags, mut depth) = (Vec::new(), Alternative::default(), String::new(), 0);
    while !text.is_empty() {
        let word = text.find(|letter| !is_plain(letter)).unwrap_or(text.len());
        let piece;
        (piece, text) = text.split_at(if word > 0 { word } else { piece_length(text) });
        if piece == "|" && depth == 0 {
            found.push(std::mem::replace(&mut current, Alternative { text: flags.clone(), words: Vec::new() }));
            continue;
        }
        current.text += piece;
        match (piece.starts_with('('), piece.ends_with(')')) {
            (true, true) if depth == 0 => flags += piece,
            (true, false) => depth += 1,
            (false, true) if piece == ")" => depth -= 1,
            _ => {}
        }
        let name = piece.trim_matches(':');
        current.words.extend((word > 0 && !name.is_empty()).then(|| name.into()));
    }
    found.push(current);
    found
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.is_empty() || text.contains('\n') {
            return Err("a pattern is one line that is not empty; `.` matches everything".into());
        }
        let compile = |text: &str| Regex::new(text).map_err(|error| error.to_string());
        let whole = compile(text)?;
        let (broad, naming): (Vec<_>, Vec<_>) = alternatives(text).into_iter().partition(|it| it.words.is_empty());
        let texts: Vec<_> = naming.iter().map(|it| it.text.as_str()).collect();
        Ok(Self {
            whole,
            naming: (!broad.is_empty() && !naming.is_empty()).then(|| compile(&texts.join("|"))).transpose()?,
            is_broad: !broad.is_empty(),
            words: naming.into_iter().flat_map(|it| it.words).collect(),
        })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.whole.as_str())
    }
}

impl Pattern {
    /// Whether it matches a part of the name.
    pub fn matches(&self, name: &str) -> bool {
        self.whole.is_match(name)
    }

    /// Whether an alternative that spells out something matches.
    pub(crate) fn names(&self, name: &str) -> bool {
        !self.words.is_empty() && self.naming.as_ref().unwrap_or(&self.whole).is_match(name)
    }

    /// Whether an alternative that spells out nothing matches, given that no other does.
    pub(crate) fn sweeps(&self, name: &str) -> bool {
        self.is_broad && self.matches(name)
    }

    /// Whether a word of it is the whole name, or the name's start up to a `::` or `<`.
    pub(crate) fn spells_out(&self, name: &str) -> bool {
        let mut rests = self.words.iter().filter_map(|word| name.trim_start_matches('<').strip_prefix(word.as_str()));
        rests.any(|rest| rest.is_empty() || rest.starts_with([':', '<']))
    }

    /// A quick test, before demangling, of whether it may spell out this symbol's name.
    pub(crate) fn may_spell_out(&self, symbol: &str) -> bool {
        self.words.iter().any(|word| symbol.contains(word.rsplit(':').next().unwrap_or(word)))
    }

    pub(crate) fn words(&self) -> &[String] {
        &self.words
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    fn pattern(text: &str) -> Pattern {
        text.parse().unwrap()
    }

    #[test]
    fn a_pattern_names_what_it_spells_a_part_of() {
        for text in ["solve|halo", "^solve$", "^(halo|solve)$", "so.*", "(?i)x|SOLVE", "solve|.", "[a-z]olve", "é|s"] {
            assert!(pattern(text).names("solve"), "{text}");
        }
        for text in [".", ".*", r"^\w+$", "^[a-z]{2,9}", "[[:alpha:]]+", "(?i).", "(?P<x>.)", "halo|.*", r"[^]\]x]"] {
            assert!(!pattern(text).names("solve") && pattern(text).sweeps("solve"), "{text}");
        }
    }

    #[test]
    fn spelling_out_starts_at_the_start_and_ends_at_a_boundary() {
        assert!(pattern("^(sin|cos)$").spells_out("cos") && pattern("std::sort").spells_out("std::sort<int*>"));
        assert!(!pattern("cos").spells_out("cosh") && !pattern("get").spells_out("std::istream::get"));
    }

    #[test]
    fn bad_patterns_are_refused() {
        for text in ["", "(", "a\nb", "*a", "[a"] {
            assert!(text.parse::<Pattern>().is_err(), "{text}");
        }
    }
}
