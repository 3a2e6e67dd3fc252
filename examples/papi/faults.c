/* PAPI's low-level interface: counts what it costs to touch fresh memory. */
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int status, const char *what) {
    if (status < PAPI_OK) {
        PAPI_perror(what);
        exit(1);
    }
}

int main(void) {
    enum { BYTES = 64 << 20 };
    volatile char *memory = malloc(BYTES);
    int set = PAPI_NULL;
    long long values[3];

    check(PAPI_library_init(PAPI_VER_CURRENT), "init");
    check(PAPI_create_eventset(&set), "create");
    check(PAPI_add_named_event(set, "perf::PAGE-FAULTS"), "page faults");
    check(PAPI_add_named_event(set, "perf::TASK-CLOCK"), "task clock");
    int has_instructions = PAPI_add_event(set, PAPI_TOT_INS) == PAPI_OK;
    if (!has_instructions) PAPI_perror("no instruction count");

    check(PAPI_start(set), "start");
    for (int at = 0; memory && at < BYTES; at += 4096) memory[at] = 1;
    check(PAPI_stop(set, values), "stop");

    printf("%lld page faults in %.1f ms\n", values[0], (double)values[1] / 1e6);
    if (has_instructions) printf("%lld instructions\n", values[2]);
    return 0;
}
