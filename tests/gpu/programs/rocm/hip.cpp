// libamdhip64, with two devices whose times are exact. A kernel lasts as many nanoseconds as its first argument says;
// a copy or fill takes 1000, and one more for every 16 bytes. Work is reported when it is waited for, the latest first.
#define __HIP_PLATFORM_AMD__
#include <hsa/hsa.h>
#include <rocprofiler-sdk/callback_tracing.h>
#include <rocprofiler-sdk/hip/runtime_api_id.h>
#include <roctracer/roctracer_hip.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <mutex>
#include <vector>

#include "double.h"

using SdkCall = rocprofiler_callback_tracing_hip_api_data_t;
using Tracer = int (*)(activity_domain_t, uint32_t, void *);

#define AT(function, argument, word)                                                                                   \
    static_assert(offsetof(SdkCall, args.function.argument) == 8 + 8 * (word) &&                                       \
                  offsetof(hip_api_data_t, args.function.argument) == 16 + 8 * (word))
#define BOTH_AT(function, argument, word)                                                                              \
    AT(function, argument, word);                                                                                      \
    AT(function##Async, argument, word)
BOTH_AT(hipMemcpy, sizeBytes, 2);
BOTH_AT(hipMemcpy, kind, 3);
AT(hipMemcpyWithStream, sizeBytes, 2);
AT(hipMemcpyWithStream, kind, 3);
BOTH_AT(hipMemcpyToSymbol, sizeBytes, 2);
BOTH_AT(hipMemcpyToSymbol, kind, 4);
BOTH_AT(hipMemcpyFromSymbol, sizeBytes, 2);
BOTH_AT(hipMemcpyFromSymbol, kind, 4);
BOTH_AT(hipMemcpyHtoD, sizeBytes, 2);
BOTH_AT(hipMemcpyDtoH, sizeBytes, 2);
BOTH_AT(hipMemcpyDtoD, sizeBytes, 2);
BOTH_AT(hipMemcpyPeer, sizeBytes, 4);
BOTH_AT(hipMemset, sizeBytes, 2);
BOTH_AT(hipMemsetD8, count, 2);
BOTH_AT(hipMemsetD16, count, 2);
BOTH_AT(hipMemsetD32, count, 2);
static_assert(hipMemcpyHostToHost == 0 && hipMemcpyHostToDevice == 1 && hipMemcpyDeviceToHost == 2 &&
              hipMemcpyDeviceToDevice == 3 && hipMemcpyDefault == 4);
static_assert(int{HIP_API_ID_LAST} < 2048 && int{ROCPROFILER_HIP_RUNTIME_API_ID_LAST} < 2048);

struct ihipStream_t {
    int device, queue;
    uint64_t free_at;
    std::vector<work> pending;
};

struct ihipModuleSymbol_t {
    uint64_t id;
    const char *name;
};

namespace {

// OpenCL's numbers for its commands, which HIP reports.
enum { RUN_KERNEL = 0x11F0, READ_BUFFER = 0x11F3, WRITE_BUFFER, COPY_BUFFER, MARKER = 0x11FE, FILL_BUFFER = 0x1207 };
// From this size on, a copy goes to an engine and its memory counts as pinned.
constexpr size_t LARGE = 1 << 16;
// One CPU comes before the GPUs in the driver's list.
constexpr int FIRST_NODE = 1;

std::mutex lock;
std::atomic<Tracer> tracer;
std::atomic<uint64_t> calls, kernels;
ihipStream_t *streams[16];
int stream_count;
ihipModuleSymbol_t copier, filler;
thread_local int device;
thread_local uint64_t correlation;

ihipModuleSymbol_t load(const char *name) {
    char symbol[256];
    snprintf(symbol, sizeof symbol, "%s.kd", name);
    ihipModuleSymbol_t kernel{++kernels, name};
    if (double_sdk()) double_sdk()->load(kernel.id, symbol);
    return kernel;
}

ihipStream_t *create_stream(int device) {
    std::lock_guard guard(lock);
    REQUIRE(stream_count < 16);
    streams[stream_count] = new ihipStream_t{device, stream_count, 0, {}};
    return streams[stream_count++];
}

void report(const work &done) {
    if (double_sdk()) double_sdk()->done(&done);
    if (!tracer) return;
    activity_record_t record{};
    record.domain = ACTIVITY_DOMAIN_HIP_OPS;
    record.op = done.kind == KERNEL ? HIP_OP_ID_DISPATCH : HIP_OP_ID_COPY;
    int copy = done.bytes >= LARGE ? COPY_BUFFER : done.direction == hipMemcpyDeviceToHost ? READ_BUFFER : WRITE_BUFFER;
    record.kind = done.kind == KERNEL ? RUN_KERNEL : done.kind == FILL ? FILL_BUFFER : copy;
    record.correlation_id = done.correlation, record.begin_ns = done.start, record.end_ns = done.end;
    record.device_id = FIRST_NODE + done.device, record.queue_id = done.queue;
    if (done.kind == KERNEL) record.kernel_name = done.name;
    else record.bytes = done.bytes;
    tracer.load()(ACTIVITY_DOMAIN_HIP_OPS, record.op, &record);
    record.op = HIP_OP_ID_BARRIER, record.kind = MARKER, record.bytes = 0;
    tracer.load()(ACTIVITY_DOMAIN_HIP_OPS, record.op, &record);
}

void wait_for(ihipStream_t *stream) {
    std::vector<work> pending;
    {
        std::lock_guard guard(lock);
        pending.swap(stream->pending);
    }
    while (!pending.empty() && device_time() < pending.back().end) usleep(100);
    for (; !pending.empty(); pending.pop_back()) report(pending.back());
}

void wait_for_all() {
    for (int index = 0; index < stream_count; index++) wait_for(streams[index]);
}

void start() {
    static std::once_flag once;
    std::call_once(once, [] {
        hsa_init();
        if (double_sdk()) double_sdk()->settle = wait_for_all;
        for (int index = 0; index < DEVICES; index++) create_stream(index);
        copier = load("__amd_rocclr_copyBuffer"), filler = load("__amd_rocclr_fillBufferAligned");
    });
}

void submit(hipStream_t stream, work next, uint64_t ns) {
    if (!stream) stream = streams[device];
    next.device = stream->device, next.queue = stream->queue, next.correlation = correlation;
    if (double_sdk()) double_sdk()->queue(&next);
    REQUIRE(!(next.is_traced && tracer));
    std::lock_guard guard(lock);
    next.start = std::max(device_time(), stream->free_at);
    stream->free_at = next.end = next.start + ns;
    stream->pending.push_back(next);
}

void transfer(hipStream_t stream, work_kind kind, size_t bytes, int direction) {
    work next{};
    next.kind = kind, next.bytes = bytes, next.direction = direction;
    next.kernel = kind == FILL ? filler.id : bytes < LARGE ? copier.id : 0;
    submit(stream, next, 1000 + bytes / 16);
}

// Tells both tracers of a call.
struct Traced {
    int sdk_id, id;
    const char *name;
    SdkCall for_sdk{sizeof(SdkCall), {}, {}};
    hip_api_data_t data{};
    Tracer told = nullptr;

    void tell(bool is_entry) {
        if (is_entry) start(), told = tracer, correlation = data.correlation_id = ++calls;
        if (double_sdk()) double_sdk()->call(sdk_id, name, is_entry, &for_sdk);
        data.phase = is_entry ? ACTIVITY_API_PHASE_ENTER : ACTIVITY_API_PHASE_EXIT;
        if (told) told(ACTIVITY_DOMAIN_HIP_API, id, &data);
    }
    ~Traced() { tell(false); }
};

#define DECLARE(name)                                                                                                  \
    Traced traced { ROCPROFILER_HIP_RUNTIME_API_ID_##name, HIP_API_ID_##name, #name }
#define TRACE(name)                                                                                                    \
    DECLARE(name);                                                                                                     \
    traced.tell(true)
#define TRACE_WITH(name, ...)                                                                                          \
    DECLARE(name);                                                                                                     \
    traced.for_sdk.args.name = {__VA_ARGS__}, traced.data.args.name = {__VA_ARGS__};                                   \
    traced.tell(true)

} // namespace

extern "C" void hipRegisterTracerCallback(Tracer callback) { tracer = callback; }

hipError_t hipSetDevice(int index) {
    TRACE(hipSetDevice);
    REQUIRE(index < DEVICES);
    device = index;
    return hipSuccess;
}

hipError_t hipStreamCreate(hipStream_t *stream) {
    TRACE(hipStreamCreate);
    *stream = create_stream(device);
    return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t, const char *name) {
    TRACE(hipModuleGetFunction);
    *function = new ihipModuleSymbol_t(load(name));
    return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned x, unsigned y, unsigned z, unsigned, unsigned,
                                 unsigned, unsigned, hipStream_t stream, void **arguments, void **) {
    TRACE(hipModuleLaunchKernel);
    work next{};
    next.kind = KERNEL, next.kernel = function->id, next.name = function->name, next.groups = x * y * z;
    submit(stream, next, *static_cast<uint64_t *>(arguments[0]));
    return hipSuccess;
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
    TRACE_WITH(hipMemcpyAsync, to, from, bytes, kind, stream);
    transfer(stream, COPY, bytes, kind);
    return hipSuccess;
}

hipError_t hipMemcpy(void *to, const void *from, size_t bytes, hipMemcpyKind kind) {
    TRACE_WITH(hipMemcpy, to, from, bytes, kind);
    transfer(nullptr, COPY, bytes, kind);
    // Some of HIP's functions call others.
    return hipStreamSynchronize(nullptr);
}

hipError_t hipMemsetD32(hipDeviceptr_t to, int value, size_t count) {
    TRACE_WITH(hipMemsetD32, to, value, count);
    transfer(nullptr, FILL, 4 * count, hipMemcpyDefault);
    return hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    TRACE(hipStreamSynchronize);
    wait_for(stream ? stream : streams[device]);
    return hipSuccess;
}

// The rest is for the check of real GPUs.

static_assert(hipDeviceAttributeWarpSize == 87 && hipDeviceAttributeWallClockRate == 10017 &&
              hipStreamNonBlocking == 1);

hipError_t hipDeviceSynchronize() {
    TRACE(hipDeviceSynchronize);
    return wait_for_all(), hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int) {
    return *value = attribute == hipDeviceAttributeWarpSize ? 64 : 100000, hipSuccess;
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned) { return hipStreamCreate(stream); }
hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t) { return *bytes = size_t{64} << 30, hipSuccess; }
hipError_t hipMalloc(void **address, size_t) { return *address = nullptr, hipSuccess; }
hipError_t hipHostMalloc(void **address, size_t, unsigned) { return *address = nullptr, hipSuccess; }
hipError_t hipModuleLoadData(hipModule_t *module, const void *) { return *module = nullptr, hipSuccess; }

extern "C" {
int hiprtcCreateProgram(void **, const char *, const char *, int, void *, void *) { return 0; }
int hiprtcCompileProgram(void *, int, void *) { return 0; }
int hiprtcGetCodeSize(void *, size_t *size) { return *size = 1, 0; }
int hiprtcGetCode(void *, char *code) { return *code = 0; }
}
