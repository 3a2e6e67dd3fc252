/* gpu_check.h on HIP. hipRTC compiles the kernel, so no compiler is needed. */
#include "gpu_check.h"

static const char SOURCE[] = "extern \"C\" __global__ void spin(unsigned long long ns, unsigned long long khz) {\n"
                             "    long long end = wall_clock64() + ns * khz / 1000000;\n"
                             "    while (wall_clock64() < end) {}\n"
                             "}\n";

enum { NON_BLOCKING = 1, TO_DEVICE = 1, TO_HOST = 2, WAVE_SIZE = 87, WALL_CLOCK_KHZ = 10017 };

/* Handles are pointers. */
#define CALL(library, name, types, ...) check(name, ((int(*) types)need(library, name))(__VA_ARGS__))

static void *hip, *kernel, *streams[STREAMS], *host, *device;
static uint64_t khz;

static void check(const char *name, int status) {
    if (status == 0) return;
    fprintf(stderr, "%s fails with error %d\n", name, status);
    exit(1);
}

/* From the loader's path, or else from ROCM_PATH or /opt/rocm. */
static void *load(const char *stem) {
    static const char *const endings[] = {"", ".7", ".6", ".5"};
    const char *root = getenv("ROCM_PATH");
    void *library = NULL;
    char file[4096];
    for (size_t index = 0; index < sizeof endings / sizeof *endings && !library; index++) {
        snprintf(file, sizeof file, "%s.so%s", stem, endings[index]);
        library = dlopen(file, RTLD_NOW);
    }
    snprintf(file, sizeof file, "%s/lib/%s.so", root ? root : "/opt/rocm", stem);
    return library ? library : dlopen(file, RTLD_NOW);
}

static void build_kernel(void) {
    void *rtc = load("libhiprtc"), *program = NULL, *module = NULL;
    size_t size = 0;
    /* HIP had it built in at first. */
    if (!rtc) rtc = hip;
    CALL(rtc, "hiprtcCreateProgram", (void **, const char *, const char *, int, void *, void *), &program, SOURCE,
         "spin.hip", 0, NULL, NULL);
    CALL(rtc, "hiprtcCompileProgram", (void *, int, void *), program, 0, NULL);
    CALL(rtc, "hiprtcGetCodeSize", (void *, size_t *), program, &size);
    static char *code;
    code = malloc(size + 1);
    CALL(rtc, "hiprtcGetCode", (void *, char *), program, code);
    CALL(hip, "hipModuleLoadData", (void **, const char *), &module, code);
    CALL(hip, "hipModuleGetFunction", (void **, void *, const char *), &kernel, module, "spin");
}

static int attribute(int number) {
    int value = 0;
    CALL(hip, "hipDeviceGetAttribute", (int *, int, int), &value, number, 0);
    return value;
}

static uint64_t start(void) {
    size_t memory = 0;
    hip = load("libamdhip64");
    CALL(hip, "hipSetDevice", (int), 0);
    CALL(hip, "hipDeviceTotalMem", (size_t *, int), &memory, 0);
    khz = attribute(WALL_CLOCK_KHZ);
    printf("wave %d\n", attribute(WAVE_SIZE));
    build_kernel();
    for (int index = 0; index < STREAMS; index++)
        CALL(hip, "hipStreamCreateWithFlags", (void **, unsigned), &streams[index], NON_BLOCKING);
    CALL(hip, "hipMalloc", (void **, size_t), &device, BUFFER_BYTES);
    CALL(hip, "hipHostMalloc", (void **, size_t, unsigned), &host, BUFFER_BYTES, 0);
    return memory;
}

static void spin(int stream, uint64_t ns) {
    void *arguments[] = {&ns, &khz};
    CALL(hip, "hipModuleLaunchKernel",
         (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **),
         kernel, BLOCKS, 1, 1, THREADS_PER_BLOCK, 1, 1, 0, streams[stream], arguments, NULL);
}

static void copy(void *to, void *from, size_t bytes, int direction) {
    CALL(hip, "hipMemcpy", (void *, void *, size_t, int), to, from, bytes, direction);
}

static void to_device(size_t bytes) { copy(device, host, bytes, TO_DEVICE); }
static void to_host(size_t bytes) { copy(host, device, bytes, TO_HOST); }
static void fill(size_t bytes) { CALL(hip, "hipMemsetD32", (void *, int, size_t), device, 1, bytes / 4); }
static void wait_for_all(void) { CALL(hip, "hipDeviceSynchronize", (void), ); }

int main(void) {
    struct gpu rocm = {start, spin, to_device, to_host, fill, wait_for_all, NULL, NULL, NULL};
    return run_check(&rocm);
}
