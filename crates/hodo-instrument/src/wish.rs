//! Which functions the user wants, and the variables that carry that into a program.

use std::collections::BTreeSet;
use std::env;

use crate::Pattern;

// A variable holds one pattern or name on each line.
/// See [`Wish::functions`].
pub const FUNCTIONS: &str = "HODO_INSTRUMENT";
/// See [`Wish::names`].
pub const NAMES: &str = "HODO_INSTRUMENT_NAMES";
/// See [`Wish::sweep`].
pub const SWEEP: &str = "HODO_INSTRUMENT_SWEEP";
/// See [`Wish::modules`].
pub const MODULES: &str = "HODO_INSTRUMENT_MODULE";
/// See [`Wish::only_in`].
pub const ONLY_IN: &str = "HODO_INSTRUMENT_ONLY_IN";
/// See [`Wish::excluded`].
pub const EXCLUDE: &str = "HODO_INSTRUMENT_EXCLUDE";
/// See [`Wish::excluded_modules`].
pub const EXCLUDE_MODULES: &str = "HODO_INSTRUMENT_EXCLUDE_MODULE";
/// See [`Wish::min_size`].
pub const MIN_SIZE: &str = "HODO_INSTRUMENT_MIN_SIZE";

/// A choice that needs no pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sweep {
    /// The program's larger functions.
    Default,
    /// All of the program's functions, never throttled.
    All,
}

/// See the module.
#[derive(Clone, Debug, Default)]
pub struct Wish {
    /// Functions whose names match.
    pub functions: Vec<Pattern>,
    /// Functions with exactly these names. They may be throttled.
    pub names: BTreeSet<String>,
    /// Functions of the program at large.
    pub sweep: Option<Sweep>,
    /// The functions of matching modules.
    pub modules: Vec<Pattern>,
    /// If there are any, no function of other modules.
    pub only_in: Vec<Pattern>,
    /// Never these functions.
    pub excluded: Vec<Pattern>,
    /// Never the functions of these modules.
    pub excluded_modules: Vec<Pattern>,
    /// The bytes that a function must have, unless it is asked for by name.
    pub min_size: Option<u64>,
    /// Whether libraries of the system count as the program's own, as one does that is rewritten.
    pub takes_runtimes: bool,
}

impl Wish {
    /// Whether it asks for any function.
    pub fn includes(&self) -> bool {
        self.sweep.is_some() || !(self.functions.is_empty() && self.names.is_empty() && self.modules.is_empty())
    }

    /// Whether it says nothing.
    pub fn is_empty(&self) -> bool {
        self.variables().iter().all(|(_, value)| value.is_empty())
    }

    /// If it includes nothing, it narrows the default choice.
    pub fn or_default(mut self) -> Self {
        self.sweep = if self.includes() { self.sweep } else { Some(Sweep::Default) };
        self
    }

    /// Every variable, with its value for this wish.
    pub fn variables(&self) -> [(&'static str, String); 8] {
        let lines = |patterns: &[Pattern]| patterns.iter().map(Pattern::to_string).collect::<Vec<_>>().join("\n");
        let sweep = self.sweep.map_or("", |sweep| if sweep == Sweep::All { "all" } else { "default" });
        [
            (FUNCTIONS, lines(&self.functions)),
            (NAMES, Vec::from_iter(self.names.iter().map(String::as_str)).join("\n")),
            (SWEEP, sweep.into()),
            (MODULES, lines(&self.modules)),
            (ONLY_IN, lines(&self.only_in)),
            (EXCLUDE, lines(&self.excluded)),
            (EXCLUDE_MODULES, lines(&self.excluded_modules)),
            (MIN_SIZE, self.min_size.map(|bytes| bytes.to_string()).unwrap_or_default()),
        ]
    }

    /// What the variables ask for, if any is set.
    pub fn from_environment() -> Result<Option<Self>, String> {
        let text = |name| env::var_os(name).unwrap_or_default().to_string_lossy().into_owned();
        let lines = |name| text(name).lines().filter(|line| !line.is_empty()).map(String::from).collect::<Vec<_>>();
        let patterns = |name| -> Result<Vec<Pattern>, String> {
            let parse = |line: &String| line.parse().map_err(|reason| format!("{name}={line:?} is wrong: {reason}"));
            lines(name).iter().map(parse).collect()
        };
        let sweep = match text(SWEEP).trim().to_ascii_lowercase().as_str() {
            "" => None,
            "default" => Some(Sweep::Default),
            "all" => Some(Sweep::All),
            other => return Err(format!("{SWEEP}={other:?} is wrong: it takes default or all")),
        };
        let min_size = Some(text(MIN_SIZE)).filter(|size| !size.is_empty()).map(|size| {
            size.trim().parse().map_err(|_| format!("{MIN_SIZE}={size:?} is wrong: it takes a number of bytes"))
        });
        let wish = Self {
            functions: patterns(FUNCTIONS)?,
            names: lines(NAMES).into_iter().collect(),
            sweep,
            modules: patterns(MODULES)?,
            only_in: patterns(ONLY_IN)?,
            excluded: patterns(EXCLUDE)?,
            excluded_modules: patterns(EXCLUDE_MODULES)?,
            min_size: min_size.transpose()?,
            takes_runtimes: false,
        };
        Ok((!wish.is_empty()).then(|| wish.or_default()))
    }
}
