/* Stands in for libcuda.so.1. DOUBLE_NO_GPU makes it find no device, and DOUBLE_SLOWDOWN stretches its kernels. */
#include "double.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define STREAMS 64
#define CALL(name)                                                                                                     \
    if (!may_call()) return CUDA_ERROR_NOT_INITIALIZED;                                                                \
    DOUBLE_CALL(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name, #name)

struct CUctx_st {
    int device;
};

struct CUstream_st {
    int device;
    uint64_t busy_until;
};

const struct double_tool *_Atomic double_tool;
__thread bool double_in_callback;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUctx_st contexts[DOUBLE_DEVICES] = {{0}, {1}};
/* The first are the devices' default streams. Their ids start at 7, like the real ones. */
static struct CUstream_st streams[STREAMS] = {{0, 0}, {1, 0}};
static atomic_int stream_count = DOUBLE_DEVICES, descriptor;
/* Nothing touches it. */
static char memory;
/* The one graph that can be captured. */
static struct double_node captured[8];
static int captured_count;
static CUstream capturing;
static atomic_uint correlations;
static atomic_bool is_up, is_down, is_child;
static __thread bool in_injection, leaves_untimed, drops;
static __thread int device;
static __thread uint32_t correlation;

void double_require(bool holds, const char *rule) {
    if (holds) return;
    fprintf(stderr, "broken rule: %s\n", rule);
    _exit(70);
}

void double_require_driver(void) {
    double_require(!is_down, "nothing is called after the driver's teardown");
    double_require(!is_child, "a forked child leaves the driver alone");
    double_require(!is_up || fcntl(descriptor, F_GETFD) >= 0, "the calling thread has the driver's descriptors");
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

uint64_t double_now(void) { return read_clock(CLOCK_REALTIME); }
uint64_t double_cpu_ns(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

void double_leave_untimed(void) { leaves_untimed = true; }
void double_drop(void) { drops = true; }

/* As with the real driver, a call inside another shares its id. DOUBLE_OWN_IDS gives it one of its own, which the
 * header allows too. */
void double_enter(struct double_call *call) {
    call->outer = correlation;
    if (!correlation || getenv("DOUBLE_OWN_IDS")) correlation = ++correlations;
    call->correlation = correlation;
    if (double_tool) double_tool->call(call, CUPTI_API_ENTER);
}

void double_leave(struct double_call *call) {
    if (double_tool) double_tool->call(call, CUPTI_API_EXIT);
    correlation = call->outer;
}

static bool may_call(void) {
    double_require(!double_in_callback, "callbacks make no CUDA calls");
    double_require(!in_injection, "the injection makes no CUDA calls");
    double_require(!is_down, "nothing is called after the driver's teardown");
    return is_up && !is_child;
}

static void tear_down(void) { is_down = true; }
static void note_fork(void) { is_child = true; }

static void initialise(void) {
    descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC);
    atexit(tear_down);
    pthread_atfork(NULL, NULL, note_fork);
    const char *path = getenv("CUDA_INJECTION64_PATH");
    in_injection = true;
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*inject)(void) = library ? (int (*)(void))dlsym(library, "InitializeInjection") : NULL;
    if (inject) double_require(inject() == 1, "the injection returns 1");
    in_injection = false;
    is_up = true;
}

CUresult cuInit(unsigned flags) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    double_require(!in_injection, "the injection makes no CUDA calls");
    if (getenv("DOUBLE_NO_GPU")) return CUDA_ERROR_NO_DEVICE;
    pthread_once(&once, initialise);
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    *name = error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_UNKNOWN";
    return CUDA_SUCCESS;
}

static struct CUstream_st *or_default(CUstream stream) { return stream ? stream : &streams[device]; }

static void submit(CUstream given, uint64_t ns, struct double_work work) {
    struct CUstream_st *stream = or_default(given);
    pthread_mutex_lock(&lock);
    uint64_t now = double_now();
    work.start = stream->busy_until > now ? stream->busy_until : now;
    work.end = stream->busy_until = work.start + ns;
    pthread_mutex_unlock(&lock);
    work.device = stream->device;
    work.stream = 7 + (stream - streams);
    work.correlation = correlation;
    work.untimed = leaves_untimed;
    work.dropped = drops;
    leaves_untimed = drops = false;
    if (double_tool) double_tool->work(&work);
}

static CUresult wait_for(CUstream stream) {
    pthread_mutex_lock(&lock);
    uint64_t end = or_default(stream)->busy_until;
    pthread_mutex_unlock(&lock);
    struct timespec until = {end / 1000000000, end % 1000000000};
    while (double_now() < end) clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL);
    return CUDA_SUCCESS;
}

static CUresult move(CUpti_ActivityKind kind, CUpti_ActivityMemcpyKind direction, size_t bytes) {
    submit(NULL, bytes, (struct double_work){.kind = kind, .direction = direction, .bytes = bytes});
    return wait_for(NULL);
}

static void launch(CUstream stream, const char *name, uint64_t ns) {
    const char *slowdown = getenv("DOUBLE_SLOWDOWN");
    if (slowdown) ns *= atof(slowdown);
    submit(stream, ns, (struct double_work){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = name});
}

CUresult cuDeviceGetCount(int *count) {
    CALL(cuDeviceGetCount);
    *count = DOUBLE_DEVICES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *handle, int ordinal) {
    CALL(cuDeviceGet);
    *handle = ordinal;
    return ordinal < DOUBLE_DEVICES ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice handle) {
    CALL(cuDeviceGetName);
    snprintf(name, size, "Double %c100", 'A' + handle);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice handle) {
    CALL(cuDeviceTotalMem_v2);
    *bytes = 16ull << 30;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice handle) {
    CALL(cuDevicePrimaryCtxRetain);
    *context = &contexts[handle];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice handle) {
    CALL(cuDevicePrimaryCtxReset_v2);
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    CALL(cuCtxSetCurrent);
    device = context->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    CALL(cuCtxGetCurrent);
    *context = &contexts[device];
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    CALL(cuCtxSynchronize);
    for (int index = 0; index < stream_count; index++)
        if (streams[index].device == device) wait_for(&streams[index]);
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    CALL(cuModuleLoadData);
    *module = (CUmodule)image;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    CALL(cuModuleGetFunction);
    *function = (CUfunction)name;
    return strstr((const char *)module, name) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    CALL(cuStreamCreate);
    int index = stream_count++;
    double_require(index < STREAMS, "a test needs few streams");
    *stream = &streams[index];
    streams[index].device = device;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    CALL(cuMemAlloc_v2);
    *address = (CUdeviceptr)&memory;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void **address, size_t bytes) {
    CALL(cuMemAllocHost_v2);
    *address = &memory;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
    CALL(cuMemcpyHtoD_v2);
    return move(CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, bytes);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
    CALL(cuMemcpyDtoH_v2);
    return move(CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, bytes);
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext target, CUdeviceptr from, CUcontext source, size_t bytes) {
    CALL(cuMemcpyPeer);
    return move(CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, bytes);
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t bytes) {
    CALL(cuMemsetD8_v2);
    return move(CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN, bytes);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **arguments,
                        void **extra) {
    CALL(cuLaunchKernel);
    struct double_node node = {(const char *)function, *(uint64_t *)arguments[0]};
    if (capturing && stream == capturing) captured[captured_count++] = node;
    else launch(stream, node.name, node.ns);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    CALL(cuStreamBeginCapture_v2);
    capturing = stream;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    CALL(cuStreamEndCapture);
    capturing = NULL;
    *graph = (CUgraph)captured;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
    CALL(cuGraphInstantiateWithFlags);
    *executable = (CUgraphExec)graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
    CALL(cuGraphLaunch);
    for (const struct double_node *node = (const void *)graph; node->name; node++) launch(stream, node->name, node->ns);
    return CUDA_SUCCESS;
}
