//! LET: adds computed values to a row.

use super::define_result;
use super::operand::{Filter, OperandId, Operands};
use crate::calql::{Derivation, LetFunction, PATH};
use crate::{AttributeId, Column, Context, Entry, Properties, QuerySpec, Type, Value};

pub(super) struct Deriver {
    derivation: Derivation,
    operands: Vec<OperandId>,
    filter: Option<Filter>,
    /// Defined once an operand is, since that decides its type.
    result: Option<AttributeId>,
}

impl Deriver {
    pub(super) fn new(derivation: &Derivation, operands: &mut Operands) -> Self {
        let mut derivation = derivation.clone();
        if derivation.call.operands.is_empty() {
            derivation.call.operands.push(PATH.into());
        }
        Self {
            operands: derivation.call.operands.iter().map(|name| operands.add(name)).collect(),
            filter: derivation.condition.as_ref().map(|condition| operands.add_filter(condition)),
            result: None,
            derivation,
        }
    }

    pub(super) fn define_result(&mut self, context: &mut Context, spec: &QuerySpec) {
        let Derivation { name, call, .. } = &self.derivation;
        if self.result.is_some() {
            return;
        }
        let Some(source) = call.operands.iter().find_map(|name| context.column(name)) else { return };
        let source_type = match source {
            Column::Path => Type::String,
            Column::Attribute(id) => context.attribute(id).kind,
        };
        let kind = match (call.function, source_type) {
            (LetFunction::First | LetFunction::Leaf, _) => source_type,
            (LetFunction::Truncate | LetFunction::Sum, Type::Int | Type::UInt) => source_type,
            _ => Type::Double,
        };
        self.result = Some(define_result(context, spec, name, kind, Properties::default()));
    }

    pub(super) fn apply(&self, operands: &Operands, context: &Context, row: &mut Vec<Entry>) {
        if let Some(result) = self.result
            && self.filter.is_none_or(|filter| operands.passes(filter, context, row))
            && let Some(value) = self.compute(self.operands.iter().map(|&id| operands.find(id, context, row)))
        {
            row.retain(|entry| !matches!(entry, Entry::Value(attribute, _) if *attribute == result));
            row.push(Entry::Value(result, value));
        }
    }

    fn compute<'a>(&self, mut values: impl Iterator<Item = Option<&'a Value>>) -> Option<Value> {
        let factor = self.derivation.call.factor;
        match self.derivation.call.function {
            LetFunction::Scale => Some(Value::Double(factor * values.next()??.as_f64()?)),
            LetFunction::Ratio => {
                let (numerator, denominator) = (values.next()??.as_f64()?, values.next()??.as_f64()?);
                (denominator != 0.0).then(|| Value::Double(factor * (numerator / denominator)))
            }
            LetFunction::Truncate => truncate(values.next()??, factor),
            LetFunction::First | LetFunction::Leaf => values.flatten().next().cloned(),
            LetFunction::Sum => {
                let mut terms = values.flatten().filter(|value| value.is_number());
                let mut sum = terms.next()?.clone();
                terms.for_each(|term| sum.add(term));
                Some(sum)
            }
        }
    }
}

/// Rounds toward zero to a multiple of `step`. Integers stay integers, and exact for a whole step.
fn truncate(value: &Value, step: f64) -> Option<Value> {
    let number = value.as_f64()?;
    let rounded = number - number % step;
    let whole_step = Some(step.abs() as u64).filter(|&whole| whole > 0 && whole as f64 == step.abs());
    Some(match (value, whole_step) {
        (&Value::UInt(integer), Some(step)) => Value::UInt(integer - integer % step),
        (&Value::Int(integer), Some(step)) => Value::Int(integer - (i128::from(integer) % i128::from(step)) as i64),
        (Value::UInt(_), None) => Value::UInt(rounded as u64),
        (Value::Int(_), None) => Value::Int(rounded as i64),
        _ => Value::Double(rounded),
    })
}
