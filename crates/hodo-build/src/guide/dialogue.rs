//! The questions. Each function gives nothing if the user quits.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hodo_text::{did_you_mean, printable, some_of, width};

use super::installing;
use crate::cli::Args;
use crate::jobs::{Budget, Wish};
use crate::project::model::Model;
use crate::project::{Folder, Project};
use crate::text::say;

const MOST_TARGETS_LISTED: usize = 40;

/// Asks until `accept` takes the answer. An empty answer means `default`.
fn ask<T>(question: &str, default: &str, accept: impl Fn(&str) -> Result<T, String>) -> Option<T> {
    loop {
        _ = write!(io::stderr(), "{} [{}]: ", printable(question), printable(default));
        let mut answer = String::new();
        if io::stdin().read_line(&mut answer).unwrap_or(0) == 0 {
            say("");
            return None;
        }
        match answer.trim() {
            "q" | "quit" => return None,
            answer => match accept(if answer.is_empty() { default } else { answer }) {
                Ok(value) => return Some(value),
                Err(why) => say(format_args!("  {}", printable(&why))),
            },
        }
    }
}

pub fn confirm(question: &str, default: bool) -> Option<bool> {
    ask(question, if default { "Y/n" } else { "y/N" }, |answer| match answer.to_lowercase().as_str() {
        "y/n" => Ok(default),
        "y" | "yes" => Ok(true),
        "n" | "no" => Ok(false),
        _ => Err("answer y or n".into()),
    })
}

/// Lists numbered choices, each with a remark.
fn list(title: &str, choices: &[(String, String)]) {
    say(format_args!("\n{title}"));
    let widest = choices.iter().map(|(name, _)| width(&printable(name))).max().unwrap_or(0);
    for (index, (name, remark)) in choices.iter().enumerate() {
        say(format!("  {:2}  {:widest$}  {}", index + 1, printable(name), printable(remark)).trim_end());
    }
}

fn numbered(answer: &str, choices: usize) -> Option<usize> {
    answer.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < choices)
}

fn choose(title: &str, choices: &[(String, String)]) -> Option<usize> {
    list(title, choices);
    let help = format!("give a number from 1 to {}, or q to quit", choices.len());
    ask("Choice", "1", |answer| numbered(answer, choices.len()).ok_or(help.clone()))
}

pub fn choose_folder(project: &Project) -> Option<Folder> {
    let name =
        |folder: &Folder| folder.path.strip_prefix(&project.sources).unwrap_or(&folder.path).display().to_string();
    let describe = |folder: &Folder| {
        let preset = folder.preset.as_ref().map(|preset| format!("preset {}", preset.name));
        (name(folder), preset.into_iter().chain(folder.build_type()).collect::<Vec<_>>().join(", "))
    };
    let choices: Vec<_> = project.folders.iter().map(describe).collect();
    let unconfigured = format!("{} is not configured.", printable(&project.sources.to_string_lossy()));
    let index = match &project.folders[..] {
        [only] if only.has_cache() => 0,
        [only] => confirm(&format!("{unconfigured} Configure it in {}?", name(only)), true)?.then_some(0)?,
        [first, ..] if first.has_cache() => choose("Which build directory?", &choices)?,
        _ => choose(&format!("{unconfigured} Where shall it be? (q quits)"), &choices)?,
    };
    let chosen = project.folders.get(index).cloned();
    say("");
    chosen
}

/// Sets the arguments that the user would have given.
pub fn choose_scope(args: &mut Args, model: &Model, budget: &Budget, prefix: &Path) -> Option<()> {
    let scopes = ["Build everything", "Build one target", "Build and test", "Build, test and install"];
    let offered = if model.install_rules.is_empty() { &scopes[..3] } else { &scopes };
    let scope = choose(
        "What shall be done? (q quits)",
        &offered.iter().map(|&name| (name.into(), String::new())).collect::<Vec<_>>(),
    )?;
    if scope == 1 {
        args.building.targets = vec![choose_target(model)?];
    }
    if scope >= 2 {
        args.afterwards.test = true;
        let pattern = ask("Which tests (a regular expression)", "all", |answer| Ok(answer.to_owned()))?;
        args.afterwards.tests = Some(pattern).filter(|pattern| pattern != "all");
    }
    if scope == 3 {
        args.afterwards.install = true;
        args.afterwards.component = choose_component(model)?;
        args.afterwards.prefix = Some(choose_prefix(model, prefix, args.afterwards.component.as_deref())?);
    }
    args.building.jobs = Some(choose_jobs(budget)?);
    args.building.clean = confirm("Clean first?", false)?;
    args.building.verbose = confirm("Show every command?", false)?;
    say("");
    Some(())
}

fn choose_target(model: &Model) -> Option<String> {
    let names = || model.targets.iter().map(|target| target.name.as_str()).chain(["all"]);
    let mut listed: Vec<_> = model.targets.iter().map(|target| (target.name.clone(), target.kind.clone())).collect();
    listed.sort_by_key(|(_, kind)| kind == "utility");
    listed.truncate(MOST_TARGETS_LISTED);
    list("Targets", &listed);
    if model.targets.len() > listed.len() {
        say(format_args!(
            "      and {} more; `hodo build --list-targets` shows all",
            model.targets.len() - listed.len()
        ));
    }
    ask("Target (name or number)", "all", |answer| {
        let by_number = || numbered(answer, listed.len()).map(|index| listed[index].0.as_str());
        let chosen = names().find(|name| *name == answer).or_else(by_number);
        chosen.map(Into::into).ok_or_else(|| format!("no target `{answer}`{}", did_you_mean(answer, names())))
    })
}

fn choose_component(model: &Model) -> Option<Option<String>> {
    let names = model.components();
    if names.len() < 2 {
        return Some(None);
    }
    ask(&format!("Which component ({})", some_of(&names, 12)), "all", |answer| match answer {
        name if names.contains(&name) => Ok(Some(name.into())),
        "all" => Ok(None),
        _ => Err(format!("no component `{answer}`{}", did_you_mean(answer, names.clone()))),
    })
}

fn choose_prefix(model: &Model, configured: &Path, component: Option<&str>) -> Option<PathBuf> {
    let is_open = installing::obstacle(model, configured, configured, component).is_none();
    let default = if is_open { configured.to_string_lossy() } else { "~/.local".into() };
    ask("Install into", &default, |answer| {
        let prefix = installing::resolved(answer.as_ref()).map_err(|error| error.to_string())?;
        match installing::obstacle(model, configured, &prefix, component) {
            Some((path, why)) => Err(format!("cannot install into {}: {why}", path.display())),
            None => Ok(prefix),
        }
    })
}

fn choose_jobs(budget: &Budget) -> Option<Wish> {
    say("\nHow many jobs at once?");
    let wishes = [
        ("auto", Wish::Auto, budget.to_string()),
        ("conservative", Wish::Conservative, "half of auto".into()),
        ("maximum", Wish::Maximum, "one for each CPU".into()),
    ];
    wishes.iter().for_each(|(name, wish, remark)| say(format_args!("  {name:12} {:3}  {remark}", budget.jobs(*wish))));
    ask("Jobs (a word or a number)", "auto", |answer| {
        let begun = wishes.iter().find(|(name, ..)| name.starts_with(answer));
        begun.map_or_else(|| answer.parse(), |&(_, wish, _)| Ok(wish))
    })
}
