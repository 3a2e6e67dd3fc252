use std::io::{BufRead, BufReader};
use std::process::Stdio;

use hodo_format::directory::{Choice, PartName, Run};
use serde_json::json;

use super::*;

/// Each visit's name, depth and remarks, in order.
const VISITS: &str =
    "select name, depth, extract_arg(arg_set_id, 'debug.begin') b, extract_arg(arg_set_id, 'debug.end') e
    from slice where category = 'region' order by ts, depth";
const PROCESSES: &str = "select name, pid from process where pid > 0 order by name";

#[test]
fn a_trace_has_the_exact_slices_values_and_counts() {
    let sandbox = recorded("--trace --no-sample --counters perf::PAGE-FAULTS", &["steps", HOSTILE]);
    let [slices, others, faults, usage, start] = ask_perfetto(
        &sandbox,
        "",
        [
            "select it.name, up.name parent, thread.name thread, count(*) calls, sum(it.dur) / 1e9 seconds
             from slice it left join slice up on it.parent_id = up.id join thread_track on it.track_id = thread_track.id
             join thread using (utid) where it.category = 'region' group by 1, 2, 3 order by min(it.ts)",
            "select category, name from slice where category != 'region' order by ts",
            "select type, sum(value * length) / 1e9 total from
             (select type, value, lead(ts) over (partition by track_id order by ts) - ts length from counter
              join counter_track on track_id = counter_track.id where name = 'perf::PAGE-FAULTS (1/s)')
             group by type order by type",
            "select unit from process_counter_track where name = 'usage.user_time (s/s)'",
            "select to_realtime(0) / 1e9 seconds",
        ],
    );
    let report = sandbox.report("rec");
    let expected = [
        json!(["main", null, "timeline", 1]),
        json!(["step", "main", "timeline", 3]),
        json!(["solve", "step", "timeline", 3]),
        json!([HOSTILE, "step", "timeline", 3]),
        json!(["work", null, "helper", 2]),
    ];
    let slices = slices.as_array().unwrap();
    assert_eq!(Vec::from_iter(slices.iter().map(|row| json!(row.as_array().unwrap()[..4]))), expected);
    // The report adds the helper's time to `main`.
    slices[1..]
        .iter()
        .for_each(|row| assert_close(&row[4], &region_named(&report, row[0].as_str().unwrap())["inclusive_s"]));
    assert_eq!(others, json!([["value", "0"], ["value", "1"], ["value", "2"], ["mark", "converged"]]));
    assert_close(&faults[0][1], &report["run"]["counters"]["perf::PAGE-FAULTS"]);
    assert!(faults[1][1].as_f64() >= Some(300.0), "{faults}");
    assert_eq!(usage, json!([["s/s"]]));
    let age_s = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64() - start[0][0].as_f64().unwrap();
    assert!((0.0..3600.0).contains(&age_s), "{age_s}");
}

#[test]
fn a_window_clips_the_visits_that_cross_it() {
    let sandbox = recorded("--trace --no-sample", &["steps"]);
    let query =
        "select begin_ns + duration_ns // 2 from visits join regions using (region) where name = 'solve' order by 1";
    let [middles] = ask_duckdb(&sandbox, "", [query]);
    let [from, to] = [1, 2].map(|step| middles[step][0].as_u64().unwrap() / 1000);
    let window = format!("--from {from}e-6 --to {to}e-6");
    let span = "select min(ts) / 1000 first, max(ts + dur) / 1000 last from (select ts, dur from slice union select ts, 0 from counter)";
    let [visits, values, span] =
        ask_perfetto(&sandbox, &window, [VISITS, "select name from slice where category = 'value' order by ts", span]);
    let expected = json!([
        ["main", 0, "clipped", "clipped"],
        ["step", 1, "clipped", null],
        ["solve", 2, "clipped", null],
        ["halo", 2, null, null],
        ["step", 1, null, "clipped"],
        ["solve", 2, null, "clipped"],
    ]);
    assert_eq!((visits, values, span), (expected, json!([["1"], ["2"]]), json!([[from, to]])));

    let inside_one = format!("--from {from}e-6 --to {}e-6 --region step", from + 5);
    let [visits] = ask_duckdb(&sandbox, &inside_one, ["select depth, duration_ns, begin_edge, end_edge from visits"]);
    assert_eq!(visits, json!([[1, 5000, "clipped", "clipped"], [0, 5000, "clipped", "clipped"]]));
}

#[test]
fn a_killed_run_is_balanced_and_one_without_trace_says_so() {
    for (options, warned) in [("--trace --no-sample", 0), ("--no-sample", 1)] {
        let sandbox = recorded(options, &["killed"]);
        let warning = "select count(*) n from slice where category = 'warning' and name glob '*without --trace*'";
        let [visits, warning, stuck] =
            ask_perfetto(&sandbox, "", [VISITS, warning, "select dur / 1e9 s from slice where name = 'stuck'"]);
        assert_eq!(visits, json!([["main", 0, null, "open"], ["done", 1, null, null], ["stuck", 1, null, "open"]]));
        assert_close(&stuck[0][0], &region_named(&sandbox.report("rec"), "stuck")["inclusive_s"]);
        assert_eq!(warning, json!([[warned]]));
        assert_eq!(export(&sandbox, "perfetto").matches("only long visits").count(), warned);
    }
}

#[test]
fn a_run_can_write_its_own_trace() {
    let sandbox = recorded("--trace --no-sample --perfetto=own.pftrace", &["killed"]);
    export(&sandbox, "perfetto -o later.pftrace");
    assert_eq!(
        std::fs::read(sandbox.path("rec/own.pftrace")).unwrap(),
        std::fs::read(sandbox.path("later.pftrace")).unwrap()
    );
}

#[test]
fn a_running_program_is_shown_up_to_now() {
    let sandbox = built();
    let mut command = hodo(&sandbox, "run -q -o rec --trace --no-sample -- ./timeline waiting");
    let mut running = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(running.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let [visits] = ask_perfetto(&sandbox, "", [VISITS]);
    assert!(running.wait().unwrap().success());
    assert_eq!(visits, json!([["main", 0, null, "open"], ["done", 1, null, null], ["stuck", 1, null, "open"]]));
}

#[test]
fn the_programs_of_one_process_stay_apart() {
    let sandbox = built();
    std::fs::copy(sandbox.path("timeline"), sandbox.path("second")).unwrap();
    for sampling in ["--no-sample", "--sampler=timer", "--sampler=auto"] {
        succeed(&mut hodo(&sandbox, &format!("run -q -o rec --trace {sampling} -- ./timeline exec ./second")));
        let query = "select substr(process.name, 1, 6) program, slice.name, depth from slice
            join thread_track on track_id = thread_track.id join thread using (utid) join process using (upid)
            where category = 'region' order by ts";
        let expected =
            json!([["timeli", "main", 0], ["timeli", "before", 1], ["second", "main", 0], ["second", "odd", 1]]);
        assert_eq!(ask_perfetto(&sandbox, "", [query]), [expected], "{sampling}");
    }
}

#[test]
fn nesting_that_perfetto_cannot_hold_is_cut() {
    let sandbox = recorded("--trace --no-sample", &["deep"]);
    let [slices] = ask_perfetto(&sandbox, "", ["select name, count(*) from slice group by 1 order by 1"]);
    assert_eq!(slices, json!([["level", 499], ["main", 1], ["what lies over 500 levels deep is left out", 1]]));
}

#[test]
fn equal_numbers_on_two_hosts_stay_apart() {
    let sandbox = recorded("--trace --no-sample", &["many", "1"]);
    let part = Run::find(&sandbox.path("rec"), Choice::Newest).unwrap().parts.pop().unwrap();
    let twin = PartName { host: "twin".into(), ..part.clone() };
    std::fs::copy(sandbox.path(&format!("rec/{part}")), sandbox.path(&format!("rec/{twin}"))).unwrap();
    let query = "select pid, count(*), max(depth) from slice join thread_track on track_id = thread_track.id
        join thread using (utid) join process using (upid) group by upid order by pid";
    assert_eq!(ask_perfetto(&sandbox, "", [query]), [json!([[part.pid, 2, 1], [(1 << 22) + 1, 2, 1]])]);
}

#[test]
fn samples_show_a_program_without_annotations() {
    let sandbox = recorded("--rate 500", &["spin"]);
    let query = "select up.name, sum(it.dur) / 1e9 s from slice it join slice up on it.parent_id = up.id
        where it.category = 'sample' and it.name = 'spin' group by 1";
    let [spin] = ask_perfetto(&sandbox, "", [query]);
    // A slice may also cover the short waits between samples.
    assert!(spin[0][0] == "main" && (0.05..0.2).contains(&spin[0][1].as_f64().unwrap()), "{spin}");
}

#[test]
fn each_message_is_a_flow_between_the_calls_of_two_ranks() {
    let sandbox = relayed();
    let flows = "with ends as (select it.id, it.ts, up.name call, substr(process.name, 1, 6) rank,
            extract_arg(it.arg_set_id, 'debug.bytes') bytes from slice it join slice up on it.parent_id = up.id
            join thread_track on it.track_id = thread_track.id join thread using (utid) join process using (upid))
        select a.rank, a.call, a.bytes, b.rank rank_b, b.call call_b, b.bytes bytes_b
        from flow join ends a on slice_out = a.id join ends b on slice_in = b.id order by a.ts";
    let flow = |bytes, from: u32| {
        json!([format!("rank {from}"), "MPI_Send", bytes, format!("rank {}", (from + 1) % 3), "MPI_Recv", bytes])
    };
    let expected = |senders: &[u32]| {
        Value::from_iter([8, 16, 24].iter().flat_map(|n| senders.iter().map(move |&from| flow(n, from))))
    };
    let example = examples("sql\n-- Perfetto").concat();
    let [all, example] = ask_perfetto(&sandbox, "", [flows, example.split_once('\n').unwrap().1]);
    assert_eq!(all, expected(&[0, 1, 2]));
    assert_eq!(example.as_array().unwrap().len(), 3, "{example}");

    let [some, processes] = ask_perfetto(&sandbox, "--rank 1-2", [flows, PROCESSES]);
    assert_eq!(some, expected(&[1]));
    let ranks = &sandbox.report("rec")["ranks"];
    let process = |rank: usize| {
        json!([format!("rank {rank}: relay on {}", ranks[rank]["host"].as_str().unwrap()), ranks[rank]["pid"]])
    };
    assert_eq!(processes, json!([process(1), process(2)]));
}
