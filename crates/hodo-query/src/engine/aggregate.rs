//! Each aggregate in terms of tallies: which it needs, and which values it makes of their states.

use std::ops::Range;

use super::operand::Operands;
use super::tally::{Carriers, Reduction, State, Tally};
use crate::calql::{Aggregate, AggregateFunction as Function};
use crate::{Properties, Value};

/// Takes an attribute's name, its properties and a value.
pub(super) type Emit<'a> = dyn FnMut(&str, Properties, Value) + 'a;

pub(super) struct Aggregator {
    function: Function,
    factor: f64,
    result_name: String,
    /// Its places among the tallies of the query.
    tallies: Range<usize>,
    /// By tally, under Caliper's names.
    carriers: Vec<Carriers<String>>,
}

impl Aggregator {
    pub(super) fn new(aggregate: &Aggregate, tallies: &mut Vec<Tally>, operands: &mut Operands) -> Self {
        let first = tallies.len();
        let mut carriers = Vec::new();
        let mut tally = |reduction, source: &str, names: Carriers<String>, inclusive| {
            tallies.push(Tally::new(reduction, source, &names, inclusive, operands));
            carriers.push(names);
        };
        let source = aggregate.operands.first().map_or("count", String::as_str);
        let named = |prefix: &str, name: &str| Some(format!("{prefix}#{name}"));
        let value_in = |value| Carriers { value, ..Carriers::default() };
        let result = || value_in(Some(aggregate.result_name()));
        match aggregate.function {
            Function::Count => tally(Reduction::Count, source, Carriers::default(), false),
            Function::ScaleCount => {
                let names = Carriers { count: named("scount", &aggregate.factor_text), ..Carriers::default() };
                tally(Reduction::Count, source, names, false);
            }
            Function::Sum => tally(Reduction::Sum, source, result(), false),
            Function::Min => tally(Reduction::Min, source, result(), false),
            Function::Max => tally(Reduction::Max, source, result(), false),
            Function::Any => tally(Reduction::First, source, result(), false),
            Function::InclusiveSum => tally(Reduction::Sum, source, result(), true),
            Function::InclusiveMin => tally(Reduction::Min, source, result(), true),
            Function::InclusiveMax => tally(Reduction::Max, source, result(), true),
            Function::Scale => tally(Reduction::Sum, source, value_in(named("scsum", source)), false),
            Function::InclusiveScale => tally(Reduction::Sum, source, value_in(named("iscsum", source)), true),
            Function::PercentTotal => tally(Reduction::Sum, source, value_in(named("pct.sum", source)), false),
            Function::InclusivePercentTotal => {
                tally(Reduction::Sum, source, value_in(named("ipct.sum", source)), false);
                tally(Reduction::Sum, source, Carriers::default(), true);
            }
            Function::Ratio | Function::InclusiveRatio => {
                let inclusive = aggregate.function == Function::InclusiveRatio;
                for source in &aggregate.operands {
                    let prefix = if inclusive { "isr.sum" } else { "sr.sum" };
                    tally(Reduction::Sum, source, value_in(named(prefix, source)), inclusive);
                }
            }
            Function::Avg => {
                let names =
                    Carriers { value: named("avg.sum", source), count: named("avg.count", source), squares: None };
                tally(Reduction::Sum, source, names, false);
            }
            Function::Variance => {
                let [value, count, squares] = ["var.sum", "var.count", "var.sqsum"].map(|prefix| named(prefix, source));
                tally(Reduction::Spread, source, Carriers { value, count, squares }, false);
            }
        }
        let Aggregate { function, factor, .. } = *aggregate;
        Self { function, factor, result_name: aggregate.result_name(), tallies: first..tallies.len(), carriers }
    }

    /// A group's part of what a percentage refers to.
    pub(super) fn share_of_total(&self, group: &[State]) -> f64 {
        group[self.tallies.start].value.as_ref().and_then(Value::as_f64).unwrap_or(0.0)
    }

    /// Emits a group's result and its carriers, in Caliper's order.
    pub(super) fn results(&self, group: &[State], total: f64, emit: &mut Emit<'_>) {
        const METRIC: Properties = Properties::AGGREGATABLE;
        const HIDDEN: Properties = Properties(METRIC.0 | Properties::HIDDEN.0);
        let states = &group[self.tallies.clone()];
        let (first, last, carriers) = (&states[0], &states[states.len() - 1], &self.carriers[0]);
        let number = |state: &State| state.value.as_ref().and_then(Value::as_f64);
        let mut put = |name: Option<&String>, properties, value: Option<Value>| {
            if let Some((name, value)) = name.zip(value) {
                emit(name, properties, value);
            }
        };
        let result = Some(&self.result_name);
        let count = (first.count > 0).then_some(Value::UInt(first.count));
        let derived = match self.function {
            Function::Count => return put(result, METRIC, count),
            Function::Sum
            | Function::Min
            | Function::Max
            | Function::Any
            | Function::InclusiveSum
            | Function::InclusiveMin
            | Function::InclusiveMax => {
                return put(result, METRIC, first.value.clone());
            }
            Function::ScaleCount => {
                put(carriers.count.as_ref(), METRIC, count.clone());
                return put(result, METRIC, count.map(|_| (self.factor * first.count as f64).into()));
            }
            Function::Avg => {
                put(result, METRIC, first.value.as_ref().and_then(|sum| mean(sum, first.count)));
                put(carriers.value.as_ref(), HIDDEN, first.value.clone());
                return put(carriers.count.as_ref(), HIDDEN, count);
            }
            Function::Variance => {
                let Some(sum) = number(first) else { return };
                let terms = first.count as f64;
                put(result, Properties::default(), Some((first.spread / terms).into()));
                put(carriers.value.as_ref(), Properties::HIDDEN, Some(sum.into()));
                put(carriers.squares.as_ref(), Properties::HIDDEN, Some((first.spread + sum * sum / terms).into()));
                return put(carriers.count.as_ref(), Properties::HIDDEN, count);
            }
            Function::Scale | Function::InclusiveScale => number(first).map(|sum| self.factor * sum),
            Function::PercentTotal | Function::InclusivePercentTotal => {
                number(last).filter(|_| total > 0.0).map(|sum| 100.0 * sum / total)
            }
            Function::Ratio | Function::InclusiveRatio => {
                let sums = number(first).zip(number(last).filter(|&denominator| denominator != 0.0));
                sums.map(|(numerator, denominator)| self.factor * numerator / denominator)
            }
        };
        for (state, carriers) in states.iter().zip(&self.carriers) {
            put(carriers.value.as_ref(), HIDDEN, state.value.clone());
        }
        put(result, METRIC, derived.map(Value::Double));
    }
}

/// As in Caliper, the mean of integers is an integer, rounded toward zero.
fn mean(sum: &Value, count: u64) -> Option<Value> {
    Some(match *sum {
        Value::UInt(sum) => Value::UInt(sum.checked_div(count)?),
        Value::Int(sum) => Value::Int(i128::from(sum).checked_div(count.into())? as i64),
        _ => Value::Double(sum.as_f64()? / count as f64),
    })
}
