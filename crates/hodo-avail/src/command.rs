//! The command line of `hodo avail`.

use std::error::Error;

use clap::ValueEnum;
use hodo_counters::{Catalog, Sysroot};
use hodo_text::{did_you_mean, printable};
use regex_lite::{Regex, RegexBuilder};

use crate::filter::Filter;
use crate::listing::{Listing, Section};
use crate::survey::Trial;
use crate::text::{self, Page};

const SECTIONS: [&str; 7] = ["hardware", "components", "adapters", "presets", "events", "settings", "all"];

/// What `hodo avail` was asked.
#[derive(clap::Args)]
pub struct Args {
    /// Sections to show (hardware, components, adapters, presets, events, settings, all), and words to search for
    #[arg(value_name = "SECTION|WORD")]
    words: Vec<String>,
    /// Only these components
    #[arg(short, long, value_name = "A,B", value_delimiter = ',')]
    component: Vec<String>,
    /// Only names that match this regular expression, in any letter case
    #[arg(short, long, value_name = "REGEX", value_parser = pattern)]
    regex: Option<Regex>,
    /// Only what can be counted
    #[arg(short, long)]
    available: bool,
    /// Show one event in detail
    #[arg(short, long, value_name = "EVENT", conflicts_with_all = ["words", "component", "regex", "available"])]
    event: Option<String>,
    /// The form of the output
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
}

fn pattern(text: &str) -> Result<Regex, regex_lite::Error> {
    RegexBuilder::new(text).case_insensitive(true).build()
}

impl Args {
    /// The output, for a terminal of this width or else a pipe.
    pub fn answer(&self, columns: Option<usize>) -> Result<String, Box<dyn Error>> {
        let root = Sysroot::from_environment();
        let (catalog, mut page) = (Catalog::new(&root), Page::new(columns));
        if let Some(name) = &self.event {
            let trial = Trial::of_name(&catalog, name)?;
            if self.format == Format::Json {
                return Ok(serde_json::to_string_pretty(&trial)? + "\n");
            }
            text::detail(&mut page, &trial);
            return Ok(page.finish());
        }
        let (mut sections, filter) = self.request(&catalog)?;
        let is_summary = sections.is_empty();
        if is_summary {
            sections = Section::value_variants().into();
        }
        let listing = Listing::gather(&root, &catalog, &sections, &filter);
        match self.format {
            Format::Json => return Ok(serde_json::to_string_pretty(&listing)? + "\n"),
            Format::Text if is_summary => text::summary(&mut page, &listing),
            Format::Text if listing.is_empty() && filter.is_search() => return Err(no_match(&catalog, &filter).into()),
            Format::Text => text::sections(&mut page, &listing),
        }
        Ok(page.finish())
    }

    /// No sections means the summary.
    fn request(&self, catalog: &Catalog) -> Result<(Vec<Section>, Filter), hodo_counters::Error> {
        let components = self.component.iter().map(|name| catalog.component(name.trim()).map(|found| found.name()));
        let mut filter = Filter {
            components: components.collect::<Result<_, _>>()?,
            words: Vec::new(),
            pattern: self.regex.clone(),
            available_only: self.available,
        };
        let mut sections = Vec::new();
        for word in self.words.iter().map(|word| word.trim().to_lowercase()) {
            match Section::from_str(&word, false) {
                Ok(section) => sections.push(section),
                Err(_) if word == "all" => sections.extend(Section::value_variants()),
                Err(_) => filter.words.push(word),
            }
        }
        if sections.is_empty() && (filter.is_search() || filter.available_only || !filter.components.is_empty()) {
            // An inactive component has no events to show its reason.
            sections = vec![Section::Components, Section::Presets, Section::Events];
            sections.extend((filter.is_search() && filter.components.is_empty()).then_some(Section::Adapters));
        }
        Ok((sections, filter))
    }
}

fn no_match(catalog: &Catalog, filter: &Filter) -> String {
    let asked = filter.words.iter().map(String::as_str).chain(filter.pattern.as_ref().map(Regex::as_str));
    let asked: Vec<_> = asked.map(|word| format!("`{}`", printable(word))).collect();
    let hint = match &filter.words[..] {
        [word] => match catalog.find(word) {
            Ok(event) => format!("; `hodo avail -e {}` shows that event", printable(&event.name)),
            Err(_) => {
                did_you_mean(word, SECTIONS.into_iter().chain(hodo_counters::presets::ALL.iter().map(|it| it.name)))
            }
        },
        _ => String::new(),
    };
    format!("nothing{} matches {}{hint}", if filter.available_only { " available" } else { "" }, asked.join(" and "))
}
