//! Reads a command line by the table of flags.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsString;

use anyhow::{Context, anyhow, bail, ensure};
use hodo_text::did_you_mean;

use super::Tool;
use super::flags::{self, Does, Flag, Takes};
use super::settings::{Notes, Settings, parse_switch};
use super::variables::BACKENDS;

#[derive(Default)]
pub struct Parsed {
    /// What the flags set.
    pub settings: Settings,
    /// Hodo's options for the flags that are nothing else.
    pub passed: Vec<String>,
    asked: BTreeMap<&'static str, Vec<String>>,
    pub command: Vec<OsString>,
    /// Further variables for the program.
    pub environment: Vec<(String, String)>,
    pub is_verbose: bool,
}

impl Parsed {
    /// The values of the flags that are noted under this key, if one was given.
    pub fn asked(&self, key: &str) -> Option<&[String]> {
        self.asked.get(key).map(Vec::as_slice)
    }
}

fn find(tool: Tool, spelling: &str) -> Option<&'static Flag> {
    flags::of(tool).find(|(spellings, ..)| spellings.split(' ').any(|known| known == spelling))
}

/// A negative number is a value.
fn is_flag(word: &OsString) -> bool {
    matches!(word.as_encoded_bytes(), [b'-', second, ..] if !second.is_ascii_digit())
}

pub fn parse(tool: Tool, mut words: VecDeque<OsString>, notes: &mut Notes) -> anyhow::Result<Parsed> {
    let text = |word: OsString| word.into_string().map_err(|word| anyhow!("{word:?} is not UTF-8"));
    let mut parsed = Parsed::default();
    while let Some(word) = words.pop_front_if(|word| is_flag(word)).filter(|word| word != "--") {
        let word = text(word)?;
        let (spelling, attached) = word.split_once('=').map_or((&*word, None), |(flag, value)| (flag, Some(value)));
        let Some(&(_, takes, does)) = find(tool, spelling) else {
            // `-PTH` is three flags.
            let letters: Vec<_> = word.chars().skip(1).map(|letter| format!("-{letter}")).collect();
            let known = flags::of(tool).flat_map(|(spellings, ..)| spellings.split(' '));
            let is_bundle = letters.iter().all(|letter| find(tool, letter).is_some());
            ensure!(is_bundle, "{} has no flag {spelling}{}", tool.name(), did_you_mean(spelling, known));
            letters.into_iter().rev().for_each(|letter| words.push_front(letter.into()));
            continue;
        };
        let mut values = Vec::from_iter(attached.map(String::from));
        let is_value = |word: &mut OsString| match takes {
            Takes::Switch => word.to_str().and_then(parse_switch).is_some(),
            _ => !is_flag(word),
        };
        while (values.is_empty() || takes == Takes::Many && attached.is_none())
            && let Some(word) = words.pop_front_if(is_value)
        {
            values.push(text(word)?);
        }
        let needs_value =
            takes == Takes::One || takes == Takes::Many && matches!(does, Does::Sets(_) | Does::Passes(_));
        ensure!(!(needs_value && values.is_empty()), "{spelling} needs a value");
        parsed.apply(spelling, takes, does, values, notes)?;
    }
    parsed.command = words.into();
    Ok(parsed)
}

impl Parsed {
    fn apply(
        &mut self,
        flag: &str,
        takes: Takes,
        does: Does,
        mut values: Vec<String>,
        notes: &mut Notes,
    ) -> anyhow::Result<()> {
        let switch =
            |value: String| parse_switch(&value).with_context(|| format!("{flag} takes on or off, not {value:?}"));
        let is_on = takes != Takes::Switch || values.pop().map_or(Ok(true), switch)?;
        match does {
            Does::Sets(names) => {
                let value = if takes == Takes::Switch { is_on.to_string() } else { values.join(" ") };
                names.split(' ').for_each(|name| self.settings.set(name, &value, flag));
            }
            _ if !is_on => {}
            Does::Fills(names) => {
                let mut names = names.split(' ');
                names.next().filter(|name| *name != "-").inspect(|name| self.settings.set(name, "on", flag));
                let mut values = values.into_iter();
                while let Some((name, mut value)) = names.next().zip(values.next()) {
                    if name == "SAMPLING_TIDS" {
                        value.extend(values.by_ref().map(|more| format!(" {more}")));
                    }
                    ensure!(
                        values.len() == 0 || names.clone().next().is_some(),
                        "{flag} has too many values; put -- before the program"
                    );
                    self.settings.set(name, &value, flag);
                }
            }
            Does::Backends(is_on) => self.switch_backends(flag, &values, is_on)?,
            Does::Passes(option) if takes == Takes::Switch => self.passed.push(option.into()),
            Does::Passes(option) => self.passed.extend(values.iter().map(|value| format!("{option}={value}"))),
            Does::Asks(key, _) => self.asked.entry(key).or_default().extend(values),
            Does::Holds => {}
            Does::Lacks(reason) => notes.add(flag, reason),
            Does::Fails(reason) => bail!("no equivalent of {flag}: {reason}"),
        }
        Ok(())
    }

    fn switch_backends(&mut self, flag: &str, values: &[String], is_on: bool) -> anyhow::Result<()> {
        let list =
            if values.is_empty() && flag == "--parallel" { "mpi,openmp,kokkos,rccl".into() } else { values.join(",") };
        ensure!(!list.is_empty(), "{flag} needs a value");
        for word in list.to_ascii_lowercase().split([',', ' ']).filter(|word| !word.is_empty()) {
            let meant = |(names, _): &&(&str, &str)| word == "all" || names.split(' ').any(|name| name == word);
            let known = BACKENDS.iter().flat_map(|(names, _)| names.split(' '));
            ensure!(
                BACKENDS.iter().any(|it| meant(&it)),
                "{flag} knows no back end {word:?}{}",
                did_you_mean(word, known)
            );
            for (_, variable) in BACKENDS.iter().filter(meant) {
                self.settings.set(variable, &is_on.to_string(), &format!("{flag} {word}"));
            }
        }
        Ok(())
    }
}
