//! Which rows a user asked for.

use hodo_counters::Event;
use regex_lite::Regex;

#[derive(Default)]
pub struct Filter {
    /// Empty for all.
    pub components: Vec<&'static str>,
    /// In lower case. A row needs all of them.
    pub words: Vec<String>,
    pub pattern: Option<Regex>,
    pub available_only: bool,
}

impl Filter {
    pub fn is_search(&self) -> bool {
        !self.words.is_empty() || self.pattern.is_some()
    }

    pub fn has_component(&self, name: &str) -> bool {
        self.components.is_empty() || self.components.contains(&name)
    }

    /// Words may be in the name or the description; the pattern must be in the name.
    pub fn has_text(&self, name: &str, description: &str) -> bool {
        let text = format!("{name}\n{description}").to_lowercase();
        self.words.iter().all(|word| text.contains(word)) && self.pattern.iter().all(|pattern| pattern.is_match(name))
    }

    pub fn has_event(&self, event: &Event) -> bool {
        self.has_component(event.component) && self.has_text(&event.name, &event.description)
    }

    pub fn has_state(&self, is_available: bool) -> bool {
        is_available || !self.available_only
    }
}
