// libroctracer64. A pool's callback runs on a thread that starts with the pool, and that a fork therefore loses.
#define __HIP_PLATFORM_AMD__
#include <dlfcn.h>
#include <hsa/hsa.h>
#include <roctracer/roctracer_hip.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "double.h"

#define AT(type, field, offset) static_assert(offsetof(type, field) == offset)
AT(activity_record_t, kind, 4);
AT(activity_record_t, op, 8);
AT(activity_record_t, correlation_id, 16);
AT(activity_record_t, begin_ns, 24);
AT(activity_record_t, end_ns, 32);
AT(activity_record_t, device_id, 40);
AT(activity_record_t, queue_id, 48);
AT(activity_record_t, bytes, 56);
AT(activity_record_t, kernel_name, 56);
AT(roctracer_properties_t, buffer_size, 8);
AT(roctracer_properties_t, buffer_callback_fun, 32);
AT(hip_api_data_t, phase, 8);
static_assert(sizeof(roctracer_properties_t) == 48 && ROCTRACER_VERSION_MAJOR == 4 && ROCTRACER_VERSION_MINOR == 1);
static_assert(ACTIVITY_DOMAIN_HIP_OPS == 2 && ACTIVITY_DOMAIN_HIP_API == 3 && ACTIVITY_API_PHASE_ENTER == 0);
static_assert(HIP_OP_ID_DISPATCH == 0 && HIP_OP_ID_COPY == 1);

namespace {

struct Pool {
    roctracer_properties_t properties;
    pid_t owner = getpid();
    std::mutex lock{};
    std::vector<activity_record_t> records{};
    std::deque<std::string> names{};

    void flush() {
        REQUIRE(owner == getpid());
        const char *begin = reinterpret_cast<const char *>(records.data());
        const char *end = reinterpret_cast<const char *>(records.data() + records.size());
        auto run = [&] { properties.buffer_callback_fun(begin, end, properties.buffer_callback_arg); };
        if (begin != end) std::thread([&] { timed(records.size(), run); }).join();
        records.clear();
        for (auto &name : names) name.assign(name.size(), '?');
        names.clear();
    }
};

std::atomic<activity_rtapi_callback_t> on_call;
std::atomic<Pool *> pools[HIP_OP_ID_NUMBER];

int hear(activity_domain_t domain, uint32_t operation, void *data) {
    if (domain == ACTIVITY_DOMAIN_HIP_API) {
        on_call.load()(domain, operation, data, nullptr);
    } else if (Pool *pool = pools[operation]) {
        std::lock_guard guard(pool->lock);
        if ((pool->records.size() + 1) * sizeof(activity_record_t) > pool->properties.buffer_size) pool->flush();
        auto &record = pool->records.emplace_back(*static_cast<activity_record_t *>(data));
        if (operation == HIP_OP_ID_DISPATCH) record.kernel_name = pool->names.emplace_back(record.kernel_name).c_str();
    }
    return 0;
}

} // namespace

uint32_t roctracer_version_major() { return setting("DOUBLE_ROCTRACER", 4); }

uint32_t roctracer_version_minor() { return 1; }

const char *roctracer_op_string(uint32_t domain, uint32_t operation, uint32_t) {
    REQUIRE(domain == ACTIVITY_DOMAIN_HIP_API);
    return hip_api_name(operation);
}

roctracer_status_t roctracer_enable_domain_callback(activity_domain_t domain, activity_rtapi_callback_t callback,
                                                    void *) {
    void *hip = dlopen("libamdhip64.so.6", RTLD_LAZY | RTLD_NOLOAD);
    REQUIRE(hip && domain == ACTIVITY_DOMAIN_HIP_API && roctracer_version_major() == 4);
    on_call = callback;
    reinterpret_cast<void (*)(decltype(hear) *)>(dlsym(hip, "hipRegisterTracerCallback"))(hear);
    return ROCTRACER_STATUS_SUCCESS;
}

roctracer_status_t roctracer_open_pool_expl(const roctracer_properties_t *properties, roctracer_pool_t **pool) {
    // The default pool is the program's.
    REQUIRE(pool && !properties->alloc_fun && properties->buffer_size >= 2 * sizeof(activity_record_t));
    *pool = new Pool{*properties};
    return ROCTRACER_STATUS_SUCCESS;
}

roctracer_status_t roctracer_enable_op_activity_expl(activity_domain_t domain, uint32_t operation,
                                                     roctracer_pool_t *pool) {
    REQUIRE(domain == ACTIVITY_DOMAIN_HIP_OPS && operation < HIP_OP_ID_NUMBER && pool);
    pools[operation] = static_cast<Pool *>(pool);
    return ROCTRACER_STATUS_SUCCESS;
}

roctracer_status_t roctracer_flush_activity_expl(roctracer_pool_t *pool) {
    std::lock_guard guard(static_cast<Pool *>(pool)->lock);
    static_cast<Pool *>(pool)->flush();
    return ROCTRACER_STATUS_SUCCESS;
}

roctracer_status_t roctracer_next_record(const activity_record_t *record, const activity_record_t **next) {
    *next = record + 1;
    return ROCTRACER_STATUS_SUCCESS;
}

roctracer_status_t roctracer_get_timestamp(roctracer_timestamp_t *ns) {
    uint16_t version;
    *ns = hsa_system_get_info(HSA_SYSTEM_INFO_VERSION_MAJOR, &version) == HSA_STATUS_SUCCESS ? device_time() : 0;
    return ROCTRACER_STATUS_SUCCESS;
}
