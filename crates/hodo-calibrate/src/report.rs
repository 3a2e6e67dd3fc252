//! The findings of a run, as text or JSON.

use std::fmt::Write;

use hodo_text::{printable, width};
use serde::Serialize;

use crate::matching::Verdict;
use crate::presets::{Checked, Status};

#[derive(Serialize)]
pub struct Architecture {
    arch: &'static str,
    extensions: Vec<&'static str>,
    /// Those whose kernels do not run.
    missing: Vec<&'static str>,
}

impl Architecture {
    pub fn detect() -> Self {
        let (arch, extensions, missing) = crate::kernels::architecture();
        Self { arch, extensions, missing }
    }

    pub fn text(&self) -> String {
        let missing =
            if self.missing.is_empty() { String::new() } else { format!("; lacks {}", self.missing.join(", ")) };
        format!("ARCH={} (has {}{missing})\n", self.arch, self.extensions.join(", "))
    }
}

#[derive(Serialize)]
pub struct Identified {
    pub name: String,
    /// Why it could not be counted.
    #[serde(rename = "reason")]
    pub unavailable: Option<String>,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub files: Vec<String>,
}

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub architecture: Architecture,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Identified>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub presets: Vec<Checked>,
}

/// An event's line, with its name padded to a column.
pub fn event_line(event: &Identified, column: usize) -> String {
    let name = printable(&event.name);
    format!("{name}{}  {}\n", " ".repeat(column.saturating_sub(width(&name))), event.verdict.text)
}

pub fn preset_table(presets: &[Checked], with_unavailable: bool) -> String {
    let mut rows = vec![["PRESET", "STATUS", "SHOULD COUNT", "FOUND"].map(String::from)];
    for preset in presets.iter().filter(|preset| with_unavailable || preset.status != Status::Unavailable) {
        let expected = preset.expected.clone().unwrap_or("-".into());
        rows.push([preset.name.into(), word(preset.status).into(), expected, printable(&preset.detail).into()]);
    }
    let [name, status, expected] = [0, 1, 2].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let mut text = String::new();
    if rows.len() > 1 {
        rows.iter().for_each(|row| {
            _ = writeln!(text, "{:name$}  {:status$}  {:expected$}  {}", row[0], row[1], row[2], row[3])
        });
        text.push('\n');
    }
    text + &summary(presets)
}

fn summary(presets: &[Checked]) -> String {
    // Every CPU with counters has this one, so its reason is the machine's.
    let reason = presets.iter().find(|preset| preset.name == "PAPI_TOT_INS").map_or("", |preset| &preset.detail);
    if presets.iter().all(|preset| preset.status == Status::Unavailable) {
        return format!("No preset can be checked: {}\n", printable(reason));
    }
    let statuses = [Status::Ok, Status::Differs, Status::Wrong, Status::Unchecked, Status::Unavailable];
    let counts = statuses.map(|status| {
        format!("{} {}", presets.iter().filter(|preset| preset.status == status).count(), word(status).to_lowercase())
    });
    counts.join(", ") + "\n"
}

fn word(status: Status) -> &'static str {
    ["ok", "differs", "WRONG", "unchecked", "unavailable"][status as usize]
}
