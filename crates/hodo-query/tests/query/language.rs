//! Parsing, conditions, order, and the messages for mistakes.

use hodo_query::{Query, QuerySpec};

use crate::support::{VISITS, push_visits, spec, values};

#[test]
fn conditions_keep_the_right_rows() {
    for (condition, times) in [
        ("region=solve", "2 | 6"),
        ("path=io", "3"),
        ("not region=solve", "1 | 3 | 4"),
        ("region != solve, rank = 1", "3 | 4"),
        ("calls>1.5, calls<5", "2 | 3"),
        ("not calls>2", "1 | 2 | 4"),
        ("time>=4", "6 | 4"),
        ("absent", ""),
        ("not absent<1", ""),
        ("not absent, time<=1", "1"),
    ] {
        assert_eq!(values(&format!("select time where {condition}")), times, "{condition}");
    }
}

#[test]
fn the_first_key_and_the_last_clause_rank_highest() {
    assert_eq!(values("select time order by rank desc, calls"), "4 | 3 | 6 | 1 | 2");
    assert_eq!(values("select time order by calls order by rank desc"), "4 | 3 | 6 | 1 | 2");
    assert_eq!(values("select sum(time) as T group by path order by T"), "3 | 5 | 8");
    assert_eq!(values("select path group by path order by max(calls) desc"), "main/solve/halo | main/io | main");
}

#[test]
fn spelling_and_layout_do_not_matter() {
    let typed = "\u{feff}SELECT  Sum( t ) As \"a b\" UNIT s\r\n\r\n\tGroup By prop:nested\r\nFORMAT Tree( Column-Width = 9 );\r\n";
    assert_eq!(spec(typed), spec("select sum(t) as a\\ b unit s group by path format tree(column-width=9)"));
}

#[test]
fn fragments_add_up_and_a_bad_one_changes_nothing() {
    let mut joined = spec("let x=scale(t,2) select sum(x) group by path");
    joined.extend("let x=scale(t,2) select count() group by rank").unwrap();
    assert!(joined.extend("select more wher").is_err());
    assert_eq!(joined, spec("let x=scale(t,2) select sum(x), count() group by path, rank"));
}

#[test]
fn a_query_tells_which_names_it_reads() {
    let query = spec(
        "let block=truncate(step,10), s=scale(ns,1e-9) if mpi select sum(s) as T, host \
                      where loop group by path, block order by T",
    );
    assert_eq!(Vec::from_iter(query.used_names()), ["host", "loop", "mpi", "ns", "path", "step"]);
    assert_eq!(Vec::from_iter(query.key_names()), ["loop", "mpi", "path", "step"]);
}

#[test]
fn mistakes_have_a_place_and_a_suggestion() {
    let error = QuerySpec::parse("select é,\n  summ(x)").unwrap_err().to_string();
    assert_eq!(error, "line 2, column 3: unknown aggregate `summ`; did you mean `sum`?\n    summ(x)\n    ^");
    for (text, column, message) in [
        ("selcet a", 1, "did you mean `select`?"),
        ("format tabel", 8, "did you mean `table`?"),
        ("format json(prety)", 13, "did you mean `pretty`?"),
        ("let a=scal(b,2)", 7, "did you mean `scale`?"),
        ("group path", 7, "expected BY"),
        ("where a and b", 9, "joined by commas"),
        ("where a=", 9, "a value after `=`"),
        ("select scale(a)", 8, "scale(a, k)"),
        ("select scale(a,b)", 16, "needs a number"),
        ("select sum(a", 13, "`,` or `)`"),
        ("select \"a", 8, "never closed"),
        ("select scale(a,1), scale(a,2)", 20, "another factor"),
        ("let a=leaf(), a=leaf(b)", 15, "defined twice"),
        ("let a=truncate(b,0)", 7, "cannot be 0"),
        ("format format(%[99999]a%)", 15, "not a width"),
    ] {
        let error = QuerySpec::parse(text).unwrap_err();
        assert!(error.column == column && error.message.contains(message), "{text}: {error}");
    }
}

#[test]
fn oversized_queries_are_refused() {
    let message = |text: String| QuerySpec::parse(&text).unwrap_err().message;
    assert!(message(format!("select {}a", "a,".repeat(5000))).contains("at most 4096 items"));
    assert!(message(" ".repeat(2 << 20)).contains("at most 1 MiB"));
}

#[test]
fn unknown_attributes_draw_a_warning() {
    let spec = spec("select sum(tmie), count() group by path");
    let mut query = Query::new(&spec);
    push_visits(&mut query, &VISITS).unwrap();
    let warnings = spec.warnings(query.finish().unwrap().context());
    assert_eq!(warnings, ["the input has no attribute `tmie`; did you mean `time`?"]);
}
