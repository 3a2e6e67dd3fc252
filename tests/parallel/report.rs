//! What the report makes of ranks, workers and amounts, from parts whose every number is known.

use std::collections::BTreeSet;

use hodo_format::adapters::amount;
use hodo_format::record::{LostSamples, ROOT, Record, Role, Status, Subject};
use hodo_format::timeline::Rendezvous;
use serde_json::{Value, json};

use crate::report_parts::{MS, RECORDING, Written};
use crate::support::{Sandbox, keeps, repository, run, succeed, text};

const SUCCESS: Status = Status::Code(0);
const MPI: &str = "mpi.function";

fn json_of(sandbox: &Sandbox, flags: &[&str]) -> Value {
    serde_json::from_slice(&succeed(sandbox.hodo(&["report", "--format=json"]).args(flags)).stdout).unwrap()
}

/// The report's text, without the lines about the recording at its end.
fn shown(sandbox: &Sandbox, columns: usize, flags: &[&str]) -> String {
    let shown = text(&succeed(sandbox.hodo(&["report"]).args(flags).env("COLUMNS", columns.to_string())).stdout);
    assert!(shown.lines().all(|line| line.chars().count() <= columns), "{shown}");
    shown[..shown.rfind(RECORDING).unwrap_or(shown.len())].trim_end().into()
}

/// Findings may stand between the paragraphs.
fn assert_shows(shown: &str, expected: &str) {
    assert!(
        expected.len() > 99 && expected.trim_end().split("\n\n").all(|paragraph| shown.contains(paragraph)),
        "{shown}"
    );
}

fn assert_keeps(found: &Value, promised: Value) {
    assert!(keeps(found, &promised), "{found:#}\nlacks\n{promised:#}");
}

/// Ranks of one second each, without launchers. Rank 2 solves longest, the others wait for it, and rank 3 alone writes.
fn job(ranks: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    for rank in 0..ranks {
        let (pid, solve_ms) = (1000 - rank, if rank == 2 { 800 } else { 400 });
        let mut part = Written::new(Role::Regions, &format!("node{}", rank / 2), pid, 0);
        let main = part.rank(rank, ranks).thread(pid, (0, 1000), ROOT).visit(ROOT, ("region", "main"), 1, 100);
        let solve = part.visit(main, ("region", "solve"), 10, solve_ms - 20);
        let send = part.visit(solve, (MPI, "MPI_Send"), 10, 20);
        part.tally(send, Subject::SentTo((rank + 1) % ranks), 10, 1024 * u64::from(rank + 1));
        let wait = part.visit(main, (MPI, "MPI_Allreduce"), 10, 900 - solve_ms - if rank == 3 { 200 } else { 0 });
        part.observe(wait, amount::MPI_COLLECTIVE, 10, 8);
        if rank == 3 {
            let output = part.visit(main, ("region", "output"), 1, 100);
            let write = part.visit(output, ("io.function", "write"), 4, 100);
            part.observe(write, amount::WRITTEN, 4, 1 << 20).observe(output, amount::ALLOCATED, 2, 4096);
            part.observe(output, amount::IN_USE, 2, 9216);
        }
        part.add(Record::Warning("the clock is slow".into())).add(Record::Warning(format!("process {pid} is odd")));
        part.exit(pid, SUCCESS, 1000, 500).save(&sandbox);
    }
    sandbox
}

#[test]
fn regions_have_their_spread_over_ranks_and_their_amounts() {
    let sandbox = job(4);
    let report = json_of(&sandbox, &[]);
    let spread = |[min_s, mean_s, max_s]: [f64; 3], min_rank, max_rank| json!({"min_s": min_s, "mean_s": mean_s, "max_s": max_s, "min_rank": min_rank, "max_rank": max_rank});
    let pair = |from: u64| json!({"from": from, "to": (from + 1) % 4, "count": 10, "bytes": 10_240 * (from + 1)});
    let rank = |rank: u32| json!({"rank": rank, "host": format!("node{}", rank / 2), "exit": {"code": 0}, "wall_s": 1});
    let promised = json!({
        "run": {"ranks": 4, "processes": 4, "wall_s": 1, "measured_s": 4, "usage": {"user_s": 2}, "missing_ranks": ""},
        "regions": [
            {"path": ["main"], "inclusive_s": 4, "wall_s": 1, "adapter": null, "inclusive_amounts": {"sent": {"count": 40}}},
            {"path": ["main", "solve"], "calls": 40, "wall_s": 0.8, "ranks": spread([0.4, 0.5, 0.8], 0, 2)},
            {"adapter": "mpi", "amounts": {"sent": {"count": 40, "bytes": 102_400, "min_bytes": 1024, "max_bytes": 4096}}},
            {"ranks": spread([0.1, 0.35, 0.5], 2, 0), "amounts": {"collective": {"bytes": 320}}},
            {"path": ["main", "output"], "ranks": spread([0.0, 0.05, 0.2], 0, 3), "amounts": {"in_use": {"max_bytes": 9216}}},
            {"attribute": "io.function", "amounts": {"written": {"count": 4, "bytes": 4 << 20}}},
        ],
        "ranks": ([0, 1, 2, 3].map(rank)),
        "messages": ([0, 1, 2, 3].map(pair)),
    });
    assert_keeps(&report, promised);

    let some = json_of(&sandbox, &["--rank", "2-3,9"]);
    assert_keeps(&some["regions"][1], json!({"calls": 20, "ranks": spread([0.4, 0.6, 0.8], 3, 2)}));
    assert_keeps(&some, json!({"ranks": [rank(2), rank(3)], "messages": [pair(2), pair(3)]}));
    assert!(shown(&sandbox, 80, &["--rank=9", "--view=mpi"]).contains("Nothing passes the filters."));
    assert!(text(&run(&mut sandbox.hodo(&["report", "--rank=3-1"])).stderr).contains("runs backwards"));
}

#[test]
fn a_job_fits_80_columns() {
    let (sandbox, expected) = (job(4), include_str!("expected/job.txt"));
    assert_shows(&shown(&sandbox, 80, &[]), expected);
    assert!(shown(&sandbox, 120, &[]).contains("min  rank  all calls"));
    for view in ["summary", "ranks", "mpi", "openmp", "locks", "io", "allocations", "threads"] {
        [20, 50, 120].into_iter().for_each(|columns| _ = shown(&sandbox, columns, &["--view", view]));
    }
    assert!(shown(&sandbox, 80, &["--view=locks"]).contains("see --with pthread"));
}

#[test]
fn many_ranks_give_a_short_report_and_the_same_one_on_any_number_of_cores() {
    let sandbox = job(300);
    let (summary, report) = (shown(&sandbox, 80, &[]), json_of(&sandbox, &[]));
    assert!(summary.lines().count() < 60 && summary.contains("300 ranks on 150 hosts"), "{summary}");
    let warnings =
        ["ranks 0-299: the clock is slow", "ranks 0-299: process 747 is odd (and 299 more with other numbers)"];
    assert_eq!(report["warnings"], json!(warnings));
    assert_keeps(&report["regions"][1], json!({"calls": 3000, "ranks": {"max_rank": 2}}));

    let first_cpu = "taskset -c $(sed -n 's/^Cpus_allowed_list:\\s*\\([0-9]*\\).*/\\1/p' /proc/self/status) \"$@\"";
    let hodo = sandbox.hodo(&[]).get_program().to_owned();
    let alone =
        succeed(sandbox.command("sh").args(["-c", first_cpu, "sh"]).arg(hodo).args(["report", "--format=json"]));
    assert_eq!(serde_json::from_slice::<Value>(&alone.stdout).unwrap(), report);

    for damaged in ["r-node99-802-0.regions", "r-node70-860-0.regions"] {
        sandbox.write(&format!("{RECORDING}/{damaged}"), "text");
    }
    assert!(text(&run(&mut sandbox.hodo(&["report"])).stderr).contains("r-node70-860-0.regions\" is not part of"));
}

#[test]
fn without_annotations_the_time_outside_mpi_shows_who_is_late() {
    let sandbox = Sandbox::new();
    for (rank, busy_ms) in [(0, 300), (1, 900)] {
        let mut part = Written::new(Role::Regions, "node", 10 + rank, 0);
        part.rank(rank, 2).thread(10 + rank, (0, 1000), ROOT).spend(ROOT, 0, busy_ms);
        part.visit(ROOT, (MPI, "MPI_Barrier"), 5, 1000 - busy_ms);
        part.exit(10 + rank, SUCCESS, 1000, 1000).save(&sandbox);
    }
    let promised = json!({"measured_s": 2, "outside_s": 1.2, "outside_ranks": {"max_s": 0.9, "max_rank": 1}});
    assert_keeps(&json_of(&sandbox, &[])["run"], promised);
    let summary = shown(&sandbox, 80, &[]);
    assert!(summary.contains("[outside MPI]") && summary.contains("MPI (40.0% of 1.00 s)"), "{summary}");
}

#[test]
fn workers_count_under_their_spawner_and_a_name_does_not_make_an_adapter() {
    let sandbox = Sandbox::new();
    let mut part = Written::new(Role::Regions, "node", 10, 0);
    let main = part.thread(10, (0, 1000), ROOT).visit(ROOT, ("region", "main"), 1, 500);
    let team = part.visit(main, ("omp.region", "omp parallel"), 1, 400);
    part.visit(team, ("omp.sync", "omp barrier"), 1, 50);
    part.visit(team, ("region", "omp barrier"), 1, 50);
    // Two workers follow each other, and the second is left idle under its spawner.
    let spawner = part.thread(11, (500, 750), ROOT).work_for(main.into());
    let team = part.visit(spawner, ("omp.region", "omp parallel"), 1, 50);
    let wait = part.visit(team, ("omp.sync", "omp barrier"), 1, 200);
    part.thread(12, (750, 1000), spawner).spend(spawner, 1, 1000);
    part.spend(team, 1, 50);
    part.spend(wait, 1, 100);
    part.visit(team, ("pthread.function", "pthread_mutex_lock"), 2, 100);
    let lost = part.thread(13, (0, 10), ROOT).work_for(99);
    part.visit(lost, ("region", "stray"), 1, 10);
    part.exit(10, SUCCESS, 2000, 1000).save(&sandbox);

    let promised = json!({"warnings": ["a thread's spawner is not in the recording, so its regions stand by themselves"], "regions": [
        {"path": ["main"], "calls": 1, "exclusive_s": 0.5, "inclusive_s": 1.5, "wall_s": 1, "open": false, "ranks": null},
        {"calls": 3, "inclusive_s": 1, "wall_s": 0.5, "threads": 3, "concurrent_threads": 2},
        {"path": ["main", "omp parallel", "omp barrier"], "adapter": "openmp", "inclusive_s": 0.35, "wall_s": 0.3},
        {"path": ["main", "omp parallel", "omp barrier"], "adapter": null, "inclusive_s": 0.05},
        {"adapter": "pthread", "calls": 2},
        {"path": ["stray"], "inclusive_s": 0.01},
    ]});
    assert_keeps(&json_of(&sandbox, &[]), promised);
    assert_shows(&shown(&sandbox, 80, &[]), include_str!("expected/workers.txt"));
}

/// The words of the line that ends so.
fn row<'a>(shown: &'a str, end: &str) -> Vec<&'a str> {
    let rows: Vec<_> = shown.lines().filter(|line| line.ends_with(end)).collect();
    assert_eq!(rows.len(), 1, "{end}: {shown}");
    rows[0].split_whitespace().collect()
}

#[test]
fn the_summary_folds_deep_recursion() {
    let sandbox = Sandbox::new();
    let mut part = Written::new(Role::Regions, "node", 10, 0);
    let main = part.thread(10, (0, 1000), ROOT).visit(ROOT, ("region", "main"), 1, 100);
    let twice = part.visit(main, ("region", "twice"), 1, 50);
    part.visit(twice, ("region", "twice"), 1, 50);
    (0..100).fold(main, |outer, _| {
        let walk = part.visit(outer, ("region", "walk"), 2, 1);
        part.visit(walk, ("region", "leaf"), 3, 5);
        part.visit(walk, ("region", "descend"), 2, 2)
    });
    part.exit(10, SUCCESS, 1000, 1000).save(&sandbox);

    let summary = shown(&sandbox, 120, &[]);
    assert_eq!(row(&summary, " walk (recursive)")[..5], ["800", "ms", "100", "ms", "200"]);
    assert_eq!(row(&summary, " leaf")[..5], ["500", "ms", "500", "ms", "300"]);
    assert_eq!((row(&summary, " descend (recursive)")[4], summary.matches("twice").count()), ("200", 2));
    assert_eq!(shown(&sandbox, 120, &["--view=regions"]).matches("leaf").count(), 100);
}

#[test]
fn hooks_leave_no_frames_and_their_own_work_is_overhead() {
    let (sandbox, hook) = (Sandbox::new(), "app:main libhodo.so.1:hodo_runtime::adapters::io::hook");
    let (passed_on, own) = (format!("{hook} libc.so.6:write"), format!("{hook} libhodo.so.1:tally libc.so.6:memcpy"));
    let mut launcher = Written::new(Role::Launch, "node", 1, 0);
    launcher.stacks(10, &[(70, &passed_on), (20, &own), (10, hook)]).exit(10, SUCCESS, 100, 100).save(&sandbox);
    let folded = text(&succeed(&mut sandbox.hodo(&["export", "--format=folded"])).stdout);
    assert_eq!(BTreeSet::from_iter(folded.lines()), ["main;write 70", "main;[hodo] 30"].into());
    assert!(shown(&sandbox, 120, &[]).contains("[hodo] is the cost of measuring"));
    assert!((json_of(&sandbox, &[])["run"]["overhead_s"].as_f64().unwrap() - 0.031).abs() < 1e-9);
}

#[test]
fn a_function_without_a_symbol_is_placed_by_its_caller() {
    let sandbox = Sandbox::new();
    let script = "python:_PyEval_EvalFrameDefault";
    let sorting = format!("{script} libx.so:sort libgomp.so:GOMP_parallel libx.so:libx.so+0x10 libx.so:libx.so+0x20");
    let mut launcher = Written::new(Role::Launch, "node", 1, 0);
    launcher.stacks(10, &[(75, &sorting), (25, script)]).exit(10, SUCCESS, 100, 100).save(&sandbox);
    let summary = shown(&sandbox, 120, &[]);
    assert_eq!(row(&summary, " libx.so+0x20  under sort")[0], "75.0%");
    let advice = ["75.0% is in functions of libx.so that have no symbols", "`python -m hodo`"];
    assert!(advice.iter().all(|words| summary.contains(words)), "{summary}");
}

#[test]
fn lost_samples_are_always_counted_and_warned_of_if_they_matter() {
    for (count, warnings) in [(9, json!([])), (101, json!(["101 samples were lost because of frost"]))] {
        let (sandbox, mut launcher) = (Sandbox::new(), Written::new(Role::Launch, "node", 1, 0));
        launcher.add(Record::LostSamples(LostSamples { count, cause: "of frost".into() }));
        launcher.stacks(10, &[(100, "app:main")]).exit(10, SUCCESS, 100, 100).save(&sandbox);
        let report = json_of(&sandbox, &[]);
        assert_eq!(report["warnings"], warnings);
        assert_eq!(report["run"]["sampling"]["lost"], json!([{"cause": "of frost", "samples": count}]));
        row(&shown(&sandbox, 120, &[]), &format!("(100 stacks, 100% whole, {count} lost)"));
    }
}

#[test]
fn a_builds_compilers_add_up_and_are_no_team_of_threads() {
    let sandbox = Sandbox::new();
    let mut launcher = Written::new(Role::Launch, "node", 1, 0);
    for (task, ms) in [(0, 100), (1, 900), (2, 200), (3, 300)] {
        let (pid, mut compiler) = (10 + task, Written::new(Role::Regions, "node", 10 + task, 0));
        compiler.thread(pid, (0, ms), ROOT).visit(ROOT, ("region", "parse"), 1, ms);
        compiler.exit(pid, SUCCESS, ms, ms).save(&sandbox);
        launcher.sample(task, pid, ms);
    }
    launcher.exit(2, SUCCESS, 1000, 1500).save(&sandbox);
    assert_eq!(json_of(&sandbox, &[])["findings"], json!([]));
    assert_eq!(row(&shown(&sandbox, 120, &[]), "█  app")[..6], ["100.0%", "1.50", "s", "4", "900", "ms"]);
}

#[test]
fn a_stream_allocates_for_the_region_that_uses_it() {
    let sandbox = Sandbox::new();
    let mut part = Written::new(Role::Regions, "node", 10, 0);
    let main = part.thread(10, (0, 1000), ROOT).visit(ROOT, ("region", "main"), 1, 900);
    let print = part.visit(main, ("io.function", "printf"), 1, 100);
    part.observe(main, amount::ALLOCATED, 2, 100).observe(print, amount::ALLOCATED, 1, 300);
    part.exit(10, SUCCESS, 1000, 1000).save(&sandbox);
    let table = shown(&sandbox, 120, &["--view=allocations"]);
    assert!(row(&table, " main")[..3] == ["500", "B", "3"] && !table.contains("printf"), "{table}");
}

#[test]
fn launchers_add_up_and_the_first_failure_is_the_runs() {
    let sandbox = Sandbox::new();
    let endings =
        [(0, Some((Status::Signal(15), 900))), (1, Some((Status::Code(3), 700))), (2, None), (5, Some((SUCCESS, 600)))];
    for (rank, ending) in endings {
        let mut launcher = Written::new(Role::Launch, "node", 10 + rank, 100 + u64::from(rank));
        launcher.rank(rank, 8).sample(0, 20 + rank, 100 * u64::from(rank + 1)).sample(1, 30 + rank, 10);
        ending.inspect(|&(status, at_ms)| _ = launcher.exit(20 + rank, status, at_ms, 200));
        launcher.save(&sandbox);
    }
    let promised = json!({
        "run": {"ranks": 4, "world_size": 8, "missing_ranks": "3-4,6-7", "exit": {"code": 3}, "wall_s": 0.8, "usage": {"user_s": 0.6}},
        "ranks": [{"pid": 20, "exit": {"signal": 15}}, {"start_s": 0.001, "wall_s": 0.599}, {"exit": null}, {"rank": 5}],
        "functions": [{"self_s": 1.24, "ranks": {"min_s": 0.11, "min_rank": 0, "max_s": 0.61, "max_rank": 5}}],
    });
    assert_keeps(&json_of(&sandbox, &[]), promised);
    let summary = shown(&sandbox, 200, &[]);
    let mishaps =
        "rank 0: killed by signal 15 (SIGTERM) · rank 1: exit code 3 · rank 2: end unknown · ranks 3-4,6-7: missing";
    assert!(summary.contains(mishaps) && summary.contains("warning: rank 2: hodo run was killed"), "{summary}");
}

#[test]
fn one_launcher_around_a_job_gives_its_samples_to_the_ranks() {
    let sandbox = Sandbox::new();
    let mut launcher = Written::new(Role::Launch, "node", 1, 0);
    launcher.sample(0, 2, 50).sample(1, 10, 100).sample(2, 11, 300).exit(2, SUCCESS, 1000, 450).save(&sandbox);
    for rank in 0..2 {
        Written::new(Role::Regions, "node", 10 + rank, 100)
            .rank(rank, 2)
            .exit(10 + rank, SUCCESS, 900, 1)
            .save(&sandbox);
    }
    let promised = json!({
        "run": {"ranks": 2, "wall_s": 1, "usage": {"user_s": 0.45}},
        "functions": [{"self_s": 0.45, "ranks": {"mean_s": 0.2, "max_rank": 1}}],
        "threads": [{"pid": 2, "rank": null}, {"pid": 10, "rank": 0}, {"pid": 11, "rank": 1}],
        "warnings": [],
    });
    assert_keeps(&json_of(&sandbox, &["--per-thread"]), promised);
}

#[test]
fn the_recorders_own_ranks_merge_whole() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile(&repository("xtask/programs/rank.c"), &["-lhodo"]);
    for rank in ["2", "0", "1"] {
        let job = [("PMIX_NAMESPACE", "job"), ("OMPI_COMM_WORLD_RANK", rank), ("OMPI_COMM_WORLD_SIZE", "4")];
        succeed(sandbox.command(&program).envs(job).env("HODO_OUTPUT", RECORDING).env("HODO_SAMPLE", "off"));
    }
    let report = json_of(&sandbox, &[]);
    assert_keeps(&report["run"], json!({"ranks": 3, "missing_ranks": "3", "exit": {"code": 0}}));
    let regions = report["regions"].as_array().unwrap();
    assert_eq!(regions.len(), 1000);
    for region in regions {
        assert_keeps(region, json!({"calls": 6, "inclusive_s": 3.0 * region["ranks"]["mean_s"].as_f64().unwrap()}));
    }
}

#[test]
fn regions_keep_the_order_of_their_first_visits_when_process_numbers_wrap() {
    let sandbox = Sandbox::new();
    for (pid, start_ms, name) in (1..100).map(|pid| (pid, 5, "late")).chain([(32_000, 0, "early")]) {
        let mut part = Written::new(Role::Regions, "node", pid, start_ms);
        part.thread(pid, (start_ms, 9), ROOT).visit(ROOT, ("region", name), 1, 1);
        part.exit(pid, Status::Code((start_ms == 0).into()), 9, 1).save(&sandbox);
    }
    let promised = json!({"run": {"exit": {"code": 1}}, "regions": [{"path": ["early"]}, {"path": ["late"]}]});
    assert_keeps(&json_of(&sandbox, &[]), promised);
}

#[test]
fn a_wrong_clock_does_not_stretch_the_run() {
    let sandbox = Sandbox::new();
    for (rank, host, start_ms) in [(0, "a", 0), (1, "b", 60_000)] {
        let (entered_ns, left_ns) = ((start_ms + 400) * MS, (start_ms + 500) * MS);
        let mut part = Written::new(Role::Regions, host, 10, start_ms);
        part.rank(rank, 2).add(Record::Rendezvous(Rendezvous { job: 1, number: 1, entered_ns, left_ns }));
        part.exit(10, SUCCESS, start_ms + 1000, 1).save(&sandbox);
    }
    assert_keeps(&json_of(&sandbox, &[]), json!({"run": {"wall_s": 1}, "ranks": [{"start_s": 0}, {"start_s": 0}]}));
}
