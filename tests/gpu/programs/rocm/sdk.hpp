// The state of the double of rocprofiler-sdk, which its two sources share.
#pragma once

#include <rocprofiler-sdk/buffer.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "double.h"

#define AT(type, field, offset) static_assert(offsetof(rocprofiler_##type##_t, field) == offset)

constexpr rocprofiler_status_t OK = ROCPROFILER_STATUS_SUCCESS;
// Agents' ids are not their places.
constexpr uint64_t CPU_AGENT = 700, FIRST_GPU_AGENT = 701;

struct Buffer {
    rocprofiler_context_id_t context;
    size_t room;
    rocprofiler_buffer_tracing_cb_t callback;
    void *word;
    std::mutex lock{};
    std::vector<rocprofiler_record_header_t> headers{};
    std::vector<char> bytes{};
    uint64_t dropped = 0;

    void add(uint32_t category, uint32_t kind, const void *record, size_t size);
    void deliver();
};

// -1 while the tools are initialised or finalised, and 1 after that.
extern std::atomic<int> initialized, finalized;

// 100 * major + minor, from DOUBLE_SDK.
int release();
Buffer &buffer_of(rocprofiler_buffer_id_t);
// Returns whether it is a context that counts.
bool run_counting(rocprofiler_context_id_t, bool is_on);
void count(const work &);
