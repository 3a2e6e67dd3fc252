//! The functions of LET and SELECT: their names, their arguments, and the names of their results.

use std::ops::RangeInclusive;

use hodo_text::did_you_mean;

use super::lexer::{Lexer, ParseError, Word};
use super::modern_name;

/// A family of functions.
pub trait Function: Copy + 'static {
    /// What messages call a member of the family.
    const NOUN: &str;
    /// Each function with its signature, such as `ratio(a, b[, k])`. `k` and `step` are numbers.
    const SIGNATURES: &[(Self, &str)];
}

/// A function that LET applies to one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "docs/calql.md describes each")]
pub enum LetFunction {
    Scale,
    Ratio,
    Truncate,
    First,
    Sum,
    Leaf,
}

impl Function for LetFunction {
    const NOUN: &str = "LET function";
    const SIGNATURES: &[(Self, &str)] = &[
        (Self::Scale, "scale(a, k)"),
        (Self::Ratio, "ratio(a, b[, k])"),
        (Self::Truncate, "truncate(a[, step])"),
        (Self::First, "first(a, ...)"),
        (Self::Sum, "sum(a, ...)"),
        (Self::Leaf, "leaf([a])"),
    ];
}

/// A function that reduces the rows of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "docs/calql.md describes each")]
pub enum AggregateFunction {
    Count,
    Sum,
    Min,
    Max,
    Avg,
    Any,
    Variance,
    PercentTotal,
    Scale,
    Ratio,
    ScaleCount,
    InclusiveSum,
    InclusiveScale,
    InclusiveMin,
    InclusiveMax,
    InclusiveRatio,
    InclusivePercentTotal,
}

impl Function for AggregateFunction {
    const NOUN: &str = "aggregate";
    const SIGNATURES: &[(Self, &str)] = &[
        (Self::Count, "count()"),
        (Self::Sum, "sum(a)"),
        (Self::Min, "min(a)"),
        (Self::Max, "max(a)"),
        (Self::Avg, "avg(a)"),
        (Self::Any, "any(a)"),
        (Self::Variance, "variance(a)"),
        (Self::PercentTotal, "percent_total(a)"),
        (Self::Scale, "scale(a, k)"),
        (Self::Ratio, "ratio(a, b[, k])"),
        (Self::ScaleCount, "scale_count(k)"),
        (Self::InclusiveSum, "inclusive_sum(a)"),
        (Self::InclusiveScale, "inclusive_scale(a, k)"),
        (Self::InclusiveMin, "inclusive_min(a)"),
        (Self::InclusiveMax, "inclusive_max(a)"),
        (Self::InclusiveRatio, "inclusive_ratio(a, b[, k])"),
        (Self::InclusivePercentTotal, "inclusive_percent_total(a)"),
    ];
}

/// A function with arguments that fit its signature.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Call<F> {
    /// The function.
    pub function: F,
    /// The attributes that it reads.
    pub operands: Vec<String>,
    /// Its factor or step; 1 if none was given.
    pub factor: f64,
    /// The factor as typed, which `scale_count` puts in a name.
    pub(crate) factor_text: String,
}

/// An aggregate of SELECT or AGGREGATE.
pub type Aggregate = Call<AggregateFunction>;

impl Aggregate {
    /// The attribute that holds the result.
    pub fn result_name(&self) -> String {
        let prefix = match self.function {
            AggregateFunction::Count => return "count".into(),
            AggregateFunction::ScaleCount => return "scount".into(),
            AggregateFunction::Sum => "sum",
            AggregateFunction::Min => "min",
            AggregateFunction::Max => "max",
            AggregateFunction::Avg => "avg",
            AggregateFunction::Any => "any",
            AggregateFunction::Variance => "variance",
            AggregateFunction::PercentTotal => "percent_total",
            AggregateFunction::Scale => "scale",
            AggregateFunction::Ratio => "ratio",
            AggregateFunction::InclusiveSum => "inclusive",
            AggregateFunction::InclusiveScale => "iscale",
            AggregateFunction::InclusiveMin => "imin",
            AggregateFunction::InclusiveMax => "imax",
            AggregateFunction::InclusiveRatio => "iratio",
            AggregateFunction::InclusivePercentTotal => "ipercent_total",
        };
        format!("{prefix}#{}", self.operands.join("/"))
    }
}

/// A signature, taken apart.
struct Signature {
    name: &'static str,
    arguments: RangeInclusive<usize>,
    number_at: Option<usize>,
}

impl Signature {
    fn of(text: &'static str) -> Self {
        let (name, list) = text.split_once('(').expect("a signature has parentheses");
        let parameters =
            |list: &'static str| list.split(['[', ']', ',', ' ', '.', ')']).filter(|part| !part.is_empty());
        let required = parameters(list.split('[').next().unwrap_or(list)).count();
        let most = if list.contains("...") { super::MAX_QUERY_ITEMS } else { parameters(list).count() };
        Self {
            name,
            arguments: required..=most,
            number_at: parameters(list).position(|name| matches!(name, "k" | "step")),
        }
    }
}

impl<F: Function> Call<F> {
    /// Parses the arguments that follow `name`.
    pub(super) fn parse(name: &Word, lexer: &mut Lexer<'_>) -> Result<Self, ParseError> {
        let known = || F::SIGNATURES.iter().map(|&(function, text)| (function, text, Signature::of(text)));
        let Some((function, text, signature)) = known().find(|(.., known)| known.name.eq_ignore_ascii_case(&name.text))
        else {
            let hint = did_you_mean(&name.text, known().map(|(.., known)| known.name));
            return Err(lexer.error(name.start, format!("unknown {} `{}`{hint}", F::NOUN, name.text)));
        };
        let arguments = lexer.arguments()?;
        if !signature.arguments.contains(&arguments.len()) {
            return Err(lexer.error(name.start, format!("wrong number of arguments for `{text}`")));
        }
        let mut call = Self { function, operands: Vec::new(), factor: 1.0, factor_text: String::new() };
        for (place, argument) in arguments.into_iter().enumerate() {
            if signature.number_at != Some(place) {
                call.operands.push(modern_name(argument.text));
                continue;
            }
            let not_a_number =
                || lexer.error(argument.start, format!("`{text}` needs a number, not `{}`", argument.text));
            call.factor =
                argument.text.parse().ok().filter(|factor: &f64| factor.is_finite()).ok_or_else(not_a_number)?;
            call.factor_text = argument.text;
        }
        Ok(call)
    }
}
