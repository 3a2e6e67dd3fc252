/* Times calls that hodo can intercept, beside two readings of the clock.
 *
 * Usage: hooked_calls THREADS malloc|write|fwrite CALLS
 * Prints nanoseconds per call (for malloc, with its free) and per two readings: thread CPU time, the best of several
 * rounds, of the slower thread. Writes go to /dev/null, whose own cost is small and steady.
 */
#include <hodo.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "ticks.h"

enum { ROUNDS = 10, MOST_THREADS = 64 };

typedef void Step(FILE *);

static long calls_per_round;
static Step *chosen;
static pthread_barrier_t together;

static void read_clock(FILE *file) {
    uint64_t before = ticks();
    __asm__ volatile("" : : "r"(ticks() - before), "r"(file));
}

static void allocate(FILE *file) {
    void *block = malloc(64);
    __asm__ volatile("" : : "r"(block), "r"(file) : "memory");
    free(block);
}

static void write_byte(FILE *file) {
    if (write(fileno(file), "x", 1) != 1) abort();
}

static void stream_byte(FILE *file) {
    /* The compiler would make an fputc of a constant size. */
    static const volatile size_t one = 1;
    if (fwrite("x", one, 1, file) != 1) abort();
}

static void keep_best(Step *step, FILE *file, double *best_ns) {
    struct timespec start, end;
    pthread_barrier_wait(&together);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (long i = 0; i < calls_per_round; i++) step(file);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    double ns = (1e9 * (end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec)) / calls_per_round;
    if (*best_ns == 0 || ns < *best_ns) *best_ns = ns;
}

static void *measure(void *best_ns) {
    FILE *file = fopen("/dev/null", "w");
    if (!file) abort();
    hodo_begin("main");
    for (int round = 0; round < ROUNDS; round++) {
        keep_best(chosen, file, (double *)best_ns);
        keep_best(read_clock, file, (double *)best_ns + 1);
    }
    hodo_end("main");
    fclose(file);
    return NULL;
}

int main(int count, char **words) {
    static double best_ns[MOST_THREADS][2];
    pthread_t threads[MOST_THREADS];
    int thread_count = count == 4 ? atoi(words[1]) : 0, slowest = 0;
    if (thread_count < 1 || thread_count > MOST_THREADS) return 2;
    chosen = !strcmp(words[2], "malloc") ? allocate : !strcmp(words[2], "write") ? write_byte : stream_byte;
    calls_per_round = atol(words[3]) / ROUNDS;

    pthread_barrier_init(&together, NULL, thread_count);
    for (int i = 0; i < thread_count; i++) pthread_create(&threads[i], NULL, measure, best_ns[i]);
    for (int i = 0; i < thread_count; i++) {
        pthread_join(threads[i], NULL);
        if (best_ns[i][0] > best_ns[slowest][0]) slowest = i;
    }
    printf("%f %f\n", best_ns[slowest][0], best_ns[slowest][1]);
    return 0;
}
