//! `.cali` files that are damaged, edited or joined.

use std::fs;

use hodo_query::{Error, Inputs};

use crate::support::{data_path, on_cali, report};

const HEAD: &str = "__rec=node,id=12,attr=10,data=1,parent=2\n__rec=node,id=13,attr=8,data=n,parent=12\n";
const TOTALS: &str = "select path, count(), sum(time.duration.ns) group by path format expand";

fn trace() -> String {
    fs::read_to_string(data_path("event_trace.cali")).unwrap()
}

#[test]
fn a_file_cut_within_a_line_fails_at_that_line() {
    let trace = trace();
    for length in (1..trace.len()).step_by(13).filter(|&length| !trace[..length].ends_with('\n')) {
        let error = on_cali(TOTALS, &trace[..length], 1).unwrap_err().to_string();
        let line = trace[..length].lines().count();
        assert!(error.starts_with(&format!("test.cali:{line}: the file ends in the middle")), "{error}");
    }
    assert_eq!(on_cali(TOTALS, "", 1).unwrap_err().to_string(), "test.cali:1: the file is empty");
}

#[test]
fn a_file_cut_between_lines_draws_a_warning() {
    let mut inputs = Inputs::default();
    report(TOTALS, |query| inputs.read_cali("a.cali", &mut HEAD.as_bytes(), query)).unwrap();
    assert_eq!(inputs.warnings(), ["a.cali:2: the file ends without its globals, so it may have been cut short"]);
}

#[test]
fn the_first_bad_line_is_named_on_any_number_of_threads() {
    let good_rows = "__rec=ctx,attr=13,data=1\n".repeat(60_000);
    for (bad, problem) in [
        ("__rec=ctx,ref=20\n__rec=node,id=20,attr=13,data=1", "no earlier line defines node 20"),
        ("__rec=ctx,attr=12,data=1", "node 12 is not an attribute"),
        ("__rec=ctx,attr=13,data=x1", "`x1` is not a value of type uint"),
        ("__rec=ctx,attr=13=13,data=1", "expected a value for each attribute"),
        ("__rec=ctx,attr=13,data=1=2", "found `=2`"),
        ("__rec=node,id=20,attr=13,data=1,parent=20", "no earlier line defines node 20"),
        ("__rec=node,id=20,attr=8,data=untyped", "has no type"),
        ("hello\u{1b}", "found `hello\\u{1b}`"),
    ] {
        let text = format!("{HEAD}{good_rows}{bad}\n{good_rows}__rec=node,broken\n");
        for threads in [1, 3] {
            let error = on_cali("select sum(n)", &text, threads).unwrap_err().to_string();
            assert!(error.starts_with("test.cali:60003: ") && error.contains(problem), "{error}");
        }
    }
}

#[test]
fn an_endless_line_is_refused() {
    let error = report(TOTALS, |query| Inputs::default().read_cali("x", &mut std::io::repeat(b'a'), query));
    assert!(matches!(error, Err(Error::Malformed { line: 1, problem, .. }) if problem.contains("limit of 16 MiB")));
}

#[test]
fn line_ends_blank_lines_and_a_byte_order_mark_change_nothing() {
    let edited = format!("\u{feff}{} ", trace().replace('\n', "\r\n \r\n\n"));
    assert_eq!(on_cali("format json(object)", edited, 1).unwrap(), on_cali("format json(object)", trace(), 1).unwrap());
}

#[test]
fn concatenated_files_read_as_separate_ones() {
    let names = ["mpi_profile.cali", "event_trace.cali", "spot_small.cali", "mpi_profile.cali"];
    let separate = report("format json", |query| {
        names.iter().try_for_each(|name| Inputs::default().read(&data_path(name), query))
    });
    let joined = names.map(|name| fs::read(data_path(name)).unwrap()).concat();
    assert_eq!(on_cali("format json", joined, 1).unwrap(), separate.unwrap());
}

#[test]
fn numbers_of_every_length_and_names_of_any_bytes_are_kept() {
    let numbers = || (1..=20).map(|digits| &"18446744073709551615"[..digits]);
    let rows: String = numbers().map(|number| format!("__rec=ctx,attr=13,data={number}\n")).collect();
    let expected: String = numbers().map(|number| format!("n={number}\n")).collect();
    assert_eq!(on_cali("format expand", HEAD.to_string() + &rows, 1).unwrap(), expected);

    let latin = b"__rec=node,id=9000000000,attr=8,data=s,parent=3\n__rec=ctx,attr=9000000000,data=caf\xe9\n";
    assert_eq!(on_cali("format expand", latin, 1).unwrap(), "s=caf\\xe9\n");
}

#[test]
fn columns_keep_their_order_on_any_number_of_threads() {
    let late = "__rec=node,id=14,attr=8,data=late,parent=12\n__rec=ctx,attr=13=14,data=1=2\n";
    let text = [HEAD, &"__rec=ctx,attr=13,data=1\n".repeat(60_000), late].concat();
    for threads in [1, 3] {
        let rows = on_cali(
            "let early=first(n) aggregate count() where late group by late, early format expand",
            &text,
            threads,
        );
        assert_eq!(rows.unwrap(), "early=1,late=2,count=1\n");
    }
}

#[test]
fn a_file_of_many_batches_loses_no_row_and_no_line() {
    let rows: String = (1..=700_000).map(|number| format!("__rec=ctx,attr=13,data={number}\n")).collect();
    let text = HEAD.to_string() + &rows;
    assert_eq!(on_cali("select count(), sum(n) format expand", &text, 2).unwrap(), "count=700000,sum#n=245000350000\n");
    assert!(on_cali("select count()", text + "__rec", 2).unwrap_err().to_string().starts_with("test.cali:700003: "));
}
