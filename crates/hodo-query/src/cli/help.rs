//! Help on the query language.

use crate::Format;
use crate::calql::{AggregateFunction, Function, LetFunction};

/// What `cali-query --help=TOPIC` answers with [`calql`].
pub(super) const CALQL_TOPICS: [&str; 6] = ["calql", "let", "select", "groupby", "where", "format"];

const CLAUSES: &str = "\
CalQL clauses, in any order and any letter case:
  LET name = function(...) [IF condition], ...
  WHERE [NOT] name | name=value | name<value | name>value, ...
  SELECT * | path | name | aggregate(...) [AS alias] [UNIT unit], ...
  AGGREGATE aggregate(...), ...
  GROUP BY path | name, ...
  ORDER BY name [ASC | DESC], ...
  FORMAT format[(argument, ...)]

Example:
  select count(), sum(time.duration.ns) group by path format tree";

pub(super) fn calql() -> String {
    let format = |&(name, parameters): &(&str, &[&str])| match parameters {
        [] => format!("\n  {name}"),
        _ => format!("\n  {name}({})", parameters.join(", ")),
    };
    let formats: String = Format::SIGNATURES.iter().map(format).collect();
    let (functions, aggregates) = (signatures::<LetFunction>(), signatures::<AggregateFunction>());
    format!("{CLAUSES}\n\nLET functions:{functions}\n\nAggregates:{aggregates}\n\nFormats:{formats}")
}

fn signatures<F: Function>() -> String {
    F::SIGNATURES.iter().flat_map(|&(_, signature)| ["\n  ", signature]).collect()
}
