//! Known answers for every aggregate and LET function.

use crate::support::{on_cali, on_visits, push_visits, report, values};

#[test]
fn each_aggregate_gives_its_known_answer() {
    // The groups are main (times 1 and 4), halo (2 and 6) and io (3).
    for (aggregate, name, expected) in [
        ("count()", "count", "2 | 2 | 1"),
        ("sum(time)", "sum#time", "5 | 8 | 3"),
        ("min(time)", "min#time", "1 | 2 | 3"),
        ("max(time)", "max#time", "4 | 6 | 3"),
        ("avg(time)", "avg#time", "2.5 | 4 | 3"),
        ("avg(calls)", "avg#calls", "1 | 3 | 4"),
        ("any(time)", "any#time", "1 | 2 | 3"),
        ("variance(time)", "variance#time", "2.25 | 4 | 0"),
        ("percent_total(time)", "percent_total#time", "31.25 | 50 | 18.75"),
        ("scale(time,10)", "scale#time", "50 | 80 | 30"),
        ("ratio(calls,time,2)", "ratio#calls/time", "0.8 | 1.75 | 2.6666666666666665"),
        ("scale_count(0.5)", "scount", "1 | 1 | 0.5"),
        ("max(region)", "max#region", "main | halo | io"),
        // These also give a row for solve, after halo.
        ("inclusive_sum(time)", "inclusive#time", "16 | 8 | 8 | 3"),
        ("inclusive_scale(time,0.5)", "iscale#time", "8 | 4 | 4 | 1.5"),
        ("inclusive_min(calls)", "imin#calls", "1 | 2 | 2 | 4"),
        ("inclusive_max(time)", "imax#time", "6 | 6 | 6 | 3"),
        ("inclusive_ratio(calls,time,3)", "iratio#calls/time", "2.4375 | 2.625 | 2.625 | 4"),
        ("inclusive_percent_total(time)", "ipercent_total#time", "100 | 50 | 50 | 18.75"),
    ] {
        assert_eq!(values(&format!("select {aggregate} group by path")), expected, "{aggregate}");
        assert_eq!(values(&format!("aggregate {aggregate} select {name} group by path")), expected, "{name}");
    }
}

#[test]
fn inclusive_sums_stay_within_their_other_keys() {
    let rows = values("select path, rank, inclusive_sum(time) where rank=0 group by path, rank order by path");
    assert_eq!(rows, "main 0 3 | main/solve 0 2 | main/solve/halo 0 2");
}

#[test]
fn rows_without_the_key_form_a_group() {
    assert_eq!(values("let r=first(rank) if rank=1 select r, count() group by r"), "2 | 1 3");
}

#[test]
fn saved_results_can_be_aggregated_again() {
    let aggregates = "count(), sum(time), min(time), avg(time), variance(time), scale(time,2), ratio(time,calls), \
                      percent_total(time), scale_count(2)";
    let by_rank = on_visits(&format!("select {aggregates} group by path, rank"));
    let query = format!("select path, {aggregates} group by path format expand");
    assert_eq!(on_cali(&query, by_rank, 1).unwrap(), on_visits(&query));
}

#[test]
fn large_numbers_neither_wrap_nor_cancel() {
    let visits = [("a", 0, 1e12 + 1.0, u64::MAX), ("a", 0, 1e12 + 3.0, u64::MAX)];
    let text = report("select variance(time), sum(calls) format expand", |query| push_visits(query, &visits));
    assert_eq!(text.unwrap(), "variance#time=1.000000,sum#calls=3.6893488147419103e19\n");
}

#[test]
fn each_let_function_gives_its_known_answer() {
    for (definition, expected) in [
        ("scale(calls,1.5)", "1.5 | 3 | 7.5 | 6 | 1.5"),
        ("ratio(time,rank,10)", "60 | 30 | 40"),
        ("truncate(calls,2)", "0 | 2 | 4 | 4 | 0"),
        ("truncate(time,2.5)", "0 | 0 | 5 | 2.5 | 2.5"),
        ("first(absent,calls,time)", "1 | 2 | 5 | 4 | 1"),
        ("sum(calls,absent,time,rank)", "2 | 4 | 12 | 8 | 6"),
        ("leaf()", "main | halo | halo | io | main"),
        ("leaf(region) if not region=solve", "main | io | main"),
    ] {
        assert_eq!(values(&format!("let x={definition} select x")), expected, "{definition}");
    }
    assert_eq!(values("let a=scale(time,2), b=sum(a,a) select b where b>20"), "24");
}
