//! Running totals, from which all aggregates are made. Any two states of a tally can be merged.

use super::operand::{OperandId, Operands};
use crate::{Context, Entry, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reduction {
    /// Counts a row as its source value says, or else as one.
    Count,
    Sum,
    Min,
    Max,
    First,
    /// A sum with the spread of its terms.
    Spread,
}

/// What a tally has seen of one group.
#[derive(Clone, Default)]
pub(super) struct State {
    /// The sum, the extreme or the first value.
    pub(super) value: Option<Value>,
    pub(super) count: u64,
    /// The sum of squared distances from the mean. Unlike a sum of squares, it survives large values.
    pub(super) spread: f64,
}

/// The attributes in which an earlier query's result carries a tally's state, so that it can be aggregated again.
#[derive(Default)]
pub(super) struct Carriers<T> {
    pub(super) value: Option<T>,
    pub(super) count: Option<T>,
    pub(super) squares: Option<T>,
}

pub(super) struct Tally {
    reduction: Reduction,
    source: OperandId,
    carriers: Carriers<OperandId>,
    /// Whether a group also takes in the groups below its path.
    pub(super) inclusive: bool,
}

impl Tally {
    pub(super) fn new(
        reduction: Reduction,
        source: &str,
        carriers: &Carriers<String>,
        inclusive: bool,
        operands: &mut Operands,
    ) -> Self {
        // An inclusive result already holds its subtree, and would count it twice.
        let mut add = |name: &Option<String>| name.as_ref().filter(|_| !inclusive).map(|name| operands.add(name));
        let carriers =
            Carriers { value: add(&carriers.value), count: add(&carriers.count), squares: add(&carriers.squares) };
        Self { reduction, source: operands.add(source), carriers, inclusive }
    }

    #[inline]
    pub(super) fn observe(&self, state: &mut State, operands: &Operands, context: &Context, row: &[Entry]) {
        let find = |operand: Option<OperandId>| operands.find(operand?, context, row);
        let count_in = |operand| u64::try_from(find(operand)?.as_integer()?).ok();
        if self.reduction == Reduction::Count {
            let weight = count_in(self.carriers.count).or_else(|| count_in(Some(self.source)));
            state.count = state.count.saturating_add(weight.unwrap_or(1));
        } else if let Some(value) = find(Some(self.source)) {
            self.absorb(state, value, 1, 0.0);
        } else if let Some(value) = find(self.carriers.value) {
            let count = count_in(self.carriers.count).unwrap_or(1).max(1);
            let moments = find(self.carriers.squares).and_then(Value::as_f64).zip(value.as_f64());
            let spread = moments.map_or(0.0, |(squares, sum)| (squares - sum * sum / count as f64).max(0.0));
            self.absorb(state, value, count, spread);
        }
    }

    pub(super) fn merge(&self, state: &mut State, other: &State) {
        match &other.value {
            Some(value) => self.absorb(state, value, other.count, other.spread),
            None => state.count = state.count.saturating_add(other.count),
        }
    }

    #[inline(always)]
    fn absorb(&self, state: &mut State, value: &Value, count: u64, spread: f64) {
        if matches!(self.reduction, Reduction::Sum | Reduction::Spread) && !value.is_number() {
            return;
        }
        let Some(own) = &mut state.value else {
            *state = State { value: Some(value.clone()), count, spread };
            return;
        };
        match self.reduction {
            Reduction::Sum => own.add(value),
            Reduction::Min if value.compare(own).is_lt() => *own = value.clone(),
            Reduction::Max if value.compare(own).is_gt() => *own = value.clone(),
            Reduction::Spread => {
                // The pairwise update of Chan, Golub and LeVeque.
                let (ours, theirs) = (state.count as f64, count as f64);
                let gap = value.as_f64().unwrap_or(0.0) / theirs - own.as_f64().unwrap_or(0.0) / ours;
                state.spread += spread + gap * gap * ours * theirs / (ours + theirs);
                own.add(value);
            }
            Reduction::Min | Reduction::Max | Reduction::First | Reduction::Count => {}
        }
        state.count = state.count.saturating_add(count);
    }
}
