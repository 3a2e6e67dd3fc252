/* gpu_check.h on NVIDIA's driver. The driver compiles the kernel, so no toolkit is needed. */
#include "gpu_check.h"

static const char PTX[] = ".version 6.0\n"
                          ".target sm_50\n"
                          ".address_size 64\n"
                          ".visible .entry spin(.param .u64 length) {\n"
                          "    .reg .pred %again;\n"
                          "    .reg .u64 %now, %end;\n"
                          "    ld.param.u64 %end, [length];\n"
                          "    mov.u64 %now, %globaltimer;\n"
                          "    add.u64 %end, %end, %now;\n"
                          "look:\n"
                          "    mov.u64 %now, %globaltimer;\n"
                          "    setp.lt.u64 %again, %now, %end;\n"
                          "    @%again bra look;\n"
                          "    ret;\n"
                          "}\n";

enum { NON_BLOCKING = 1, CAPTURE_GLOBAL = 0 };

/* Handles are pointers, and a device's addresses have 64 bits. */
#define CALL(name, types, ...) check(name, ((int(*) types)need(driver, name))(__VA_ARGS__))

static void *driver, *runtime, *kernel, *streams[STREAMS], *graph, *host;
static uint64_t device;
static struct gpu cuda;

static void check(const char *name, int status) {
    if (status == 0) return;
    fprintf(stderr, "%s fails with error %d\n", name, status);
    exit(1);
}

static void fill_indirectly(size_t bytes) {
    check("cudaMemset", ((int (*)(uint64_t, int, size_t))need(runtime, "cudaMemset"))(device, 0, bytes));
}

/* Any runtime on the loader's path that the driver can serve. It shares the primary context. */
static void find_runtime(void) {
    static const char *const files[] = {"libcudart.so.13", "libcudart.so.12", "libcudart.so.11.0"};
    for (size_t index = 0; index < sizeof files / sizeof *files && !cuda.fill_indirectly; index++) {
        runtime = dlopen(files[index], RTLD_NOW);
        if (runtime && ((int (*)(void))need(runtime, "cudaDeviceSynchronize"))() == 0)
            cuda.fill_indirectly = fill_indirectly;
    }
}

static uint64_t start(void) {
    int first = 0;
    size_t memory = 0;
    void *context = NULL, *module = NULL;
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    CALL("cuInit", (unsigned), 0);
    CALL("cuDeviceGet", (int *, int), &first, 0);
    CALL("cuDeviceTotalMem_v2", (size_t *, int), &memory, first);
    CALL("cuDevicePrimaryCtxRetain", (void **, int), &context, first);
    CALL("cuCtxSetCurrent", (void *), context);
    CALL("cuModuleLoadData", (void **, const char *), &module, PTX);
    CALL("cuModuleGetFunction", (void **, void *, const char *), &kernel, module, "spin");
    for (int index = 0; index < STREAMS; index++)
        CALL("cuStreamCreate", (void **, unsigned), &streams[index], NON_BLOCKING);
    CALL("cuMemAlloc_v2", (uint64_t *, size_t), &device, BUFFER_BYTES);
    CALL("cuMemAllocHost_v2", (void **, size_t), &host, BUFFER_BYTES);
    find_runtime();
    return memory;
}

static void spin(int stream, uint64_t ns) {
    void *arguments[] = {&ns};
    CALL("cuLaunchKernel",
         (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **),
         kernel, BLOCKS, 1, 1, THREADS_PER_BLOCK, 1, 1, 0, streams[stream], arguments, NULL);
}

static void to_device(size_t bytes) { CALL("cuMemcpyHtoD_v2", (uint64_t, void *, size_t), device, host, bytes); }
static void to_host(size_t bytes) { CALL("cuMemcpyDtoH_v2", (void *, uint64_t, size_t), host, device, bytes); }
static void fill(size_t bytes) { CALL("cuMemsetD8_v2", (uint64_t, unsigned char, size_t), device, 1, bytes); }
static void wait_for_all(void) { CALL("cuCtxSynchronize", (void), ); }
static void replay(void) { CALL("cuGraphLaunch", (void *, void *), graph, streams[0]); }

static void capture(bool begins) {
    void *captured = NULL;
    if (begins) {
        CALL("cuStreamBeginCapture_v2", (void *, int), streams[0], CAPTURE_GLOBAL);
    } else {
        CALL("cuStreamEndCapture", (void *, void **), streams[0], &captured);
        CALL("cuGraphInstantiateWithFlags", (void **, void *, unsigned long long), &graph, captured, 0);
    }
}

int main(void) {
    cuda = (struct gpu){start, spin, to_device, to_host, fill, wait_for_all, capture, replay, NULL};
    return run_check(&cuda);
}
