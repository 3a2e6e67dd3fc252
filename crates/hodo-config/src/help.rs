//! Help on recipes, options and services.

use crate::{Catalog, services};

/// The text for `cali-query --help=TOPIC`: `configs`, `services`, or the name of one.
pub fn explain(topic: &str) -> Option<String> {
    let catalog = Catalog::default();
    match topic {
        "configs" => {
            let rows = catalog.names().into_iter().map(|name| (name, catalog.description(name).unwrap_or_default()));
            Some(format!("Recipes for CALI_CONFIG; --help=NAME lists the options of one:{}", columns(rows, " ")))
        }
        "services" => {
            let mut rows: Vec<_> = services::ALL.iter().map(|service| (&*service.name, describe(service))).collect();
            rows.sort();
            Some(format!(
                "Services for CALI_SERVICES_ENABLE; --help=NAME lists the variables of one:{}",
                columns(rows, " ")
            ))
        }
        _ => catalog.documentation(topic).or_else(|| {
            let service = services::find(topic)?;
            let variables = service.variables.iter().map(|(name, text)| (name.as_str(), text.clone()));
            Some(format!("{topic}\n {}{}", describe(service), columns(variables, "   ")))
        }),
    }
}

fn describe(service: &services::Service) -> String {
    with_need(&service.description, service.needs.as_deref())
}

fn with_need(description: &str, need: Option<&str>) -> String {
    need.map_or(description.into(), |need| format!("{description} (not available yet: it needs {need})").trim().into())
}

fn need(names: &[String]) -> Option<&'static str> {
    services::missing(names, "").unwrap_or(Some("an unknown service"))
}

fn columns<'a>(rows: impl IntoIterator<Item = (&'a str, String)>, indent: &str) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    rows.iter().map(|(name, text)| format!("\n{indent}{name:width$} {text}")).collect()
}

impl Catalog {
    /// One line on a recipe.
    pub fn description(&self, name: &str) -> Option<String> {
        self.recipe(name).map(|recipe| with_need(&recipe.description, need(&recipe.services)))
    }

    /// A recipe's name, description and options.
    pub fn documentation(&self, name: &str) -> Option<String> {
        let options = self.options_of(self.recipe(name)?);
        let mut rows: Vec<_> = options
            .map(|it| (&*it.name, with_need(&it.description, need(&it.services).or(it.needs.as_deref()))))
            .collect();
        rows.sort();
        let heading = if rows.is_empty() { "" } else { "\n  Options:" };
        Some(format!("{name}\n {}{heading}{}", self.description(name)?, columns(rows, "   ")))
    }
}
