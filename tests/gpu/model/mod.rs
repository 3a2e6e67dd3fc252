//! The model that both vendors feed, with workloads that go straight to the recorder, so that every time is known.

mod report;
mod surviving;

use std::process::Command;

use hodo_format::record::{self, property};
use hodo_record::gpu::{self, Batch, Device, Kind, Operation, Vendor};

use crate::support::{Sandbox, run};

const RECORDING: &str = "run.hodo";
const PLAYING: &str = "PLAYING_A_GPU_WORKLOAD";
const MS: u64 = 1_000_000;
const DEVICE: Device = Device { vendor: Vendor::Nvidia, index: 0 };

/// A command that runs the test of this name again, as a recorded program. There, this call runs `workload` and exits.
fn player(sandbox: &Sandbox, test: &str, workload: impl FnOnce()) -> Command {
    if std::env::var_os(PLAYING).is_some() {
        std::fs::remove_dir(sandbox.path("")).unwrap();
        hodo_record::start();
        gpu::describe_device(DEVICE, "Model X");
        workload();
        hodo_record::finish(0);
        hodo_record::unstage();
        std::process::exit(0);
    }
    let mut command = sandbox.command(std::env::current_exe().unwrap());
    command.args(["--exact", &format!("model::{test}"), "--nocapture"]);
    command.env(PLAYING, "1").env("HODO_OUTPUT", sandbox.path(RECORDING)).env("HODO_SAMPLE", "0");
    command
}

fn play(test: &str, workload: impl FnOnce()) -> Sandbox {
    let sandbox = Sandbox::new();
    let output = run(&mut player(&sandbox, test, workload));
    assert!(sandbox.path(RECORDING).exists(), "{output:?}");
    sandbox
}

fn region(name: &str, work: impl FnOnce()) {
    hodo_record::begin_region(name.as_bytes());
    work();
    hodo_record::end_region(name.as_bytes());
}

/// Calls a function of CUDA's, which does `work` and launches something.
fn call(function: &str, work: impl FnOnce()) -> Option<gpu::Launch> {
    let (name, properties) = ("cuda.function", property::NESTED | property::SCOPE_THREAD);
    let definition = record::Attribute::new(name, record::Kind::Text, properties);
    let attribute = hodo_record::define(definition).unwrap();
    let scope = hodo_record::enter(attribute, function.as_bytes());
    work();
    let launch = gpu::launch();
    hodo_record::leave(attribute, scope);
    launch
}

/// One on stream 1, whose launch is unknown. Its times count from the first call.
fn kernel(name: &str, start_ns: u64, length_ns: u64) -> Operation<'_> {
    static ORIGIN: std::sync::LazyLock<u64> = std::sync::LazyLock::new(hodo_record::clock::monotonic_ns);
    let (name, start_ns, end_ns) = (name.as_bytes(), *ORIGIN + start_ns, *ORIGIN + start_ns + length_ns);
    Operation { device: DEVICE, stream: 1, kind: Kind::Kernel, name, start_ns, end_ns, bytes: 0, launch: None }
}

fn deliver<'a>(operations: impl IntoIterator<Item = Operation<'a>>) {
    let mut batch = Batch::open();
    operations.into_iter().for_each(|operation| batch.add(&operation));
}
