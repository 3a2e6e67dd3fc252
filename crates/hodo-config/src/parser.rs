//! Config strings: recipes with their options, bare options, `load(...)` and `metadata(...)`.

use std::collections::HashMap;

use hodo_text::did_you_mean;

use crate::arguments::{self, METADATA, SEPARATORS, or_true};
use crate::cursor::{Cursor, split_list};
use crate::{Catalog, Pairs, Plan, lookup};

const LOAD: &str = "load";

/// What a ConfigManager remembers between config strings.
#[derive(Clone, Default)]
pub struct Parser {
    /// The recipes and options that it knows.
    pub catalog: Catalog,
    defaults: Pairs,
    recipe_defaults: HashMap<String, Pairs>,
}

/// What a config string asks for.
#[derive(Debug, Default)]
pub struct Parsed {
    /// One for each recipe.
    pub plans: Vec<Plan>,
    /// The items that are neither recipes nor options. A program may take them as its own.
    pub unknown: Pairs,
    /// The error for the first of those, if the program does not.
    pub complaint: Option<String>,
}

impl Parser {
    /// Gives an option a value in the recipes that are parsed later, or in one of them. The first value stands.
    pub fn set_default(&mut self, recipe: Option<&str>, option: &str, value: &str) {
        let defaults = match recipe {
            Some(recipe) => self.recipe_defaults.entry(recipe.into()).or_default(),
            None => &mut self.defaults,
        };
        defaults.push((option.into(), value.into()));
    }

    /// Parses a config string. Its bare options, and the files that it loads, stay for later ones.
    pub fn parse(&mut self, text: &str) -> Result<Parsed, String> {
        let (mut cursor, mut parsed, mut recipes) = (Cursor::new(text), Parsed::default(), Vec::new());
        loop {
            let (start, key) = (cursor, cursor.word(SEPARATORS)?);
            if key == LOAD {
                self.load(&mut cursor)?;
            } else if let Some(recipe) = self.catalog.recipe(&key) {
                let mut given = Pairs::new();
                if cursor.eat('(') {
                    given = arguments::list(&mut cursor, &self.catalog, recipe)?;
                    cursor.eat(')').then_some(()).ok_or_else(|| cursor.blame("Expected ')'"))?;
                }
                recipes.push((recipe.clone(), given));
            } else if key == METADATA || self.catalog.all_options().any(|option| option.name == key) {
                let value = or_true(arguments::value(&mut cursor, &key)?);
                self.defaults.push((key, value));
            } else if !key.is_empty() {
                let value = arguments::value(&mut cursor, &key)?;
                parsed.complaint.get_or_insert_with(|| self.complain(start, &key));
                parsed.unknown.push((key, value));
            }
            if !cursor.eat(',') {
                break;
            }
        }
        if let Some(extra) = cursor.peek() {
            return Err(cursor.blame(&format!("Unexpected '{extra}'")));
        }
        for (recipe, mut given) in recipes {
            let own = recipe.names.iter().filter_map(|name| self.recipe_defaults.get(name)).flatten();
            for pair in own.chain(&self.defaults).chain(&recipe.defaults) {
                if pair.0 == METADATA || lookup(&given, &pair.0).is_none() {
                    given.push(pair.clone());
                }
            }
            parsed.plans.push(Plan::expand(&self.catalog, &recipe, &given)?);
        }
        Ok(parsed)
    }

    fn complain(&self, place: Cursor<'_>, key: &str) -> String {
        let options = self.catalog.all_options().map(|option| option.name.as_str());
        let known = self.catalog.names().into_iter().chain(options).chain([LOAD, METADATA]);
        place.blame(&format!("Unknown config or parameter: {key}")) + &did_you_mean(key, known)
    }

    fn load(&mut self, cursor: &mut Cursor<'_>) -> Result<(), String> {
        let start = *cursor;
        if !cursor.eat('(') {
            return Err(start.blame("Expected '(' after \"load\""));
        }
        let files = split_list(cursor.enclosed().ok_or_else(|| start.blame("Missing ')' after \"load(\""))?, ",");
        if files.is_empty() {
            return Err(start.blame("Expected filename for \"load\""));
        }
        files.iter().try_for_each(|file| self.catalog.load(file))
    }
}
