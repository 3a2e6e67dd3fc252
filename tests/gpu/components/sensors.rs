//! `nvml` and `rocm_smi` through PAPI's interfaces and commands.

use serde_json::Value;

use super::{Machine, client, monitors};

#[test]
fn nvml_lists_what_reads_under_papis_names() {
    let listing = Machine::with_nvml().output(client(), "list nvml").replace("nvml:::NVIDIA_H100_PCIe:device_", "");
    let of = |device: &str| Vec::from_iter(listing.lines().filter_map(|line| Some(line.strip_prefix(device)?.trim())));
    let mut first = of("0:");
    assert!(first.remove(11).starts_with("gpu_inst_power 1"), "{listing}");
    let expected = "graphics_clock 1300 MHz, sm_clock 1400 MHz, memory_clock 1600 MHz, memory_single_ecc_errors 12, \
        memory_double_ecc_errors 1, total_memory 85899345920 bytes, unallocated_memory 79456894976 bytes, \
        allocated_memory 6442450944 bytes, pstate 2, power 250000 mW, total_energy_consumption 5000 mJ, \
        gpu_memory_avg_power 40000 mW, temperature 61 C, gpu_utilization 80 %, memory_utilization 30 %, \
        power_management_limit_constraint_min 200000 mW, power_management_limit_constraint_max 350000 mW";
    assert_eq!(first.join(", "), expected);
    assert!(of("1:").contains(&"power 300000 mW") && of("1:").len() == first.len() - 3, "{listing}");
}

#[test]
fn a_lost_gpu_gives_an_error_and_no_zero() {
    Machine::with_nvml().output(client(), "lost");
}

#[test]
fn papis_regions_treat_each_nvml_event_as_papi_does() {
    let names = ["power", "total_energy_consumption", "gpu_inst_power"].map(|name| format!("nvml:::device_0:{name}"));
    let machine = Machine::with_nvml().with("PAPI_EVENTS", names.join(",")).with("PMI_RANK", "0");
    machine.output(client(), "regions");
    let report: Value = serde_json::from_str(&machine.sandbox.read("papi_hl_output/rank_000000.json")).unwrap();
    assert_eq!(
        names.each_ref().map(|name| &report["event_definitions"][name]["type"]),
        ["instant", "delta", "region-average"]
    );
    let value = |name: &String| report["threads"]["0"]["regions"]["0"][name].as_str().unwrap().parse::<u64>().unwrap();
    let [power, energy, mean] = names.each_ref().map(value);
    // The double's readings are multiples of 2 W, and two neighbours' mean is not.
    assert_eq!([power, energy, mean % 2000], [250_000, 5000, 1000]);
}

#[test]
fn rocm_smi_reads_both_layouts_of_the_library() {
    let expected = "busy_percent 64 %\npower_average:sensor=0 410000000 uW\nenergy_count 15250 uJ\n\
        power_cap_range_min:sensor=0 1000000 uW\npower_cap_range_max:sensor=0 560000000 uW\n\
        mem_usage_VRAM 5368709120 bytes\nmem_usage_GTT 4096 bytes\ntemp_current:sensor=1 58000 mC\n\
        temp_critical:sensor=1 100000 mC\ngpu_clk_freq_System:current 1700000000 Hz\ngpu_clk_freq_System:count 3 \n\
        ecc_count_correctable:block=GFX 9 \necc_count_uncorrectable:block=GFX 2 \nvendor_id 4098 \nNUMDevices 1 \n";
    for (variable, major) in [("PAPI_ROCMSMI_ROOT", 5_u64), ("LD_LIBRARY_PATH", 7)] {
        let machine = Machine::bare().with(variable, monitors()).with("DOUBLE_MAJOR", major.to_string());
        let listing = machine.output(client(), "list rocm_smi").replace("rocm_smi:::", "").replace(":device=0", "");
        assert_eq!(listing, format!("{expected}rsmi_version {} \n", major << 32 | 2 << 16));
    }
}

#[test]
fn what_is_missing_is_named_and_nothing_else_is_printed() {
    let real_rocm_smi = ["/usr/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu"];
    let real_rocm_smi = real_rocm_smi.iter().find(|it| std::fs::exists(format!("{it}/librocm_smi64.so")).unwrap());
    let has_amd_gpu = std::fs::exists("/dev/kfd").unwrap();
    let too_new = || Machine::bare().with("PAPI_ROCMSMI_ROOT", monitors()).with("DOUBLE_MAJOR", "8");
    for (machine, component, cause) in [
        (Machine::bare(), "nvml", "where no libnvidia-ml loads"),
        (Machine::with_nvml().with("DOUBLE_START", "9"), "nvml", "kernel driver is not loaded"),
        (Machine::with_nvml().with("DOUBLE_START", "18"), "nvml", "does not match"),
        (Machine::bare(), "rocm_smi", "there is no AMD GPU"),
        (too_new(), "rocm_smi", "has version 8.2"),
        (
            Machine::bare().with("PAPI_ROCMSMI_ROOT", real_rocm_smi.expect("librocm-smi-dev is missing")),
            "rocm_smi",
            if has_amd_gpu { "active" } else { "ROCm SMI finds no AMD GPU" },
        ),
    ] {
        let reason = machine.reason(component);
        assert!(reason.contains(cause), "{reason}");
    }
}

#[test]
fn papis_commands_show_them() {
    let machine = Machine::with_nvml().with("PAPI_ROCMSMI_ROOT", monitors());
    let components = machine.output("papi_component_avail", "");
    let active = components.split_once("Active components:").unwrap().1;
    assert!(active.contains("Name:   nvml ") && active.contains("Name:   rocm_smi "), "{components}");
    assert!(machine.output("papi_native_avail", "-i busy").contains("| rocm_smi:::busy_percent:device=0 "));
    assert!(machine.output("papi_command_line", "nvml:::NVIDIA_H100_PCIe:device_1:power").contains("300000"));
}

#[test]
fn papi_describes_both_vendors_devices() {
    let machine = Machine::with_cuda(13);
    let nvidia = "2: Device Initialized\n100000000 H100 number 0 32 114 24\n100000001 H100 number 1 32 115 24\n";
    assert!(machine.output(client(), "devices").strip_prefix(nvidia).unwrap().starts_with("0: there is no "));
    machine.put("sys/class/kfd/kfd/topology/nodes/0/properties", "cpu_cores_count 64\nsimd_count 0\n");
    let gpu =
        "simd_count 440\nsimd_per_cu 4\nwave_front_size 64\ngfx_target_version 90010\nlocation_id 49408\ndomain 1\n";
    machine.put("sys/class/kfd/kfd/topology/nodes/1/properties", gpu);
    assert_eq!(
        machine.output(client(), "devices"),
        format!("{nvidia}1: Device Initialized\n10000c100 gfx90a 64 110 9\n")
    );
}
