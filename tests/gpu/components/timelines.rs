//! The sensors that `hodo run` watches.

use serde_json::{Value, json};

use super::{Machine, monitors};
use crate::support::{Mpi, keeps, prefix, succeed, text};

/// Ends some readings after NVML has started.
const WHILE_WATCHED: &str = "until [ -e starts ]; do sleep 0.02; done; sleep 0.2";

/// The text and the JSON of a run's report.
fn run(machine: &Machine, options: &str, script: &str) -> (String, Value) {
    let mut command = machine.command("/usr/bin/timeout", "60");
    command.arg(prefix().join("bin/hodo")).args(["run", "-o", "r", "--no-sample"]).args(options.split_whitespace());
    (text(&succeed(command.args(["--", "sh", "-c", script])).stderr), machine.sandbox.report("r"))
}

fn names(report: &Value) -> Vec<&str> {
    report["gpu_sensors"].as_array().into_iter().flatten().map(|gpu| gpu["name"].as_str().unwrap()).collect()
}

#[test]
fn gpus_are_watched_unasked_and_stay_apart_from_the_counters() {
    let event = "nvml:::device_1:temperature";
    let machine = Machine::with_nvml();
    let (said, report) = run(&machine, &format!("--counters {event}"), "sleep 0.5");
    let level = |value: f64| json!({"peak": value});
    let expected = json!({
        "run": {"counters": {event: 62}},
        "counters": [{"name": event}],
        "gpu_sensors": [
            {"name": "NVIDIA GPU 0", "model": "NVIDIA H100 PCIe", "id": "GPU-0abc", "use": level(80.0),
             "memory": level(6442450944.0), "power": level(250.0), "temperature": level(61.0), "clock": level(1400.0),
             "energy": {"estimated": false}},
            {"name": "NVIDIA GPU 1", "power": level(300.0), "energy": {"estimated": true}},
        ],
        "warnings": [],
    });
    assert!(keeps(&report, &expected), "{report:#}");
    let number = |gpu: usize, path: &str| report["gpu_sensors"][gpu].pointer(path).and_then(Value::as_f64).unwrap();
    let points = report["gpu_sensors"][0]["use"]["points"].as_array().unwrap();
    assert_eq!(number(0, "/energy/total"), 5.0 * (points.len() - 1) as f64);
    assert!((number(1, "/energy/total") / number(1, "/watched_s") - 300.0).abs() < 30.0, "{report:#}");
    assert!((0.0..report["run"]["wall_s"].as_f64().unwrap()).contains(&number(0, "/use/points/0/0")));
    let row = said.lines().find(|line| line.contains("NVIDIA GPU 1")).unwrap();
    assert!(row.split_whitespace().collect::<Vec<_>>().join(" ").starts_with("81% 81% 7.00 GiB 300 W ~"), "{said}");
    succeed(&mut machine.command("hodo", "export r --format perfetto -o trace"));
    assert!(machine.sandbox.read("trace").contains("NVIDIA GPU 1 power"));
}

#[test]
fn the_environment_and_the_options_choose() {
    let second = || Machine::with_nvml().with("CUDA_VISIBLE_DEVICES", "1");
    assert_eq!(names(&run(&second(), "", WHILE_WATCHED).1), ["NVIDIA GPU 1"]);
    let both = run(&second().with("PAPI_ROCMSMI_ROOT", monitors()), "--gpus all", "true").1;
    assert_eq!(names(&both), ["AMD GPU 0", "NVIDIA GPU 0", "NVIDIA GPU 1"]);
    assert!(keeps(
        &both["gpu_sensors"][0],
        &json!({"power": {"peak": 410}, "clock": {"peak": 1700}, "temperature": {"peak": 58}})
    ));

    let report = run(&second(), "--gpus 0,5 --gpu-sensors power", "true").1;
    assert_eq!(names(&report), ["NVIDIA GPU 0"]);
    assert!(report["gpu_sensors"][0].get("use").is_none() && report["gpu_sensors"][0]["power"]["peak"] == 250.0);
    assert_eq!(report["warnings"], json!(["--gpus finds no GPU 5 to watch"]));

    let machine = Machine::with_nvml();
    assert_eq!((names(&run(&machine, "--gpus none", "sleep 0.1").1).len(), machine.starts()), (0, String::new()));
}

#[test]
fn without_a_gpu_only_asking_for_one_is_mentioned() {
    let machine = Machine::with_nvml().with("DOUBLE_START", "9");
    assert!(!run(&machine, "", WHILE_WATCHED).0.contains("GPU"));
    assert!(run(&machine, "--gpus all", "true").0.contains("finds no GPU to watch: NVIDIA's kernel driver"));
}

#[test]
fn a_sensor_that_fails_leaves_a_gap_and_a_warning() {
    let machine = Machine::bare();
    let busy = "sys/class/drm/card0/device/gpu_busy_percent";
    machine.put("sys/class/drm/card0/device/vendor", "0x1002\n");
    machine.put(busy, "70\n");
    // The recording also holds this script, which the brackets keep from matching.
    let script = format!("until grep -qa 'GPU 0 us[e]' r/*; do sleep 0.02; done 2>/dev/null; rm {busy}");
    let report = run(&machine, "", &script).1;
    assert!(keeps(&report["gpu_sensors"], &json!([{"name": "AMD GPU 0", "use": {"peak": 70}}])), "{report:#}");
    assert!(report["gpu_sensors"][0]["use"]["points"].as_array().unwrap().iter().all(|point| point[1] == 70.0));
    assert!(report["warnings"][0].as_str().unwrap().starts_with("the timeline of AMD GPU 0 use lacks readings"));
}

#[test]
fn one_of_a_hosts_ranks_starts_the_library() {
    let (machine, launcher) = (Machine::with_nvml(), Mpi::Mpich.launcher(3).join(" "));
    let mut command = machine.command("/usr/bin/timeout", &format!("60 {launcher}"));
    let together = "touch rank$PMI_RANK; sleep 0.1; until [ -e rank0 -a -e rank1 -a -e rank2 ]; do sleep 0.02; done";
    command.arg(prefix().join("bin/hodo")).args(["run", "-o", "r", "--no-sample", "--", "sh", "-c"]);
    succeed(command.arg(format!("{together}; {WHILE_WATCHED}")));
    assert_eq!(machine.starts(), "nvml\n");
    assert_eq!(names(&machine.sandbox.report("r")), ["NVIDIA GPU 0", "NVIDIA GPU 1"]);
}

#[test]
fn rocprof_sys_asks_for_them_in_its_own_words() {
    let machine = Machine::with_nvml().with("ROCPROFSYS_AMD_SMI_METRICS", "busy, temp,vcn_activity");
    let said = text(&succeed(&mut machine.command("rocprof-sys-run", "-v 1 -D --gpus 1 -- true")).stderr);
    assert!(said.contains("--gpu-sensors=use") && said.contains("--gpus=1") && said.contains("vcn_activity"), "{said}");
    assert!(said.contains("62 °C") && !said.contains("NVIDIA GPU 0") && !said.contains("mean power"), "{said}");
    let off = Machine::with_nvml().with("ROCPROFSYS_USE_ROCM_SMI", "OFF");
    assert!(text(&succeed(&mut off.command("rocprof-sys-run", "-v 1 -- true")).stderr).contains("--gpus=none"));
}
