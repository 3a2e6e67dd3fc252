//! The values of a channel's variables, as switches, numbers, queries and patterns.

use std::str::FromStr;

use hodo_query::QuerySpec;
use hodo_query::recording::Pattern;

use crate::{Settings, patterns, truth};

/// The message for a variable or an option whose value is not what is `wanted`.
pub fn invalid(name: &str, value: &str, wanted: &str) -> String {
    format!("Invalid value \"{value}\" for {name}: it takes {wanted}")
}

/// Reads variables, and notes what is wrong with them.
pub(crate) struct Reader<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) services: Vec<String>,
    pub(crate) problems: Vec<String>,
}

impl Reader<'_> {
    pub(crate) fn has(&self, service: &str) -> bool {
        self.services.iter().any(|name| name == service)
    }

    pub(crate) fn read<T>(&mut self, name: &str, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let text = self.settings.get(name)?;
        let value = parse(text);
        if value.is_none() {
            self.problems.push(invalid(name, text, wanted));
        }
        value
    }

    pub(crate) fn switch(&mut self, name: &str, default: bool) -> bool {
        self.read(name, "true or false", truth).unwrap_or(default)
    }

    /// `CALI_SERVICE_NAME`, which is off unless the service is on.
    pub(crate) fn switch_of(&mut self, service: &str, name: &str, default: bool) -> bool {
        self.has(service) && self.switch(&format!("CALI_{}_{name}", service.to_uppercase()), default)
    }

    pub(crate) fn number(&mut self, name: &str) -> Option<f64> {
        self.read(name, "a number", |text| f64::from_str(text).ok().filter(|number| number.is_finite()))
    }

    pub(crate) fn query(&mut self, name: &str) -> Option<QuerySpec> {
        let parsed = QuerySpec::parse(self.settings.get(name).unwrap_or_default());
        parsed.map_err(|error| self.problems.push(format!("{name}: config parse error: {error}"))).ok()
    }

    pub(crate) fn patterns(&mut self, name: &str) -> Vec<Pattern> {
        let parsed = patterns::parse(self.settings.get(name).unwrap_or_default());
        parsed.map_err(|error| self.problems.push(format!("{name}: filter parse error: {error}"))).unwrap_or_default()
    }
}
