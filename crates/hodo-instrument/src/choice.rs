//! Applies a wish to the functions of one module.

use std::collections::BTreeMap;
use std::fmt;

use hodo_patch::functions::{Skip, Survey};
use hodo_sample::symbols::{FunctionSymbol, Functions, demangle};
use serde::{Deserialize, Serialize};

use crate::module::{Standing, is_internal};
use crate::wish::Sweep;
use crate::{Module, Wish};

/// Smaller functions are mostly accessors, which take less time than measuring them.
const DEFAULT_MIN_SIZE: u64 = 128;
/// How many functions a warning names: those asked for by name, and the others.
const NAMED: [usize; 2] = [20, 3];

/// A function to measure. Stored plans hold it, so its fields stay as they are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// The name of its region.
    pub name: String,
    /// Where its file puts it.
    pub address: u64,
    /// Its length in bytes.
    pub size: u64,
    /// Whether it stays measured even if it proves tiny and hot.
    pub is_exact: bool,
}

/// Why a function that a wish includes is left alone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// The wish also excludes it.
    Excluded,
    /// It is part of a standard library or runtime.
    Internal,
    /// It has fewer bytes than this.
    Small(u64),
    /// It cannot be patched, for this cause.
    Unsafe(String),
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Excluded => out.write_str("it is excluded"),
            Self::Internal => out.write_str("it belongs to a standard library or runtime, and is not spelled out"),
            Self::Small(bytes) => write!(out, "it is smaller than {bytes} bytes"),
            Self::Unsafe(cause) => out.write_str(cause),
        }
    }
}

/// See [`Choice::skipped`].
#[derive(Clone, Debug)]
pub struct Skipped {
    /// What would have been measured.
    pub function: Function,
    /// Why it is not.
    pub reason: Reason,
}

/// See the module. Both lists are in the order of addresses.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// What to measure.
    pub taken: Vec<Function>,
    /// What the wish includes, but is left alone.
    pub skipped: Vec<Skipped>,
    /// The places in [`Wish::functions`] of the patterns that named or swept in a function that is not internal.
    pub(crate) matched: Vec<bool>,
    /// Why a sweep that has taken something has still missed most functions.
    pub(crate) gap: Option<String>,
}

/// How strongly a wish asks for a function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Default,
    Swept,
    All,
    Named,
    SpelledOut,
}

/// A wish as it stands for one module.
pub(crate) struct Chooser<'a> {
    wish: &'a Wish,
    standing: Standing,
    /// The claim on each of its functions.
    blanket: Option<Claim>,
}

impl<'a> Chooser<'a> {
    /// Nothing if no function of the module can be chosen, so that its file need not be read.
    pub fn new(wish: &'a Wish, module: Module<'_>) -> Option<Self> {
        let is_in = |patterns: &[_]| patterns.iter().any(|pattern| module.matches(pattern));
        let (is_included, is_singled_out) = (is_in(&wish.modules), is_in(&wish.only_in));
        if module.is_off_limits() || is_in(&wish.excluded_modules) || !(wish.only_in.is_empty() || is_singled_out) {
            return None;
        }
        let is_own = is_included || is_singled_out || wish.takes_runtimes;
        let standing = if is_own { Standing::Own } else { module.standing() };
        let sweep = wish.sweep.map(|sweep| if sweep == Sweep::All { Claim::All } else { Claim::Default });
        let blanket = sweep.filter(|_| standing == Standing::Own).max(is_included.then_some(Claim::Swept));
        let may_name = wish.functions.iter().any(|pattern| standing == Standing::Own || !pattern.words().is_empty());
        let may_list = !wish.names.is_empty() && standing != Standing::Runtime;
        (blanket.is_some() || may_name || may_list).then_some(Self { wish, standing, blanket })
    }

    /// Whether it asks for functions whatever their names.
    pub fn sweeps(&self) -> bool {
        self.blanket.is_some() || self.wish.functions.iter().any(|pattern| pattern.words().is_empty())
    }

    pub fn choose(&self, functions: &Functions) -> Choice {
        let mut choice = Choice { matched: vec![false; self.wish.functions.len()], ..Choice::default() };
        let symbols: Vec<_> = functions.iter().collect();
        for aliases in symbols.chunk_by(|a, b| a.address == b.address) {
            let claims = aliases.iter().filter(|symbol| self.is_candidate(symbol.name)).filter_map(|symbol| {
                let name = demangle(symbol.name);
                Some((self.claim(&name, &mut choice.matched)?, name, symbol.name))
            });
            // Of equal claims, the one on the name that samples get.
            let Some((claim, name, symbol)) = claims.min_by_key(|&(claim, ..)| std::cmp::Reverse(claim)) else {
                continue;
            };
            let FunctionSymbol { address, size, .. } = aliases[0];
            let reason = self.objection(claim, &name, aliases);
            // The rest of its function calls a `.part`; under the same name, each call would count twice.
            let name = name + if has_mark(symbol, &["part"]) { " [part]" } else { "" };
            let function = Function { name, address, size, is_exact: claim >= Claim::All };
            match reason {
                None => choice.taken.push(function),
                // Labels and start-up code are no loss to a sweep.
                Some(_) if claim < Claim::Named && (size == 0 || is_entry_code(&function.name)) => {}
                Some(reason) => choice.skipped.push(Skipped { function, reason }),
            }
        }
        choice
    }

    /// A `.cold` piece is jumped to, and runs as a part of its function.
    fn is_candidate(&self, symbol: &str) -> bool {
        let may_be_spelled_out = || self.wish.functions.iter().any(|pattern| pattern.may_spell_out(symbol));
        !has_mark(symbol, &["cold", "__part", "eh"]) && (self.standing != Standing::Runtime || may_be_spelled_out())
    }

    fn claim(&self, name: &str, matched: &mut [bool]) -> Option<Claim> {
        let is_listed = self.standing != Standing::Runtime && self.wish.names.contains(name);
        let mut strongest = self.blanket.max(is_listed.then_some(Claim::Swept));
        for (pattern, matched) in self.wish.functions.iter().zip(matched) {
            let claim = if pattern.names(name) {
                if pattern.spells_out(name) { Claim::SpelledOut } else { Claim::Named }
            } else if self.standing == Standing::Own && pattern.sweeps(name) {
                Claim::Swept
            } else {
                continue;
            };
            *matched |= claim == Claim::SpelledOut || !self.is_internal(name);
            strongest = strongest.max(Some(claim));
        }
        strongest
    }

    fn is_internal(&self, name: &str) -> bool {
        self.standing == Standing::Runtime || is_internal(name)
    }

    fn objection(&self, claim: Claim, name: &str, aliases: &[FunctionSymbol<'_>]) -> Option<Reason> {
        let (size, is_main) = (aliases[0].size, matches!(name, "main" | "MAIN"));
        let min_size = match claim {
            Claim::Default if !is_main => self.wish.min_size.unwrap_or(DEFAULT_MIN_SIZE),
            Claim::Swept | Claim::All => self.wish.min_size.unwrap_or(0),
            _ => 0,
        };
        let takes_internals = claim == Claim::SpelledOut || self.blanket == Some(Claim::All);
        let is_excluded = |pattern: &crate::Pattern| {
            pattern.matches(name) || aliases.iter().any(|symbol| pattern.matches(&demangle(symbol.name)))
        };
        let cause = |cause: &str| Some(Reason::Unsafe(cause.into()));
        if self.wish.excluded.iter().any(is_excluded) {
            Some(Reason::Excluded)
        } else if self.is_internal(name) && !takes_internals {
            Some(Reason::Internal)
        } else if is_entry_code(name) {
            cause("it is start-up code, not a function")
        } else if aliases.iter().any(|symbol| symbol.is_indirect) {
            cause("it only picks a variant for the processor, under another name")
        } else if size == 0 {
            cause("its symbol has no size")
        } else {
            (size < min_size).then_some(Reason::Small(min_size))
        }
    }
}

fn has_mark(symbol: &str, marks: &[&str]) -> bool {
    symbol.split('.').skip(1).any(|mark| marks.contains(&mark))
}

fn is_entry_code(name: &str) -> bool {
    matches!(name, "_start" | "_init" | "_fini" | "_dl_relocate_static_pie")
}

impl Choice {
    /// Adds a stored plan's functions to those that are taken.
    pub fn add(&mut self, functions: Vec<Function>) {
        self.taken.extend(functions);
        self.taken.sort_by_key(|function| (function.address, !function.is_exact));
        self.taken.dedup_by_key(|function| function.address);
    }

    /// Finds out how the file's functions can be hooked.
    pub fn survey(&self, functions: &Functions) -> Result<Survey, String> {
        let entry = |address, size, symbol| hodo_patch::functions::Function { address, size, symbol };
        let mut all: Vec<_> = functions.iter().map(|it| entry(it.address, it.size, it.name)).collect();
        // A plan outlives the debug file that it was made from.
        let is_new = |function: &&Function| all.binary_search_by_key(&function.address, |it| it.address).is_err();
        let planned: Vec<_> = self.taken.iter().filter(is_new).map(|it| entry(it.address, it.size, &it.name)).collect();
        all.extend(planned);
        Survey::new(functions.bytes(), &all)
    }

    /// Moves the functions that failed to the skipped ones. There is one result for each that is taken.
    pub fn settle<T>(&mut self, results: Vec<Result<T, Skip>>) {
        for (function, result) in std::mem::take(&mut self.taken).into_iter().zip(results) {
            match result {
                Err(cause) => self.skipped.push(Skipped { function, reason: Reason::Unsafe(cause.to_string()) }),
                Ok(_) => self.taken.push(function),
            }
        }
        self.skipped.sort_by_key(|skipped| skipped.function.address);
    }

    /// One text for each cause that kept functions of the module from being measured.
    pub fn warnings(&self, module: &str) -> Vec<String> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for Skipped { function, reason } in &self.skipped {
            if matches!(reason, Reason::Unsafe(_)) || matches!(reason, Reason::Small(size) if *size != DEFAULT_MIN_SIZE)
            {
                groups.entry((!function.is_exact, reason)).or_default().push(function.name.as_str());
            }
        }
        let warning = |((is_swept, cause), mut names): ((bool, _), Vec<&str>)| {
            // Those with the shortest names are most likely the user's own.
            names.sort_by_key(|name| (name.len(), *name));
            names.dedup();
            let most = NAMED[usize::from(is_swept || names.len() > 5 * NAMED[0])];
            let shown = hodo_text::some_of(names.iter().map(|name| hodo_text::shorten(name, 100)), most);
            format!("skipped {shown} in {module}: {cause}")
        };
        groups.into_iter().map(warning).chain(self.gap.clone()).collect()
    }
}
