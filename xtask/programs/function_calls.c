// Prints the nanoseconds of one call of a tiny function, and of two clock reads.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "ticks.h"

static volatile long effect;

__attribute__((noinline)) void measured(long amount) { effect = effect + amount; }

__attribute__((no_instrument_function)) __attribute__((no_instrument_function)) static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

int main(int count, char **words) {
    long calls = count > 1 ? atol(words[1]) : 1;
    measured(0);
    double start = now_ns();
    for (long call = 0; call < calls; call++) measured(call);
    double middle = now_ns();
    for (long call = 0; call < calls; call++) effect = (long)(ticks() ^ ticks());
    printf("%f %f\n", (middle - start) / (double)calls, (now_ns() - middle) / (double)calls);
    return 0;
}
