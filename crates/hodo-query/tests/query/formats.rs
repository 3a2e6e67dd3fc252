//! Known answers for every output format.

use serde_json::json;

use crate::support::{on_visits, push_visits, report};

const SUMS: &str = "select path, sum(time) as T unit s group by path";

fn lines(query: &str) -> Vec<String> {
    on_visits(query).lines().map(String::from).collect()
}

fn parsed(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn table() {
    let whole = [
        "path            T        ",
        "main            5.000000 ",
        "main/solve/halo 8.000000 ",
        "main/io         3.000000 ",
    ];
    assert_eq!(lines(&format!("{SUMS} format table")), whole);
    assert_eq!(
        lines("where calls=5 format table(8, print-globals)"),
        ["cluster : tiny", "region   rank time     calls ", "mai~~alo    1 6.000000     5 "]
    );
}

#[test]
fn tree() {
    assert_eq!(
        lines("select rank, calls format tree order by calls desc"),
        [
            "Path     rank calls ",
            "main     ",
            " |-         0     1 ",
            " |-         1     1 ",
            "  solve  ",
            "    halo ",
            "     |-     1     5 ",
            "     |-     0     2 ",
            "  io        1     4 ",
        ]
    );
    assert_eq!(lines("select count() group by rank format tree(rank)"), ["Path count ", "1        3 ", "0        2 "]);
}

#[test]
fn expand_and_template() {
    assert_eq!(on_visits("where calls=4 format expand"), "region=main/io,rank=1,time=3.000000,calls=4\n");
    assert_eq!(
        on_visits(r#"where calls=4 format format("%[9]path%|%[3r]rank%|%[3c]calls%|%absent%100%%", "A title")"#),
        "A title\nmain/io  |  1| 4 |100%\n"
    );
}

#[test]
fn json_and_its_arguments() {
    let one = |arguments: &str| on_visits(&format!("select path, calls where calls=4 format json({arguments})"));
    assert_eq!(one("records"), "[\n{\"path\":\"main/io\",\"calls\":4}\n]\n");
    assert_eq!(one("split,quote-all"), "{\"calls\":\"4\",\"path\":\"main/io\"}\n");
    assert_eq!(one("pretty,separate-nested"), "[\n{\n\t\"region\":\"main/io\",\n\t\"calls\":4\n}\n]\n");
    let calls = json!({"is_global": false, "is_nested": false, "cali.attribute.name": "calls",
                       "cali.attribute.prop": "1", "cali.attribute.type": "uint"});
    assert_eq!(
        parsed(&one("object")),
        json!({"records": [{"path": "main/io", "calls": 4}], "globals": {"cluster": "tiny"}, "attributes": {"calls": calls}})
    );
    assert_eq!(parsed(&on_visits("where absent format json")), json!([]));
}

#[test]
fn json_split() {
    let node = |label: &str, parent: u8| json!({"label": label, "column": "path", "parent": parent});
    assert_eq!(
        parsed(&on_visits(&format!("{SUMS} format json-split"))),
        json!({
            "data": [[5.0, 0], [8.0, 2], [3.0, 3]],
            "columns": ["T", "path"],
            "column_metadata": [{"is_value": true, "attribute.alias": "T", "attribute.unit": "s"}, {"is_value": false}],
            "nodes": [{"label": "main", "column": "path"}, node("solve", 0), node("halo", 1), node("io", 0)],
            "cluster": "tiny",
        })
    );
}

#[test]
fn cali() {
    assert_eq!(
        lines("select count() where calls=4 group by path"),
        [
            "__rec=node,id=12,attr=10,data=256,parent=3",
            "__rec=node,id=13,attr=8,data=region,parent=12",
            "__rec=node,id=14,attr=13,data=main",
            "__rec=node,id=15,attr=13,data=io,parent=14",
            "__rec=node,id=16,attr=10,data=2113,parent=2",
            "__rec=node,id=17,attr=8,data=count,parent=16",
            "__rec=ctx,ref=15,attr=17,data=1",
            "__rec=node,id=18,attr=10,data=1612,parent=3",
            "__rec=node,id=19,attr=8,data=cluster,parent=18",
            "__rec=globals,attr=19,data=tiny",
        ]
    );
}

#[test]
fn names_cannot_command_a_terminal_or_break_json() {
    const NAME: &str = "\u{1b}[2J\u{9b}\"\\\r\u{202e}é";
    let written = |format: &str| {
        report(&format!("select path, time format {format}"), |query| push_visits(query, &[(NAME, 0, f64::NAN, 1)]))
            .unwrap()
    };
    for format in ["table", "tree", "expand", "json", "json-split", "format(%path%)"] {
        let text = written(format);
        assert!(text.contains('é') && !text.contains(['\u{1b}', '\u{9b}', '\r', '\u{202e}']), "{format}: {text:?}");
    }
    assert_eq!(parsed(&written("json")), json!([{"path": NAME, "time": null}]));
}

#[test]
fn wide_characters_keep_columns_aligned() {
    let visits = [("計算計算計算", 0, 0.0, 1), ("é", 0, 0.0, 2)];
    let text = report("select region, calls format table(8)", |query| push_visits(query, &visits)).unwrap();
    assert_eq!(text, "region   calls \n計~~算       1 \né            2 \n");
}

#[test]
fn very_deep_paths_need_no_deep_stack() {
    let path = "f/".repeat(49_999) + "f";
    let deep = |query: &str| report(query, |query| push_visits(query, &[(&path, 0, 1.0, 1)])).unwrap();
    assert_eq!(deep("select inclusive_sum(time) group by path format tree").matches("1.000000").count(), 50_000);
    assert_eq!(deep("format cali").matches("data=f").count(), 50_000);
}
