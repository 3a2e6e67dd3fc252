/* Times calls that the thread adapters intercept, inside a region.
 *
 * Prints nanoseconds of wall time, the best of several rounds, for: two readings of the clock, a free lock taken and
 * released, an empty parallel construct of one thread and of two, and a thread started and joined.
 */
#include <hodo.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "ticks.h"

enum { ROUNDS = 10 };

static void read_clock(void) {
    static volatile uint64_t sink;
    uint64_t before = ticks();
    sink += ticks() - before;
}

static void lock(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void team_of_one(void) {
#pragma omp parallel num_threads(1)
    __asm__ volatile("");
}

static void team_of_two(void) {
#pragma omp parallel num_threads(2)
    __asm__ volatile("");
}

static void *idle(void *argument) { return argument; }

static void spawn(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, idle, NULL) || pthread_join(thread, NULL)) abort();
}

static void print_best(void (*work)(void), long calls) {
    double best_ns = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (long i = 0; i < calls; i++) work();
        clock_gettime(CLOCK_MONOTONIC, &end);
        double ns = (1e9 * (end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec)) / calls;
        if (round == 0 || ns < best_ns) best_ns = ns;
    }
    printf("%f\n", best_ns);
}

int main(int count, char **arguments) {
    long calls = count > 1 ? atol(arguments[1]) : 2000;
    hodo_begin("main");
    /* The C library's locks take a short cut until there has been a second thread. */
    spawn();
    print_best(read_clock, 200 * calls);
    print_best(lock, 200 * calls);
    print_best(team_of_one, 10 * calls);
    print_best(team_of_two, 10 * calls);
    print_best(spawn, calls);
    hodo_end("main");
    return 0;
}
