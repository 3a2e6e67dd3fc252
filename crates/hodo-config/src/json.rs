//! JSON as Caliper's users write it: with trailing commas, line breaks inside strings, and words without quotes.
//!
//! No JSON library takes all three, and specs in real programs rely on them.

use crate::cursor::Cursor;

const MOST_DEPTH: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Json {
    /// Numbers and truth values too.
    Text(String),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
}

impl Json {
    /// Several values in a row form a list.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let mut cursor = Cursor::new(text);
        let mut values = vec![value(&mut cursor, 0)?];
        while cursor.eat(',') && cursor.peek().is_some() {
            values.push(value(&mut cursor, 0)?);
        }
        match cursor.peek() {
            Some(extra) => Err(cursor.blame(&format!("unexpected {extra:?} after the end"))),
            None if values.len() == 1 => Ok(values.remove(0)),
            None => Ok(Self::List(values)),
        }
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.members().iter().rfind(|(known, _)| known == key).map(|(_, value)| value)
    }

    pub(crate) fn members(&self) -> &[(String, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    /// A list's items; anything else is a list of one.
    pub(crate) fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    pub(crate) fn text(&self) -> String {
        let join = |parts: Vec<String>| parts.join(",");
        match self {
            Self::Text(text) => text.clone(),
            Self::List(items) => format!("[{}]", join(items.iter().map(Self::text).collect())),
            Self::Object(members) => {
                format!("{{{}}}", join(members.iter().map(|(key, value)| format!("{key}:{}", value.text())).collect()))
            }
        }
    }

    /// The text under `key`; empty if there is none.
    pub(crate) fn text_at(&self, key: &str) -> String {
        self.get(key).map(Self::text).unwrap_or_default()
    }

    pub(crate) fn texts_at(&self, key: &str) -> Vec<String> {
        self.get(key).map(|list| list.items().iter().map(Self::text).collect()).unwrap_or_default()
    }
}

fn value(cursor: &mut Cursor<'_>, depth: usize) -> Result<Json, String> {
    if depth > MOST_DEPTH {
        Err(cursor.blame("too deeply nested"))
    } else if cursor.eat('[') {
        sequence(cursor, ']', |cursor| value(cursor, depth + 1)).map(Json::List)
    } else if cursor.eat('{') {
        let member = |cursor: &mut Cursor<'_>| {
            let key = text(cursor)?;
            if !cursor.eat(':') {
                return Err(cursor.blame(&format!("expected ':' after {key:?}")));
            }
            Ok((key, value(cursor, depth + 1)?))
        };
        sequence(cursor, '}', member).map(Json::Object)
    } else {
        text(cursor).map(Json::Text)
    }
}

fn sequence<T>(
    cursor: &mut Cursor<'_>,
    close: char,
    mut item: impl FnMut(&mut Cursor<'_>) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    let mut items = Vec::new();
    while !cursor.eat(close) {
        items.push(item(cursor)?);
        if !cursor.eat(',') && cursor.peek() != Some(close) {
            return Err(cursor.blame(&format!("expected ',' or '{close}'")));
        }
    }
    Ok(items)
}

fn text(cursor: &mut Cursor<'_>) -> Result<String, String> {
    let start = *cursor;
    if !cursor.eat('"') {
        let word = cursor.word(",:[]{}")?;
        return if word.is_empty() { Err(start.blame("expected a value")) } else { Ok(word) };
    }
    let mut units = Vec::new();
    loop {
        let character = match cursor.take().ok_or_else(|| start.blame("this string has no end"))? {
            '"' => return Ok(String::from_utf16_lossy(&units)),
            '\\' => match cursor.take() {
                Some('u') => {
                    let digits: String = (0..4).filter_map(|_| cursor.take()).collect();
                    units.push(u16::from_str_radix(&digits, 16).map_err(|_| start.blame("\\u needs 4 hex digits"))?);
                    continue;
                }
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                other => other.unwrap_or('\\'),
            },
            plain => plain,
        };
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
}

/// Reads a file of JSON. The error names it.
pub(crate) fn read(path: &str) -> Result<Json, String> {
    let text = std::fs::read_to_string(path).map_err(|cause| format!("Could not open file {path}: {cause}"))?;
    Json::parse(&text).map_err(|problem| format!("parse error: {path}: {problem}"))
}
