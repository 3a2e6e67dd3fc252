//! The values of variables, wherever they came from, and what must be said about them.

use std::collections::BTreeMap;

use anyhow::Context;

use super::variables::{self, PREFIX};

pub struct Setting {
    pub value: String,
    /// What the user typed to set it.
    pub origin: String,
}

/// By name, without the prefix.
#[derive(Default)]
pub struct Settings(pub BTreeMap<String, Setting>);

pub fn parse_switch(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "on" | "true" | "yes" | "t" | "y" => Some(true),
        "0" | "off" | "false" | "no" | "f" | "n" => Some(false),
        _ => None,
    }
}

impl Setting {
    pub fn switch(&self) -> anyhow::Result<bool> {
        parse_switch(&self.value).with_context(|| format!("{} takes on or off, not {:?}", self.origin, self.value))
    }

    pub fn number(&self) -> anyhow::Result<f64> {
        let number = self.value.parse().ok().filter(|number: &f64| number.is_finite());
        number.with_context(|| format!("{} takes a number, not {:?}", self.origin, self.value))
    }

    /// The items of a list.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.value.split(|it: char| it.is_whitespace() || ",;".contains(it)).filter(|it| !it.is_empty())
    }

    /// Whether it asks for nothing.
    pub fn is_off(&self) -> bool {
        let is_zero = self.number().is_ok_and(|number| number == 0.0);
        is_zero || parse_switch(&self.value) == Some(false) || self.value.eq_ignore_ascii_case("none")
    }
}

impl Settings {
    pub fn from_environment() -> Self {
        let mut settings = Self::default();
        for (name, value) in std::env::vars_os() {
            settings.set_if_prefixed(&name.to_string_lossy(), &value.to_string_lossy());
        }
        settings
    }

    pub fn set_if_prefixed(&mut self, name: &str, value: &str) {
        name.strip_prefix(PREFIX).inspect(|short| self.set(short, value, name));
    }

    /// An empty value sets nothing.
    pub fn set(&mut self, name: &str, value: &str, origin: &str) {
        let setting = Setting { value: value.trim().into(), origin: origin.into() };
        let synonym = variables::synonym_of(name);
        // A timer's own rate or delay overrules the general one if it is positive.
        let defers = synonym.is_some() && name.starts_with("SAMPLING_") && setting.number().is_ok_and(|it| it <= 0.0);
        let is_overruled = synonym.is_none()
            && name.starts_with("SAMPLING_")
            && self.get(name).is_some_and(|it| it.origin.contains("TIME_"));
        if !setting.value.is_empty() && !defers && !is_overruled {
            self.0.insert(synonym.unwrap_or(name).into(), setting);
        }
    }

    /// Those of `stronger` replace these.
    pub fn under(mut self, stronger: Self) -> Self {
        self.0.extend(stronger.0);
        self
    }

    pub fn get(&self, name: &str) -> Option<&Setting> {
        self.0.get(name)
    }

    pub fn switch(&self, name: &str) -> anyhow::Result<Option<bool>> {
        self.get(name).map(Setting::switch).transpose()
    }

    pub fn is_on(&self, name: &str) -> anyhow::Result<bool> {
        Ok(self.switch(name)? == Some(true))
    }
}

/// What has no equivalent: each reason, with the names that it applies to.
#[derive(Default)]
pub struct Notes(Vec<(String, Vec<String>)>);

impl Notes {
    pub fn add(&mut self, name: &str, reason: &str) {
        match self.0.iter_mut().find(|(known, _)| known == reason) {
            Some((_, names)) if names.iter().any(|known| known == name) => {}
            Some((_, names)) => names.push(name.into()),
            None => self.0.push((reason.into(), vec![name.into()])),
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(reason, names)| format!("no equivalent of {}: {reason}", names.join(", ")))
    }
}
