//! Reads the files under `data/`. `docs/presets.md` describes their lines.

use std::sync::{LazyLock, OnceLock};

use super::Definition;
use super::processor::Processor;
use crate::Term;

/// Where several sections hold for a CPU, the earlier gives the better definition.
const FILES: &[&str] = &[
    include_str!("data/intel.txt"),
    include_str!("data/amd.txt"),
    include_str!("data/arm.txt"),
    include_str!("data/generic.txt"),
];

/// The lines from one `[name] title` to the next. They are read only for the CPU at hand.
pub struct Section {
    pub name: &'static str,
    pub title: &'static str,
    pub body: &'static str,
    rows: OnceLock<Vec<Row>>,
}

/// `name = value ; remark`
#[derive(Clone, Copy)]
pub struct Row {
    pub name: &'static str,
    /// A preset's sum, or an event's fields.
    pub value: &'static str,
    /// A preset's note, or libpfm4's name for an event.
    pub remark: &'static str,
}

pub fn sections() -> &'static [Section] {
    static SECTIONS: LazyLock<Vec<Section>> = LazyLock::new(|| {
        let section = |text: &'static str| {
            let (head, body) = text.split_once('\n')?;
            let (name, title) = head.split_once(']')?;
            Some(Section { name, title: title.trim(), body, rows: OnceLock::new() })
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

    pub fn rows(&self) -> &[Row] {
        self.rows.get_or_init(|| {
            let entries = entries(self.body).filter(|entry| !entry.starts_with('#'));
            let row = |entry: &'static str| {
                let (name, rest) = entry.split_once(" = ")?;
                let (value, remark) = rest.split_once(';').unwrap_or((rest, ""));
                Some(Row { name: name.trim(), value: value.trim(), remark: remark.trim() })
            };
            entries.filter_map(row).collect()
        })
    }

    /// The row of this name, here or else in the first included section that has one.
    pub fn row(&self, name: &str) -> Option<Row> {
        let own = self.rows().iter().find(|row| row.name == name).copied();
        own.or_else(|| self.included().find_map(|section| section.row(name)))
    }

    pub fn define(&self, preset: &str, processor: &Processor) -> Option<Definition> {
        let row = self.row(preset)?;
        let term = |(weight, name): (i64, &str)| {
            let encoding = if name.starts_with("perf::") {
                name.into()
            } else {
                let fields =
                    self.row(name).map(|event| event.value).filter(|fields| !processor.disowns(name, fields))?;
                format!("{}/{fields}/", processor.pmu)
            };
            Some(Term { weight, name: name.into(), encoding })
        };
        let terms = summands(row.value)?.into_iter().map(term).collect::<Option<_>>()?;
        Some(Definition { terms, note: row.remark.into() })
    }
}

/// Each line, with the indented ones that go on with it.
fn entries(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (end, _) = text.match_indices('\n').find(|&(at, _)| !text[at + 1..].starts_with(' '))?;
        let entry = &text[..end];
        text = &text[end + 1..];
        Some(entry)
    })
}

/// The weights and names in `A + 4*B - C`.
pub fn summands(sum: &str) -> Option<Vec<(i64, &str)>> {
    let words: Vec<_> = ["+"].into_iter().chain(sum.split_whitespace()).collect();
    let summands = words.chunks(2).map(|pair| {
        let (sign, product) = match *pair {
            ["+", product] => (1, product),
            ["-", product] => (-1, product),
            _ => return None,
        };
        let (weight, name) = product.split_once('*').unwrap_or(("1", product));
        Some((sign * weight.parse::<i64>().ok()?, name))
    });
    summands.collect()
}
