//! Writes the part of `docs/reference.md` that follows from the code.

use std::{env, fs};

use clap::{Arg, Command};

use super::markdown::Page;
use crate::cli;

const MARK: &str = "<!-- The rest is made from the code: see ci.md#the-manual. -->\n";
/// A subcommand that shares more options with an earlier one only names them.
const MOST_REPEATED: usize = 4;

fn spelling(option: &Arg) -> String {
    let values = option.get_value_names().filter(|_| option.get_action().takes_values()).unwrap_or_default();
    let value = values.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(" ");
    let value = match option.is_require_equals_set() {
        true => format!("[={value}]"),
        false => format!(" {value}"),
    };
    let longs = option.get_long_and_visible_aliases().unwrap_or_default().into_iter().map(|long| format!("--{long}"));
    let names = Vec::from_iter(option.get_short().map(|short| format!("-{short}")).into_iter().chain(longs));
    format!("`{}`", (names.join("`, `") + &value).trim())
}

fn meaning(option: &Arg) -> String {
    let help = option.get_help().unwrap_or_else(|| panic!("{option} has no help")).to_string();
    let mut text = help.lines().next().unwrap_or_default().to_owned();
    if option.get_action().takes_values() {
        let choices = Vec::from_iter(option.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())));
        text.extend((!choices.is_empty()).then(|| format!(" [one of: {}]", choices.join(", "))));
        text.extend(option.get_default_values().iter().map(|value| format!(" [default: {}]", value.display())));
    }
    text
}

/// Each with its spelling and meaning.
fn options(subcommand: &Command) -> Vec<[String; 2]> {
    let mut shown = Vec::from_iter(subcommand.get_arguments().filter(|it| !it.is_hide_set() && it.get_id() != "help"));
    let headings = Vec::from_iter(shown.iter().map(|it| it.get_help_heading()));
    let place = |heading: Option<&str>| heading.map(|_| headings.iter().position(|it| *it == heading));
    shown.sort_by_key(|it| (!it.is_positional(), place(it.get_help_heading())));
    shown.into_iter().map(|it| [spelling(it), meaning(it)]).collect()
}

fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let row = |cells: [String; N]| format!("| {} |\n", cells.map(|cell| cell.replace('|', r"\|")).join(" | "));
    row(heading.map(Into::into)) + &"|---".repeat(N) + "|\n" + &String::from_iter(rows.into_iter().map(row))
}

fn section(subcommand: &Command, earlier: &[Command]) -> String {
    let usage = subcommand.clone().render_usage().to_string();
    let usage = String::from_iter(usage.lines().map(|it| format!("    {}\n", it.trim_start_matches("Usage:").trim())));
    let (name, about, mut rows) = (subcommand.get_name(), subcommand.get_about().unwrap(), options(subcommand));
    let mut text = format!("\n## hodo {name}\n\n{}\n{about}.", usage.replace(['<', '>'], ""));
    for other in earlier {
        let theirs = options(other);
        let shared = Vec::from_iter(rows.iter().filter(|row| theirs.contains(row)).map(|[name, _]| name.as_str()));
        if shared.len() > MOST_REPEATED {
            text += &format!(" As for [`hodo {0}`](#hodo-{0}): {1}.", other.get_name(), shared.join(", "));
            rows.retain(|row| !theirs.contains(row));
        }
    }
    text + "\n\n" + &table(["option", "meaning"], rows)
}

fn generated() -> String {
    let mut hodo = cli::definition().disable_help_subcommand(true);
    hodo.build();
    let subcommands = Vec::from_iter(hodo.get_subcommands().cloned());
    let sections = String::from_iter(subcommands.iter().enumerate().map(|(at, it)| section(it, &subcommands[..at])));
    let variables = hodo_avail::VARIABLES
        .iter()
        .map(|&(name, default, meaning)| [format!("`{name}`"), default.unwrap_or_default().into(), meaning.into()]);
    format!("{sections}\n## Variables\n\n{}", table(["variable", "default", "meaning"], variables))
}

#[test]
fn the_reference_has_every_option_and_variable() {
    let page = Page::at("docs/reference.md");
    let ((head, shown), wanted) = (page.text.split_once(MARK).unwrap(), generated());
    for name in cli::definition().get_subcommands().map(Command::get_name) {
        assert!(head.contains(&format!("(#hodo-{name})")), "the first table lacks {name}");
    }
    if env::var_os("HODO_TEST_RENEW").is_some() {
        return fs::write(&page.path, [head, MARK, &wanted].concat()).unwrap();
    }
    let lacking = Vec::from_iter(wanted.lines().filter(|line| !shown.contains(line)));
    assert!(shown == wanted, "run `HODO_TEST_RENEW=1 cargo test -p hodo --bin hodo manual`; it lacks {lacking:#?}");
}
