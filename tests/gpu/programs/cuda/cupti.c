/* Stands in for libcupti's callback and activity interfaces. It delivers records backwards, with one of an unknown kind
 * in each buffer, fills what they leave unset with noise, and does not repeat a buffer's size. DOUBLE_VERSION overrides
 * its version, and DOUBLE_CLOCK_ERROR makes it tell a wrong time.
 */
#include "double.h"
#include "records.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define UNKNOWN_KIND 250
#define UNKNOWN_SIZE 40
#define IDS 1024
#define DOMAINS 8
#define MOST_PENDING 4096

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct double_work pending[MOST_PENDING];
static size_t pending_count;
static atomic_size_t dropped;
static _Atomic CUpti_CallbackFunc subscriber;
static void *subscriber_data;
static atomic_bool callbacks[DOMAINS][IDS], kinds[UNKNOWN_KIND];
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static __thread bool may_not_flush;

static void on_call(struct double_call *call, CUpti_ApiCallbackSite site) {
    CUpti_CallbackFunc callback = subscriber;
    if (!callback || !callbacks[call->domain][call->id]) return;
    CUresult result = CUDA_SUCCESS;
    CUpti_CallbackData data = {
        .functionReturnValue = site == CUPTI_API_EXIT ? &result : NULL,
        .callbackSite = site,
        .functionName = call->name,
        .correlationData = &call->data,
        .correlationId = call->correlation,
    };
    double_in_callback = true;
    callback(subscriber_data, call->domain, call->id, &data);
    double_in_callback = false;
}

static size_t size_of(const CUpti_Activity *record) {
    switch ((int)record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return sizeof(Kernel);
    case CUPTI_ACTIVITY_KIND_MEMCPY: return sizeof(Copy);
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return sizeof(PeerCopy);
    case CUPTI_ACTIVITY_KIND_MEMSET: return sizeof(Fill);
    default: return UNKNOWN_SIZE;
    }
}

#define WRITE(Type)                                                                                                    \
    Type *record = place;                                                                                              \
    record->start = is_timed ? work->start : 0;                                                                        \
    record->end = is_timed ? work->end : 0;                                                                            \
    record->deviceId = work->device;                                                                                   \
    record->streamId = work->stream;                                                                                   \
    record->correlationId = work->correlation

static size_t write_record(void *place, const struct double_work *work, uint64_t now) {
    bool is_timed = !work->untimed && work->end <= now;
    ((CUpti_Activity *)place)->kind = work->kind;
    if (work->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        WRITE(Kernel);
        record->name = work->name;
    } else if (work->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        WRITE(Copy);
        record->bytes = work->bytes;
        record->copyKind = work->direction;
    } else if (work->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        WRITE(PeerCopy);
        record->bytes = work->bytes;
        record->copyKind = work->direction;
    } else {
        WRITE(Fill);
        record->bytes = work->bytes;
    }
    return size_of(place);
}

static void walk(uint8_t *buffer, size_t used) {
    static volatile uint64_t total;
    for (CUpti_Activity *record = NULL; cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            total += ((Kernel *)record)->end - ((Kernel *)record)->start;
}

static struct double_costs deliver(uint64_t now) {
    struct double_costs costs = {pending_count, 0, 0};
    bool was_in_callback = double_in_callback;
    double_in_callback = may_not_flush = true;
    while (pending_count) {
        uint8_t *buffer = NULL;
        size_t size = 0, most_records = 1, used = UNKNOWN_SIZE;
        request(&buffer, &size, &most_records);
        double_require(buffer && (uintptr_t)buffer % 8 == 0 && size >= 1024, "a buffer is aligned and has room");
        double_require(most_records != 1, "the request sets the most records");
        if (!buffer) break;
        memset(buffer, 0xa5, size);
        ((CUpti_Activity *)buffer)->kind = UNKNOWN_KIND;
        while (pending_count && used + sizeof(Kernel) <= size)
            used += write_record(buffer + used, &pending[--pending_count], now);
        uint64_t start = double_cpu_ns();
        walk(buffer, used);
        uint64_t walked = double_cpu_ns();
        complete(NULL, 0, buffer, 0, used);
        costs.walk_ns += walked - start;
        costs.client_ns += double_cpu_ns() - walked;
    }
    double_in_callback = was_in_callback;
    may_not_flush = false;
    return costs;
}

static void on_work(const struct double_work *work) {
    if (!kinds[work->kind]) return;
    pthread_mutex_lock(&lock);
    /* The real one would wait for the operations to end. */
    if (pending_count == MOST_PENDING) deliver(UINT64_MAX);
    if (work->dropped) dropped++;
    else pending[pending_count++] = *work;
    pthread_mutex_unlock(&lock);
}

static size_t count_pending(void) {
    pthread_mutex_lock(&lock);
    size_t count = pending_count;
    pthread_mutex_unlock(&lock);
    return count;
}

static struct double_costs time_delivery(void) {
    pthread_mutex_lock(&lock);
    struct double_costs costs = deliver(UINT64_MAX);
    pthread_mutex_unlock(&lock);
    return costs;
}

static void fail(void) {
#if CUPTI_API_VERSION > 18
    CUpti_StateData data = {.notification = {CUPTI_ERROR_OUT_OF_MEMORY, "no memory on the device"}};
    may_not_flush = true;
    if (callbacks[CUPTI_CB_DOMAIN_STATE][CUPTI_CBID_STATE_FATAL_ERROR])
        subscriber(subscriber_data, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &data);
    may_not_flush = false;
#endif
    double_tool = NULL;
    request = NULL;
}

static const struct double_tool tool = {on_call, on_work, count_pending, fail, time_delivery};

CUptiResult cuptiGetVersion(uint32_t *version) {
    const char *given = getenv("DOUBLE_VERSION");
    *version = given ? atoi(given) : CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text) {
    *text = "CUPTI_ERROR_OF_THE_DOUBLE";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *now) {
    const char *error = getenv("DOUBLE_CLOCK_ERROR");
    *now = double_now() + (error ? atoi(error) : 0);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
#define DRIVER_NAME(call) [CUPTI_DRIVER_TRACE_CBID_##call] = #call,
#define RUNTIME_NAME(call) [CUPTI_RUNTIME_TRACE_CBID_##call] = #call,
    static const char *const names[DOMAINS][IDS] = {
        [CUPTI_CB_DOMAIN_DRIVER_API] = {DRIVER_CALLS(DRIVER_NAME)},
        [CUPTI_CB_DOMAIN_RUNTIME_API] = {RUNTIME_CALLS(RUNTIME_NAME)},
    };
    *name = domain < DOMAINS && id < IDS ? names[domain][id] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data) {
    if (subscriber) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber_data = data;
    subscriber = callback;
    double_tool = &tool;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
    double_require(subscriber && (void *)handle == &subscriber, "the handle is a subscriber's");
    if (domain >= CUPTI_CB_DOMAIN_SIZE || id >= IDS) return CUPTI_ERROR_INVALID_PARAMETER;
    callbacks[domain][id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain) {
    for (int id = 0; id < IDS; id++) cuptiEnableCallback(enable, handle, domain, id);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
    for (int domain = 0; domain < CUPTI_CB_DOMAIN_SIZE; domain++) cuptiEnableDomain(0, handle, domain);
    subscriber = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
                                           CUpti_BuffersCallbackCompleteFunc on_complete) {
    double_require(!pending_count, "nobody gets another client's records");
    double_tool = &tool;
    request = on_request;
    complete = on_complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    double_require(request, "the buffers' callbacks come before the activities");
    double_require(kind != CUPTI_ACTIVITY_KIND_KERNEL, "kernels are not made to run one at a time");
    kinds[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    kinds[kind] = false;
    return CUPTI_SUCCESS;
}

/* Unless it is forced, it keeps all records back while one of them is incomplete. */
CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    double_require(!may_not_flush, "only the callbacks of API calls flush");
    double_require(request, "the buffers' callbacks come before a flush");
    double_require_driver();
    double_require(!getenv("DOUBLE_CUPTI_IS_GONE"), "nothing is flushed after CUPTI's destructors");
    pthread_mutex_lock(&lock);
    uint64_t now = double_now();
    bool is_complete = true;
    for (size_t index = 0; index < pending_count; index++) is_complete &= pending[index].end <= now;
    if (is_complete || flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) deliver(now);
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + size_of(*record) : buffer;
    if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
    *count = context ? 0 : atomic_exchange(&dropped, 0);
    return CUPTI_SUCCESS;
}
