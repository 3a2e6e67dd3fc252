/* Times begin/end pairs beside two readings of the clock.
 *
 * Usage: pairs THREADS NAMES in-turn|at-random PAIRS
 * Prints nanoseconds per pair, nanoseconds per two readings, and peak resident KiB. Times are thread CPU time, the
 * best of several rounds, of the slower thread. With -DCALIPER it uses Caliper's macros.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "ticks.h"

#ifdef CALIPER
#include <caliper/cali.h>
#define BEGIN(name) CALI_MARK_BEGIN(name)
#define END(name) CALI_MARK_END(name)
#else
#include <hodo.h>
#define BEGIN(name) hodo_begin(name)
#define END(name) hodo_end(name)
#endif

enum { ROUNDS = 10, MOST_THREADS = 64, NAME_SIZE = 16 };

static long name_count, pairs_per_round;
static int at_random;
static char (*names)[NAME_SIZE];
static pthread_barrier_t together;

static void read_clock(void) {
    static _Thread_local volatile uint64_t sink;
    for (long i = 0; i < pairs_per_round; i++) {
        uint64_t before = ticks();
        sink += ticks() - before;
    }
}

static void visit_regions(void) {
    uint64_t random = 1;
    for (long i = 0, next = 0; i < pairs_per_round; i++) {
        BEGIN(names[next]);
        END(names[next]);
        if (at_random) {
            random = random * 6364136223846793005u + 1;
            next = (random >> 32) * name_count >> 32;
        } else if (++next == name_count) {
            next = 0;
        }
    }
}

static void keep_best(void (*work)(void), double *best_ns) {
    struct timespec start, end;
    pthread_barrier_wait(&together);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    work();
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    double ns = (1e9 * (end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec)) / pairs_per_round;
    if (*best_ns == 0 || ns < *best_ns) *best_ns = ns;
}

static void *measure(void *best_ns) {
    BEGIN("main");
    for (int round = 0; round < ROUNDS; round++) {
        keep_best(visit_regions, (double *)best_ns);
        keep_best(read_clock, (double *)best_ns + 1);
    }
    END("main");
    return NULL;
}

static long peak_kib(void) {
    char line[256];
    long kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %ld", &kib) != 1) {}
    return kib;
}

int main(int count, char **words) {
    static double best_ns[MOST_THREADS][2];
    pthread_t threads[MOST_THREADS];
    int thread_count = count == 5 ? atoi(words[1]) : 0, slowest = 0;
    if (thread_count < 1 || thread_count > MOST_THREADS) return 2;
    name_count = atol(words[2]);
    at_random = !strcmp(words[3], "at-random");
    pairs_per_round = atol(words[4]) / ROUNDS;
    names = calloc(name_count, NAME_SIZE);
    for (int i = 0; i < name_count; i++) snprintf(names[i], NAME_SIZE, "kernel_%d", i % 10000000);

    pthread_barrier_init(&together, NULL, thread_count);
    for (int i = 0; i < thread_count; i++) pthread_create(&threads[i], NULL, measure, best_ns[i]);
    for (int i = 0; i < thread_count; i++) {
        pthread_join(threads[i], NULL);
        if (best_ns[i][0] > best_ns[slowest][0]) slowest = i;
    }
    printf("%f %f %ld\n", best_ns[slowest][0], best_ns[slowest][1], peak_kib());
    return 0;
}
