/* Runs 200 million instructions: as a region, between two calls of PAPI_ipc, or between PAPI_start and PAPI_stop. */
#include <hodo.h>
#include <papi.h>
#include <stdio.h>
#include <string.h>

static void two_instructions_each(long rounds) {
#ifdef __x86_64__
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#else
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#endif
}

int main(int argc, char **argv) {
    const long rounds = 100000000;
    if (argc > 1 && strcmp(argv[1], "regions") == 0) {
        hodo_begin("loop");
        two_instructions_each(rounds);
        hodo_end("loop");
        return 0;
    }
    long long count = 0;
    if (argc > 1 && strcmp(argv[1], "rates") == 0) {
        float real_s, cpu_s, ipc;
        if (PAPI_ipc(&real_s, &cpu_s, &count, &ipc) != PAPI_OK) return 1;
        two_instructions_each(rounds);
        if (PAPI_ipc(&real_s, &cpu_s, &count, &ipc) != PAPI_OK || ipc <= 0) return 1;
        printf("%lld\n", count);
        return 0;
    }
    int set = PAPI_NULL;
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) != PAPI_OK ||
        PAPI_add_event(set, PAPI_TOT_INS) != PAPI_OK || PAPI_start(set) != PAPI_OK) {
        PAPI_perror("cannot count instructions");
        return 1;
    }
    two_instructions_each(rounds);
    if (PAPI_stop(set, &count) != PAPI_OK) return 1;
    printf("%lld\n", count);
    return 0;
}
