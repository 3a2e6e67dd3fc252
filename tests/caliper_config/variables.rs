//! The low-level way: `CALI_SERVICES_ENABLE`, profiles and `caliper.config`.

use std::process::Output;

use crate::support::{succeed, text};
use crate::{Program, shape};

const CALLS: &str = "main:1 main/setup:1 main/setup/init:1 main/steps:5 main/steps/work:4";

fn run(program: &Program, variables: &[(&str, &str)]) -> Output {
    succeed(program.command("").envs(variables.iter().map(|(name, value)| (format!("CALI_{name}"), value))))
}

#[test]
fn the_usual_services_record_and_report() {
    let nested = Program::new("nested.c");
    for (services, metric) in
        [("event:trace:timer:recorder", "region.count"), ("aggregate,event,timestamp,recorder", "sum#region.count")]
    {
        run(&nested, &[("SERVICES_ENABLE", services), ("RECORDER_DIRECTORY", "out"), ("RECORDER_FILENAME", "a.cali")]);
        assert_eq!(nested.calls("out/a.cali", metric), CALLS);
        assert_eq!(nested.query("out/a.cali", "select size,count() group by size format expand"), "size=3,count=25\n");
    }
    let report = |query, more: (&str, &str)| {
        let output =
            run(&nested, &[("SERVICES_ENABLE", "aggregate,event,timer,report"), ("REPORT_CONFIG", query), more]);
        shape(&output.stdout).replace("started\n", "")
    };
    assert_eq!(
        report(
            "select event.end#region,count(),max(time.inclusive.duration.ns) where event.end#region group by event.end#region order by event.end#region",
            ("TIMER_INCLUSIVE_DURATION", "true")
        ),
        "event.end#region count max#time.inclusive.duration.ns\ninit 1 #\nmain 1 #\nwork 4 #\n"
    );
    assert_eq!(
        report(
            "select iteration#steps,sum(region.count) where region=work group by iteration#steps order by iteration#steps",
            ("AGGREGATE_KEY", "iteration#steps")
        ),
        "iteration#steps sum#region.count\n0 1\n1 1\n2 1\n3 1\n"
    );
    assert_eq!(report("select count() group by size format expand", ("EVENT_TRIGGER", "phase")), "count=2\n");
}

#[test]
fn built_in_profiles_work() {
    let nested = Program::new("nested.c");
    for (profile, attribute) in [
        ("event-trace", "time.offset.ns"),
        ("serial-trace", "time.inclusive.duration.ns"),
        ("thread-trace", "pthread.id"),
    ] {
        run(&nested, &[("CONFIG_PROFILE", profile), ("RECORDER_FILENAME", "t.cali")]);
        assert_eq!(nested.calls("t.cali", "region.count"), CALLS);
        assert!(nested.sandbox.read("t.cali").contains(attribute));
    }
}

#[test]
fn the_profiles_that_report_show_their_times() {
    let nested = Program::new("nested.c");
    let tree = shape(&run(&nested, &[("CONFIG_PROFILE", "runtime-report")]).stderr);
    assert!(tree.starts_with("Path Inclusive time Exclusive time Time %\nmain # # #\n"), "{tree}");
    let ranks = shape(&run(&nested, &[("CONFIG_PROFILE", "mpi-runtime-report")]).stderr);
    assert!(ranks.contains("Path Min time/rank Max time/rank Avg time/rank Time % (total)\nmain # # # #\n"), "{ranks}");
    let flat = shape(&run(&nested, &[("CONFIG_PROFILE", "flat-function-profile")]).stdout);
    assert!(flat.starts_with("started\nevent.end#region sum#time.inclusive.duration.ns\nmain #\n"), "{flat}");
}

#[test]
fn the_environment_overrides_a_profile_and_that_the_default() {
    let nested = Program::new("nested.c");
    let file = "CALI_SERVICES_ENABLE=event,trace,report\nCALI_REPORT_CONFIG=\"select count() as \\\"All\\\" group by size format expand\"\n\
        CALI_REPORT_FILENAME=stderr\n\n# [phases]\nCALI_EVENT_TRIGGER=phase\nCALI_REPORT_CONFIG=\"select count() group by size format expand\"\n";
    nested.sandbox.write("caliper.config", file);
    assert_eq!(text(&run(&nested, &[]).stderr), "All=25\n");
    assert_eq!(text(&run(&nested, &[("CONFIG_PROFILE", "phases")]).stderr), "count=2\n");
    assert_eq!(text(&run(&nested, &[("CONFIG_PROFILE", "phases"), ("EVENT_TRIGGER", "region")]).stderr), "count=12\n");
    assert_eq!(text(&run(&nested, &[("CHANNEL_FLUSH_ON_EXIT", "false")]).stderr), "");
}

#[test]
fn attribute_properties_can_be_preset() {
    let nested = Program::new("nested.c");
    let presets =
        [("CALIPER_ATTRIBUTE_DEFAULT_SCOPE", "process"), ("CALIPER_ATTRIBUTE_PROPERTIES", "k=asvalue:thread_scope")];
    run(&nested, &[presets[0], presets[1], ("CONFIG_PROFILE", "event-trace"), ("RECORDER_FILENAME", "t.cali")]);
    let listing = [
        "query",
        "--list-attributes",
        "-q",
        "format format(\"%cali.attribute.name%:%cali.attribute.prop%\")",
        "t.cali",
    ];
    let attributes = text(&succeed(&mut nested.sandbox.hodo(&listing)).stdout);
    assert!(attributes.contains("\nk:21\n") && attributes.contains("\niteration#steps:13\n"), "{attributes}");
}

#[test]
fn mistakes_are_explained_in_the_log() {
    let nested = Program::new("nested.c");
    let (services, query) = ("SERVICES_ENABLE", "REPORT_CONFIG");
    for (variables, message) in [
        (&[(services, "event,trace,recroder")][..], "Service \"recroder\" not found; did you mean `recorder`?"),
        (&[(services, "event,timer,report")], "add aggregate or trace to CALI_SERVICES_ENABLE"),
        (&[(services, "event,trace,report,tau")], "service tau is not available yet: it needs a bridge to that tool"),
        (&[(services, "event,trace,report,papi")], "No counters specified: set CALI_PAPI_COUNTERS"),
        (&[(services, "event,trace,report"), (query, "selct a")], "CALI_REPORT_CONFIG: config parse error: line 1"),
        (&[(services, "event,trace,report"), (query, "select regoin")], "did you mean `region`?"),
        (&[("CONFIG_PROFILE", "serial-trce")], "\"serial-trce\" not defined; did you mean `serial-trace`?"),
        (&[("CONFIG_FILE", "absent.config")], "cannot read the config file absent.config"),
        (&[("LOG_VERBOSITY", "1")], "== CALIPER: Initialized"),
    ] {
        let log = text(&run(&nested, variables).stderr);
        assert!(log.contains(message), "{log}");
    }
    assert_eq!(text(&run(&nested, &[("CONFIG", "nonsense"), ("LOG_LOGFILE", "log.txt")]).stderr), "");
    assert!(nested.sandbox.read("log.txt").starts_with("== CALIPER: CALI_CONFIG: error: "));
}
