/* Times MPI calls on one rank, through hodo's hooks and past them.
 *
 * Usage: mpi_calls REPEATS
 * Prints what a hook adds to one call in each case, and what two readings of the clock take, in nanoseconds. Times
 * are thread CPU time, the best of several rounds.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "ticks.h"

enum { ROUNDS = 15, CASES = 4 };

/* No hook sees a call through an address from dlsym. */
static struct Calls {
    __typeof__(&MPI_Test) test;
    __typeof__(&MPI_Send) send;
    __typeof__(&MPI_Recv) receive;
    __typeof__(&MPI_Irecv) post;
    __typeof__(&MPI_Wait) wait;
} hooked, plain;

static long repeats;
static MPI_Comm copy;
static int out, in;

static void test_nothing(const struct Calls *calls) {
    MPI_Request request = MPI_REQUEST_NULL;
    for (long i = 0; i < repeats; i++) calls->test(&request, &in, MPI_STATUS_IGNORE);
}

static void send_and_receive(const struct Calls *calls) {
    for (long i = 0; i < repeats; i++) {
        calls->send(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        calls->receive(&in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void post_send_and_wait(const struct Calls *calls) {
    for (long i = 0; i < repeats; i++) {
        MPI_Request request;
        calls->post(&in, 1, MPI_INT, 0, 0, copy, &request);
        calls->send(&out, 1, MPI_INT, 0, 0, copy);
        calls->wait(&request, MPI_STATUS_IGNORE);
    }
}

static void read_clock(const struct Calls *calls) {
    static volatile uint64_t sink;
    for (long i = 0; calls == &hooked && i < repeats; i++) {
        uint64_t before = ticks();
        sink += ticks() - before;
    }
}

static void keep_best(void (*work)(const struct Calls *), const struct Calls *calls, double *best_ns) {
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    work(calls);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    double ns = (1e9 * (end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec)) / repeats;
    if (*best_ns == 0 || ns < *best_ns) *best_ns = ns;
}

int main(int count, char **words) {
    void (*const cases[CASES])(const struct Calls *) = {test_nothing, send_and_receive, post_send_and_wait, read_clock};
    const int calls_in[CASES] = {1, 2, 3, 1};
    if (count != 2) return 2;
    repeats = atol(words[1]);
    MPI_Init(NULL, NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    hooked = (struct Calls){MPI_Test, MPI_Send, MPI_Recv, MPI_Irecv, MPI_Wait};
#define FIND(name) dlsym(RTLD_NEXT, name)
    plain = (struct Calls){FIND("MPI_Test"), FIND("MPI_Send"), FIND("MPI_Recv"), FIND("MPI_Irecv"), FIND("MPI_Wait")};
    for (int index = 0; index < CASES; index++) {
        double with = 0, without = 0;
        for (int round = 0; round < ROUNDS; round++) {
            keep_best(cases[index], &hooked, &with);
            keep_best(cases[index], &plain, &without);
        }
        printf("%f ", (with - without) / calls_in[index]);
    }
    return MPI_Finalize();
}
