use std::fs;

use serde_json::json;

use super::*;

#[test]
fn sums_equal_those_of_the_report() {
    let sandbox = recorded("--trace --with malloc --counters perf::PAGE-FAULTS", &["steps", HOSTILE]);
    let [regions, visits, faults, readings, allocated, changes, marks, run] = ask_duckdb(
        &sandbox,
        "",
        [
            "select name, sum(calls), sum(inclusive_s), sum(exclusive_s), min(min_s), max(max_s)
             from statistics join regions using (region) group by all",
            "select name, count(*), sum(duration_ns) / 1e9 from visits join regions using (region) group by all",
            "select sum(value), (select total from counters) from counts",
            "select sum(value) from readings join series using (series) where name = 'usage.user_time'",
            "select sum(bytes) from amounts where quantity = 'allocated'",
            "select value from changes where name = 'iteration' order by time_ns",
            "select name, value from marks",
            "select wall_s, exit_code, is_traced, to_ns from run",
        ],
    );
    let report = sandbox.report("rec");
    assert_eq!((regions.as_array().unwrap().len(), visits.as_array().unwrap().len()), (5, 5));
    for row in regions.as_array().unwrap() {
        let keys = (1..).zip(["calls", "inclusive_s", "exclusive_s", "min_s", "max_s"]);
        keys.for_each(|(column, key)| {
            assert_close(&row[column], &region_named(&report, row[0].as_str().unwrap())[key])
        });
    }
    for row in visits.as_array().unwrap() {
        let region = region_named(&report, row[0].as_str().unwrap());
        assert_eq!(row[1], region["calls"]);
        assert_close(&row[2], &region[if row[0] == "main" { "max_s" } else { "inclusive_s" }]);
    }
    assert_close(&faults[0][0], &region_named(&report, "main")["counters"]["perf::PAGE-FAULTS"]);
    assert_close(&faults[0][1], &report["run"]["counters"]["perf::PAGE-FAULTS"]);
    assert_close(&readings[0][0], &report["run"]["usage"]["user_s"]);
    assert_eq!(allocated[0][0], report["run"]["inclusive_amounts"]["allocated"]["bytes"]);
    assert_eq!(changes, json!([["0"], [null], ["1"], [null], ["2"], [null]]));
    assert_eq!(marks, json!([["note", "converged"]]));
    assert_eq!(run, json!([[report["run"]["wall_s"], 0, true, null]]));

    let [threads] = ask_duckdb(
        &sandbox,
        "--thread helper",
        ["select name, count(*) from threads full join visits using (thread) group by 1"],
    );
    assert_eq!(threads, json!([["helper", 2]]));
}

#[test]
fn samples_lead_through_stacks_to_functions() {
    let sandbox = recorded("--rate 500", &["spin"]);
    let [all, spin] = ask_duckdb(
        &sandbox,
        "",
        [
            "select count(*), sum(weight) from samples",
            "select sum(weight), any_value(self_weight) from samples join stacks using (stack)
             join functions using (function) where name = 'spin'",
        ],
    );
    let report = sandbox.report("rec");
    assert_eq!(all[0][0], report["run"]["sampling"]["samples"]);
    assert_close(&all[0][1], &report["run"]["sampling"]["sampled_s"]);
    assert_eq!(report["functions"][0]["name"], "spin");
    [0, 1].iter().for_each(|&column| assert_close(&spin[0][column], &report["functions"][0]["self_s"]));
}

#[test]
fn the_manual_lists_every_column_and_its_examples_run() {
    let sandbox = relayed();
    let [pairs, traffic, ranks, columns] = ask_duckdb(
        &sandbox,
        "",
        [
            "select count(*), sum(a.bytes) from messages a join messages b using (message)
             where a.is_sent and not b.is_sent and a.bytes = b.bytes and a.time_ns <= b.time_ns",
            "select rank, receiver, count, bytes from traffic join threads using (thread) order by 1",
            "select rank from ranks",
            "select table_name, list(column_name order by ordinal_position) from information_schema.columns group by 1",
        ],
    );
    assert_eq!((pairs, ranks), (json!([[9, 144]]), json!([[0], [1], [2]])));
    assert_eq!(traffic, json!([[0, 1, 3, 48], [1, 2, 3, 48], [2, 0, 3, 48]]));

    let page = fs::read_to_string(repository("docs/export.md")).unwrap();
    for (table, columns) in serde_json::from_value::<Vec<(String, Vec<String>)>>(columns).unwrap() {
        let row = page.lines().rfind(|line| line.starts_with(&format!("| `{table}` |"))).expect(&table);
        assert_eq!(Vec::from_iter(row.split('|').nth(3).unwrap().split('`').skip(1).step_by(2)), columns);
    }
    let queries = examples("sql\n-- DuckDB").into_iter().map(|it| it.split_once('\n').unwrap().1.to_owned());
    let found = succeed(reader(&sandbox, "ask_duckdb.py").arg("tables").args(queries));
    let found: Vec<Vec<Value>> = serde_json::from_slice(&found.stdout).unwrap();
    assert!(found.len() >= 2 && found.iter().all(|rows| !rows.is_empty()), "{found:?}");
    let printed = text(&succeed(sandbox.command(python()).args(["-c", &examples("python").concat()])).stdout);
    assert!(printed.contains("relay/MPI_Send"), "{printed}");
}

#[test]
fn a_long_trace_spans_row_groups() {
    let sandbox = recorded("--trace --no-sample", &["many", "300000"]);
    let groups = "select max(row_group_id) from parquet_metadata('visits.parquet')";
    let [visits, groups] = ask_duckdb(&sandbox, "", ["select count(*), sum(depth) from visits", groups]);
    assert_eq!((visits, groups), (json!([[300_001, 300_000]]), json!([[1]])));
}

#[test]
fn only_earlier_tables_are_replaced() {
    let sandbox = recorded("--trace --no-sample", &["steps"]);
    export(&sandbox, "parquet -o tables");
    sandbox.write("tables/notes.txt", "mine");
    let count = || fs::read_dir(sandbox.path("tables")).unwrap().count();
    let before = count();
    succeed(&mut hodo(&sandbox, "run -q -o rec --trace --no-sample -- ./timeline many 1"));
    let [counts] = ask_duckdb(&sandbox, "", ["select (select count(*) from visits), (select count(*) from marks)"]);
    assert_eq!((counts, count(), &*sandbox.read("tables/notes.txt")), (json!([[2, 0]]), before, "mine"));

    let (visits, run_table) =
        (sandbox.path("tables/visits.parquet"), fs::read(sandbox.path("tables/run.parquet")).unwrap());
    // A table under another's name is the user's copy.
    for content in [&b"mine"[..], b"", &run_table] {
        fs::write(&visits, content).unwrap();
        let output = run(&mut hodo(&sandbox, "export rec --run 1 --format parquet -o tables"));
        assert!(!output.status.success() && text(&output.stderr).contains("not a table that hodo wrote"), "{output:?}");
        assert_eq!((&*fs::read(&visits).unwrap(), count()), (content, before));
        assert_eq!(fs::read(sandbox.path("tables/run.parquet")).unwrap(), run_table);
    }
}

#[test]
fn a_child_leaves_open_only_what_it_began() {
    let sandbox = recorded("--trace --no-sample", &["fork"]);
    let visits = "select path, begin_edge, end_edge from visits join regions using (region) order by all";
    let open = "select path from statistics join regions using (region) where is_open";
    let expected = json!([
        ["main", "unmeasured", "unmeasured"],
        ["main", null, null],
        ["main/child", null, null],
        ["main/left", null, "open"]
    ]);
    assert_eq!(ask_duckdb(&sandbox, "", [visits, open]), [expected, json!([["main/left"]])]);
}
