//! Caliper's GPU recipes, options and services, on the vendors' doubles.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::cuda::double::{Double, source};
use crate::rocm::double::{Rocm, built};
use crate::support::{Mpi, Sandbox, keeps, repository, succeed, text};

fn configured(sandbox: &Sandbox) -> PathBuf {
    sandbox.compile(&repository("tests/gpu/programs/configured.c"), &["-shared", "-fPIC", "-lcaliper"])
}

fn cuda(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.command(crate::cuda::workload(12));
    command.args(["init", "known"]).env("LD_PRELOAD", configured(sandbox));
    command
}

/// The lines on stderr, with single blanks.
fn report(mut command: Command, config: &str) -> Vec<String> {
    let output = text(&succeed(command.env("CALI_CONFIG", config)).stderr);
    output.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

/// A `*` stands for any word.
#[track_caller]
fn assert_has(lines: &[String], wanted: &[&str]) {
    for pattern in wanted {
        let fits = |line: &String| {
            let (words, patterns) = (line.split(' '), pattern.split(' '));
            words.clone().count() == patterns.clone().count() && words.zip(patterns).all(|(a, b)| a == b || b == "*")
        };
        assert!(lines.iter().any(fits), "no {pattern:?} in\n{}", lines.join("\n"));
    }
}

fn query(sandbox: &Sandbox, query: &str, file: &str) -> Value {
    serde_json::from_slice(&succeed(&mut sandbox.hodo(&["query", "-q", &format!("{query} format json"), file])).stdout)
        .unwrap()
}

#[test]
fn cuda_activity_report_has_gpu_time_under_regions_and_calls() {
    let sandbox = Sandbox::new();
    let lines = report(cuda(&sandbox), "cuda-activity-report");
    let lacking = "== CALIPER: cuda-activity-report: the output lacks 2 of the GPU records: CUPTI had no room for them";
    // As in Caliper, a worker's regions start at the root.
    assert_has(
        &lines,
        &["Path Host Time GPU Time GPU %", "worker * 0.001199 *", "cudaGraphLaunch * 0.000002 *", lacking],
    );
    let lines = report(cuda(&sandbox), "cuda-activity-report,show_kernels,cuda.memcpy");
    let heading = "Path Kernel Host Time GPU Time GPU % Copy CPU->GPU Copy GPU->CPU";
    assert_has(&lines, &[heading, "|- axpy(double*, int) 0.000006", "cudaMemcpy * 0.000004 * 0.004096"]);
}

#[test]
fn options_show_cuda_calls_and_gpu_time_each_without_the_other() {
    let sandbox = Sandbox::new();
    let lines = report(cuda(&sandbox), "runtime-report,cuda.gputime");
    assert_has(&lines, &["worker * * * * 0.001199 0.001199", "setup * * * * 0.000005 0.000005"]);
    assert!(!lines.join("").contains("cudaLaunchKernel"));
    let lines = report(cuda(&sandbox), "runtime-report,profile.cuda,region.count");
    assert_has(&lines, &["cudaLaunchKernel * * * * 2000"]);
    assert!(!lines.join("").contains("GPU"));
}

#[test]
fn cuda_profiles_and_traces_have_calipers_attributes() {
    let sandbox = Sandbox::new();
    report(cuda(&sandbox), "cuda-activity-profile,event-trace(cuda.activities,trace.cuda,output=trace.cali)");
    let found = query(&sandbox, "select * where cupti.kernel.name=work", "cuda_profile.cali");
    let row = json!([{"path": "worker/cudaLaunchKernel", "cupti.activity.kind": "kernel", "scale#cupti.activity.duration": 0.001199}]);
    assert!(keeps(&found, &row), "{found:#}");

    let found = query(&sandbox, "select * where cupti.memcpy.kind=HtoD, cupti.runtimeAPI=cudaMemcpy", "trace.cali");
    let row = json!([{"cupti.activity.kind": "memcpy", "cupti.memcpy.bytes": 4096, "cupti.activity.duration": 4096}]);
    assert!(keeps(&found, &row), "{found:#}");
    let call = query(&sandbox, "select * where region=setup, event.begin#cupti.runtimeAPI=cudaMemcpy", "trace.cali");
    assert!(call[0]["time.offset.ns"].as_u64().unwrap() < found[0]["cupti.activity.end"].as_u64().unwrap() + 1_000_000);
    assert_eq!(
        query(&sandbox, "select count() where cupti.kernel.name=work group by path", "trace.cali"),
        json!([{"count": 2000}])
    );
}

#[test]
fn ranks_get_one_report() {
    let sandbox = Sandbox::new();
    let compiler = text(&succeed(Command::new("mpicc.mpich").arg("-show")).stdout);
    let flags: Vec<_> = compiler.split_whitespace().skip(1).collect();
    let mut command = sandbox.mpirun(Mpi::Mpich, 2);
    command.args(["-env", "LD_PRELOAD"]).arg(configured(&sandbox));
    command.arg(Double::of(12).compile(&sandbox, &source("ranks.c"), &flags));
    let lines = report(command, "cuda-activity-report,cuda-activity-profile");
    assert_has(
        &lines,
        &["Path Avg Host Time Max Host Time Avg GPU Time Max GPU Time GPU %", "step * * 0.001500 0.002000 *"],
    );
    let found = query(&sandbox, "select * where cupti.kernel.name order by mpi.rank", "cuda_profile.cali");
    assert!(
        keeps(
            &found,
            &json!([{"mpi.rank": 0, "scale#cupti.activity.duration": 0.001}, {"mpi.rank": 1, "scale#cupti.activity.duration": 0.002}])
        ),
        "{found:#}"
    );
}

fn hip(sandbox: &Sandbox, rocm: Rocm) -> Command {
    let mut command = rocm.command(sandbox, built("workload"));
    command.env("LD_PRELOAD", configured(sandbox));
    command
}

#[test]
fn rocm_reports_have_the_known_times_with_either_tracer() {
    let sandbox = Sandbox::new();
    for rocm in Rocm::BOTH {
        let lines = report(hip(&sandbox, rocm), "rocm-activity-report");
        assert_has(&lines, &["Path Host Time GPU Time GPU %", "solve * 0.005018 *", "hipMemcpy * 0.000068 *"]);
    }
    let lines = report(hip(&sandbox, Rocm::Full), "rocm-activity-report,show_kernels,aggregate_across_ranks");
    assert_has(&lines, &["|- axpy(float*, int) 0.003000 0.003000"]);
    assert_has(&report(hip(&sandbox, Rocm::Full), "runtime-report,rocm.gputime"), &["step * * * * 0.003000"]);
    for config in ["runtime-report,rocm.activity.stats", "runtime-report,rocm.activity.stats,aggregate_across_ranks"] {
        assert_has(
            &report(hip(&sandbox, Rocm::Full), config),
            &["|- axpy(float*, int) 10 200000 300000.000000 400000"],
        );
    }
    let lines = report(hip(&sandbox, Rocm::Full), "runtime-report,profile.hip,region.count,rocm.alloc.stats");
    assert_has(&lines, &["hipModuleLaunchKernel * * * * 10"]);
    assert!(lines[0].contains("option rocm.alloc.stats is not available") && !lines.join("").contains("GPU"));
}

#[test]
fn rocm_profiles_traces_and_services_have_calipers_attributes() {
    let sandbox = Sandbox::new();
    report(hip(&sandbox, Rocm::Full), "rocm-activity-profile,event-trace(rocm.activities,output=trace.cali)");
    let found =
        query(&sandbox, "select * where region=solve, rocm.api=hipMemcpyAsync, rocm.activity", "rocm_profile.cali");
    let row = json!([{
        "rocm.activity": "MEMORY_COPY_DEVICE_TO_HOST", "sum#act_count": 2, "scale#sum#rocm.activity.duration": 18_384e-9,
        "min#min#rocm.bytes": 1 << 17, "sum#sum#rocm.bytes": 1 << 18,
    }]);
    assert!(keeps(&found, &row), "{found:#}");
    let found = query(&sandbox, "select * where rocm.kernel.name=reduce, rocm.agent=1", "trace.cali");
    let [start, end] = ["rocm.starttime", "rocm.endtime"].map(|name| found[0][name].as_u64().unwrap());
    assert_eq!(end - start, 1_000_000);

    let mut command = hip(&sandbox, Rocm::Wheel);
    let by_device = "select rocm.activity.device, sum(sum#rocm.activity.duration) where rocm.activity=KernelExecution \
                     group by rocm.activity.device format table";
    command.env("CALI_SERVICES_ENABLE", "event,aggregate,roctracer,report").env("CALI_REPORT_FILENAME", "stderr");
    command.env("CALI_REPORT_CONFIG", by_device);
    assert_has(&report(command, ""), &["0 2000000", "1 3000000"]);
}
