//! Expands a recipe and its options into variables.

use hodo_text::did_you_mean;

use crate::arguments::{self, METADATA};
use crate::cursor::{Cursor, split_list};
use crate::spec::{OptionSpec, Recipe};
use crate::{Catalog, Pairs, Settings, Variables, lookup, metadata, services, truth};

/// Samples per second, where a recipe's user does not say.
const FREQUENCY: f64 = 200.0;

/// A channel in terms of variables.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The channel's name.
    pub name: String,
    /// Its variables.
    pub settings: Settings,
    /// The globals that its output gets.
    pub metadata: Pairs,
    /// A channel that runs alongside, and whose data goes into this one's output.
    pub companion: Option<Box<Plan>>,
    /// What the user should know, though the rest runs.
    pub notices: Vec<String>,
    /// Whether a recipe wrote its queries, which then name attributes that a run may well lack.
    pub from_recipe: bool,
}

struct Expansion<'a> {
    recipe: &'a Recipe,
    known: Vec<&'a OptionSpec>,
    given: &'a [(String, String)],
    enabled: Vec<&'a OptionSpec>,
}

impl Plan {
    pub(crate) fn expand(catalog: &Catalog, recipe: &Recipe, given: &[(String, String)]) -> Result<Self, String> {
        let mut plan = Self { name: recipe.name().into(), from_recipe: true, ..Self::default() };
        let mut expansion =
            Expansion { recipe, known: catalog.options_of(recipe).collect(), given, enabled: Vec::new() };
        for (name, value) in given {
            if name == METADATA {
                metadata::collect(value, &mut plan.metadata, &mut plan.notices)?;
                continue;
            }
            plan.metadata.push((format!("opts:{name}"), value.clone()));
            let Some(option) = expansion.option(name) else { continue };
            expansion.check(option, value)?;
            if !option.is_switch() || truth(value) == Some(true) {
                expansion.enable(option, &mut plan.notices)?;
            }
        }
        if let Some(need) = services::missing(&recipe.services, recipe.name())? {
            plan.notices = vec![format!("this recipe is not available yet: it needs {need}")];
            return Ok(plan);
        }
        plan.settings = expansion.settings();
        plan.companion = expansion.companion(catalog)?.map(Box::new);
        if plan.settings.get("CALI_CONFIG_PROFILE").is_some() {
            plan.settings = Variables::fixed(plan.settings, false).resolve(&mut plan.notices);
        }
        Ok(plan)
    }
}

impl<'a> Expansion<'a> {
    fn option(&self, name: &str) -> Option<&'a OptionSpec> {
        self.known.iter().copied().find(|option| option.name == name)
    }

    fn value(&self, name: &str) -> Option<&'a str> {
        lookup(self.given, name).zip(self.option(name)).map(|(value, option)| option.meaning(value))
    }

    fn check(&self, option: &OptionSpec, value: &str) -> Result<(), String> {
        let is_number = || value.parse::<f64>().is_ok_and(f64::is_finite);
        let invalid = |wanted| Err(crate::invalid(&option.name, value, wanted));
        match option.kind.as_str() {
            _ if option.is_switch() && truth(value).is_none() => invalid("true or false"),
            "int" | "double" if !is_number() => invalid("a number"),
            _ if !option.choices.is_empty() && lookup(&option.choices, value).is_none() => {
                let advice = did_you_mean(value, option.choices.iter().map(|(choice, _)| choice.as_str()));
                Err(format!("{}: Invalid {} \"{value}\"{advice}", self.recipe.name(), option.name.replace('.', " ")))
            }
            _ => Ok(()),
        }
    }

    /// Enables an option and those that it inherits, unless one of them cannot run.
    fn enable(&mut self, option: &'a OptionSpec, notices: &mut Vec<String>) -> Result<(), String> {
        let mut family = vec![option];
        let mut next = 0;
        while let Some(&member) = family.get(next) {
            let missing = services::missing(&member.services, &format!("{} option", option.name))?;
            if let Some(need) = missing.or(member.needs.as_deref()) {
                notices.push(format!("option {} is not available yet: it needs {need}; the rest runs", option.name));
                return Ok(());
            }
            let is_new = |it: &&OptionSpec| family.iter().all(|known| known.name != it.name);
            let inherited: Vec<_> = member.inherit.iter().filter_map(|name| self.option(name)).filter(is_new).collect();
            family.extend(inherited);
            next += 1;
        }
        family.retain(|member| self.enabled.iter().all(|known| known.name != member.name));
        self.enabled.extend(family);
        Ok(())
    }

    fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        if let Some(output) = lookup(self.given, "output") {
            for service in ["RECORDER", "REPORT", "MPIREPORT"] {
                settings.set(&format!("CALI_{service}_FILENAME"), output);
            }
        }
        for (name, template) in &self.recipe.config {
            let is_output = name.ends_with("_FILENAME") && !template.contains("{output");
            if !(is_output && settings.get(name).is_some()) {
                settings.set(name, &self.fill(template, None));
            }
        }
        let mut services = split_list(settings.get(services::ENABLE).unwrap_or_default(), ",:");
        services.extend_from_slice(&self.recipe.services);
        for option in &self.enabled {
            services.extend_from_slice(&option.services);
            option.config.iter().for_each(|(name, template)| settings.set(name, &self.fill(template, Some(option))));
        }
        let is_kept = |name: &&String| !name.starts_with('-') && !services.contains(&format!("-{name}"));
        settings.set(services::ENABLE, &services.iter().filter(is_kept).cloned().collect::<Vec<_>>().join(","));
        settings
    }

    /// Replaces `{}`, `{OPTION}`, `{query.LEVEL}`, `{options}` and `{sample.period}`. A default may follow a `|`.
    fn fill(&self, template: &str, own: Option<&OptionSpec>) -> String {
        let mut pieces = template.split('{');
        let mut text = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            match piece.split_once('}').and_then(|(name, rest)| Some((self.placeholder(name, own)?, rest))) {
                Some((value, rest)) => text.extend([value.as_str(), rest]),
                None => text.extend(["{", piece]),
            }
        }
        text
    }

    fn placeholder(&self, name: &str, own: Option<&OptionSpec>) -> Option<String> {
        let (name, default) = name.split_once('|').unwrap_or((name, ""));
        if let Some(level) = name.strip_prefix("query.") {
            let piece = |option: &&OptionSpec| {
                Some(lookup(&option.query, level)?.replace("{}", self.value(&option.name).unwrap_or_default()))
            };
            let pieces: Vec<String> = self.enabled.iter().filter_map(piece).collect();
            return Some(if pieces.is_empty() { default.into() } else { pieces.join(" ") });
        }
        match name {
            "" => own.map(|option| self.value(&option.name).unwrap_or_default().into()),
            "options" => {
                let switches = self.enabled.iter().filter(|option| option.kind == "bool");
                Some(switches.map(|option| option.name.as_str()).collect::<Vec<_>>().join(","))
            }
            "sample.period" => {
                let frequency = self.value("sample.frequency").and_then(|text| text.parse().ok()).unwrap_or(FREQUENCY);
                Some(format!("{:.6}", 1.0 / frequency.max(1.0)))
            }
            _ => self.option(name).map(|_| self.value(name).unwrap_or(default).into()),
        }
    }

    fn companion(&self, catalog: &Catalog) -> Result<Option<Plan>, String> {
        let Some((owner, recipe)) = self.known.iter().find_map(|it| Some((it, catalog.recipe(&it.companion)?))) else {
            return Ok(None);
        };
        let is_enabled = self.enabled.iter().any(|option| option.name == owner.name);
        let mut given = Pairs::new();
        for (name, value) in self.given.iter().filter(|(name, _)| self.option(name).is_some()) {
            match name.strip_prefix(&owner.name).and_then(|rest| rest.strip_prefix('.')) {
                None => {}
                Some(_) if !is_enabled => {
                    return Err(format!("{name} is set but the {} option is not enabled", owner.name));
                }
                Some("metrics") => given.extend(arguments::list(&mut Cursor::new(value), catalog, recipe)?),
                Some(own) => given.push((own.into(), value.clone())),
            }
        }
        if recipe.options.iter().any(|option| !option.companion.is_empty()) {
            return Err(format!("{} cannot be a companion, since it has one", recipe.name()));
        }
        is_enabled.then(|| Plan::expand(catalog, recipe, &given)).transpose()
    }
}
