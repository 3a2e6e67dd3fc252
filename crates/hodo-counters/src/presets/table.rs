//! Reads the files under `data/`. `docs/presets.md` describes their lines.

use std::sync::LazyLock;

use super::Definition;
use super::processor::Processor;
use crate::Term;

/// Where several sections hold for a CPU, the earlier gives the better definition.
const FILES: &[&str] = &[include_str!("data/generic.txt")];

/// The lines from one `[name] title` to the next. They are read only for the CPU at hand.
pub struct Section {
    pub name: &'static str,
    pub title: &'static str,
    pub body: &'static str,
}

pub fn sections() -> &'static [Section] {
    static SECTIONS: LazyLock<Vec<Section>> = LazyLock::new(|| {
        let section = |text: &'static str| {
            let (head, body) = text.split_once('\n')?;
            let (name, title) = head.split_once(']')?;
            Some(Section { name, title: title.trim(), body })
        };
        FILES.iter().flat_map(|file| file.split("\n[").skip(1)).filter_map(section).collect()
    });
    &SECTIONS
}

impl Section {
    /// The words after `key:`, in the lines before the first blank one.
    pub fn list(&self, key: &str) -> impl Iterator<Item = &'static str> {
        let head = self.body.lines().take_while(|line| !line.is_empty());
        head.filter_map(move |line| line.strip_prefix(key)?.strip_prefix(':')).flat_map(str::split_whitespace)
    }

    pub fn holds_for(&self, processor: &Processor) -> bool {
        self.list("cpus").any(|pattern| processor.is_among(pattern))
            && self.list("needs").all(|event| processor.lists(event))
    }

    pub fn included(&self) -> impl Iterator<Item = &'static Self> {
        self.list("includes").filter_map(|name| sections().iter().find(|section| section.name == name))
    }

    /// What follows `name =`, here or else in an included section.
    pub fn value(&self, name: &str) -> Option<&'static str> {
        let own = self.body.lines().find_map(|line| line.strip_prefix(name)?.trim_start().strip_prefix('='));
        own.map(str::trim).or_else(|| self.included().find_map(|section| section.value(name)))
    }

    pub fn define(&self, preset: &str, processor: &Processor) -> Option<Definition> {
        let row = self.value(preset)?;
        let (sum, note) = row.split_once(';').unwrap_or((row, ""));
        let term = |(weight, name): (i64, &str)| {
            let encoding = if name.starts_with("perf::") {
                name.into()
            } else {
                let fields = self.value(name).filter(|fields| !processor.disowns(name, fields))?;
                format!("{}/{fields}/", processor.pmu)
            };
            Some(Term { weight, name: name.into(), encoding })
        };
        let terms = summands(sum)?.into_iter().map(term).collect::<Option<_>>()?;
        Some(Definition { terms, note: note.trim().into() })
    }
}

/// The weights and names in `A + 4*B - C`. `none` has none.
pub fn summands(sum: &str) -> Option<Vec<(i64, &str)>> {
    let words: Vec<_> = ["+"].into_iter().chain(sum.split_whitespace()).collect();
    let summands = words.chunks(2).map(|pair| {
        let (sign, product) = match *pair {
            [_, "none"] => return None,
            ["+", product] => (1, product),
            ["-", product] => (-1, product),
            _ => return None,
        };
        let (weight, name) = product.split_once('*').unwrap_or(("1", product));
        Some((sign * weight.parse::<i64>().ok()?, name))
    });
    summands.collect()
}
