//! Follows a wish through a program's modules, and notes which of its parts have found something.

use std::io;

use hodo_format::record::Sought;
use hodo_sample::symbols::{Functions, demangle};
use hodo_text::nearest_word;

use crate::choice::Chooser;
use crate::module::Standing;
use crate::{Choice, Module, Reason, Wish};

/// See the module.
#[derive(Clone, Debug)]
pub struct Search {
    wish: Wish,
    /// One for each pattern of functions, then for each pattern of modules, then for the rest of the wish.
    parts: Vec<Sought>,
}

impl Search {
    /// A search that has found nothing yet.
    pub fn new(wish: Wish) -> Self {
        let functions = wish.functions.iter().map(|pattern| format!("no function matches `{pattern}`"));
        let modules = wish.modules.iter().chain(&wish.only_in).map(|pattern| format!("no module matches `{pattern}`"));
        let rest = (wish.sweep.is_some() || !wish.names.is_empty()).then(|| "no function was instrumented".into());
        let part = |failure| Sought { failure, found: false, hints: Vec::new() };
        Self { parts: functions.chain(modules).chain(rest).map(part).collect(), wish }
    }

    /// What each part of the wish has come to.
    pub fn parts(&self) -> &[Sought] {
        &self.parts
    }

    /// Takes over what a clone of it has found.
    pub fn learn_from(&mut self, other: &Self) {
        let pairs = self.parts.iter_mut().zip(&other.parts);
        pairs.filter(|(ours, _)| !ours.found).for_each(|(ours, theirs)| ours.clone_from(theirs));
    }

    /// A warning for each part that has found nothing.
    pub fn failures(&self) -> impl Iterator<Item = String> {
        self.parts.iter().filter(|part| !part.found).map(Sought::warning)
    }

    /// What the wish takes from a module. `open` is called only if that may be something.
    pub fn visit(
        &mut self,
        module: Module<'_>,
        open: impl FnOnce() -> io::Result<Functions>,
    ) -> io::Result<Option<(Functions, Choice)>> {
        let (for_functions, others) = self.parts.split_at_mut(self.wish.functions.len());
        let (for_modules, rest) = others.split_at_mut(self.wish.modules.len() + self.wish.only_in.len());
        for (part, pattern) in for_modules.iter_mut().zip(self.wish.modules.iter().chain(&self.wish.only_in)) {
            part.found |= !module.is_off_limits() && module.matches(pattern);
        }
        let Some(chooser) = Chooser::new(&self.wish, module) else { return Ok(None) };
        let functions = open()?;
        let mut choice = chooser.choose(&functions);
        let is_own = module.standing() == Standing::Own;
        let stripped = (is_own && functions.is_stripped())
            .then(|| format!("{} is stripped, so only the functions that it exports have names", module.name()));
        // What a library exports is its interface, but an executable's exports are an accident.
        if chooser.sweeps() && !choice.taken.is_empty() && !module.name().contains(".so") {
            choice.gap.clone_from(&stripped);
        }
        for ((part, pattern), matched) in for_functions.iter_mut().zip(&self.wish.functions).zip(&choice.matched) {
            part.found |= matched;
            if part.found {
                continue;
            }
            let internal =
                choice.skipped.iter().find(|it| it.reason == Reason::Internal && pattern.matches(&it.function.name));
            let internal = internal.map(|it| format!("{} is skipped: {}", it.function.name, it.reason));
            let word = pattern.words().first().filter(|_| is_own && module.is_central && stripped.is_none());
            let nearest = word.and_then(|word| nearest_name(word, &functions));
            part.hints.extend([stripped.clone(), nearest, internal].into_iter().flatten());
        }
        if let Some(part) = rest.first_mut() {
            part.found |= !choice.taken.is_empty();
            part.hints.extend(stripped);
        }
        Ok(Some((functions, choice)))
    }
}

fn nearest_name(word: &str, functions: &Functions) -> Option<String> {
    let depth = word.matches("::").count();
    let names: Vec<_> = functions.iter().map(|symbol| demangle(symbol.name)).collect();
    let tails =
        names.iter().map(|name| name.rmatch_indices("::").nth(depth).map_or(&**name, |(at, _)| &name[at + 2..]));
    let similar = tails.filter(|tail| tail.len() <= 2 * word.len());
    nearest_word(word, similar).map(|name| format!("the nearest name is `{name}`"))
}
