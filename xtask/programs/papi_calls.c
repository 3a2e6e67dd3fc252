/* Times PAPI's calls on four software events. It builds against hodo and against PAPI.
 *
 *   papi_calls init        nanoseconds of PAPI_library_init, and from there to the end of a first start
 *   papi_calls calls       nanoseconds of a raw group read, read, reset, accum, start plus stop, and get_real_nsec
 *   papi_calls regions N   nanoseconds of a high-level begin plus end, and the KiB resident after N of them
 */
#include <linux/perf_event.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { EVENTS = 4, ROUNDS = 100, CALLS = 500 };

static const char *const NAMES[EVENTS] = {"perf::TASK-CLOCK", "perf::PAGE-FAULTS", "perf::MINOR-FAULTS", "perf::MAJOR-FAULTS"};
static const int CONFIGS[EVENTS] = {PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN,
                                    PERF_COUNT_SW_PAGE_FAULTS_MAJ};

static void need(int holds) {
    if (holds) return;
    PAPI_perror("papi_calls");
    exit(1);
}

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* Lowers `best` to the mean time of the expression, which is true on success. */
#define TIME(best, expression)                                     \
    do {                                                           \
        double start = now_ns();                                   \
        for (int call = 0; call < CALLS; call++) need(expression); \
        double mean = (now_ns() - start) / CALLS;                  \
        if (round == 0 || mean < best) best = mean;                \
    } while (0)

/* The least that the kernel can be asked for: no times, and no ids. */
static int raw_group(void) {
    int leader = -1;
    for (int event = 0; event < EVENTS; event++) {
        struct perf_event_attr wanted = {.type = PERF_TYPE_SOFTWARE, .size = sizeof wanted, .config = CONFIGS[event],
                                         .read_format = PERF_FORMAT_GROUP, .disabled = event == 0, .exclude_kernel = 1};
        int descriptor = (int)syscall(SYS_perf_event_open, &wanted, 0, -1, leader, 0);
        need(descriptor >= 0);
        if (event == 0) leader = descriptor;
    }
    return leader;
}

static int new_set(void) {
    int set = PAPI_NULL;
    need(PAPI_create_eventset(&set) == PAPI_OK);
    for (int event = 0; event < EVENTS; event++) need(PAPI_add_named_event(set, NAMES[event]) == PAPI_OK);
    return set;
}

static void init(void) {
    /* The kernel takes milliseconds over the machine's first event of a kind, whoever opens it. */
    raw_group();
    double start = now_ns();
    need(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    double ready = now_ns();
    need(PAPI_start(new_set()) == PAPI_OK);
    printf("%.0f %.0f\n", ready - start, now_ns() - start);
}

static void calls(void) {
    need(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    int set = new_set(), raw = raw_group();
    long long values[1 + EVENTS] = {0};
    double best[6] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        need(ioctl(raw, PERF_EVENT_IOC_ENABLE, 0) == 0);
        TIME(best[0], read(raw, values, sizeof values) == sizeof values);
        need(ioctl(raw, PERF_EVENT_IOC_DISABLE, 0) == 0 && PAPI_start(set) == PAPI_OK);
        TIME(best[1], PAPI_read(set, values) == PAPI_OK);
        TIME(best[2], PAPI_reset(set) == PAPI_OK);
        TIME(best[3], PAPI_accum(set, values) == PAPI_OK);
        need(PAPI_stop(set, values) == PAPI_OK);
        TIME(best[4], PAPI_start(set) == PAPI_OK && PAPI_stop(set, values) == PAPI_OK);
        TIME(best[5], PAPI_get_real_nsec() > 0);
    }
    for (int kind = 0; kind < 6; kind++) printf("%.1f ", best[kind]);
}

static void regions(int count) {
    double best = 0;
    for (int round = 0; round < count / CALLS; round++)
        TIME(best, PAPI_hl_region_begin("step") == PAPI_OK && PAPI_hl_region_end("step") == PAPI_OK);
    PAPI_dmem_info_t memory;
    need(PAPI_get_dmem_info(&memory) == PAPI_OK);
    printf("%.1f %lld\n", best, memory.high_water_mark);
}

int main(int argc, char **argv) {
    if (argc == 2 && !strcmp(argv[1], "init")) init();
    else if (argc == 2 && !strcmp(argv[1], "calls")) calls();
    else if (argc == 3 && !strcmp(argv[1], "regions")) regions(atoi(argv[2]));
    else return 2;
    return 0;
}
