//! The syntax of an event's name.

use hodo_perf::flag;
use hodo_text::printable;

use crate::{Domain, Error, ErrorKind, Result};

/// Splits a list of event names at its commas, except those inside `pmu/a=1,b=2/`. Blanks and empty names are dropped.
pub fn split_names(list: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut rest = list;
    while !rest.is_empty() {
        let first = rest.find(',').unwrap_or(rest.len());
        // Other names hold a slash too: `mem:0x1000/8`, and those of other components.
        let opening = rest[..first].split_once('/').map(|(pmu, _)| pmu);
        let is_pmu = |pmu: &&str| {
            !pmu.trim().trim_start_matches("perf_event:::").trim_start_matches("perf_event_uncore:::").contains(':')
        };
        let closing = opening.filter(is_pmu).and_then(|pmu| Some(pmu.len() + 1 + rest[pmu.len() + 1..].find('/')?));
        let end = closing.map_or(first, |at| rest[at..].find(',').map_or(rest.len(), |comma| at + comma));
        names.extend(Some(rest[..end].trim()).filter(|name| !name.is_empty()));
        rest = rest.get(end + 1..).unwrap_or_default();
    }
    names
}

/// Where the modifiers begin that end a name.
pub fn modifiers_start(name: &str) -> usize {
    let mut base = name;
    while let Some((shorter, _)) = base.rsplit_once(':').filter(|(_, word)| Modifiers::default().take(word)) {
        base = shorter;
    }
    base.len()
}

/// A name, taken apart.
#[derive(Debug, PartialEq)]
pub struct Name<'a> {
    /// What stands before `::` or the first `/`.
    pub pmu: Option<&'a str>,
    /// The event with its masks, or what stands between the slashes.
    pub event: String,
    pub has_slashes: bool,
    pub modifiers: Modifiers,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Modifiers {
    /// User, kernel, hypervisor, guest and host.
    modes: [Option<bool>; 5],
    /// A bare `u`, `k` or `h` replaces the domain, as in perf. With a value it changes one mode, as in PAPI.
    replaces_domain: bool,
    pub cpu: Option<u32>,
    /// As they end the event's name.
    pub text: String,
}

const MODES: [&str; 5] = ["u", "k", "h", "mg", "mh"];
/// Those of libpfm4 that change no count, each with the highest value that is taken.
const IGNORED: [(&str, u64); 5] =
    [("period", u64::MAX), ("freq", u64::MAX), ("precise", 0), ("excl", 1), ("pinned", 1)];

impl Modifiers {
    /// Whether the word is a modifier.
    fn take(&mut self, word: &str) -> bool {
        let word = word.trim().to_ascii_lowercase();
        let (key, value) = word.split_once('=').unwrap_or((&word, "1"));
        let is_ignored = |&(name, highest): &(&str, u64)| name == key && number(value).is_some_and(|it| it <= highest);
        match (MODES.iter().position(|&mode| mode == key), key, value) {
            (_, "u" | "k" | "h" | "uk" | "ku" | "ukh" | "kh" | "uh", _) if key == word => {
                (0..3).filter(|&mode| key.contains(MODES[mode])).for_each(|mode| self.modes[mode] = Some(true));
                self.replaces_domain = true;
            }
            (Some(mode), _, "0" | "1") => self.modes[mode] = Some(value == "1"),
            (_, "cpu", _) if key != word && value.parse::<u32>().is_ok() => self.cpu = value.parse().ok(),
            _ if key != word && IGNORED.iter().any(is_ignored) => return true,
            _ => return false,
        }
        self.text.extend([":", &word]);
        true
    }

    pub fn name_a_mode(&self) -> bool {
        self.modes[..3].iter().any(Option::is_some)
    }

    pub fn domain(&self, default: Domain) -> Domain {
        let [user, kernel, hypervisor, ..] = self.modes;
        let inherits = !self.replaces_domain;
        Domain {
            user: user.unwrap_or(inherits && default.user),
            kernel: kernel.unwrap_or(inherits && default.kernel),
            hypervisor: hypervisor.unwrap_or(inherits && default.hypervisor),
        }
    }

    /// The flags that leave out the other modes.
    pub fn exclusions(&self, default: Domain) -> u64 {
        let (domain, [.., guest, host]) = (self.domain(default), self.modes);
        let counted = [
            (domain.user, flag::EXCLUDE_USER),
            (domain.kernel, flag::EXCLUDE_KERNEL),
            (domain.hypervisor, flag::EXCLUDE_HYPERVISOR),
            (guest.unwrap_or(host != Some(true)), flag::EXCLUDE_GUEST),
            (host.unwrap_or(guest != Some(true)), flag::EXCLUDE_HOST),
        ];
        counted.iter().filter(|(counted, _)| !counted).map(|(_, flag)| flag).sum()
    }
}

impl<'a> Name<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut modifiers = Modifiers::default();
        if let Some((pmu, rest)) = text.split_once('/').filter(|(pmu, _)| !pmu.contains(':')) {
            let Some((event, tail)) = rest.split_once('/') else {
                return Err(malformed(text, "lacks its closing `/`"));
            };
            if let Some(word) = tail.split(':').find(|word| !word.is_empty() && !modifiers.take(word)) {
                return Err(no_modifier(word));
            }
            return Ok(Self { pmu: Some(pmu.trim()), event: event.trim().into(), has_slashes: true, modifiers });
        }
        let (pmu, rest) = text.split_once("::").map_or((None, text), |(pmu, rest)| (Some(pmu), rest));
        let words = rest.split(':').enumerate().filter(|&(at, word)| at == 0 || !modifiers.take(word));
        let event = words.map(|(_, word)| word).collect::<Vec<_>>().join(":");
        Ok(Self { pmu, event, has_slashes: false, modifiers })
    }

    /// The name without its modifiers.
    pub fn base(&self) -> String {
        match self.pmu {
            Some(pmu) if self.has_slashes => format!("{pmu}/{}/", self.event),
            Some(pmu) => format!("{pmu}::{}", self.event),
            None => self.event.clone(),
        }
    }
}

pub fn malformed(name: &str, fault: &str) -> Error {
    Error::new(ErrorKind::Unknown, format!("`{}` {fault}", printable(name)))
}

pub fn no_modifier(word: &str) -> Error {
    malformed(word, "is not a modifier")
        .cured_by("there are `u`, `k`, `h`, `mg` and `mh`, each with `=0` or `=1`, and `cpu=N`")
}

/// Decimal, or hexadecimal after `0x`.
pub fn number(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}
