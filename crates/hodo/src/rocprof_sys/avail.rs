//! `rocprof-sys-avail`. It lists the variables itself, and leaves the rest to `hodo avail`.

use std::env;
use std::path::Path;

use anyhow::{Context, ensure};
use hodo_text::printable;
use regex_lite::RegexBuilder;

use super::Answer;
use super::parsing::Parsed;
use super::settings::Notes;
use super::variables::{self, PREFIX};
use crate::output;

pub fn answer(parsed: &Parsed, notes: &mut Notes) -> anyhow::Result<Answer> {
    ensure!(parsed.command.is_empty(), "rocprof-sys-avail takes only flags, not {:?}", parsed.command[0]);
    if let Some(names) = parsed.asked("generate") {
        let others = parsed.asked("formats").unwrap_or_default().iter().filter(|format| *format != "txt");
        others.for_each(|format| notes.add(&format!("--config-format {format}"), "hodo reads only the text form"));
        return generate(
            Path::new(names.last().map_or("rocprof-sys-config", |name| name)),
            parsed.asked("force").is_some(),
        );
    }
    let (excluding, including): (Vec<_>, Vec<_>) =
        parsed.asked("filter").unwrap_or_default().iter().map(String::as_str).partition(|it| it.starts_with('~'));
    excluding.iter().for_each(|pattern| notes.add(&format!("--filter {pattern}"), "a pattern cannot exclude"));
    let filter = including.join("|");

    let wants = |key| parsed.asked(key).or(parsed.asked("all")).is_some();
    let sections = [("components", "components"), ("counters", "presets"), ("counters", "events")];
    let sections: Vec<_> = sections.into_iter().filter(|&(key, _)| wants(key)).map(|(_, it)| it.to_owned()).collect();
    let list = || settings(&filter, !parsed.passed.is_empty());
    if sections.is_empty() {
        return list().map(Answer::Text);
    } else if wants("settings") && parsed.asked("show").is_none() {
        let text = list()?;
        output::write(None, |out| writeln!(out, "{text}"))?;
    }
    let regex = (!filter.is_empty()).then(|| format!("--regex={filter}"));
    Ok(Answer::Arguments([vec!["avail".into()], sections, parsed.passed.clone(), Vec::from_iter(regex)].concat()))
}

fn settings(filter: &str, only_available: bool) -> anyhow::Result<String> {
    let pattern = RegexBuilder::new(filter).case_insensitive(true).build();
    let pattern = pattern.with_context(|| format!("--filter {filter:?} is no regular expression"))?;
    let line = |(name, means): (&str, variables::Means)| {
        let name = format!("{PREFIX}{name}");
        let value = env::var(&name).map(|value| format!(" [is {}]", printable(&value))).unwrap_or_default();
        (pattern.is_match(&name) && (means.is_available() || !only_available))
            .then(|| format!("{name:<40} {}{value}\n", means.describe()))
    };
    Ok(variables::each().filter_map(line).collect())
}

fn generate(path: &Path, replaces: bool) -> anyhow::Result<Answer> {
    let path =
        if path.extension().is_some_and(|it| it == "cfg") { path.into() } else { path.with_added_extension("cfg") };
    ensure!(replaces || !path.exists(), "{path:?} exists; --force replaces it");
    output::write(Some(&path), |out| {
        writeln!(out, "# An empty value leaves the default. Each comment gives hodo's meaning.")?;
        let is_about_files = |name| matches!(name, "CONFIG_FILE" | "SUPPRESS_CONFIG");
        variables::each().filter(|&(name, means)| means.is_available() && !is_about_files(name)).try_for_each(
            |(name, means)| {
                let value = env::var(format!("{PREFIX}{name}")).unwrap_or_default();
                writeln!(
                    out,
                    "\n# {}\n{}",
                    means.describe(),
                    format!("{PREFIX}{name} = {}", printable(&value)).trim_end()
                )
            },
        )
    })?;
    Ok(Answer::Text(format!("Wrote {path:?}\n")))
}
