/* Times one kind of range beside two readings of the clock.
 *
 * Usage: marks nvtx|registered|long|started|itt|roctx|hodo
 * Prints nanoseconds per range and per two readings: thread CPU time, the best of several rounds.
 */
#include <hodo.h>
#include <ittnotify.h>
#include <nvtx3/nvToolsExt.h>
#include <roctracer/roctx.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "ticks.h"

enum { ROUNDS = 10, RANGES = 200000 };

#define REPEAT(work) \
    for (int i = 0; i < RANGES; i++) work

static void read_clock(void) {
    static volatile uint64_t sink;
    REPEAT(sink += ticks() - ticks());
}

static void in_domain(const char *name) {
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, name);
    REPEAT((nvtxDomainRangePushEx(domain, &event), nvtxDomainRangePop(domain)));
}

static void tasks(void) {
    __itt_domain *domain = __itt_domain_create("solver");
    __itt_string_handle *name = __itt_string_handle_create("kernel");
    REPEAT({
        __itt_task_begin(domain, __itt_null, __itt_null, name);
        __itt_task_end(domain);
    });
}

static void visit(const char *kind) {
    if (!strcmp(kind, "nvtx")) REPEAT((nvtxRangePushA("kernel"), nvtxRangePop()));
    if (!strcmp(kind, "registered")) in_domain("kernel");
    if (!strcmp(kind, "long")) in_domain("solver::preconditioner::apply_one_smooth");
    if (!strcmp(kind, "started")) REPEAT(nvtxRangeEnd(nvtxRangeStartA("kernel")));
    if (!strcmp(kind, "itt")) tasks();
    if (!strcmp(kind, "roctx")) REPEAT((roctxRangePushA("kernel"), roctxRangePop()));
    if (!strcmp(kind, "hodo")) REPEAT((hodo_begin("kernel"), hodo_end("kernel")));
}

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e9 * now.tv_sec + now.tv_nsec;
}

int main(int count, char **words) {
    double range_ns = 1e18, floor_ns = 1e18;
    if (count != 2) return 2;
    hodo_begin("main");
    for (int round = 0; round < ROUNDS; round++) {
        double start = cpu_ns();
        visit(words[1]);
        double middle = cpu_ns();
        read_clock();
        double end = cpu_ns();
        if (middle - start < range_ns) range_ns = middle - start;
        if (end - middle < floor_ns) floor_ns = end - middle;
    }
    hodo_end("main");
    printf("%f %f\n", range_ns / RANGES, floor_ns / RANGES);
    return 0;
}
