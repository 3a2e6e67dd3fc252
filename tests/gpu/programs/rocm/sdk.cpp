// librocprofiler-sdk: registration and tracing. DOUBLE_SDK is its release, and it drops every DOUBLE_DROP-th record.
#define __HIP_PLATFORM_AMD__
#include "sdk.hpp"

#include <dlfcn.h>
#include <rocprofiler-sdk/agent.h>
#include <rocprofiler-sdk/buffer_tracing.h>
#include <rocprofiler-sdk/callback_tracing.h>
#include <rocprofiler-sdk/external_correlation.h>
#include <rocprofiler-sdk/registration.h>

#include <cstring>
#include <thread>

AT(tool_configure_result, initialize, 8);
AT(tool_configure_result, finalize, 16);
AT(agent_v0, id, 8);
AT(agent_v0, type, 16);
AT(agent_v0, name, 248);
AT(agent_v0, product_name, 264);
AT(agent_v0, logical_node_type_id, 288);
AT(record_header, kind, 4);
AT(record_header, payload, 8);
AT(callback_tracing_record, kind, 40);
AT(callback_tracing_record, operation, 44);
AT(callback_tracing_record, phase, 48);
AT(callback_tracing_record, payload, 56);
AT(callback_tracing_code_object_kernel_symbol_register_data, kernel_id, 8);
AT(callback_tracing_code_object_kernel_symbol_register_data, kernel_name, 24);
AT(buffer_tracing_kernel_dispatch_record, correlation_id.internal, 16);
AT(buffer_tracing_kernel_dispatch_record, correlation_id.external, 24);
AT(buffer_tracing_kernel_dispatch_record, start_timestamp, 40);
AT(buffer_tracing_kernel_dispatch_record, end_timestamp, 48);
AT(buffer_tracing_kernel_dispatch_record, dispatch_info.agent_id, 64);
AT(buffer_tracing_kernel_dispatch_record, dispatch_info.queue_id, 72);
AT(buffer_tracing_kernel_dispatch_record, dispatch_info.kernel_id, 80);
static_assert(ROCPROFILER_AGENT_INFO_VERSION_0 == 1 && ROCPROFILER_AGENT_TYPE_GPU == 2);
static_assert(ROCPROFILER_BUFFER_POLICY_LOSSLESS == 2 && ROCPROFILER_BUFFER_CATEGORY_TRACING == 1);
static_assert(ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API == 5 && ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT == 10);
static_assert(ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER == 2 && ROCPROFILER_CALLBACK_PHASE_LOAD == 1);
static_assert(ROCPROFILER_CALLBACK_PHASE_ENTER == 1 && ROCPROFILER_CALLBACK_PHASE_EXIT == 2);
static_assert(ROCPROFILER_BUFFER_TRACING_MEMORY_COPY == 10 && ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH == 11);
static_assert(ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY == 10 &&
              ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH == 11);
static_assert(ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE == 2 && ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST == 3 &&
              ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE == 4);

std::atomic<int> initialized, finalized;

namespace {

// The packaged headers lack the record of a copy, and the shorter form of a callback's record before release 1.0.
struct CopyRecord {
    uint64_t size;
    uint32_t kind, operation;
    rocprofiler_async_correlation_id_t correlation;
    uint64_t thread, start, end, to_agent, from_agent, bytes;
};
struct OldCall {
    uint64_t context, thread;
    rocprofiler_async_correlation_id_t correlation;
    uint32_t kind, operation, phase;
    void *payload;
};

rocprofiler_configure_func_t forced;
rocprofiler_tool_configure_result_t tool;
uint64_t contexts, tracing_context, buffer_count;
std::atomic<bool> is_tracing;
Buffer *buffers[8], *buffer_for[ROCPROFILER_BUFFER_TRACING_LAST];
rocprofiler_callback_tracing_cb_t callbacks[ROCPROFILER_CALLBACK_TRACING_LAST];
rocprofiler_external_correlation_id_request_cb_t requests[ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_LAST];
std::atomic<const char *> names[2048];
thread_local bool is_delivering;

void call_back(rocprofiler_callback_tracing_kind_t kind, int operation, rocprofiler_callback_phase_t phase,
               void *payload) {
    rocprofiler_user_data_t word{};
    if (!is_tracing || !callbacks[kind]) return;
    if (release() >= 100) return callbacks[kind]({{}, 0, {}, kind, operation, phase, payload}, &word, nullptr);
    auto old = reinterpret_cast<void (*)(OldCall, void *, void *)>(reinterpret_cast<void *>(callbacks[kind]));
    old({0, 0, {}, kind, uint32_t(operation), phase, payload}, &word, nullptr);
}

void on_call(int operation, const char *name, int is_entry, void *payload) {
    names[operation] = name;
    auto phase = is_entry ? ROCPROFILER_CALLBACK_PHASE_ENTER : ROCPROFILER_CALLBACK_PHASE_EXIT;
    call_back(ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, operation, phase, payload);
}

void on_load(uint64_t kernel, const char *name) {
    rocprofiler_callback_tracing_code_object_load_data_t object{};
    rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t symbol{};
    object.size = sizeof object, object.code_object_id = kernel, object.hsa_agent.handle = 1;
    symbol.size = sizeof symbol, symbol.kernel_id = kernel, symbol.kernel_name = name;
    auto kind = ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT;
    call_back(kind, ROCPROFILER_CODE_OBJECT_LOAD, ROCPROFILER_CALLBACK_PHASE_LOAD, &object);
    call_back(kind, ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, ROCPROFILER_CALLBACK_PHASE_LOAD, &symbol);
}

void on_queue(work *next) {
    auto kind = next->kernel ? ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH
                             : ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY;
    rocprofiler_user_data_t word{};
    next->is_traced = is_tracing;
    if (is_tracing && requests[kind] && requests[kind](0, {}, kind, 1, next->correlation, &word, nullptr) == 0)
        next->word = word.value;
}

void on_done(const work *done) {
    static const int drop_each = setting("DOUBLE_DROP", 0);
    static std::atomic<int> records;
    count(*done);
    auto kind = done->kernel ? ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH : ROCPROFILER_BUFFER_TRACING_MEMORY_COPY;
    Buffer *buffer = buffer_for[kind];
    if (!done->is_traced || !buffer) return;
    std::lock_guard guard(buffer->lock);
    rocprofiler_async_correlation_id_t id{done->correlation, {done->word}};
    uint64_t gpu = FIRST_GPU_AGENT + done->device;
    if (drop_each && ++records % drop_each == 0) {
        buffer->dropped++;
    } else if (done->kernel) {
        rocprofiler_buffer_tracing_kernel_dispatch_record_t record{};
        record.size = sizeof record, record.kind = kind, record.operation = ROCPROFILER_KERNEL_DISPATCH_COMPLETE;
        record.correlation_id = id, record.start_timestamp = done->start, record.end_timestamp = done->end;
        auto &info = record.dispatch_info;
        info.size = sizeof info, info.agent_id = {gpu}, info.queue_id = {uint64_t(done->queue)},
        info.kernel_id = done->kernel;
        buffer->add(ROCPROFILER_BUFFER_CATEGORY_TRACING, kind, &record, sizeof record);
    } else {
        uint64_t to = done->direction == hipMemcpyDeviceToHost ? CPU_AGENT : gpu;
        uint64_t from = done->direction == hipMemcpyHostToDevice ? CPU_AGENT : gpu;
        CopyRecord record{sizeof record, kind,       uint32_t(done->direction + 1), id, 0, done->start, done->end, to,
                          from,          done->bytes};
        buffer->add(ROCPROFILER_BUFFER_CATEGORY_TRACING, kind, &record, sizeof record);
    }
}

sdk hooks{on_call, on_load, on_queue, on_done, nullptr};

void finalize() {
    finalized = -1;
    if (hooks.settle) hooks.settle();
    is_tracing = false;
    if (tool.finalize) tool.finalize(tool.tool_data);
    finalized = 1;
}

void ask(rocprofiler_configure_func_t configure) {
    rocprofiler_client_id_t client{sizeof client, nullptr, 1};
    auto *answer = configure(release() / 100 * 10000 + release() % 100 * 100, "double", 0, &client);
    if (!answer) return;
    // One hodo is one tool, however it is found.
    REQUIRE(!tool.size && answer->size == sizeof tool);
    tool = *answer;
}

} // namespace

int release() {
    static const int number = setting("DOUBLE_SDK", 102);
    return number;
}

Buffer &buffer_of(rocprofiler_buffer_id_t id) {
    REQUIRE(id.handle >= 1 && id.handle <= buffer_count);
    return *buffers[id.handle - 1];
}

void Buffer::add(uint32_t category, uint32_t kind, const void *record, size_t size) {
    if (bytes.size() + size > room) deliver();
    bytes.reserve(room);
    auto &header = headers.emplace_back();
    header.category = category, header.kind = kind, header.payload = bytes.data() + bytes.size();
    bytes.insert(bytes.end(), static_cast<const char *>(record), static_cast<const char *>(record) + size);
}

// The count of dropped records is that of the buffer's whole life.
void Buffer::deliver() {
    std::vector<rocprofiler_record_header_t *> list;
    for (auto &header : headers) list.push_back(&header);
    auto run = [&] { is_delivering = true, callback(context, {}, list.data(), list.size(), word, dropped); };
    if (!list.empty()) std::thread([&] { timed(list.size(), run); }).join();
    headers.clear(), bytes.clear();
}

extern "C" {

sdk *double_start_sdk() {
    if (initialized) return &hooks;
    initialized = -1;
    atexit(finalize);
    if (forced) ask(forced);
    if (const char *file = getenv("ROCP_TOOL_LIBRARIES")) {
        void *library = dlopen(file, RTLD_LOCAL | RTLD_LAZY);
        void *configure = library ? dlsym(library, "rocprofiler_configure") : nullptr;
        REQUIRE(configure);
        ask(reinterpret_cast<rocprofiler_configure_func_t>(configure));
    }
    if (tool.initialize) tool.initialize(nullptr, tool.tool_data);
    initialized = 1;
    return &hooks;
}

rocprofiler_status_t rocprofiler_force_configure(rocprofiler_configure_func_t configure) {
    if (initialized) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
    setenv("ROCPROFILER_REGISTER_FORCE_LOAD", "1", 1);
    forced = configure;
    double_start_sdk();
    return OK;
}

rocprofiler_status_t rocprofiler_is_initialized(int *status) { return *status = initialized, OK; }

rocprofiler_status_t rocprofiler_get_version(uint32_t *major, uint32_t *minor, uint32_t *patch) {
    return *major = release() / 100, *minor = release() % 100, *patch = 0, OK;
}

rocprofiler_status_t rocprofiler_get_timestamp(rocprofiler_timestamp_t *ns) { return *ns = device_time(), OK; }

const char *rocprofiler_get_status_string(rocprofiler_status_t status) {
    return status == ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT ? "too many for the hardware" : "refused";
}

rocprofiler_status_t rocprofiler_query_available_agents(rocprofiler_agent_version_t version,
                                                        rocprofiler_query_available_agents_cb_t callback, size_t size,
                                                        void *word) {
    // Release 0.4 has the smallest agents.
    REQUIRE(version == ROCPROFILER_AGENT_INFO_VERSION_0 && size <= 296);
    rocprofiler_agent_v0_t agents[1 + DEVICES]{};
    const void *list[1 + DEVICES];
    for (int node = 0; node <= DEVICES; node++) {
        auto &agent = agents[node];
        agent.size = sizeof agent, agent.id = {CPU_AGENT + node}, agent.logical_node_type_id = node ? node - 1 : 0;
        agent.type = node ? ROCPROFILER_AGENT_TYPE_GPU : ROCPROFILER_AGENT_TYPE_CPU;
        agent.name = "gfx90a", agent.product_name = node == 1 ? "AMD Double" : "";
        list[node] = &agent;
    }
    return callback(version, list, 1 + DEVICES, word);
}

rocprofiler_status_t rocprofiler_create_context(rocprofiler_context_id_t *context) {
    REQUIRE(initialized == -1 && context->handle == 0);
    return context->handle = ++contexts, OK;
}

rocprofiler_status_t rocprofiler_start_context(rocprofiler_context_id_t context) {
    if (!run_counting(context, true)) REQUIRE(context.handle == tracing_context), is_tracing = true;
    return OK;
}

rocprofiler_status_t rocprofiler_stop_context(rocprofiler_context_id_t context) {
    if (!run_counting(context, false)) is_tracing = false;
    return OK;
}

rocprofiler_status_t rocprofiler_create_buffer(rocprofiler_context_id_t context, size_t size, size_t watermark,
                                               rocprofiler_buffer_policy_t policy,
                                               rocprofiler_buffer_tracing_cb_t callback, void *word,
                                               rocprofiler_buffer_id_t *id) {
    REQUIRE(initialized == -1 && id->handle == 0 && watermark <= size && policy == ROCPROFILER_BUFFER_POLICY_LOSSLESS);
    buffers[buffer_count] = new Buffer{context, size, callback, word};
    return id->handle = ++buffer_count, OK;
}

rocprofiler_status_t rocprofiler_flush_buffer(rocprofiler_buffer_id_t id) {
    REQUIRE(finalized != 1 && !is_delivering);
    std::lock_guard guard(buffer_of(id).lock);
    return buffer_of(id).deliver(), OK;
}

rocprofiler_status_t rocprofiler_query_callback_tracing_kind_operation_name(rocprofiler_callback_tracing_kind_t kind,
                                                                            int operation, const char **name,
                                                                            uint64_t *length) {
    REQUIRE(kind == ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API);
    return *name = names[operation], *length = strlen(*name), OK;
}

rocprofiler_status_t rocprofiler_configure_external_correlation_id_request_service(
    rocprofiler_context_id_t context, const rocprofiler_external_correlation_id_request_kind_t *kinds, size_t count,
    rocprofiler_external_correlation_id_request_cb_t callback, void *) {
    REQUIRE(initialized == -1 && context.handle == tracing_context);
    while (count--) requests[kinds[count]] = callback;
    return OK;
}

} // extern "C"

// The packaged headers declare these two without C's linkage.
extern "C" rocprofiler_status_t configure_callbacks(rocprofiler_context_id_t, rocprofiler_callback_tracing_kind_t,
                                                    const rocprofiler_tracing_operation_t *, size_t,
                                                    rocprofiler_callback_tracing_cb_t,
                                                    void *) __asm__("rocprofiler_configure_callback_tracing_service");
extern "C" rocprofiler_status_t
configure_buffer(rocprofiler_context_id_t, rocprofiler_buffer_tracing_kind_t, const rocprofiler_tracing_operation_t *,
                 size_t, rocprofiler_buffer_id_t) __asm__("rocprofiler_configure_buffer_tracing_service");

rocprofiler_status_t configure_callbacks(rocprofiler_context_id_t context, rocprofiler_callback_tracing_kind_t kind,
                                         const rocprofiler_tracing_operation_t *, size_t count,
                                         rocprofiler_callback_tracing_cb_t callback, void *) {
    REQUIRE(initialized == -1 && count == 0 && !callbacks[kind]);
    // hodo hooks ROCTx itself, and would count each range twice.
    REQUIRE(kind != ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API);
    return tracing_context = context.handle, callbacks[kind] = callback, OK;
}

rocprofiler_status_t configure_buffer(rocprofiler_context_id_t context, rocprofiler_buffer_tracing_kind_t kind,
                                      const rocprofiler_tracing_operation_t *, size_t count,
                                      rocprofiler_buffer_id_t id) {
    REQUIRE(initialized == -1 && count == 0 && !buffer_for[kind] && buffer_of(id).context.handle == context.handle);
    return buffer_for[kind] = &buffer_of(id), OK;
}
