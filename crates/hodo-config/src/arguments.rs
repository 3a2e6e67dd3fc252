//! The options of a config string: `name`, `name=value` and `name(text)`.

use hodo_text::did_you_mean;

use crate::cursor::Cursor;
use crate::spec::Recipe;
use crate::{Catalog, Pairs};

pub(crate) const SEPARATORS: &str = ",=()";
/// Every recipe takes it, any number of times.
pub(crate) const METADATA: &str = "metadata";

/// What follows the name `key`; empty if nothing does.
pub(crate) fn value(cursor: &mut Cursor<'_>, key: &str) -> Result<String, String> {
    let enclosed = |cursor: &mut Cursor<'_>| {
        let start = *cursor;
        let text = cursor.eat('(').then(|| cursor.enclosed().map(String::from));
        text.map(|text| text.ok_or_else(|| start.blame(&format!("Missing ')' after \"{key}\"(")))).transpose()
    };
    if !cursor.eat('=') {
        return Ok(enclosed(cursor)?.unwrap_or_default());
    }
    let word = cursor.word(SEPARATORS)?;
    if word.is_empty() {
        return Err(cursor.blame(&format!("Expected value after \"{key}=\"")));
    }
    // A pattern such as `startswith(a)` needs no quotes.
    Ok(enclosed(cursor)?.map_or(word.clone(), |text| format!("{word}({text})")))
}

pub(crate) fn or_true(value: String) -> String {
    if value.is_empty() { "true".into() } else { value }
}

/// Reads a recipe's options up to the first thing that is none.
pub(crate) fn list(cursor: &mut Cursor<'_>, catalog: &Catalog, recipe: &Recipe) -> Result<Pairs, String> {
    let names = catalog.options_of(recipe).map(|option| option.name.as_str()).chain([METADATA]);
    let mut arguments = Pairs::new();
    loop {
        let (start, key) = (*cursor, cursor.word(SEPARATORS)?);
        if names.clone().any(|name| name == key) {
            let value = or_true(value(cursor, &key)?);
            arguments.push((key, value));
        } else if !key.is_empty() {
            let advice = match catalog.all_options().any(|option| option.name == key) {
                true => format!("; it does not apply to {}", recipe.name()),
                false => did_you_mean(&key, names),
            };
            return Err(start.blame(&format!("Unknown option: {key}")) + &advice);
        }
        if !cursor.eat(',') {
            return Ok(arguments);
        }
    }
}
