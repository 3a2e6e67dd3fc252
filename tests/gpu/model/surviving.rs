//! What is kept, and what is said, when things go wrong.

use std::fs;
use std::io::sink;
use std::os::unix::fs::FileExt;
use std::path::Path;

use hodo_format::directory::{Choice, PartName, Run};
use hodo_report::terminal::{self, Options, View};
use hodo_report::{Filter, Selection};
use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process, setrlimit};
use serde_json::json;

use super::*;
use crate::support::reports::warns;
use crate::support::{keeps, succeed};

fn logged_lengths(recording: &Path) -> Option<Vec<u64>> {
    let (run, mut lengths) = (Run::find(recording, Choice::Newest).ok()?, Vec::new());
    let note = |_: &_, logged: hodo_format::gpu::Logged| {
        lengths.push(logged.end_ns - logged.start_ns);
        Ok::<_, hodo_format::Error>(())
    };
    run.read(run.parts.first()?).ok()?.0.read_gpu_log(note).unwrap();
    Some(lengths)
}

#[test]
fn a_kill_keeps_what_was_delivered_and_the_log_has_the_long_operations() {
    let sandbox = play("surviving::a_kill_keeps_what_was_delivered_and_the_log_has_the_long_operations", || {
        let (launch, mut batch) = (call("cudaLaunchKernel", || {}), Batch::open());
        for (start_ns, length_ns) in [(0, 99_999), (MS, 100_000)] {
            batch.add(&Operation { launch, ..kernel("k", start_ns, length_ns) });
        }
        kill_process(getpid(), Signal::KILL).unwrap();
    });
    let report = sandbox.report(RECORDING);
    assert!(keeps(&report["gpu"], &json!({"operations": 2, "devices": [{"busy_s": 199_999e-9}]})), "{report:#}");
    assert!(warns(&report, "the latest GPU work may be missing"));
    assert_eq!(logged_lengths(&sandbox.path(RECORDING)).unwrap(), [100_000]);
}

#[test]
fn each_loss_has_its_cause_and_records_count_after_the_end() {
    let sandbox = play("surviving::each_loss_has_its_cause_and_records_count_after_the_end", || {
        let good = kernel("k", 0, MS);
        hodo_record::finish(0);
        gpu::dropped(7, "no buffer");
        deliver([Operation { start_ns: 0, ..good }, Operation { end_ns: 0, ..good }, Operation { end_ns: 1, ..good }]);
        deliver((0..3000).map(|stream| Operation { stream, ..good }));
    });
    let report = sandbox.report(RECORDING);
    let dropped = json!([
        {"cause": "no buffer", "count": 7},
        {"cause": "the vendor's library gave them no times", "count": 2},
        {"cause": "they ended before they began", "count": 1},
    ]);
    assert!(keeps(&report["gpu"], &json!({"operations": 3000, "dropped": dropped, "devices": [{"busy_s": 0.001}]})));
    let streams = report["gpu"]["devices"][0]["streams"].as_array().unwrap();
    assert!(streams.len() == 1025 && keeps(&streams[0], &json!({"number": null, "count": 3000 - 1024})));
    assert!(warns(&report, "7 GPU records were dropped: no buffer") && !warns(&report, "may be missing"));
}

#[test]
fn on_a_full_disk_the_log_stops_and_known_cells_go_on() {
    const MANY: u64 = 50_000;
    let sandbox = play("surviving::on_a_full_disk_the_log_stops_and_known_cells_go_on", || {
        setrlimit(Resource::Fsize, Rlimit { current: Some(64 << 10), maximum: Some(64 << 10) }).unwrap();
        deliver((0..MANY).map(|step| kernel("old", step * MS, MS)));
        (0..1000).for_each(|name| deliver([kernel(&format!("new {name}"), 0, MS), kernel("old", 0, MS)]));
    });
    let report = sandbox.report(RECORDING);
    let (gpu, dropped) = (&report["gpu"], &report["gpu"]["dropped"][0]);
    assert!(keeps(&gpu["kernels"][0], &json!({"name": "old", "count": MANY + 1000})));
    assert_eq!(dropped["cause"], "the recording had no room for them");
    assert_eq!(gpu["operations"].as_u64().unwrap() + dropped["count"].as_u64().unwrap(), MANY + 2000);
    assert!(warns(&report, "GPU operations had no room in the timeline"));
}

#[test]
fn a_staged_log_arrives_whole() {
    const MANY: u64 = 5000;
    let sandbox = Sandbox::new();
    let mut player = player(&sandbox, "surviving::a_staged_log_arrives_whole", || {
        let launch = call("cudaLaunchKernel", || {});
        // The first copy finds a block that is partly filled.
        deliver((0..100).map(|step| Operation { launch, ..kernel("k", step * MS, MS) }));
        let recording = std::env::var_os("HODO_OUTPUT").unwrap();
        let mut copies = (0..6000).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
        assert!(copies.any(|_| logged_lengths(recording.as_ref()).is_some_and(|lengths| lengths.len() == 100)));
        deliver((100..MANY).map(|step| Operation { launch, ..kernel("k", step * MS, MS) }));
        assert!(fs::read_to_string("/proc/self/maps").unwrap().contains("hodo-stage-"));
    });
    succeed(player.env("HODO_STAGE", sandbox.path("stage")));
    assert_eq!(logged_lengths(&sandbox.path(RECORDING)).unwrap(), [MS; MANY as usize]);
    assert_eq!(sandbox.report(RECORDING)["gpu"]["operations"], MANY);
}

#[test]
fn damage_gives_a_message_and_no_panic() {
    let sandbox = play("surviving::damage_gives_a_message_and_no_panic", || {
        let (launch, kind) = (call("cudaMemcpy", || {}), Kind::Copy(gpu::Direction::HostToDevice));
        gpu::dropped(1, "x");
        deliver([Operation { launch, kind, bytes: 8, stream: 2, ..kernel("", 0, MS) }, kernel("_Z1kv", MS, MS)]);
    });
    let recording = sandbox.path(RECORDING);
    let mut files = fs::read_dir(&recording).unwrap().map(|file| file.unwrap().path());
    let part = files.find(|path| PartName::parse(path.file_name().unwrap().to_str().unwrap()).is_some()).unwrap();
    let (whole, file) = (fs::read(&part).unwrap(), fs::File::options().write(true).open(&part).unwrap());
    let is_readable = |(place, bytes): (usize, &[u8])| {
        file.write_all_at(&whole, 0).and_then(|()| file.write_all_at(bytes, place as u64)).unwrap();
        let Ok(profile) = hodo_report::open(&recording, Choice::Newest) else { return false };
        let selection = Selection::new(&profile, &Filter::default());
        for view in [View::Summary, View::Gpu] {
            terminal::write(&selection, &Options { view, ..Options::default() }, &mut sink()).unwrap();
        }
        hodo_report::json::write(&selection, true, &mut sink()).unwrap();
        hodo_report::perfetto::write(&selection, hodo_query::trace::ALWAYS, &mut sink()).is_ok()
    };
    // What comes before the device's model says nothing of GPUs.
    let first = whole.windows(7).position(|bytes| bytes == b"Model X").unwrap();
    let used = || (first..whole.len()).filter(|&place| whole[place] != 0);
    let words = used().filter(|place| place % 8 == 0).map(|place| (place, &[0xff_u8; 8][..]));
    let outcomes: Vec<_> = used().map(|place| (place, &[0x7f_u8][..])).chain(words).map(is_readable).collect();
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}
