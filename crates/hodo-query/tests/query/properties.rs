//! What must hold for any input. The seed is fixed, so a failure repeats.

use hodo_query::{Attribute, Context, Entry, Properties, QuerySpec, Table, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{data_path, on_cali, push_visits, report};

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn text() -> impl Strategy<Value = String> {
    "([\\\\,=n\r\n\t\0\u{1b}]|\\PC){0,6}"
}

fn value() -> impl Strategy<Value = Value> {
    use proptest::num::f64::{INFINITE, NEGATIVE, NORMAL, POSITIVE, SUBNORMAL, ZERO};
    prop_oneof![
        any::<i64>().prop_map(Value::Int),
        (any::<u64>(), 0..64).prop_map(|(bits, shift)| Value::UInt(bits >> shift)),
        (POSITIVE | NEGATIVE | NORMAL | SUBNORMAL | ZERO | INFINITE).prop_map(Value::Double),
        any::<bool>().prop_map(Value::Bool),
        any::<u64>().prop_map(Value::Address),
        text().prop_map(Value::from),
    ]
}

type Pairs = Vec<(String, Value)>;

fn pairs() -> impl Strategy<Value = Pairs> {
    vec((prop_oneof![text(), "[ab]"], value()), 0..4)
}

fn make_row(context: &mut Context, nested: &Pairs, direct: &Pairs) -> Vec<Entry> {
    let define = |context: &mut Context, (name, value): &(String, Value), properties| {
        context.define(Attribute::new(name, value.kind(), properties))
    };
    let node = nested.iter().fold(None, |parent, pair| {
        let attribute = define(context, pair, Properties::NESTED);
        Some(context.child(parent, attribute, pair.1.clone()))
    });
    let values = direct.iter().map(|pair| Entry::Value(define(context, pair, Properties::AS_VALUE), pair.1.clone()));
    node.map(Entry::Node).into_iter().chain(values).collect()
}

fn contents(table: &Table) -> Vec<Pairs> {
    let context = table.context();
    let mut rows = Vec::new();
    let keep = |row: &[Entry]| {
        rows.push(context.values(row).map(|(id, value)| (context.attribute(id).name.clone(), value.clone())).collect());
        Ok(())
    };
    table.for_each_row(keep).unwrap();
    rows
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn what_is_written_reads_back_the_same(rows in vec((pairs(), pairs()), 0..8)) {
        let cali = report("format cali", |query| {
            rows.iter().try_for_each(|(nested, direct)| {
                let row = make_row(query.context_mut(), nested, direct);
                query.push(&row)
            })
        });
        let expected: Vec<Pairs> =
            rows.iter().map(|(nested, direct)| nested.iter().rev().chain(direct).cloned().collect()).collect();
        let cali = cali.unwrap();
        prop_assert_eq!(contents(&Table::read_cali("written", cali.as_bytes()).unwrap()), expected);
        for format in ["json", "json(object,separate-nested)", "json-split"] {
            let text = on_cali(&format!("format {format}"), &cali, 1).unwrap();
            prop_assert!(serde_json::from_str::<serde_json::Value>(&text).is_ok(), "{}", text);
        }
    }

    #[test]
    fn sorting_follows_the_order_of_values(mut values in vec(value(), 0..20)) {
        let cali = report("order by x desc", |query| {
            values.iter().try_for_each(|value| {
                let row = make_row(query.context_mut(), &vec![], &vec![("x".into(), value.clone())]);
                query.push(&row)
            })
        });
        let sorted = contents(&Table::read_cali("sorted", cali.unwrap().as_bytes()).unwrap());
        values.sort_by(|left, right| right.compare(left));
        prop_assert_eq!(sorted.into_iter().flatten().map(|(_, value)| value).collect::<Vec<_>>(), values);
    }

    #[test]
    fn a_mistake_in_any_text_has_a_place_in_it(
        text in "(select |let |where |format |order by |tree|sum|as |if |[(),=<!*\"\\\\%\n é\\[\\]1]){0,14}",
    ) {
        if let Err(error) = QuerySpec::parse(&text) {
            let line = text.split('\n').nth(error.line - 1).unwrap();
            prop_assert!(error.column <= line.chars().count() + 1, "{}", error);
        }
    }

    #[test]
    fn a_damaged_file_gives_a_result_or_names_a_line(
        edits in vec((any::<prop::sample::Index>(), prop::sample::select(b"0123489,=\\\n\xff".to_vec())), 1..3),
        format in "(cali|tree|table|json|json-split|expand)",
    ) {
        let mut file = std::fs::read(data_path("region_profile.cali")).unwrap();
        edits.iter().for_each(|(place, byte)| *place.get_mut(&mut file) = *byte);
        let outcome = on_cali(&format!("aggregate inclusive_sum(sum#rc.count) format {format}"), file, 1);
        let is_clean = matches!(outcome, Ok(_) | Err(hodo_query::Error::Malformed { line: 1.., .. }));
        prop_assert!(is_clean, "{:?}", outcome);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..config(3) })]

    #[test]
    fn one_thread_and_many_write_the_same_bytes(
        visits in vec(("[a-c](/[a-c]){0,3}", 0..40i64, 0.0..1e3, 0..1000u64), 100..200),
        threads in 2..6usize,
    ) {
        // Several chunks, each with paths that no earlier one has.
        let paths: Vec<_> = (0..60_000).map(|row| format!("{}/{}", visits[row % visits.len()].0, row / 5000)).collect();
        let rows = paths.iter().zip(visits.iter().cycle());
        let rows: Vec<_> = rows.map(|(path, &(_, rank, time, calls))| (path.as_str(), rank, time, calls)).collect();
        let cali = report("format cali", |query| push_visits(query, &rows)).unwrap();
        prop_assert!(cali.len() > 2 << 20);
        for query in [
            "select sum(time), variance(time), any(calls), inclusive_sum(time), percent_total(time) group by path",
            "let leaf=leaf() select avg(time), count() where calls>100 group by rank, leaf format json",
            "select path, time where rank<10 order by calls desc format table",
            "where rank>30",
        ] {
            prop_assert!(on_cali(query, &cali, 1).unwrap() == on_cali(query, &cali, threads).unwrap(), "{}", query);
        }
    }
}
