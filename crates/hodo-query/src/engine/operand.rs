//! Finds the value that a name in a query stands for, without walking the context tree for every row.

use std::cmp::Ordering;

use crate::calql::{Comparison, Condition};
use crate::{AttributeId, Column, Context, Entry, NodeId, Type, Value};

/// A node for each node of the context, or none. It grows only as far as its last answer.
#[derive(Default)]
pub(super) struct NodeMap(Vec<Option<NodeId>>);

impl NodeMap {
    #[inline]
    pub(super) fn get(&self, id: NodeId) -> Option<NodeId> {
        *self.0.get(id.index())?
    }

    /// Nodes must come in the order of their ids.
    pub(super) fn append(&mut self, id: NodeId, answer: Option<NodeId>) {
        if answer.is_some() {
            self.0.resize(id.index(), None);
            self.0.push(answer);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct OperandId(usize);

/// A condition, ready to be tested.
#[derive(Clone, Copy)]
pub(super) struct Filter {
    operand: OperandId,
    negated: bool,
}

/// Everything that a query looks for in rows.
#[derive(Default)]
pub(super) struct Operands(Vec<Operand>);

struct Operand {
    name: String,
    /// Only values that pass are found.
    test: Option<Test>,
    /// Unknown until an input defines the name.
    column: Option<Column>,
    /// The innermost node with a wanted value in each node's lineage.
    innermost: NodeMap,
}

impl Operands {
    pub(super) fn add(&mut self, name: &str) -> OperandId {
        let known = self.0.iter().position(|operand| operand.test.is_none() && operand.name == name);
        known.map_or_else(|| self.push(name, None), OperandId)
    }

    pub(super) fn add_filter(&mut self, condition: &Condition) -> Filter {
        let test = condition.test.as_ref().map(|(comparison, literal)| Test::new(*comparison, literal));
        Filter { operand: self.push(&condition.name, test), negated: condition.negated }
    }

    fn push(&mut self, name: &str, test: Option<Test>) -> OperandId {
        self.0.push(Operand { name: name.into(), test, column: None, innermost: NodeMap::default() });
        OperandId(self.0.len() - 1)
    }

    pub(super) fn resolve_names(&mut self, context: &Context) {
        for operand in self.0.iter_mut().filter(|operand| operand.column.is_none()) {
            operand.column = context.column(&operand.name);
        }
    }

    pub(super) fn note_node(&mut self, context: &Context, id: NodeId) {
        let node = context.node(id);
        for operand in &mut self.0 {
            let own = operand.accepts(context, node.attribute, &node.value).then_some(id);
            operand.innermost.append(id, own.or_else(|| operand.innermost.get(node.parent?)));
        }
    }

    pub(super) fn read(&self, context: &Context, attribute: AttributeId) -> bool {
        self.0.iter().filter_map(|operand| operand.column).any(|column| context.is_in_column(attribute, column))
    }

    /// The innermost value in the first entry that has one.
    #[inline(always)]
    pub(super) fn find<'a>(&self, id: OperandId, context: &'a Context, row: &'a [Entry]) -> Option<&'a Value> {
        let operand = &self.0[id.0];
        operand.column?;
        for entry in row {
            match entry {
                Entry::Node(node) => {
                    if let Some(found) = operand.innermost.get(*node) {
                        return Some(&context.node(found).value);
                    }
                }
                Entry::Value(attribute, value) if operand.accepts(context, *attribute, value) => return Some(value),
                Entry::Value(..) => {}
            }
        }
        None
    }

    #[inline]
    pub(super) fn passes(&self, filter: Filter, context: &Context, row: &[Entry]) -> bool {
        self.find(filter.operand, context, row).is_some() != filter.negated
    }
}

impl Operand {
    #[inline(always)]
    fn accepts(&self, context: &Context, attribute: AttributeId, value: &Value) -> bool {
        self.column.is_some_and(|column| context.is_in_column(attribute, column))
            && self.test.as_ref().is_none_or(|test| test.holds(value))
    }
}

/// A comparison with a literal, which is read as whatever type it meets.
struct Test {
    comparison: Comparison,
    text: Value,
    number: Option<Value>,
    address: Option<Value>,
    truth: Option<Value>,
}

impl Test {
    fn new(comparison: Comparison, literal: &str) -> Self {
        let parse = |kind| Value::parse(kind, literal);
        let number = [Type::UInt, Type::Int, Type::Double].into_iter().find_map(parse);
        Self { comparison, text: literal.into(), number, address: parse(Type::Addr), truth: parse(Type::Bool) }
    }

    fn holds(&self, value: &Value) -> bool {
        let literal = match value {
            Value::Text(_) => Some(&self.text),
            Value::Address(_) => self.address.as_ref(),
            Value::Bool(_) => self.truth.as_ref(),
            Value::Double(number) if number.is_nan() && self.comparison != Comparison::Equal => None,
            Value::Int(_) | Value::UInt(_) | Value::Double(_) => self.number.as_ref(),
        };
        let satisfies: fn(Ordering) -> bool = match self.comparison {
            Comparison::Equal => Ordering::is_eq,
            Comparison::Less => Ordering::is_lt,
            Comparison::AtMost => Ordering::is_le,
            Comparison::Greater => Ordering::is_gt,
            Comparison::AtLeast => Ordering::is_ge,
        };
        literal.is_some_and(|literal| satisfies(value.compare(literal)))
    }
}
