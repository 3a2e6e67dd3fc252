/* A double of librocm_smi64 with one GPU. DOUBLE_MAJOR is its version. Each reading of energy adds 1000 counts. */
#include <rocm_smi/rocm_smi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static int starts;

#define GIVE(place, value) \
    return starts < 1 ? RSMI_STATUS_INIT_ERROR : device != 0 ? RSMI_STATUS_INVALID_ARGS : (*(place) = (value), RSMI_STATUS_SUCCESS)

static uint32_t major(void) {
    const char *text = getenv("DOUBLE_MAJOR");
    return text ? (uint32_t)atoi(text) : 5;
}

rsmi_status_t rsmi_init(uint64_t flags) { return flags ? RSMI_STATUS_INVALID_ARGS : (starts++, RSMI_STATUS_SUCCESS); }
rsmi_status_t rsmi_shut_down(void) { return starts--, RSMI_STATUS_SUCCESS; }

rsmi_status_t rsmi_version_get(rsmi_version_t *version) {
    *version = (rsmi_version_t){major(), 2, 0, "double"};
    return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_num_monitor_devices(uint32_t *count) {
    uint32_t device = 0;
    GIVE(count, 1);
}

rsmi_status_t rsmi_dev_name_get(uint32_t device, char *name, size_t length) {
    snprintf(name, length, "Instinct MI250X %u", device);
    return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_dev_vendor_id_get(uint32_t device, uint16_t *id) { GIVE(id, 0x1002); }
rsmi_status_t rsmi_dev_busy_percent_get(uint32_t device, uint32_t *percent) { GIVE(percent, 64); }
rsmi_status_t rsmi_dev_power_ave_get(uint32_t device, uint32_t sensor, uint64_t *power) { GIVE(power, 410000000 + sensor); }

rsmi_status_t rsmi_dev_memory_usage_get(uint32_t device, rsmi_memory_type_t type, uint64_t *used) {
    if (type == RSMI_MEM_TYPE_VIS_VRAM) return RSMI_STATUS_NOT_SUPPORTED;
    GIVE(used, type == RSMI_MEM_TYPE_VRAM ? 5ull << 30 : 4096);
}

rsmi_status_t rsmi_dev_power_cap_range_get(uint32_t device, uint32_t sensor, uint64_t *highest, uint64_t *lowest) {
    *highest = 560000000 + sensor;
    GIVE(lowest, 1000000);
}

rsmi_status_t rsmi_dev_temp_metric_get(uint32_t device, uint32_t sensor, rsmi_temperature_metric_t metric, int64_t *value) {
    if (sensor != RSMI_TEMP_TYPE_JUNCTION || (metric != RSMI_TEMP_CURRENT && metric != RSMI_TEMP_CRITICAL))
        return RSMI_STATUS_NOT_SUPPORTED;
    GIVE(value, metric == RSMI_TEMP_CURRENT ? 58000 : 100000);
}

rsmi_status_t rsmi_dev_energy_count_get(uint32_t device, uint64_t *counts, float *microjoules, uint64_t *time) {
    static uint64_t total = 1ull << 40;
    *microjoules = 15.25f, *time = 1;
    GIVE(counts, total += 1000);
}

rsmi_status_t rsmi_dev_ecc_count_get(uint32_t device, rsmi_gpu_block_t block, rsmi_error_count_t *errors) {
    if (block != RSMI_GPU_BLOCK_GFX) return RSMI_STATUS_NOT_SUPPORTED;
    GIVE(errors, ((rsmi_error_count_t){.correctable_err = 9, .uncorrectable_err = 2}));
}

/* Debian's header is older than version 6, which changed the struct to this. */
typedef struct {
    bool has_deep_sleep;
    uint32_t num_supported, current;
    uint64_t frequency[33];
} newer_frequencies;

rsmi_status_t rsmi_dev_gpu_clk_freq_get(uint32_t device, rsmi_clk_type_t type, rsmi_frequencies_t *speeds) {
    if (type != RSMI_CLK_TYPE_SYS) return RSMI_STATUS_NOT_SUPPORTED;
    if (major() >= 6) GIVE((newer_frequencies *)speeds, ((newer_frequencies){true, 3, 2, {95000000, 500000000, 1700000000}}));
    GIVE(speeds, ((rsmi_frequencies_t){.num_supported = 3, .current = 2, .frequency = {95000000, 500000000, 1700000000}}));
}
