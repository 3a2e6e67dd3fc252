//! The vendors' ranges become regions.

use std::collections::BTreeMap;

use hodo_format::directory::{Choice, Run};
use serde_json::{Value, json};

use super::*;
use crate::support::exports::{ask_duckdb, ask_perfetto};
use crate::support::{python, text};

const FORMS: &str = "(unnamed):1 a/ä中/a registered name of some length:100 a/ä中:100 a:100 ex/mark:400 ex:100";

fn seconds(region: &Value, key: &str) -> f64 {
    region[key].as_f64().unwrap_or_else(|| panic!("no {key} in {region}"))
}

fn thread_names(bench: &Bench) -> Vec<String> {
    let output = succeed(&mut bench.hodo(&["report", "out.hodo", "--format", "json", "--per-thread"]));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    report["threads"].as_array().unwrap().iter().map(|thread| thread["name"].as_str().unwrap().into()).collect()
}

#[test]
fn every_form_of_nvtx_is_a_region_and_keeps_its_domain() {
    let bench = Bench::new();
    let client = bench.build("nvtx_client.c", &[]);
    for options in [&[][..], &["--with", "nvtx", "--trace"]] {
        succeed(bench.run(options).arg(&client).arg("forms"));
        assert_eq!((calls(&bench.found()).as_str(), warnings(&bench.found())), (FORMS, vec![]));
    }
    let query = "select nvtx.range.solver, sum(region.count) where nvtx.range.solver=mark group by nvtx.range.solver";
    let table = text(&succeed(&mut bench.hodo(&["query", "-q", &format!("{query} format table"), "out.hodo"])).stdout);
    assert_eq!(table.lines().nth(1).unwrap().split_whitespace().collect::<Vec<_>>(), ["mark", "100"], "{table}");

    succeed(bench.run(&["--with", "no-nvtx"]).arg(&client).arg("unheard"));
    let tool = bench.library("nvtx_tool.c", "libtool.so");
    succeed(bench.run(&["--with", "nvtx"]).arg(&client).arg("nothing").env(NVTX_TOOL, tool));
    assert!(warnings(&bench.found())[0].contains("NVTX_INJECTION64_PATH names another tool"), "{}", bench.found());
}

#[test]
fn a_linked_program_needs_only_its_variables() {
    let bench = Bench::new();
    let client = bench.build("nvtx_client.c", &["-Wl,--no-as-needed", "-lhodo"]);
    let linked = |scenario| {
        let mut command = bench.command(&client);
        command.arg(scenario).env("HODO_OUTPUT", "out.hodo").env_remove(NVTX_TOOL);
        command
    };
    succeed(linked("forms").env("HODO_WITH", "NVTX"));
    assert_eq!(calls(&bench.found()), FORMS);
    // Unless it is asked to, the library leaves the program's environment alone.
    succeed(&mut linked("unheard"));
}

#[test]
fn started_ranges_may_overlap_and_end_on_another_thread() {
    let bench = Bench::new();
    let output = succeed(bench.run(&[]).arg(bench.build("nvtx_client.c", &[])).arg("detached"));
    let report = bench.found();
    assert_eq!(calls(&report), "ending:1 endless:1 post/transfer:3 post:1 some:3 write:1");
    let (transfer, post) = (region(&report, "post/transfer"), region(&report, "post"));
    assert!(seconds(transfer, "min_s") >= 0.029 && seconds(transfer, "detached_s") >= 0.087, "{transfer}");
    assert!(seconds(transfer, "inclusive_s") >= seconds(transfer, "detached_s"), "{transfer}");
    let own_s = seconds(post, "exclusive_s") + seconds(transfer, "exclusive_s");
    assert!((seconds(post, "inclusive_s") - own_s).abs() < 1e-9 && post["detached_s"].is_null(), "{post}");
    assert_eq!(["post/transfer", "write", "endless"].map(|it| &region(&report, it)["open"]), [false, false, true]);
    let (endless_s, some_s) = ["endless", "some"].map(|it| seconds(region(&report, it), "inclusive_s")).into();
    let wall_s = seconds(&report["run"], "wall_s");
    assert!((0.0195..wall_s - 0.029).contains(&endless_s) && (0.039..3.0 * endless_s).contains(&some_s), "{report}");
    assert!(text(&output.stderr).contains("transfer (detached)"), "{}", text(&output.stderr));
    let top = text(&succeed(&mut bench.hodo(&["report", "out.hodo", "--view", "regions", "--top", "2"])).stdout);
    assert!(!top.contains("transfer") || top.contains(" post\n"), "a row needs its parent: {top}");
    assert_eq!(thread_names(&bench), ["the one that starts them", "the one that ends them"]);

    let query = "select min(event.duration.ns) where nvtx.range=transfer format table";
    let table = text(&succeed(&mut bench.hodo(&["query", "-q", query, "out.hodo"])).stdout);
    assert!(table.lines().nth(1).unwrap().trim().parse::<f64>().unwrap() >= 29e6, "{table}");
}

#[test]
fn started_ranges_are_slices_in_each_timeline() {
    let bench = Bench::new();
    succeed(bench.hodo(&["run", "-o", "rec", "--"]).arg(bench.build("nvtx_client.c", &[])).arg("detached"));
    let slices = "select slice.name, count(*), min(dur) > 19e6, max(depth), extract_arg(arg_set_id, 'debug.end')
        from slice join track on track_id = track.id
        where track.name = 'detached' and slice.name in ('endless', 'transfer') group by 1 order by 1";
    assert_eq!(
        ask_perfetto(&bench, "", [slices]),
        [json!([["endless", 1, 1, 0, "open"], ["transfer", 3, 1, 0, null]])]
    );

    let ranges = "select threads.name, count(*), max(begin_ns) + 1000000, max(begin_edge), max(end_edge)
        from detached_ranges join threads using (thread) join regions using (region)
        where path = 'post/transfer' group by all";
    let [whole] = ask_duckdb(&bench, "", [ranges]);
    assert_eq!(whole, json!([["the one that starts them", 3, whole[0][2], null, null]]));
    let middle_s = whole[0][2].as_f64().unwrap() / 1e9;
    let [clipped] = ask_duckdb(&bench, &format!("--from {middle_s} --to {}", middle_s + 0.001), [ranges]);
    assert_eq!(clipped, json!([["the one that starts them", 3, clipped[0][2], "clipped", "clipped"]]));
}

#[test]
fn names_that_are_nearly_alike_stay_apart() {
    let bench = Bench::new();
    succeed(bench.run(&["--quiet"]).arg(bench.build("nvtx_client.c", &[])).arg("alike"));
    let mut expected = BTreeMap::<_, u64>::new();
    for length in 15..=34 {
        *expected.entry("a".repeat(length)).or_default() += 4 * (length as u64 + 2);
        let others = (0..=length).map(|at| format!("{}b{}", "a".repeat(at), "a".repeat(length.saturating_sub(at + 1))));
        others.chain(["a".repeat(length - 1)]).for_each(|name| *expected.entry(name).or_default() += 1);
    }
    let report = bench.found();
    assert_eq!(BTreeMap::from_iter(regions(&report).map(|(path, it)| (path, it["calls"].as_u64().unwrap()))), expected);
}

#[test]
fn numbered_names_make_a_bounded_number_of_paths() {
    let bench = Bench::new();
    succeed(bench.run(&["--quiet", "--no-sample"]).arg(bench.build("nvtx_client.c", &[])).arg("numbered"));
    let run = Run::find(&bench.path("out.hodo"), Choice::Newest).unwrap();
    let part = run.parts.iter().map(|name| run.read(name).unwrap().0).find(|part| part.nodes.len() > 1).unwrap();
    let repeated = part.statistics.iter().filter(|cell| cell.begun > 1);
    let repeated = repeated.map(|cell| (part.display(&part.nodes[cell.key.node as usize].entry), cell.begun));
    let expected = [("step 0", 2), ("(other ranges)", 302), ("solve", 300)];
    assert_eq!(repeated.collect::<Vec<_>>(), expected.map(|(name, calls)| (name.to_owned(), calls)));
    assert_eq!(part.nodes.len(), 1 + 100_000 + 2);
    assert_eq!(
        part.warnings,
        ["a thread's ranges made 100000 call paths; its later new names count as (other ranges)"]
    );
}

#[test]
fn ranges_that_cross_regions_keep_all_counts_and_times() {
    let bench = Bench::new();
    let roctx = bench.library("roctx_double.c", "libroctx64.so");
    succeed(bench.run(&[]).arg(bench.build("mixed.c", &["-lhodo", roctx.to_str().unwrap()])).arg("staggered"));
    let report = bench.found();
    assert_eq!(calls(&report), "main/first/own:0 main/first:1 main/last:1 main/own/last:0 main/own:1 main:1");
    for name in ["first", "own", "last"] {
        let pieces = regions(&report).filter(|(path, _)| path.ends_with(name));
        assert!(pieces.map(|(_, it)| seconds(it, "inclusive_s")).sum::<f64>() >= 0.0195, "{name} in {report}");
    }
    assert_eq!(warnings(&report), [""; 0]);
}

#[test]
fn a_fork_and_wrong_nesting_lose_nothing() {
    let bench = Bench::new();
    let client = bench.build("nvtx_client.c", &[]);
    succeed(bench.run(&[]).arg(&client).arg("fork"));
    let report = bench.found();
    assert_eq!(calls(&report), "both/child:1 both/parent's:1 both/parent:1 both:1");
    let started = region(&report, "both/parent's");
    assert_eq!(started["detached_s"], started["max_s"], "only the parent ends it");

    let said = text(&succeed(bench.run(&[]).arg(&client).arg("wrong")).stderr);
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    for warning in ["\"nvtx.range\" ended without a begin", "\"nvtx.range.other\" ended without", "deeper than 4096"] {
        assert!(said.contains(warning), "{said}");
    }
    let query = "select path where nvtx.range=back group by path format expand";
    assert_eq!(text(&succeed(&mut bench.hodo(&["query", "-q", query, "out.hodo"])).stdout).trim(), "path=outer/back");
}

#[test]
fn several_binaries_share_the_stacks() {
    let bench = Bench::new();
    succeed(bench.run(&[]).arg(bench.build("nvtx_scopes.cpp", &[])).arg(vendor("cuda-13/lib/libnvtx3interop.so.1")));
    assert_eq!(calls(&bench.found()), "whole/interop/solve:7 whole/interop:7 whole:1");
}

const PYTHON: &str = r#"
import threading, ittapi, nvtx

@nvtx.annotate("solve", domain="app", color="red")
def solve():
    nvtx.mark("mark")

def work():
    for _ in range(50):
        with nvtx.annotate("step"):
            solve()
        with ittapi.task("task", domain="app"):
            nvtx.push_range("pushed")
            nvtx.pop_range()

threads = [threading.Thread(target=work) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
nvtx.end_range(nvtx.start_range("started"))
with ittapi.overlapped_task("overlapped"), ittapi.event("event"):
    pass
"#;

#[test]
fn pythons_clients_have_exact_counts() {
    let bench = Bench::new();
    succeed(bench.run(&[]).arg(python()).args(["-c", PYTHON]));
    assert_eq!(calls(&bench.found()), "pushed:200 started:1 step/solve/mark:200 step/solve:200 step:200");
    succeed(bench.run(&["--with", "itt"]).arg(python()).args(["-c", PYTHON]));
    let all = "event:1 overlapped:1 started:1 step/solve/mark:200 step/solve:200 step:200 task/pushed:200 task:200";
    assert_eq!((calls(&bench.found()).as_str(), warnings(&bench.found())), (all, vec![]));
}

#[test]
fn intels_static_client_is_served() {
    let bench = Bench::new();
    let library = bench.intel("itt/ittnotify/ittnotify_static.c", &["-c"], "ittnotify.o");
    let client = bench.build("itt_client.c", &[&library, "-Wl,--no-as-needed", "-lhodo"]);
    let mut linked = bench.command(&client);
    linked.env("HODO_OUTPUT", "out.hodo").env("HODO_WITH", "itt").env_remove(ITT_COLLECTOR);
    for command in [bench.run(&["--with", "itt"]).arg(&client), &mut linked] {
        succeed(command);
        let report = bench.found();
        let function = regions(&report).find(|(path, _)| path.starts_with("itt_client+0x")).unwrap().0;
        let expected = "late:1 loose:2 outer/inner/marker:4 outer/inner:4 outer:1 region:1";
        assert_eq!(calls(&report), format!("event:1 {function}:1 {expected} tick:100"));
        assert!(region(&report, "tick")["open"] == false && region(&report, "tick")["detached_s"].is_null());
        for found in ["event", "late", "loose", "region"].map(|path| region(&report, path)) {
            assert!(seconds(found, "min_s") >= 0.0095 && found["open"] == false, "{found}");
        }
        assert!(matches!(warnings(&report)[..], [only] if only.contains("own timestamps")), "{report}");
        assert_eq!(thread_names(&bench), ["named by ITT"]);
    }
}

#[test]
fn roctx_is_recorded_and_its_library_still_gets_every_call() {
    let bench = Bench::new();
    for name in ["libroctx64.so.4", "librocprofiler-sdk-roctx.so.1"] {
        let client = bench.build("roctx_client.c", &[bench.library("roctx_double.c", name).to_str().unwrap()]);
        let alone = succeed(&mut bench.command(&client)).stdout;
        assert_eq!(text(&succeed(bench.run(&[]).arg(&client)).stdout), text(&alone));
        let report = bench.found();
        assert_eq!(calls(&report), "outer/copy:1 outer/inner:2 outer/mark:1 outer:1");
        assert!(seconds(region(&report, "outer/copy"), "inclusive_s") >= 0.0095, "{report}");
        succeed(bench.run(&["--with", "no-roctx"]).arg(&client));
        assert_eq!(calls(&bench.found()), "");
    }
    let script = "import ctypes, sys\nfor path in sys.argv[1:]:\n    roctx = ctypes.CDLL(path)\n    \
                  assert (roctx.roctxRangePushA(b'opened'), roctx.roctxRangePop()) == (0, 0)";
    let output = succeed(bench.run(&[]).arg(python()).args([
        "-c",
        script,
        "./libroctx64.so.4",
        "./librocprofiler-sdk-roctx.so.1",
    ]));
    assert_eq!(
        (calls(&bench.found()), text(&output.stdout)),
        ("opened:2".into(), "roctx +opened\nroctx -\n".repeat(2))
    );
}
