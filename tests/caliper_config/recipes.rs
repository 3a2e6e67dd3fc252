//! Each recipe and option of `CALI_CONFIG`.

use crate::support::{succeed, text};
use crate::{Program, regions, shape};

const HEADING: &str = "Path Time (E) Time (I) Time % (E) Time % (I)";
const TREE: [&str; 5] = ["main", "  setup", "    init", "  steps", "    work"];

/// The tree of `nested.c` under `heading`, with what follows each name.
fn table(heading: &str, cells: [&str; 5]) -> String {
    TREE.iter().zip(cells).fold(format!("{heading}\n"), |table, (name, cells)| format!("{table}{name} {cells}\n"))
}

#[test]
fn runtime_report_has_the_columns_of_its_options() {
    let nested = Program::new("nested.c");
    assert_eq!(nested.report("runtime-report"), table(HEADING, ["# # # #"; 5]));
    assert_eq!(
        nested.report(" runtime-report ( calc.inclusive , region.count = false ) "),
        table(HEADING, ["# # # #"; 5])
    );
    assert_eq!(
        nested.report("runtime-report,region.count"),
        table(&format!("{HEADING} Calls"), ["# # # # 1", "# # # # 1", "# # # # 1", "# # # # 5", "# # # # 4"])
    );
    let stats = format!("{HEADING} Visits Nsec/visit (min) Nsec/visit (avg) Nsec/visit (max)");
    let (once, often) = ("# # # # 1 # # #", ["# # # # 5 # # #", "# # # # 4 # # #"]);
    assert_eq!(nested.report("runtime-report(region.stats)"), table(&stats, [once, once, once, often[0], often[1]]));
    let loops = format!("{HEADING} Iterations Time/iter (min) Time/iter (avg) Time/iter (max)");
    let plain = "# # # #";
    assert_eq!(
        nested.report("runtime-report(loop.stats)"),
        table(&loops, [plain, plain, plain, "# # # # 4 # # #", plain])
    );
    let pages = nested.report("runtime-report(mem.pages)");
    assert!(pages.starts_with(&format!("{HEADING} VmSize VmRSS Data\n")), "{pages}");
    assert!(pages.lines().skip(1).all(|line| line.split_whitespace().count() == 8), "{pages}");
    let own = nested.report(r#"runtime-report(local_query="select k group by k where k")"#);
    assert!(own.starts_with(&format!("{HEADING} k\nmain # # # # 7\n  steps # # # # 7\n")), "{own}");
    let described = nested.report("runtime-report(print.metadata,max_column_width=9),metadata(deck=\"a b\")");
    assert!(
        described.contains("size : 3\n") && described.contains("deck : a b\n") && described.contains('~'),
        "{described}"
    );
}

#[test]
fn the_columns_for_many_ranks_work_for_one() {
    let nested = Program::new("nested.c");
    let heading = "Path Min time/rank Avg time/rank Max time/rank Time %";
    assert_eq!(nested.report("runtime-report(aggregate_across_ranks)"), table(heading, ["# # # #"; 5]));
    let exclusive = format!("{heading} Min time/rank (E) Avg time/rank (E) Max time/rank (E) Time % (E)");
    assert_eq!(
        nested.report("runtime-report(aggregate_across_ranks,time.exclusive)"),
        table(&exclusive, ["# # # # # # # #"; 5])
    );
    succeed(nested.command("runtime-profile(use.mpi,output=rank%mpi.rank%)").env("PMI_RANK", "2"));
    assert_eq!(
        nested.query("rank2.cali", "select mpi.rank,count() group by mpi.rank format expand"),
        "mpi.rank=2,count=6\n"
    );
}

#[test]
fn order_by_time_lists_the_longest_first() {
    let report =
        text(&Program::new("habits.c").command("runtime-report(order_by_time)").arg("exit").output().unwrap().stderr);
    let times: Vec<f64> =
        report.lines().skip(2).map(|line| line.split_whitespace().nth(1).unwrap().parse().unwrap()).collect();
    assert!(times.len() == 2 && times[0] >= times[1], "{report}");
}

#[test]
fn filters_choose_regions() {
    let nested = Program::new("nested.c");
    for (filter, expected) in [
        ("level=phase", &["main", "  setup"][..]),
        ("exclude_regions=work", &["main", "  setup", "    init", "  steps"]),
        ("exclude_regions=\"init,setup\"", &["main", "  steps", "    work"]),
        ("exclude_regions=main", &TREE),
        ("include_regions=\"match(main),startswith(st)\"", &["main", "  steps"]),
        ("include_regions(regex(\"w.*k\"))", &["main", "  steps", "    work"]),
        ("include_branches=setup", &["main", "  setup", "    init"]),
    ] {
        assert_eq!(regions(&nested.report(&format!("runtime-report({filter})"))), expected, "{filter}");
    }
    let threads = Program::new("habits.c");
    let report = |config| shape(&succeed(threads.command(config).arg("threads")).stderr);
    assert!(report("runtime-report(region.count)").contains("\nworker # # # # 3\n"));
    assert_eq!(regions(&report("runtime-report(main_thread_only)")), ["main", "  before", "  after"]);
}

#[test]
fn filtered_time_goes_to_a_kept_ancestor() {
    let nested = Program::new("nested.c");
    nested.run("runtime-profile(output=all,time.inclusive),runtime-profile(output=few,exclude_regions=work)");
    let seconds = |file, metric| {
        let calql = format!("where loop,not region=work format format(\"%{metric}%\")");
        nested.query(file, &calql).trim().parse::<f64>().unwrap()
    };
    let (inclusive, kept) =
        (seconds("all.cali", "iscale#sum#time.duration.ns"), seconds("few.cali", "sum#sum#time.duration"));
    assert!((inclusive - kept).abs() < 1e-5, "{inclusive} {kept}");
}

#[test]
fn outputs_go_where_they_are_sent() {
    let nested = Program::new("nested.c");
    assert_eq!(
        shape(&nested.run("runtime-report(output=stdout)").stdout),
        "started\n".to_owned() + &table(HEADING, ["# # # #"; 5])
    );
    for (config, tables) in [("", 1), ("", 2), (",output.append=false", 1)] {
        nested.run(&format!("runtime-report(output=new/size%size%.txt{config})"));
        assert_eq!(nested.sandbox.read("new/size3.txt").matches("Path").count(), tables);
    }
    nested.run("runtime-profile,hatchet-region-profile(output.format=json-split),spot(outdir=a),event-trace(outdir=b)");
    assert_eq!(nested.sandbox.files("", "profile.cali"), ["region_profile.cali"]);
    let split: serde_json::Value = serde_json::from_str(&nested.sandbox.read("region_profile.json")).unwrap();
    assert_eq!(split["data"].as_array().unwrap().len(), 6);
    for directory in ["a", "b"] {
        let name = regex_lite::Regex::new(r"^\d{6}-\d{6}_\d+_[0-9A-Za-z]{12}\.cali$").unwrap();
        assert!(matches!(&nested.sandbox.files(directory, "")[..], [only] if name.is_match(only)));
    }
}

#[test]
fn spot_has_its_metrics_and_time_series() {
    let nested = Program::new("nested.c");
    let config = "spot(output=s.cali,timeseries,timeseries.iteration_interval=1,timeseries.maxrows=4)";
    succeed(nested.command(config).arg("8"));
    assert_eq!(
        nested.calls("s.cali", "sum#sum#rc.count"),
        "main:1 main/setup:1 main/setup/init:1 main/steps:9 main/steps/work:8"
    );
    assert_eq!(
        nested.query(
            "s.cali",
            "where spot.channel=timeseries order by block format format(\"%loop% %block% %max#sum#loop.iterations%\")"
        ),
        "steps 0 2\nsteps 2 2\nsteps 4 2\nsteps 6 2\n"
    );
    let each = |of: &str, order: [&str; 4]| order.map(|prefix| format!("{prefix}#{of}")).join(",");
    let times = |of| each(of, ["min", "max", "avg", "sum"]);
    let calls = each("sum#rc.count", ["min", "avg", "max", "sum"]);
    let metrics = [
        times("inclusive#sum#time.duration"),
        "min#min#aggregate.slot".into(),
        calls,
        times("scale#sum#time.duration.ns"),
    ];
    for (name, value) in [
        ("spot.metrics", metrics.join(",").as_str()),
        ("spot.options", "timeseries,node.order,region.count,time.exclusive"),
        ("spot.channels", "regionprofile,timeseries"),
        ("spot.format.version", "2"),
        ("cali.channel", "spot"),
        ("opts:timeseries.maxrows", "4"),
        ("size", "3"),
    ] {
        assert_eq!(nested.global("s.cali", name), value);
    }
    nested.run("spot(output=v.cali,time.variance,timeseries,timeseries.metrics=mem.pages)");
    assert!(nested.global("v.cali", "spot.metrics").contains("variance#inclusive#sum#time.duration"));
    assert!(nested.global("v.cali", "spot.timeseries.metrics").ends_with("max#max#mem.data"));
}

#[test]
fn event_trace_has_a_record_before_each_event() {
    let nested = Program::new("nested.c");
    succeed(nested.command("event-trace(output=t.cali,time.inclusive)").arg("1"));
    let names = ["region", "phase", "loop", "iteration#steps"];
    let [begins, ends] = ["begin", "end"].map(|edge| names.map(|name| format!("%event.{edge}#{name}%")).concat());
    let template = format!("%path% +{begins} -{ends} =%event.set#k% %k% %iteration#steps% %region.count%");
    let expected = "\
+main - =
main +setup - =
main/setup +init - =
main/setup/init + -init = 1
main/setup + -setup = 1
main + - =7
main +steps - = 7
main/steps +0 - = 7
main/steps +work - = 7 0
main/steps/work + -work = 7 0 1
main/steps + -0 = 7 0 1
main/steps + -steps = 7 1
main + -main = 7 1
";
    assert_eq!(shape(nested.query("t.cali", &format!("format format(\"{template}\")")).as_bytes()), expected);
    let number = |calql: &str| nested.query("t.cali", calql).trim().rsplit('=').next().unwrap().parse::<u64>().unwrap();
    let inclusive = number("select time.inclusive.duration.ns where event.end#region=main format expand");
    assert_eq!(number("select sum(time.duration.ns) where path group by size format expand"), inclusive);
}

#[test]
fn loop_report_has_a_summary_and_blocks() {
    let nested = Program::new("nested.c");
    let summary = "started\n\nLoop summary:\n------------\n\n\
        Loop Iterations Time (s) Iter/s (min) Iter/s (max) Iter/s (avg)\nsteps 4 # # # #\n";
    let blocks = "\nIteration summary (steps):\n-----------------\n\n\
        Block Iterations Time (s) Iter/s\n0 # #\n0 2 # #\n2 2 # #\n";
    assert_eq!(shape(&nested.run("loop-report(iteration_interval=2)").stdout), summary.to_owned() + blocks);
    assert_eq!(shape(&nested.run("loop-report(timeseries=false,target_loops=steps)").stdout), summary);
    assert_eq!(shape(&nested.run("loop-report(summary=false,target_loops=other)").stdout), "started\n");
}

#[test]
fn samples_name_their_region_and_code() {
    let busy = Program::new("busy.c");
    let config = "sample-report,sample-report(output=stdout,callpath,source.location),hatchet-sample-profile,\
        event-trace(sampling,output=t.cali)";
    let output = busy.run(config);
    let (by_region, by_stack) = (shape(&output.stderr), shape(&output.stdout));
    assert!(
        by_region.starts_with("Path Samples Time (sec) Function\nhot") && by_region.contains(" # spin\n"),
        "{by_region}"
    );
    assert!(by_stack.contains("  main\n") && by_stack.contains("busy.c:8 spin\n"), "{by_stack}");
    let spinning = "where region=hot,source.function#cali.sampler.pc=spin";
    let row = busy.query(
        "sample_profile.cali",
        &format!("{spinning} format format(\"%count% %scount% %module#cali.sampler.pc%\")"),
    );
    let [count, seconds, module] = row.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{row}") };
    assert!(
        (count.parse::<f64>().unwrap() / 200.0 - seconds.parse::<f64>().unwrap()).abs() < 1e-6
            && module.ends_with("/busy")
    );
    assert!(busy.query("t.cali", &format!("{spinning} format expand")).contains("main/spin"));
}

#[test]
fn process_scope_gives_workers_samples_the_regions_of_the_main_thread() {
    let workers = Program::new("workers.c");
    for (scope, expected) in [("thread", "\n"), ("process", "solve\n")] {
        succeed(workers.command("sample-profile(output=s.cali)").env("CALI_CALIPER_ATTRIBUTE_DEFAULT_SCOPE", scope));
        let calql = "select region,count() where source.function#cali.sampler.pc=work group by region format format(\"%region%\")";
        assert_eq!(workers.query("s.cali", calql), expected);
    }
}

#[test]
fn users_specs_and_metadata_load() {
    let nested = Program::new("nested.c");
    let spec = r#"{ "options": [ { "name": "per.k", "type": "bool", "category": "metric", "inherit": ["region.count"],
                                   "query": [ { "level": "local", "select": ["k"], "group by": ["k"], }, ] } ],
        "configs": [ { "name": "mine", "services": ["event", "trace", "report"], "categories": ["output"],
                       "options": [ { "name": "only", "type": "string", "config": { "CALI_EVENT_TRIGGER": "{}" } } ],
                       "config": { "CALI_REPORT_CONFIG": "select count() group by size
                                                          format expand" }, }, ] }"#;
    nested.sandbox.write("spec.json", spec);
    nested.sandbox.write("run.json", r#"{ "deck": { "cells": 8, "name": "cube" }, "other": 1 }"#);
    let output = nested
        .run("load(spec.json),mine(only=phase,output=stderr),runtime-profile(per.k),metadata(file=run.json,keys=deck)");
    assert_eq!(text(&output.stderr), "count=2\n");
    assert_eq!(
        nested.query("region_profile.cali", "select k,sum#rc.count where region=work format expand"),
        "k=7,sum#rc.count=4\n"
    );
    assert_eq!(
        ["deck.cells", "deck.name", "other"].map(|name| nested.global("region_profile.cali", name)),
        ["8", "cube", ""]
    );
}

#[test]
fn a_wrong_config_is_explained_and_the_program_runs() {
    let output = Program::new("nested.c").run("spot,runtime-reprot");
    assert_eq!(text(&output.stdout), "started\n");
    assert_eq!(
        text(&output.stderr),
        "== CALIPER: CALI_CONFIG: error: Unknown config or parameter: runtime-reprot (column 6); did you mean `runtime-report`?\n"
    );
}

#[test]
fn what_is_not_available_says_so_and_the_rest_runs() {
    let notices = "== CALIPER: nvtx: regions are not forwarded to nvtx: NVTX_INJECTION64_PATH names no other tool; \
        run the program under one, such as `nsys profile`\n\
        == CALIPER: runtime-report: option umpire.totals is not available yet: it needs Umpire support; the rest runs\n";
    let report = Program::new("nested.c").report("nvtx,runtime-report(umpire.totals,profile.mpi=false)");
    assert_eq!(report, notices.to_owned() + &table(HEADING, ["# # # #"; 5]));
}
