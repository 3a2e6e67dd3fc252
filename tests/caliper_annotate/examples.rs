//! The examples give the tables and records that they give with Caliper, timings aside.

use std::process::Command;

use crate::support::{Sandbox, repository, stdout, succeed};
use crate::{assert_calls, build_project, expected, recording};

/// The heading, and each row's indented name and count.
fn without_times(table: &str) -> String {
    let mut lines = table.lines();
    let heading = lines.next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    lines.fold(heading + "\n", |kept, row| {
        let (indent, cells) = (row.len() - row.trim_start().len(), row.split_whitespace());
        kept + &" ".repeat(indent) + &cells.filter(|cell| !cell.contains('.')).collect::<Vec<_>>().join(" ") + "\n"
    })
}

/// Each record's fields in alphabetical order, without those that differ from run to run or release to release.
fn steady_fields(records: &str) -> String {
    let steady = |field: &&str| !field.starts_with("time.") && !field.starts_with("cali.caliper.version=");
    let line = |record: &str| {
        let mut fields: Vec<_> = record.split(',').filter(steady).collect();
        fields.sort_unstable();
        fields.join(",") + "\n"
    };
    records.lines().map(line).collect()
}

/// `start` gives the command that runs the example with a configuration.
#[track_caller]
pub fn assert_measures_like_caliper(sandbox: &Sandbox, name: &str, start: impl Fn(&str) -> Command) {
    succeed(&mut start(&format!("runtime-report(region.count,output={name}.txt)")));
    assert_eq!(without_times(&sandbox.read(&format!("{name}.txt"))), expected(&format!("{name}.table")));

    succeed(&mut start(&format!("event-trace(output={name}.cali)")));
    let records = stdout(&mut sandbox.hodo(&["query", "-q", "format expand", &format!("{name}.cali")]));
    assert_eq!(steady_fields(&records), expected(&format!("{name}.records")));
}

#[test]
fn the_compiled_examples_measure_like_caliper() {
    let sandbox = Sandbox::new();
    build_project(&sandbox, &repository("examples/caliper"), "share/cmake/caliper", &[]);
    let built = |name: &str| sandbox.command(sandbox.path("build").join(name));

    assert_measures_like_caliper(&sandbox, "heat", |config| {
        let mut command = built("heat");
        command.env("CALI_CONFIG", config);
        command
    });
    for name in ["particles", "wave"] {
        assert_measures_like_caliper(&sandbox, name, |config| {
            let mut command = built(name);
            command.arg(config);
            command
        });
    }

    assert_eq!(stdout(recording(&mut built("wave"))), "area: 8\n");
    assert_calls(&sandbox, &[("wave", 1), ("wave/pluck", 1), ("wave/swings", 1), ("wave/swings/advance", 3)]);
}
