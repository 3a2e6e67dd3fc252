//! Programs that run channels themselves.

use crate::support::{succeed, text};
use crate::{Program, shape};

#[test]
fn a_manager_measures_only_while_it_runs() {
    let manager = Program::new("manager.c");
    let run = |config| shape(&succeed(manager.command("").arg(config)).stdout);
    let expected = "\
initialized 0
Path Time (E) Time (I) Time % (E) Time % (I) Calls
main # # # # 1
  first # # # # 2
  straddling # # # # 1
    second # # # # 1
";
    assert_eq!(run("runtime-report(region.count),event-trace(output=t.cali)"), expected);
    assert_eq!(
        manager.calls("t.cali", "region.count"),
        "main:1 main/first:2 main/straddling:1 main/straddling/second:1"
    );
    assert!(run("runtime-report(outptu=x)").starts_with("Unknown option: outptu"));
}

#[test]
fn a_trace_resumes_beside_a_channel_that_keeps_running() {
    let manager = Program::new("manager.c");
    succeed(manager.command("runtime-profile(region.count)").arg("event-trace(output=t.cali)"));
    assert_eq!(
        manager.calls("t.cali", "region.count"),
        "main:1 main/first:2 main/straddling:1 main/straddling/second:1"
    );
    assert_eq!(
        manager.calls("region_profile.cali", "sum#rc.count"),
        "early:1 main:1 main/first:2 main/straddling:1 main/straddling/second:1 main/unseen:1"
    );
}

#[test]
fn channels_keep_their_data_apart() {
    let expected = "\
active 0 1
region=forgotten,sum#region.count=1
region=kept,sum#region.count=1
region=kept,bytes=5
count=2,sum#bytes=30
ordered 1
events=10
";
    let output = succeed(Program::new("channels.c").command("").env("CALI_REPORT_CONFIG", "select overridden"));
    let sorted = |line: &str| {
        let mut pairs: Vec<_> = line.split(',').collect();
        pairs.sort_unstable();
        pairs.join(",")
    };
    assert_eq!(
        text(&output.stdout).lines().map(sorted).collect::<Vec<_>>(),
        expected.lines().map(sorted).collect::<Vec<_>>()
    );
}

#[test]
fn the_cxx_classes_run_a_benchmark_suite() {
    let suite = Program::new("suite.cpp");
    let expected = "\
15
1Unknown config or parameter: mine
#
11
Path Time (E) Time (I) Time % (E) Time % (I) Event Count Event time (min) Event time (avg) Event time (max)
waiting
|- # # # #
|- # # # # message 2 # # #
event.end#loop=inner
inner1 outer1 1
inner1 1
0
";
    let output = suite.run("").stdout;
    assert_eq!(shape(&output), expected);
    assert!(text(&output).contains("\n01111\n"));
    let rows = "where path order by path format format(\"%path% %sum#sum#rc.count% %any#any#max#Reps%\")";
    for (variant, expected) in [("base", "add 1 #\ncopy 2 #\n"), ("raja", "add 1 #\ncopy 2 #\n")] {
        assert_eq!(suite.global(&format!("{variant}.cali"), "variant"), variant);
        assert_eq!(shape(suite.query(&format!("{variant}.cali"), rows).as_bytes()), expected);
    }
    assert_eq!(
        suite.query("raja.cali", "select any#any#max#Reps format expand where region=add"),
        "any#any#max#Reps=4.000000\n"
    );
}

#[test]
fn nulls_and_wrong_ids_are_harmless() {
    let output = Program::new("nulls.c").run("");
    assert_eq!(text(&output.stdout), "0 1");
    assert_eq!(
        text(&output.stderr),
        "== CALIPER: cali_channel_flush(): invalid channel id 99\n\
         == CALIPER: Warning: Caliper is already initialized. cali_config_set(\"CALI_LOG_VERBOSITY\", \"1\") has no effect.\n"
    );
}

#[test]
fn managers_survive_static_lifetimes_threads_and_forks() {
    let crowded = Program::new("crowded.cpp");
    assert_eq!(text(&crowded.run("").stderr), "");
    assert!(crowded.calls("whole.cali", "sum#rc.count").ends_with("static:1 static/forking:50"));
}
