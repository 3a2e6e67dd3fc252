//! Which events to calibrate, and the names of their files.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use crate::typed::{self, quoted};
use crate::{Error, Result};

/// The most events of one run. At a tenth of a second each, they take hours.
const MOST_EVENTS: usize = 100_000;
/// Leaves room for a suffix within the 255 bytes of a file's name.
const LONGEST_STEM: usize = 240;

/// An event, and how many of its qualifiers to combine.
pub type Request = (String, usize);

/// The requests of a list, and a warning for each line that is none.
pub fn parse_list(text: &str) -> (Vec<Request>, Vec<String>) {
    let (mut requests, mut warnings) = (Vec::new(), Vec::new());
    for (number, line) in typed::lines(text) {
        let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, "0"));
        match rest.trim().parse() {
            Ok(qualifiers) => requests.push((name.into(), qualifiers)),
            Err(_) => warnings.push(format!(
                "line {number}: skipping {}, which is not an event and a number of qualifiers",
                quoted(line)
            )),
        }
    }
    (requests, warnings)
}

/// The CPU's events, each with its qualifiers.
pub struct Stock(BTreeMap<String, Vec<String>>);

impl Stock {
    /// From names such as `pmu::EVENT` and `pmu::EVENT:QUALIFIER`.
    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut stock = BTreeMap::<_, Vec<_>>::new();
        for name in names {
            let start = name.rfind("::").map_or(0, |colons| colons + 2);
            let (base, qualifier) = name.split_at(name[start..].find(':').map_or(name.len(), |colon| start + colon));
            stock.entry(base.into()).or_default().extend(qualifier.strip_prefix(':').map(String::from));
        }
        Self(stock)
    }

    /// Every event with so many qualifiers.
    pub fn all(&self, qualifiers: usize) -> Vec<Request> {
        self.0
            .iter()
            .map(|(name, own)| (name.clone(), if own.is_empty() { 0 } else { qualifiers }))
            .filter(|(name, wanted)| *wanted <= self.0[name].len())
            .collect()
    }

    fn qualifiers(&self, name: &str) -> &[String] {
        let is_it = |known: &str| {
            [known, known.rsplit("::").next().unwrap_or(known)].iter().any(|known| known.eq_ignore_ascii_case(name))
        };
        let found = self.0.get(name).or_else(|| self.0.iter().find(|(known, _)| is_it(known)).map(|(_, own)| own));
        found.map_or(&[], Vec::as_slice)
    }

    /// Each name once, and a warning for each event with too few qualifiers.
    pub fn expand(&self, requests: &[Request]) -> Result<(Vec<String>, Vec<String>)> {
        let (mut names, mut warnings) = (Vec::new(), Vec::new());
        for (name, wanted) in requests {
            let qualifiers = if *wanted == 0 { &[] } else { self.qualifiers(name) };
            if *wanted > qualifiers.len() {
                warnings.push(format!(
                    "{} has {} qualifiers, fewer than {wanted}; taking it as it is",
                    quoted(name),
                    qualifiers.len()
                ));
                combine(name, &[], 0, &mut names)?;
            } else {
                combine(name, qualifiers, *wanted, &mut names)?;
            }
        }
        let mut seen = HashSet::new();
        names.retain(|name| seen.insert(name.clone()));
        Ok((names, warnings))
    }
}

fn combine(name: &str, qualifiers: &[String], wanted: usize, names: &mut Vec<String>) -> Result<()> {
    if wanted > 0 {
        let mut firsts = 0..=qualifiers.len() - wanted;
        return firsts.try_for_each(|first| {
            combine(&format!("{name}:{}", qualifiers[first]), &qualifiers[first + 1..], wanted - 1, names)
        });
    }
    if names.len() == MOST_EVENTS {
        return Err(Error::Setup(format!(
            "one run takes at most {MOST_EVENTS} events; combine fewer qualifiers, or split the list"
        )));
    }
    names.push(name.into());
    Ok(())
}

/// The event's name, with `%XX` for whatever could leave the directory or command a terminal.
pub fn file_stem(event: &str) -> String {
    let mut stem = String::new();
    for character in event.chars() {
        if matches!(character, '/' | '%') || hodo_text::is_command(character) {
            character.to_string().bytes().for_each(|byte| _ = write!(stem, "%{byte:02X}"));
        } else {
            stem.push(character);
        }
    }
    if stem.len() > LONGEST_STEM {
        let hash = hodo_record::digest(stem.as_bytes());
        stem.truncate(stem.floor_char_boundary(LONGEST_STEM - 17));
        _ = write!(stem, "~{hash:016x}");
    }
    stem
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_list_as_people_type_it() {
        let (requests, warnings) =
            parse_list("\u{feff}A 1\r\n\r\n# B 0\r\n\tC:D\t0 # why\rcpu/event=1,umask=2/\nMy events\nE -1");
        assert_eq!(requests, [("A".into(), 1), ("C:D".into(), 0), ("cpu/event=1,umask=2/".into(), 0)]);
        assert!(
            warnings[0].starts_with("line 6: skipping `My events`") && warnings[1].starts_with("line 7"),
            "{warnings:?}"
        );
    }

    #[test]
    fn combines_qualifiers() {
        let stock = Stock::new(["skx::L2", "skx::L2:A", "skx::L2:B", "skx::L2:C", "perf::CYCLES"]);
        let (names, warnings) = stock.expand(&[("l2".into(), 2), ("CYCLES".into(), 1), ("CYCLES".into(), 0)]).unwrap();
        assert_eq!(names, ["l2:A:B", "l2:A:C", "l2:B:C", "CYCLES"]);
        assert_eq!(warnings, ["`CYCLES` has 0 qualifiers, fewer than 1; taking it as it is"]);
        assert_eq!(stock.expand(&stock.all(3)).unwrap().0, ["perf::CYCLES", "skx::L2:A:B:C"]);
    }

    #[test]
    fn refuses_too_many_combinations() {
        let names: Vec<_> = (0..64).map(|qualifier| format!("E:{qualifier}")).collect();
        let error = Stock::new(names.iter().map(String::as_str)).expand(&[("E".into(), 32)]).unwrap_err();
        assert!(error.to_string().contains("at most 100000 events"));
    }

    #[test]
    fn gives_each_event_a_file_of_its_own_in_the_directory() {
        assert_eq!(file_stem("perf::L2:A=1"), "perf::L2:A=1");
        assert_eq!(file_stem("../x%2F\u{1b}"), "..%2Fx%252F%1B");
        let [one, other] = ["1", "2"].map(|end| file_stem(&("é".repeat(200) + end)));
        assert!(one != other && one.len() <= LONGEST_STEM);
    }
}
