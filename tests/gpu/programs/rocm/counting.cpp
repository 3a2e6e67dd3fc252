// librocprofiler-sdk: device counting. The packaged headers have its records and numbers, but not its functions.
//
// Each of a kernel's groups is one wave, and instance i of SQ_WAVES gets i + 1 tenths of them. GRBM_COUNT has
// the kernels' nanoseconds. Two raw counters fit.
#include <algorithm>

#include "sdk.hpp"

AT(counter_record, id, 0);
AT(counter_record, counter_value, 8);
static_assert(ROCPROFILER_BUFFER_CATEGORY_COUNTERS == 3 && ROCPROFILER_COUNTER_RECORD_VALUE == 2);
static_assert(ROCPROFILER_COUNTER_INFO_VERSION_0 == 1 && ROCPROFILER_COUNTER_FLAG_NONE == 0);

namespace {

struct Info {
    uint64_t id;
    const char *name, *description, *block, *expression;
    uint8_t is_constant : 1, is_derived : 1;
};

enum { WAVES, CYCLES, HITS, WAVES_SUM, MEAN, SIMDS, COUNTERS };
constexpr Info INFOS[COUNTERS] = {
    {WAVES, "SQ_WAVES", "Waves", "SQ", "", 0, 0},
    {CYCLES, "GRBM_COUNT", "Cycles", "GRBM", "", 0, 0},
    {HITS, "TCC_HIT", "Hits", "TCC", "", 0, 0},
    {WAVES_SUM, "SQ_WAVES_sum", "All waves", "", "reduce(SQ_WAVES,sum)", 0, 1},
    {MEAN, "MeanWaves", "Waves of an instance", "", "reduce(SQ_WAVES,avr)", 0, 1},
    {SIMDS, "simd_count", "SIMD units", "", "", 1, 0},
};

using SetConfig = rocprofiler_status_t (*)(rocprofiler_context_id_t, rocprofiler_counter_config_id_t);
using Choose = void (*)(rocprofiler_context_id_t, rocprofiler_agent_id_t, SetConfig, void *);

struct Config {
    uint64_t agent, count, counters[COUNTERS];
};

struct Device {
    uint64_t context;
    rocprofiler_buffer_id_t buffer;
    Choose choose;
    void *word;
    const Config *config;
    std::atomic<uint64_t> groups, ns;
};

Device devices[DEVICES];
Config configs[64];
uint64_t config_count;

Device *device_of(rocprofiler_context_id_t context) {
    auto *found =
        std::find_if(devices, devices + DEVICES, [=](auto &device) { return device.context == context.handle; });
    return found == devices + DEVICES ? nullptr : found;
}

rocprofiler_status_t set_config(rocprofiler_context_id_t context, rocprofiler_counter_config_id_t id) {
    Device *device = device_of(context);
    REQUIRE(device && id.handle && configs[id.handle - 1].agent == FIRST_GPU_AGENT + (device - devices));
    return device->config = &configs[id.handle - 1], OK;
}

rocprofiler_status_t create_config(rocprofiler_agent_id_t agent, const uint64_t *counters, size_t count, uint64_t *id) {
    REQUIRE(*id == 0 && count > 0 && count <= COUNTERS && config_count < 64 && double_sdk());
    if (std::count_if(counters, counters + count, [](uint16_t counter) { return counter <= HITS; }) > 2)
        return ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT;
    configs[config_count] = {agent.handle, count, {}};
    std::copy_n(counters, count, configs[config_count].counters);
    return *id = ++config_count, OK;
}

} // namespace

void count(const work &done) {
    if (done.kind == KERNEL)
        devices[done.device].groups += done.groups, devices[done.device].ns += done.end - done.start;
}

bool run_counting(rocprofiler_context_id_t context, bool is_on) {
    Device *device = device_of(context);
    if (!device) return false;
    // HSA must have started, and with the SDK.
    REQUIRE(double_sdk() && !finalized && is_on == !device->config);
    device->config = nullptr, device->groups = device->ns = 0;
    if (is_on) device->choose(context, {FIRST_GPU_AGENT + (device - devices)}, set_config, device->word);
    return true;
}

extern "C" {

rocprofiler_status_t rocprofiler_iterate_agent_supported_counters(
    rocprofiler_agent_id_t agent, rocprofiler_status_t (*callback)(rocprofiler_agent_id_t, uint64_t *, size_t, void *),
    void *word) {
    uint64_t ids[] = {WAVES, CYCLES, HITS, WAVES_SUM, MEAN, SIMDS};
    REQUIRE(agent.handle >= FIRST_GPU_AGENT);
    if (release() == 102)
        for (uint64_t &id : ids) id |= (agent.handle - FIRST_GPU_AGENT + 2) << 32;
    return callback(agent, ids, COUNTERS, word);
}

rocprofiler_status_t rocprofiler_query_counter_info(uint64_t id, rocprofiler_counter_info_version_id_t version,
                                                    Info *info) {
    REQUIRE(version == ROCPROFILER_COUNTER_INFO_VERSION_0 && uint16_t(id) < COUNTERS);
    return *info = INFOS[uint16_t(id)], info->id = id, OK;
}

rocprofiler_status_t rocprofiler_query_record_counter_id(uint64_t instance, uint64_t *id) {
    return *id = instance >> 48, OK;
}

rocprofiler_status_t rocprofiler_create_profile_config(rocprofiler_agent_id_t agent, uint64_t *list, size_t count,
                                                       uint64_t *id) {
    REQUIRE(release() < 100);
    return create_config(agent, list, count, id);
}

rocprofiler_status_t rocprofiler_create_counter_config(rocprofiler_agent_id_t agent, uint64_t *list, size_t count,
                                                       uint64_t *id) {
    REQUIRE(release() >= 100);
    return create_config(agent, list, count, id);
}

rocprofiler_status_t rocprofiler_configure_device_counting_service(rocprofiler_context_id_t context,
                                                                   rocprofiler_buffer_id_t buffer,
                                                                   rocprofiler_agent_id_t agent, Choose choose,
                                                                   void *word) {
    Device &device = devices[agent.handle - FIRST_GPU_AGENT];
    REQUIRE(initialized == -1 && release() >= 5 && !device.context);
    // The real one locks the device against other profilers.
    if (getenv("DOUBLE_TELL")) fputs("device locked\n", stderr);
    return device.context = context.handle, device.buffer = buffer, device.choose = choose, device.word = word, OK;
}

rocprofiler_status_t rocprofiler_sample_device_counting_service(rocprofiler_context_id_t context,
                                                                rocprofiler_user_data_t,
                                                                rocprofiler_counter_flag_t flags, void *output,
                                                                size_t *) {
    Device *device = device_of(context);
    REQUIRE(device && device->config && !finalized && flags == ROCPROFILER_COUNTER_FLAG_NONE && !output);
    Buffer &buffer = buffer_of(device->buffer);
    std::lock_guard guard(buffer.lock);
    for (uint64_t index = 0; index < device->config->count; index++) {
        uint64_t counter = uint16_t(device->config->counters[index]);
        for (uint64_t instance = 0; instance < (counter == WAVES ? 4 : 1); instance++) {
            double groups = device->groups, ns = device->ns;
            double values[COUNTERS] = {groups * (instance + 1) / 10, ns, 0, groups, groups / 4, 440};
            rocprofiler_counter_record_t record{counter << 48 | instance, values[counter], 0, {}, {}};
            buffer.add(ROCPROFILER_BUFFER_CATEGORY_COUNTERS, ROCPROFILER_COUNTER_RECORD_VALUE, &record, sizeof record);
        }
    }
    return OK;
}

} // extern "C"
