/* Known work for a real GPU, whoever made it. A vendor's file defines the functions below, and calls run_check.
 *
 * It runs under `hodo run`, and links nothing but the C library, so it can be built on another machine.
 * It prints what hodo must find, one fact a line, with times in nanoseconds on the monotonic clock:
 *
 *     work REGION KIND COUNT LENGTH BYTES FROM TO    so many operations, each of that length (0: unknown) and size
 *     threads COUNT                                  the GPU threads of the region `kernels`
 *     wave SIZE                                      how many of them count as one, if the vendor counts waves
 *     memory BYTES                                   the device's memory
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BLOCKS = 4, THREADS_PER_BLOCK = 64, STREAMS = 2, BUFFER_BYTES = 4 << 20, MILLISECOND = 1000000 };

/* Each ends the program if it fails. */
struct gpu {
    /* Makes the streams, and a buffer on each side. Returns the size of the device's memory. */
    uint64_t (*start)(void);
    /* Queues the kernel `spin`, which lasts that long. */
    void (*spin)(int stream, uint64_t ns);
    void (*to_device)(size_t bytes);
    void (*to_host)(size_t bytes);
    void (*fill)(size_t bytes);
    void (*wait)(void);
    /* The rest may be null. These two record stream 0's work as a graph instead of running it, and replay that. */
    void (*capture)(bool begins);
    void (*replay)(void);
    /* Fills through a higher library, whose calls go through the lower one. */
    void (*fill_indirectly)(size_t bytes);
};

static void (*begin_region)(const char *), (*end_region)(const char *);
static uint64_t region_start;

static inline void *need(void *library, const char *name) {
    void *found = library ? dlsym(library, name) : NULL;
    if (found) return found;
    fprintf(stderr, "cannot find %s\n", name);
    exit(1);
}

static inline uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static inline void begin(const char *region) {
    begin_region(region);
    region_start = now();
}

static inline void end(const struct gpu *gpu, const char *region, const char *kind, int count, int ns, int bytes) {
    gpu->wait();
    printf("work %s %s %d %d %d %" PRIu64 " %" PRIu64 "\n", region, kind, count, ns, bytes, region_start, now());
    end_region(region);
}

static inline void move(const struct gpu *gpu, const char *region, const char *kind, void (*step)(size_t), int bytes) {
    begin(region);
    for (int round = 0; round < 3; round++) step(bytes);
    end(gpu, region, kind, 3, 0, bytes);
}

static inline int run_check(struct gpu *gpu) {
    const char *path = getenv("HODO_LIBRARY");
    void *hodo = path ? dlopen(path, RTLD_NOW) : NULL;
    begin_region = (void (*)(const char *))need(hodo, "hodo_begin");
    end_region = (void (*)(const char *))need(hodo, "hodo_end");

    /* The first launch loads the code. */
    printf("memory %" PRIu64 "\n", gpu->start());
    gpu->spin(0, 1000);
    gpu->wait();

    begin("kernels");
    for (int round = 0; round < 10; round++) gpu->spin(0, 2 * MILLISECOND);
    end(gpu, "kernels", "kernel", 10, 2 * MILLISECOND, 0);
    printf("threads %d\n", 10 * BLOCKS * THREADS_PER_BLOCK);

    begin("overlap");
    for (int round = 0; round < 8; round++) gpu->spin(round % STREAMS, 20 * MILLISECOND);
    end(gpu, "overlap", "kernel", 8, 20 * MILLISECOND, 0);

    move(gpu, "upload", "host_to_device", gpu->to_device, BUFFER_BYTES);
    move(gpu, "download", "device_to_host", gpu->to_host, BUFFER_BYTES / 2);
    move(gpu, "clear", "fill", gpu->fill, BUFFER_BYTES / 4);
    if (gpu->fill_indirectly) move(gpu, "runtime", "fill", gpu->fill_indirectly, BUFFER_BYTES / 8);

    if (gpu->capture) {
        gpu->capture(true);
        for (int node = 0; node < 3; node++) gpu->spin(0, MILLISECOND);
        gpu->capture(false);
        begin("graph");
        for (int round = 0; round < 2; round++) gpu->replay();
        end(gpu, "graph", "kernel", 6, MILLISECOND, 0);
    }

    /* Enough for several of the vendor's buffers. Only the exit can deliver the last. */
    begin("many");
    for (int round = 0; round < 5000; round++) gpu->spin(round % STREAMS, 1000);
    end(gpu, "many", "kernel", 5000, 0, 0);
    return 0;
}
