/* One of each kind of annotation. Its argument is the number of iterations. */
#include <caliper/cali.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void pause_in(const char *region, int microseconds) {
    CALI_MARK_BEGIN(region);
    usleep(microseconds);
    CALI_MARK_END(region);
}

int main(int argc, char **argv) {
    const int iterations = argc > 1 ? atoi(argv[1]) : 4;
    printf("started\n");
    cali_set_global_int_byname("size", 3);
    CALI_MARK_BEGIN("main");
    CALI_MARK_PHASE_BEGIN("setup");
    pause_in("init", 1000);
    CALI_MARK_PHASE_END("setup");
    cali_set_int_byname("k", 7);
    CALI_MARK_LOOP_BEGIN(steps, "steps");
    for (int step = 0; step < iterations; ++step) {
        CALI_MARK_ITERATION_BEGIN(steps, step);
        pause_in("work", 500);
        CALI_MARK_ITERATION_END(steps);
    }
    CALI_MARK_LOOP_END(steps);
    CALI_MARK_END("main");
    return 0;
}
