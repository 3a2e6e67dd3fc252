//! Finding CUPTI, and doing without a GPU, a driver or a known library.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::double::{Double, RELEASES, source};
use super::{kernels, launched, work, workload};
use crate::support::{Sandbox, succeed, text, vendor};
use crate::{assert_warns, profile};

/// The row of `hodo avail` for a machine whose files are the sandbox's.
fn availability(sandbox: &Sandbox, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Value {
    let mut command = sandbox.hodo(&["avail", "adapters", "cuda", "--format", "json"]);
    let output = succeed(prepare(command.env("HODO_SYSROOT", sandbox.path(""))));
    assert_eq!(text(&output.stderr), "");
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["adapters"][0].take()
}

/// A directory in which the driver's library does not load, whatever this machine has.
fn broken_driver(sandbox: &Sandbox) -> std::path::PathBuf {
    sandbox.write("libcuda.so.1", "").with_file_name("")
}

#[test]
fn an_unknown_version_is_refused_by_name() {
    for version in ["17", "29", "140000"] {
        let sandbox = Sandbox::new();
        succeed(launched(&sandbox, 13, "init a").env("DOUBLE_VERSION", version));
        assert_eq!(work(&profile(&sandbox)), kernels(""));
        assert_warns(&profile(&sandbox), &format!("libcupti.so.13 has version {version}, which hodo does not know"));
    }
}

#[test]
fn cupti_is_found_in_pips_layout_and_by_variables() {
    let (sandbox, double) = (Sandbox::new(), Double::of(12));
    let place = |from: &str, to: &str| {
        fs::create_dir_all(sandbox.path(to)).unwrap();
        let from = double.toolkit().join(from);
        fs::copy(&from, sandbox.path(to).join(from.file_name().unwrap())).unwrap();
    };
    place("lib64/libcudart.so.12", "nvidia/cuda_runtime/lib");
    let traced = |variables: &[(&str, &std::path::Path)]| {
        let mut command = launched(&sandbox, 12, "init a");
        succeed(
            command.env("LD_LIBRARY_PATH", sandbox.path("nvidia/cuda_runtime/lib")).envs(variables.iter().copied()),
        );
        work(&profile(&sandbox)) == kernels("a")
    };
    for variable in ["HODO_CUPTI", "PAPI_CUDA_ROOT"] {
        assert!(traced(&[(variable, &double.toolkit())]), "{variable}");
    }
    place("extras/CUPTI/lib64/libcupti.so.12", "toolkit/extras/CUPTI/lib64");
    fs::create_dir(sandbox.path("toolkit/bin")).unwrap();
    assert!(traced(&[("PATH", sandbox.write("toolkit/bin/nvcc", "").parent().unwrap())]));
    place("extras/CUPTI/lib64/libcupti.so.12", "nvidia/cuda_cupti/lib");
    assert!(traced(&[("CUDA_HOME", &vendor("cuda-12"))]));
    assert!(!traced(&[("HODO_CUPTI", "/nonexistent".as_ref())]));
    assert_warns(&profile(&sandbox), "cuda is not measured: HODO_CUPTI is `/nonexistent`, where no libcupti loads");
}

#[test]
fn python_gets_the_cupti_of_its_wheels_even_if_that_has_only_the_usual_functions() {
    let (sandbox, double) = (Sandbox::new(), Double::of(12));
    let wheel = sandbox.path("env/lib/python3.12/site-packages/nvidia/cuda_cupti/lib");
    for directory in [&wheel, &sandbox.path("env/bin")] {
        fs::create_dir_all(directory).unwrap();
    }
    let exports =
        "{ global: cuptiGetVersion; cuptiGetTimestamp; cuptiSubscribe; cuptiEnableDomain; cuptiActivityEnable;
                   cuptiActivityRegisterCallbacks; cuptiActivityFlushAll; cuptiActivityGetNextRecord; local: *; };";
    let exports = format!("-Wl,--version-script={}", sandbox.write("exports", exports).display());
    let lean = double.compile(&sandbox, &source("cupti.c"), &["-shared", "-fPIC", &exports]);
    fs::rename(lean, wheel.join("libcupti.so.12")).unwrap();
    std::os::unix::fs::symlink(sandbox.path("python3.12"), sandbox.path("env/bin/python")).unwrap();
    succeed(sandbox.command("cp").arg(workload(12)).arg("python3.12"));

    let mut command = sandbox.hodo(&["run", "--no-sample", "-o", "r", "--", "env/bin/python", "init", "a"]);
    let output = succeed(command.env("LD_DEBUG", "files"));
    assert_eq!(work(&profile(&sandbox)), kernels("a"));
    assert!(text(&output.stderr).contains("nvidia/cuda_cupti/lib/libcupti.so.12"));
}

#[test]
fn the_real_cupti_fails_cleanly_on_a_driver_that_it_cannot_use() {
    for release in RELEASES {
        let sandbox = Sandbox::new();
        succeed(launched(&sandbox, release, "init a").env("HODO_CUPTI", vendor(&format!("cuda-{release}"))));
        assert_eq!(work(&profile(&sandbox)), kernels(""));
        assert_warns(&profile(&sandbox), &format!("cuda-{release}/lib/libcupti.so.{release}"));
        assert_warns(&profile(&sandbox), "fails with");
    }
}

#[test]
fn the_real_runtime_without_a_driver_gets_its_own_error_and_no_word_from_hodo() {
    let code = "#include <cuda_runtime_api.h>\n#include <hodo.h>\n\
                int main(void) { hodo_begin(\"r\"); int error = cudaFree(0); hodo_end(\"r\"); return error != 35; }";
    for (release, file) in RELEASES.into_iter().zip(["11.0", "12", "13"]) {
        let (sandbox, toolkit) = (Sandbox::new(), vendor(&format!("cuda-{release}")).display().to_string());
        let flags =
            format!("-isystem{toolkit}/include {toolkit}/lib/libcudart.so.{file} -Wl,-rpath,{toolkit}/lib -lhodo");
        let program = sandbox.compile(&sandbox.write("real.c", code), &flags.split(' ').collect::<Vec<_>>());
        let (mut launched, mut linked) = (sandbox.hodo(&["run", "-o", "r", "--"]), sandbox.command(&program));
        for command in [launched.arg(&program), linked.env("HODO_OUTPUT", "r")] {
            let output = succeed(command.env("LD_LIBRARY_PATH", broken_driver(&sandbox)));
            assert!(!text(&output.stderr).to_lowercase().contains("cuda"), "{}", text(&output.stderr));
        }
    }
}

#[test]
fn avail_says_which_of_gpu_driver_and_library_is_missing() {
    let (sandbox, double) = (Sandbox::new(), Double::of(12));
    let with = |driver, cupti: &std::path::Path, variables: &[(&str, &str)]| {
        availability(&sandbox, |it| it.env("LD_LIBRARY_PATH", driver).env("HODO_CUPTI", cupti).envs(variables.to_vec()))
    };
    let (toolkit, nowhere) = (double.toolkit(), sandbox.path("nowhere"));
    let working = with(double.driver(), &toolkit, &[]);
    assert_eq!([&working["active"], &working["missing"]], [&json!(true), &json!([])]);
    assert!(working["library"].as_str().unwrap().ends_with("extras/CUPTI/lib64/libcupti.so.12"));

    assert_eq!(with(double.driver(), &toolkit, &[("DOUBLE_NO_GPU", "1")])["missing"], json!(["gpu"]));
    assert_eq!(with(double.driver(), &nowhere, &[])["missing"], json!(["library"]));
    let unknown = with(double.driver(), &toolkit, &[("DOUBLE_VERSION", "140000")]);
    assert!(unknown["active"] == false && unknown["reason"].as_str().unwrap().contains("has version 140000"));
    assert_eq!(with(broken_driver(&sandbox), &nowhere, &[])["missing"], json!(["gpu", "driver", "library"]));

    fs::create_dir_all(sandbox.path("sys/bus/pci/devices/0")).unwrap();
    sandbox.write("sys/bus/pci/devices/0/vendor", "0x10de\n");
    sandbox.write("sys/bus/pci/devices/0/class", "0x030200\n");
    for release in RELEASES {
        let real = vendor(&format!("cuda-{release}"));
        assert_eq!(with(broken_driver(&sandbox), &real, &[])["missing"], json!(["driver"]));
    }
    let mut summary = sandbox.hodo(&["avail"]);
    summary.env("LD_LIBRARY_PATH", double.driver()).env("HODO_CUPTI", nowhere).env("HODO_SYSROOT", sandbox.path(""));
    assert!(text(&succeed(&mut summary).stdout).contains("cuda (no library)"));
}
