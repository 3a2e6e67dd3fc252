//! What goes wrong under Caliper, and must not here.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::Program;
use crate::support::{run, succeed, text};

/// A profile and a trace, each with the name of its calls.
const BOTH: &str = "runtime-profile(output=p.cali,region.count),event-trace(output=t.cali)";
const FILES: [(&str, &str); 2] = [("p", "sum#rc.count"), ("t", "region.count")];
const PLAIN: &str = "main:1 main/after:1 main/before:1";

fn assert_calls(habits: &Program, suffix: &str, expected: &str) {
    for (stem, metric) in FILES {
        assert_eq!(habits.calls(&format!("{stem}{suffix}"), metric), expected, "{stem}{suffix}");
    }
}

#[test]
fn exit_inside_a_region_keeps_its_time() {
    let habits = Program::new("habits.c");
    assert_eq!(run(habits.command(BOTH).arg("exit")).status.code(), Some(7));
    assert_calls(&habits, ".cali", "main:1 main/before:1 main/open:1");
    // The region sleeps for 20 ms, so it cannot be shorter.
    for (file, test) in [("p.cali", "sum#sum#time.duration>0.019"), ("t.cali", "time.duration.ns>19000000")] {
        assert_eq!(habits.query(file, &format!("where region=open,{test} format format(\"%path%\")")), "main/open\n");
    }
}

#[test]
fn exit_handlers_may_annotate() {
    let habits = Program::new("habits.c");
    succeed(habits.command(BOTH).arg("late"));
    assert_calls(&habits, ".cali", &format!("late:1 {PLAIN}"));
}

#[test]
fn a_mismatched_end_is_named_and_recording_goes_on() {
    let habits = Program::new("habits.c");
    assert!(text(&succeed(habits.command(BOTH).arg("mismatch")).stderr).contains("\"other\""));
    assert_calls(&habits, ".cali", PLAIN);
}

#[test]
fn a_forked_child_writes_only_its_own_visits() {
    let habits = Program::new("habits.c");
    succeed(habits.command(BOTH).arg("fork"));
    assert_calls(&habits, ".cali", PLAIN);
    let files = habits.sandbox.files("", ".cali");
    assert_eq!(files.len(), 4, "the idle child writes nothing: {files:?}");
    assert_calls(&habits, &files[0][1..], "main/child:1");
}

#[test]
fn no_process_overwrites_anothers_output_but_a_new_run_does() {
    let habits = Program::new("habits.c");
    let start = |_| {
        habits
            .command(BOTH)
            .arg("wait")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let mut ranks: Vec<_> = (0..6).map(start).collect();
    for rank in &mut ranks {
        BufReader::new(rank.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    }
    // Files are dated by a clock that moves in steps.
    std::thread::sleep(std::time::Duration::from_millis(30));
    ranks.iter_mut().for_each(|rank| drop(rank.stdin.take()));
    let notices: String = ranks.into_iter().map(|rank| text(&rank.wait_with_output().unwrap().stderr)).collect();
    assert_eq!(notices.matches("another process wrote").count(), 10, "{notices}");
    let files = habits.sandbox.files("", ".cali");
    assert_eq!(files.len(), 12);
    for file in &files {
        assert_eq!(habits.calls(file, FILES[usize::from(file.starts_with('t'))].1), PLAIN);
    }
    assert_eq!(text(&succeed(habits.command(BOTH).arg("late")).stderr), "");
    assert_calls(&habits, ".cali", &format!("late:1 {PLAIN}"));
}

#[test]
fn an_output_that_cannot_be_written_says_so() {
    let habits = Program::new("habits.c");
    habits.sandbox.write("file", "");
    let log = text(&habits.run("event-trace(output=/dev/full),spot(output=file/a.cali),runtime-report").stderr);
    assert!(log.contains("event-trace: /dev/full is incomplete: cannot write the result: No space left"), "{log}");
    assert!(log.contains("spot: Could not open output stream file/a.cali: ") && log.contains("  before"), "{log}");

    let mut limited = habits.sandbox.command("sh");
    limited.args(["-c", "ulimit -f 8; exec ./habits many"]).env("CALI_CONFIG", "event-trace(output=t.cali)");
    assert!(text(&succeed(&mut limited).stderr).contains("t.cali is incomplete"));
}

#[test]
fn names_and_numbers_round_trip() {
    let habits = Program::new("habits.c");
    succeed(habits.command(&format!("{BOTH},exclude_regions=\"before,after,two words\"")).arg("names"));
    assert_calls(&habits, ".cali", "main:1 main/a=1,b\\2:1 main/größe:1 main/grüße:1");
    assert_eq!(
        habits.query("t.cali", "select count() where tolerance=0.1234567890123 group by size format expand"),
        "count=8\n"
    );
}

#[test]
fn a_long_trace_keeps_its_iteration_numbers() {
    let nested = Program::new("nested.c");
    succeed(nested.command("event-trace(output=t.cali,time.inclusive)").arg("12"));
    let template = "%event.begin#iteration#steps%,%iteration#steps%,%event.end#iteration#steps%,%region.count%";
    let rows = nested.query("t.cali", &format!("where loop,not event.end#loop format format(\"{template}\")"));
    assert_eq!(rows, (0..12).map(|it| format!("{it},,,\n,{it},,\n,{it},,1\n,{it},{it},1\n")).collect::<String>());
}

#[test]
fn a_long_trace_has_every_event_in_order() {
    let habits = Program::new("habits.c");
    succeed(habits.command(BOTH).arg("many"));
    assert_calls(&habits, ".cali", &format!("{PLAIN} main/often:20000"));
    let rows = habits.query("t.cali", "format format(\"%time.offset.ns% %time.duration.ns%\")");
    let times: Vec<Vec<i64>> =
        rows.lines().map(|line| line.split(' ').map(|word| word.parse().unwrap()).collect()).collect();
    assert_eq!(times.len(), 40_006);
    assert!(times.windows(2).all(|pair| (pair[1][0] - pair[0][0] - pair[1][1]).abs() <= 1));
}
