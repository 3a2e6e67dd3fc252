//! The web page: its data beside the JSON report's, and its use in Chromium.

use std::fs;
use std::time::{Duration, SystemTime};

use hodo_format::record::{ROOT, Role, Status, Subject};
use serde_json::{Value, json};

use crate::cuda_double::{self, Double};
use crate::report_parts::{RECORDING, Written};
use crate::support::exports::ask_perfetto;
use crate::support::reports::list;
use crate::support::{Mpi, Sandbox, prefix, python, repository, run, succeed, text};

const SCENES: &str = "page_scenes.c";
const NAMES: [&str; 6] = [
    "</script><img src=x onerror=alert(1)>",
    "<!--<script>",
    "\u{1b}[31mred\nline",
    "left\u{202e}thgir",
    "\"'&amp;${x}{script}\\",
    "__proto__",
];

/// A sandbox with a copy of the source, so that it can be changed, and the program built from it.
fn with_scenes() -> Sandbox {
    let sandbox = Sandbox::new();
    let source = sandbox.write(SCENES, fs::read(repository("tests/views/programs").join(SCENES)).unwrap());
    sandbox.compile(&source, &["-lhodo"]);
    sandbox
}

/// Records the scene as `SCENE.hodo`.
fn record(sandbox: &Sandbox, scene: &str, flags: &[&str], words: &[&str]) {
    let mut hodo = sandbox.hodo(&["run", "-q", "-o", &format!("{scene}.hodo")]);
    let output = run(hodo.args(flags).args(["--", "./page_scenes", scene]).args(words));
    assert_eq!(output.status.code(), Some(if scene == "killed" { 137 } else { 0 }), "{}", text(&output.stderr));
}

/// A sandbox with `rec`, a trace of 100,001 visits whose files could grow so far.
fn with_trace(most_blocks: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile(&repository("tests/views/programs/timeline.c"), &["-lhodo", "-lcaliper"]);
    let script =
        format!("ulimit -f {most_blocks}; exec \"$0\" run -q -o rec --trace --no-sample ./timeline many 100000");
    succeed(sandbox.command("sh").args(["-c", &script]).arg(prefix().join("bin/hodo")));
    sandbox
}

/// Each rank sends to the next. Rank 777 solves longest, and the others wait for it.
fn write_job(sandbox: &Sandbox, ranks: u32) {
    for rank in 0..ranks {
        let (pid, solve_ms) = (1000 + rank, if rank == 777 { 800 } else { 400 });
        let mut part = Written::new(Role::Regions, &format!("node{}", rank / 64), pid, 0);
        let main = part.rank(rank, ranks).thread(pid, (0, 1000), ROOT).visit(ROOT, ("region", "main"), 1, 100);
        let solve = part.visit(main, ("region", "solve"), 10, solve_ms - 20);
        let send = part.visit(solve, ("mpi.function", "MPI_Send"), 10, 20);
        part.tally(send, Subject::SentTo((rank + 1) % ranks), 10, 1024);
        part.visit(main, ("mpi.function", "MPI_Allreduce"), 10, 900 - solve_ms);
        part.exit(pid, Status::Code(0), 1000, 500).save(sandbox);
    }
}

fn page(sandbox: &Sandbox, recording: &str, flags: &[&str]) -> String {
    text(&succeed(sandbox.hodo(&["report", recording, "--format", "html"]).args(flags)).stdout)
}

fn embedded(page: &str, id: &str) -> Value {
    let (_, rest) = page.split_once(&format!("<script type=\"application/json\" id=\"{id}\">")).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn column(table: &Value, title: &str) -> Vec<Value> {
    let place = list(&table["columns"]).iter().position(|column| column["title"] == title).unwrap();
    list(&table["rows"]).iter().map(|row| row["cells"][place].clone()).collect()
}

#[test]
fn a_reader_finds_their_way_by_mouse_and_keyboard() {
    let sandbox = with_scenes();
    let mut job = sandbox.mpirun(Mpi::OpenMpi, 4);
    job.arg(prefix().join("bin/hodo")).args(["run", "-q", "--rate", "1000", "-o", "lammps.hodo", "--", "lmp"]);
    succeed(job.args(["-log", "none", "-var", "steps", "60", "-in"]).arg(repository("examples/melt.lmp")));
    write_job(&sandbox, 1_200);
    record(&sandbox, "named", &["--no-sample"], &NAMES);
    record(&sandbox, "killed", &["--no-sample"], &[]);
    record(&sandbox, "crowded", &["--no-sample", "--trace"], &[]);
    record(&sandbox, "hot", &["--counters", "page-faults", "--trace"], &[]);
    let source = fs::File::options().append(true).open(sandbox.path(SCENES)).unwrap();
    source.set_modified(SystemTime::now() + Duration::from_secs(1)).unwrap();
    succeed(&mut sandbox.hodo(&["run", "-q", "--no-sample", "-o", "empty.hodo", "--", "true"]));
    let workload = Double::of(12).compile(&sandbox, &cuda_double::source("workload.c"), &[]);
    succeed(
        sandbox
            .hodo(&["run", "-q", "--no-sample", "--trace", "-o", "gpu.hodo", "--"])
            .arg(workload)
            .args(["init", "known"]),
    );

    let names = ["gpu", "lammps", "job", "named", "killed", "crowded", "hot", "empty"];
    for name in names {
        let recording = format!("{name}.hodo");
        sandbox.write(&format!("{name}.html"), page(&sandbox, &recording, &[]));
        succeed(&mut sandbox.hodo(&["report", &recording, "--format", "json", "-o", &format!("{name}.json")]));
    }
    succeed(sandbox.command(python()).arg("-B").arg(repository("tests/views/programs/page_browser.py")).args(names));
}

#[test]
fn numbers_are_those_of_the_json_report_under_any_filter() {
    let sandbox = Sandbox::new();
    write_job(&sandbox, 6);
    for (flags, regions) in [(&[][..], 4), (&["--rank", "1-2"], 4), (&["--region", "solve"], 3)] {
        let data = embedded(&page(&sandbox, RECORDING, flags), "report");
        let report = succeed(sandbox.hodo(&["report", "--format=json"]).args(flags)).stdout;
        let report: Value = serde_json::from_slice(&report).unwrap();
        assert_eq!((list(&report["regions"]).len(), &data["run"]["filter"]), (regions, &json!(flags.join(" "))));
        let keys = [
            ("Inclusive", "/inclusive_s"),
            ("Exclusive", "/exclusive_s"),
            ("Calls", "/calls"),
            ("Mean", "/ranks/mean_s"),
            ("Longest", "/max_s"),
            ("Sent", "/inclusive_amounts/sent/bytes"),
        ];
        for (title, key) in keys {
            let expected: Vec<_> = list(&report["regions"]).iter().map(|it| json!(it.pointer(key))).collect();
            assert_eq!(column(&data["regions"], title), expected, "{title} with {flags:?}");
        }
        let sent = list(&data["messages"]["counts"]).iter().filter(|&count| count == 10);
        assert_eq!(sent.count(), list(&report["messages"]).len());
    }
}

#[test]
fn a_coarsened_timeline_loses_no_visit_and_keeps_the_long_ones() {
    let sandbox = with_scenes();
    record(&sandbox, "crowded", &["--no-sample", "--trace"], &[]);
    let page = page(&sandbox, "crowded.hodo", &[]);
    let (data, spans) = (embedded(&page, "report"), embedded(&page, "spans"));
    let inside_main = &spans[data["timeline"]["lanes"][0]["rows"][1]["spans"].as_u64().unwrap() as usize];
    let words: Vec<_> = list(inside_main).iter().map(|word| word.as_i64().unwrap()).collect();
    let spans = words.as_chunks::<5>().0;
    assert!(spans.len() < 250_000 && page.len() < 10_000_000, "{} spans in {} bytes", spans.len(), page.len());
    assert_eq!(spans.iter().map(|[.., marked, _]| marked / 4).sum::<i64>(), 300_002);
    let [_, length_ns, row, ..] = spans[spans.len() - 1];
    let long = &data["regions"]["rows"][row as usize];
    assert_eq!(long["name"], "long");
    assert!((long["total"].as_f64().unwrap() - length_ns as f64 / 1e9).abs() < 1e-4, "{long} lasts {length_ns}");
}

#[test]
fn a_trace_that_found_no_room_says_so() {
    let sandbox = with_trace("256");
    let data = embedded(&page(&sandbox, "rec", &[]), "report");
    let about = data["timeline"]["about"].as_str().unwrap();
    assert!(about.ends_with(" of 100,001 visits were logged. The trace is incomplete: see the warnings."), "{about}");
    assert!(data["warnings"][0].as_str().unwrap().contains("could not grow"), "{}", data["warnings"]);
}

#[test]
fn a_damaged_log_is_named_and_spoils_only_the_timeline() {
    let sandbox = with_trace("unlimited");
    let mut parts = fs::read_dir(sandbox.path("rec")).unwrap().map(|entry| entry.unwrap().path());
    let part = parts.find(|path| path.extension().unwrap() == "regions").unwrap();
    let mut bytes = fs::read(&part).unwrap();
    // Nearly all lines that are this dense are the log's.
    let is_log = |line: &&mut [u8]| line.iter().filter(|&&byte| byte != 0).count() > 44;
    let mut lines = Vec::from_iter(bytes.chunks_mut(64).filter(is_log));
    let middle = lines.len() * 3 / 4;
    lines[middle].fill(0xff);
    fs::write(&part, bytes).unwrap();
    let (name, data) = (part.file_name().unwrap().to_str().unwrap(), embedded(&page(&sandbox, "rec", &[]), "report"));
    assert!(data["warnings"].to_string().contains(name) && data["regions"].is_object(), "{}", data["warnings"]);
    for format in ["perfetto", "parquet"] {
        let output = run(&mut sandbox.hodo(&["export", "rec", "--format", format, "-o", format]));
        let said = text(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains(name), "{output:?}");
        assert!(said.starts_with("hodo: the recording is damaged: "), "{said}");
    }
}

#[test]
fn many_gpus_share_a_plot_for_each_sensor() {
    let sandbox = Sandbox::new();
    for gpu in 0..30 {
        let device = format!("sys/class/drm/card{gpu}/device");
        fs::create_dir_all(sandbox.path(&device)).unwrap();
        sandbox.write(&format!("{device}/vendor"), "0x1002\n");
        sandbox.write(&format!("{device}/gpu_busy_percent"), format!("{}\n", 50 + gpu));
    }
    // The recording also holds this script, which the brackets keep from matching.
    let script = "until grep -qa 'GPU 29 us[e]' rec/*; do sleep 0.02; done 2>/dev/null; sleep 0.1";
    let mut hodo = sandbox.command("timeout");
    hodo.arg("60").arg(prefix().join("bin/hodo")).args("run -q -o rec --no-sample --gpus all -- sh -c".split(' '));
    succeed(hodo.arg(script).env("HODO_SYSROOT", sandbox.path("")).env("PAPI_NVML_MAIN", "/nowhere"));
    let data = embedded(&page(&sandbox, "rec", &[]), "report");
    let plots: Vec<_> = list(&data["timeline"]["plots"]).iter().filter(|plot| plot["of"] == "GPUs").collect();
    let [plot] = plots[..] else { panic!("{plots:?}") };
    assert_eq!((&plot["title"], list(&plot["owners"]).len()), (&json!("GPU use"), 30));
    assert!(list(&plot["points"]).iter().any(|point| point[2] == 79.0 && point[3] == 50.0), "{plot}");
    let peaks = Vec::from_iter((50..80).map(|percent| json!(f64::from(percent) / 100.0)));
    assert_eq!(column(&data["sensors"], "Peak use"), peaks);
    let query = "select count(distinct track_id), min(value), max(value) from counter \
        join counter_track on track_id = counter_track.id where name like 'AMD GPU % use (%)'";
    assert_eq!(ask_perfetto(&sandbox, "", [query]), [json!([[30, 50.0, 79.0]])]);
}

#[test]
fn a_window_narrows_the_timeline_alone() {
    let sandbox = with_scenes();
    record(&sandbox, "named", &["--no-sample"], &["first", "second"]);
    let whole = embedded(&page(&sandbox, "named.hodo", &[]), "spans");
    let main_ns = whole[1][0].as_u64().unwrap() as f64;
    let [from, to] = [1e6, 2e6].map(|ns| format!("{:.9}", (main_ns + ns) / 1e9));
    let narrow = page(&sandbox, "named.hodo", &["--from", &from, "--to", &to]);
    let (data, spans) = (embedded(&narrow, "report"), embedded(&narrow, "spans"));
    let main = &spans[data["timeline"]["lanes"][0]["rows"][0]["spans"].as_u64().unwrap() as usize];
    assert!(main[1].as_u64().unwrap().abs_diff(1_000_000) <= 2, "{main}");
    assert!(column(&data["regions"], "Inclusive")[0].as_f64() >= Some(0.02));
    for (flags, cause) in [("--to 1", "--to needs --format html"), ("--format html --from 9999", "after the run's end")]
    {
        let output = run(sandbox.hodo(&["report"]).args(flags.split(' ')));
        assert!(!output.status.success() && text(&output.stderr).contains(cause), "{output:?}");
    }
}

#[test]
fn only_a_regular_source_file_is_quoted_and_only_if_wanted() {
    let sandbox = with_scenes();
    record(&sandbox, "hot", &[], &[]);
    let quoted = |flags| {
        let files = embedded(&page(&sandbox, "hot.hodo", flags), "report")["source"]["files"].clone();
        files.as_array()?.iter().find(|file| file["path"] == sandbox.path(SCENES).to_str().unwrap()).cloned()
    };
    let file = quoted(&[]).unwrap();
    assert!(file["is_newer"] == false && file["lines"].to_string().contains("sum += 1.0 / term"), "{file}");
    assert!(!page(&sandbox, "hot.hodo", &["--no-source"]).contains("sum += 1.0"));
    let said = text(&succeed(&mut sandbox.hodo(&["report", "hot.hodo", "--format", "html"])).stderr);
    assert!(said.contains("--no-source") && said.contains(file["path"].as_str().unwrap()), "{said}");
    for (target, is_quoted) in [("moved.C", true), ("notes.txt", false), ("key", false)] {
        fs::copy(sandbox.path(SCENES), sandbox.path(target)).unwrap();
        succeed(sandbox.command("ln").args(["-sf", target, SCENES]));
        assert_eq!(quoted(&[]).is_some(), is_quoted, "{target}");
    }
    // Opening a pipe would wait for ever.
    fs::remove_file(sandbox.path(SCENES)).unwrap();
    succeed(sandbox.command("mkfifo").arg(SCENES));
    assert_eq!(quoted(&[]), None);
}
