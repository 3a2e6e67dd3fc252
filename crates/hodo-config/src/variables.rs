//! `CALI_*` variables: from the program, the environment, and the profiles in `caliper.config`.

use std::collections::BTreeMap;
use std::{env, fs, io};

use hodo_text::{did_you_mean, numbered_lines};

use crate::cursor::split_list;

const PREFIX: &str = "CALI_";
const FILE: &str = "CALI_CONFIG_FILE";
const PROFILE: &str = "CALI_CONFIG_PROFILE";
const DEFAULT_FILE: &str = "caliper.config";
const DEFAULT_PROFILE: &str = "default";

/// Variables with their values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings(BTreeMap<String, String>);

impl Settings {
    /// A variable's value, unless that is empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// Gives a variable a value.
    pub fn set(&mut self, name: &str, value: &str) {
        self.0.insert(name.into(), value.into());
    }

    /// The items of a variable, with commas between them.
    pub fn list(&self, name: &str) -> Vec<String> {
        split_list(self.get(name).unwrap_or_default(), ",")
    }

    /// All names and values.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    fn overlay(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }
}

/// The sources of a channel's variables.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    /// What counts if nothing else says.
    pub presets: Settings,
    /// What counts whatever else says.
    pub overrides: Settings,
    /// Whether the environment has no say.
    pub ignores_environment: bool,
}

impl Variables {
    /// Those without which no channel starts by itself.
    pub const STARTING: [&str; 4] = ["CALI_CONFIG", crate::services::ENABLE, PROFILE, FILE];

    /// Whether the environment or the working directory may describe a channel. It reads no file.
    pub fn may_start_channels() -> bool {
        Self::STARTING.iter().any(|name| env::var_os(name).is_some()) || fs::exists(DEFAULT_FILE).unwrap_or(false)
    }

    /// Those of a channel that the program describes itself.
    pub fn fixed(overrides: Settings, reads_environment: bool) -> Self {
        Self { overrides, ignores_environment: !reads_environment, ..Self::default() }
    }

    /// What the program itself has said.
    pub fn own(&self) -> Settings {
        let mut settings = self.presets.clone();
        settings.overlay(&self.overrides);
        settings
    }

    /// From weakest to strongest: presets, the default profile, the chosen profiles, the environment, overrides.
    pub fn resolve(&self, notices: &mut Vec<String>) -> Settings {
        let mut strongest = Settings::default();
        for (name, value) in env::vars_os().filter(|_| !self.ignores_environment) {
            if let Some(name) = name.to_str().filter(|name| name.starts_with(PREFIX)) {
                strongest.set(name, &value.to_string_lossy());
            }
        }
        strongest.overlay(&self.overrides);
        let mut settings = self.presets.clone();

        let mut profiles = Profiles::default();
        profiles.read(include_str!("../data/profiles.config"), "the built-in profiles", notices);
        let named = strongest.get(FILE).or(settings.get(FILE));
        for path in split_list(named.unwrap_or(DEFAULT_FILE), ",") {
            match fs::read_to_string(&path) {
                Ok(text) => profiles.read(&text, &path, notices),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound && named.is_none() => {}
                Err(cause) => notices.push(format!("cannot read the config file {path}: {cause}")),
            }
        }
        profiles.0.get(DEFAULT_PROFILE).into_iter().for_each(|profile| settings.overlay(profile));
        for name in split_list(strongest.get(PROFILE).or(settings.get(PROFILE)).unwrap_or_default(), ",") {
            match profiles.0.get(&name) {
                Some(profile) => settings.overlay(profile),
                None if name == DEFAULT_PROFILE => {}
                None => {
                    let advice = did_you_mean(&name, profiles.0.keys().map(String::as_str));
                    notices.push(format!("error: config profile \"{name}\" not defined{advice}"));
                }
            }
        }
        settings.overlay(&strongest);
        settings
    }
}

#[derive(Default)]
struct Profiles(BTreeMap<String, Settings>);

impl Profiles {
    fn read(&mut self, text: &str, file: &str, notices: &mut Vec<String>) {
        let mut profile = DEFAULT_PROFILE;
        let mut read: BTreeMap<&str, Settings> = BTreeMap::new();
        for (number, line) in numbered_lines(text).map(|(number, line)| (number, line.trim())) {
            let heading = line.trim_start_matches(['#', ' ', '\t']).strip_prefix('[').and_then(|it| it.split_once(']'));
            if let Some((name, _)) = heading {
                profile = name.trim();
            } else if !line.is_empty() && !line.starts_with('#') {
                match assignment(line) {
                    Ok((name, value)) => read.entry(profile).or_default().set(name, &value),
                    Err(problem) => notices.push(format!("{file}:{number}: {problem}; the line was ignored")),
                }
            }
        }
        self.0.extend(read.into_iter().map(|(name, settings)| (name.into(), settings)));
    }
}

/// Reads `NAME=VALUE` as a shell script or Caliper would have it.
fn assignment(line: &str) -> Result<(&str, String), &'static str> {
    let (name, spelled) = line.strip_prefix("export ").unwrap_or(line).split_once('=').ok_or("expected NAME=VALUE")?;
    let (name, spelled) = (name.trim(), spelled.trim());
    if !name.starts_with(PREFIX) || name.contains(|it: char| it.is_lowercase() || it.is_whitespace()) {
        return Err("a name starts with CALI_ and is one word in capitals");
    }
    if let Some((literal, _)) = spelled.strip_prefix('\'').and_then(|rest| rest.split_once('\'')) {
        return Ok((name, literal.into()));
    }
    // Quotes inside a value that does not start with one belong to it, as in a query's alias.
    let has_outer_quotes = spelled.starts_with('"');
    let (mut value, mut quoted, mut characters) = (String::new(), false, spelled.chars());
    while let Some(character) = characters.next() {
        quoted ^= character == '"';
        match character {
            '\\' => value.extend(characters.next()),
            '"' if has_outer_quotes => {}
            '#' if !quoted && value.ends_with(char::is_whitespace) => break,
            _ => value.push(character),
        }
    }
    if quoted { Err("a quote is not closed") } else { Ok((name, value)) }
}
