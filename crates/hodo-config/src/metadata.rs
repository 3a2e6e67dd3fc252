//! `metadata(name=value, ...)` and `metadata(file=FILE, keys=...)`.

use hodo_text::did_you_mean;

use crate::cursor::{Cursor, split_list};
use crate::json::{self, Json};
use crate::{Pairs, lookup};

/// Adds what `arguments` names to `metadata`. What cannot be had is told in `notices`: it should not cost the run.
pub(crate) fn collect(arguments: &str, metadata: &mut Pairs, notices: &mut Vec<String>) -> Result<(), String> {
    let (mut cursor, mut pairs) = (Cursor::new(arguments), Pairs::new());
    while cursor.peek().is_some() {
        let key = cursor.word(",=")?;
        if key.is_empty() || !cursor.eat('=') {
            return Err(format!("Expected name=value in metadata({arguments})"));
        }
        pairs.push((key, cursor.word(",")?));
        cursor.eat(',');
    }
    let Some(path) = lookup(&pairs, "file") else {
        metadata.extend(pairs);
        return Ok(());
    };
    let file = match json::read(path) {
        Ok(file @ Json::Object(_)) => file,
        other => {
            notices.push(format!("metadata: {}", other.err().unwrap_or(format!("{path} does not hold a JSON object"))));
            return Ok(());
        }
    };
    let mut all = Pairs::new();
    file.members().iter().for_each(|(key, value)| flatten(key, value, &mut all));
    let Some(keys) = lookup(&pairs, "keys") else {
        metadata.extend(all);
        return Ok(());
    };
    for key in split_list(keys, ",") {
        let is_wanted =
            |name: &str| name.strip_prefix(&key).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let known = metadata.len();
        metadata.extend(all.iter().filter(|(name, _)| is_wanted(name)).cloned());
        if metadata.len() == known {
            let advice = did_you_mean(&key, all.iter().map(|(name, _)| name.as_str()));
            notices.push(format!("metadata: {path} has no key {key}{advice}"));
        }
    }
    Ok(())
}

fn flatten(name: &str, value: &Json, pairs: &mut Pairs) {
    match value {
        Json::Object(members) => {
            members.iter().for_each(|(key, value)| flatten(&format!("{name}.{key}"), value, pairs))
        }
        _ => pairs.push((name.into(), value.text())),
    }
}
