//! What is known of an event before it is opened.

pub use hodo_format::counter::Scope;
use serde::Serialize;

/// Something that can be counted.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
    /// The name of its component.
    pub component: &'static str,
    /// The whole name, which finds the same event again: `PAPI_TOT_INS`, `perf::PAGE-FAULTS`, `net:::lo:rx:bytes`.
    pub name: String,
    /// What it counts.
    pub description: String,
    /// The unit of a count times [`Self::scale`], such as `ns`, `bytes` or `uJ`. Empty for plain events.
    pub unit: String,
    /// What one count is worth in that unit.
    pub scale: f64,
    /// How its readings relate.
    pub kind: Kind,
    /// Whose doings it counts.
    pub scope: Scope,
    /// For a preset, the events that it adds up on this machine.
    pub definition: Vec<Term>,
    /// What a user should know before trusting it.
    pub note: String,
}

/// See [`Event::kind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A running total; the difference of two readings is what happened between them.
    Sum,
    /// A present value, such as a power limit.
    Level,
    /// A present value whose 64 bits hold a float.
    Real,
}

/// One event in a preset's definition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Term {
    /// What one of its counts adds; negative to subtract.
    pub weight: i64,
    /// The vendor's name for it.
    pub name: String,
    /// A name that opens it on this machine.
    pub encoding: String,
}

impl Event {
    /// A sum with no unit.
    pub fn new(component: &'static str, name: impl Into<String>, description: impl Into<String>, scope: Scope) -> Self {
        Self {
            component,
            name: name.into(),
            description: description.into(),
            unit: String::new(),
            scale: 1.0,
            kind: Kind::Sum,
            scope,
            definition: Vec::new(),
            note: String::new(),
        }
    }

    /// A preset's definition as text, such as `LOADS + 2 * PAIRS - HITS`. Empty for other events.
    pub fn formula(&self) -> String {
        let term = |Term { weight, name, .. }: &Term| {
            let factor = if weight.abs() == 1 { String::new() } else { format!("{} * ", weight.abs()) };
            format!(" {} {factor}{name}", if *weight < 0 { '-' } else { '+' })
        };
        self.definition.iter().map(term).collect::<String>().trim_start_matches(" +").trim_start().into()
    }

    /// The name without `component:::`.
    pub fn short_name(&self) -> &str {
        self.name.split_once(":::").map_or(&self.name, |(_, name)| name)
    }
}
