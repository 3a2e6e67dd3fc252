//! A definition in PAPI's notation.

use crate::Term;

/// How PAPI says that a preset's terms combine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Derivation {
    /// `NOT_DERIVED`, `DERIVED_ADD`, `DERIVED_SUB` or `DERIVED_POSTFIX`.
    pub kind: &'static str,
    /// For the last, the formula, such as `N0|N1|2|*|+|`.
    pub postfix: String,
}

impl Derivation {
    /// The simplest kind that fits these terms.
    pub fn of(terms: &[Term]) -> Self {
        let weights: Vec<_> = terms.iter().map(|term| term.weight).collect();
        let kind = match &weights[..] {
            [] | [1] => "NOT_DERIVED",
            [1, rest @ ..] if rest.iter().all(|&weight| weight == 1) => "DERIVED_ADD",
            [1, rest @ ..] if rest.iter().all(|&weight| weight == -1) => "DERIVED_SUB",
            _ => return Self { kind: "DERIVED_POSTFIX", postfix: weights.iter().enumerate().map(step).collect() },
        };
        Self { kind, postfix: String::new() }
    }

    /// Whether the preset is more than one plain event.
    pub fn is_derived(&self) -> bool {
        self.kind != "NOT_DERIVED"
    }
}

fn step((index, &weight): (usize, &i64)) -> String {
    let product = if weight.abs() == 1 { format!("N{index}|") } else { format!("N{index}|{}|*|", weight.abs()) };
    match (index, weight < 0) {
        (0, false) => product,
        (0, true) => format!("0|{product}-|"),
        (_, false) => format!("{product}+|"),
        (_, true) => format!("{product}-|"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_simplest_kind() {
        let of = |weights: &[i64]| {
            let term = |&weight| Term { weight, name: String::new(), encoding: String::new() };
            let derivation = Derivation::of(&weights.iter().map(term).collect::<Vec<_>>());
            format!("{} {}", derivation.kind, derivation.postfix)
        };
        assert_eq!([of(&[1]), of(&[1, 1]), of(&[1, -1, -1])], ["NOT_DERIVED ", "DERIVED_ADD ", "DERIVED_SUB "]);
        assert_eq!(of(&[1, -1, 1]), "DERIVED_POSTFIX N0|N1|-|N2|+|");
        assert_eq!(of(&[-2, 4]), "DERIVED_POSTFIX 0|N0|2|*|-|N1|4|*|+|");
    }
}
