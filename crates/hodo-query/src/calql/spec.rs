//! A parsed query.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use hodo_text::{did_you_mean, printable};

use super::{Aggregate, Call, Format, LetFunction, PATH, ParseError, Piece, parser};
use crate::Context;

/// What a query asks for. The default passes every row through.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct QuerySpec {
    /// LET, in the order of evaluation.
    pub derivations: Vec<Derivation>,
    /// WHERE: a row must meet all of these.
    pub conditions: Vec<Condition>,
    /// GROUP BY. With aggregates but no keys, everything in the context tree is a key.
    pub group_by: Option<Vec<String>>,
    /// The aggregates of SELECT and AGGREGATE. Rows are grouped only if there is one.
    pub aggregates: Vec<Aggregate>,
    /// The names that SELECT lists, aggregates by their results' names.
    pub select: Vec<String>,
    /// Whether SELECT has a `*`.
    pub select_all: bool,
    /// AS, by attribute name.
    pub aliases: BTreeMap<String, String>,
    /// UNIT, by attribute name.
    pub units: BTreeMap<String, String>,
    /// ORDER BY, the most significant key first.
    pub order_by: Vec<SortKey>,
    /// FORMAT.
    pub format: Option<Format>,
}

/// One item of LET.
#[derive(Clone, Debug, PartialEq)]
pub struct Derivation {
    /// The attribute that gets the value.
    pub name: String,
    /// How the value is computed.
    pub call: Call<LetFunction>,
    /// IF.
    pub condition: Option<Condition>,
}

/// One item of WHERE, or what follows IF.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    /// The attribute that is tested.
    pub name: String,
    /// What one of its values must satisfy; with none, having a value is enough.
    pub test: Option<(Comparison, String)>,
    /// Whether the row passes if no value does.
    pub negated: bool,
}

/// How a value must relate to the one in a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// `=`
    Equal,
    /// `<`
    Less,
    /// `<=`
    AtMost,
    /// `>`
    Greater,
    /// `>=`
    AtLeast,
}

impl Comparison {
    /// The longer symbols come first, so that the first match is the right one.
    pub(crate) const SYMBOLS: [(&str, Self); 5] =
        [("<=", Self::AtMost), (">=", Self::AtLeast), ("=", Self::Equal), ("<", Self::Less), (">", Self::Greater)];
}

impl Condition {
    /// Applies NOT. As in Caliper, `NOT a<v` means `a>=v`, so a row without `a` fails both.
    #[must_use]
    pub fn inverted(mut self) -> Self {
        match &mut self.test {
            None | Some((Comparison::Equal, _)) => self.negated = !self.negated,
            Some((comparison @ Comparison::Less, _)) => *comparison = Comparison::AtLeast,
            Some((comparison @ Comparison::AtMost, _)) => *comparison = Comparison::Greater,
            Some((comparison @ Comparison::Greater, _)) => *comparison = Comparison::AtMost,
            Some((comparison @ Comparison::AtLeast, _)) => *comparison = Comparison::Less,
        }
        self
    }
}

/// One item of ORDER BY.
#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    /// An attribute or an alias.
    pub name: String,
    /// DESC.
    pub descending: bool,
}

impl QuerySpec {
    /// Parses a query.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        parser::parse(Self::default(), text)
    }

    /// Adds the clauses of another piece of CalQL. On an error nothing changes.
    pub fn extend(&mut self, text: &str) -> Result<(), ParseError> {
        *self = parser::parse(self.clone(), text)?;
        Ok(())
    }

    /// Whether rows are reduced to groups.
    pub fn is_aggregating(&self) -> bool {
        !self.aggregates.is_empty()
    }

    /// Whether the result shows whatever its rows have, rather than a list of names.
    pub fn selects_everything(&self) -> bool {
        self.select_all || self.select.is_empty()
    }

    /// Every attribute that the query names and does not compute itself. `path` counts as one.
    pub fn used_names(&self) -> BTreeSet<&str> {
        let results: BTreeSet<String> = self.aggregates.iter().map(Aggregate::result_name).collect();
        let shown = self.shown_names().filter(|&name| !results.contains(name));
        let operands = self.aggregates.iter().flat_map(|aggregate| &aggregate.operands).map(String::as_str);
        let every_derivation = self.derivations.iter().map(|derivation| derivation.name.as_str());
        let mut names = self.sources(shown.chain(operands).chain(self.key_candidates()).chain(every_derivation));
        names.extend(self.derivation_condition_sources());
        names
    }

    /// The input attributes that decide whether a row counts, and for which group: those of GROUP BY, WHERE and IF,
    /// traced back through LET. A producer that sums rows beforehand must keep these apart.
    pub fn key_names(&self) -> BTreeSet<&str> {
        let mut names = self.sources(self.key_candidates());
        names.extend(self.derivation_condition_sources());
        names
    }

    /// What looks like a mistake, given the `context` that the query has read.
    pub fn warnings(&self, context: &Context) -> Vec<String> {
        let known = || context.attributes().map(|(_, attribute)| attribute.name.as_str());
        // An aggregate also reads earlier results, such as `sum#a` for `sum(a)`.
        let productive = self.aggregates.iter().filter(|aggregate| context.find(&aggregate.result_name()).is_some());
        let served: BTreeSet<&str> = productive.flat_map(|aggregate| &aggregate.operands).map(String::as_str).collect();
        let missing =
            self.used_names().into_iter().filter(|name| context.column(name).is_none() && !served.contains(name));
        let describe =
            |name| format!("the input has no attribute `{name}`{}", did_you_mean(name, known().chain([PATH])));
        let mut warnings: Vec<String> = missing.map(|name| printable(&describe(name)).into_owned()).collect();
        if self.group_by.is_some() && !self.is_aggregating() {
            warnings.push("GROUP BY has no effect without an aggregate, such as count()".into());
        }
        warnings
    }

    /// The name or alias that heads a column.
    pub(crate) fn heading<'a>(&'a self, name: &'a str) -> &'a str {
        self.aliases.get(name).map_or(name, String::as_str)
    }

    /// The attribute behind a name that may be an alias.
    pub(crate) fn unaliased<'a>(&'a self, name: &'a str) -> &'a str {
        let is_selected = self.select.iter().any(|selected| selected == name);
        self.aliases.iter().find(|(_, alias)| *alias == name && !is_selected).map_or(name, |(original, _)| original)
    }

    pub(super) fn item_count(&self) -> usize {
        let derived = self.derivations.iter().map(|derivation| derivation.call.operands.len().max(1)).sum();
        let keys = self.group_by.as_ref().map_or(0, Vec::len);
        [derived, self.conditions.len(), keys, self.aggregates.len(), self.select.len(), self.order_by.len()]
            .iter()
            .sum()
    }

    fn key_candidates(&self) -> impl Iterator<Item = &str> {
        let tested = self.conditions.iter().map(|condition| &condition.name);
        self.group_by.iter().flatten().chain(tested).map(String::as_str)
    }

    fn derivation_condition_sources(&self) -> BTreeSet<&str> {
        let conditions = self.derivations.iter().filter_map(|derivation| derivation.condition.as_ref());
        self.sources(conditions.map(|condition| condition.name.as_str()))
    }

    fn shown_names(&self) -> impl Iterator<Item = &str> {
        let mut in_format: Vec<&String> = Vec::new();
        match &self.format {
            Some(Format::Tree { path_attributes, .. }) => in_format.extend(path_attributes),
            Some(Format::Template(template)) => {
                in_format.extend(template.pieces.iter().filter_map(|piece| match piece {
                    Piece::Field { name, .. } => Some(name),
                    Piece::Text(_) => None,
                }))
            }
            _ => {}
        }
        let sorted = self.order_by.iter().map(|key| self.unaliased(&key.name));
        self.select.iter().chain(in_format).map(String::as_str).chain(sorted)
    }

    /// Replaces the names that LET defines by those that it reads.
    fn sources<'a>(&'a self, names: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
        let mut names: BTreeSet<&str> = names.collect();
        for Derivation { name, call, .. } in self.derivations.iter().rev() {
            if names.remove(name.as_str()) {
                names.extend(call.operands.iter().map(String::as_str).chain(call.operands.is_empty().then_some(PATH)));
            }
        }
        names
    }
}

impl FromStr for QuerySpec {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(text)
    }
}
