//! Small inputs, and short ways to query them.

use std::path::{Path, PathBuf};

use hodo_query::{Attribute, Entry, Inputs, Properties, Query, QuerySpec, Report, Result, Type};

pub fn data_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data/caliper").join(name)
}

pub fn spec(text: &str) -> QuerySpec {
    QuerySpec::parse(text).unwrap_or_else(|error| panic!("{error}"))
}

/// The output of a query on whatever `produce` pushes.
pub fn report(query: &str, produce: impl FnOnce(&mut Query<'_>) -> Result<()>) -> Result<String> {
    let mut text = Vec::new();
    let mut report = Report::new(&spec(query), &mut text);
    produce(report.query())?;
    report.finish()?;
    Ok(String::from_utf8(text).unwrap())
}

pub fn on_cali(query: &str, cali: impl AsRef<[u8]>, threads: usize) -> Result<String> {
    report(query, |query| Inputs::with_threads(threads).read_cali("test.cali", &mut cali.as_ref(), query))
}

/// Path, rank, time and calls. Nothing is recorded in `main/solve` itself.
pub const VISITS: [(&str, i64, f64, u64); 5] = [
    ("main", 0, 1.0, 1),
    ("main/solve/halo", 0, 2.0, 2),
    ("main/solve/halo", 1, 6.0, 5),
    ("main/io", 1, 3.0, 4),
    ("main", 1, 4.0, 1),
];

pub fn push_visits(query: &mut Query<'_>, visits: &[(&str, i64, f64, u64)]) -> Result<()> {
    let context = query.context_mut();
    let region = context.define(Attribute::new("region", Type::String, Properties::NESTED));
    let direct = [("rank", Type::Int), ("time", Type::Double), ("calls", Type::UInt)];
    let [rank, time, calls] =
        direct.map(|(name, kind)| context.define(Attribute::new(name, kind, Properties::AS_VALUE)));
    context.set_global("cluster", "tiny".into());
    for visit in visits {
        let context = query.context_mut();
        let node = visit.0.split('/').fold(None, |parent, name| Some(context.child(parent, region, name.into())));
        query.push(&[
            Entry::Node(node.unwrap()),
            Entry::Value(rank, visit.1.into()),
            Entry::Value(time, visit.2.into()),
            Entry::Value(calls, visit.3.into()),
        ])?;
    }
    Ok(())
}

pub fn on_visits(query: &str) -> String {
    report(query, |query| push_visits(query, &VISITS)).unwrap()
}

/// The values of a query's rows: blanks between those of a row, ` | ` between rows, and no needless zeros.
pub fn values(query: &str) -> String {
    let value = |pair: &str| {
        let text = pair.split_once('=').unwrap().1;
        text.parse::<f64>().map_or(text.to_string(), |number| number.to_string())
    };
    let row = |line: &str| line.split(',').map(value).collect::<Vec<_>>().join(" ");
    on_visits(&format!("{query} format expand")).lines().map(row).collect::<Vec<_>>().join(" | ")
}
