/* Rank R visits `work` R + 1 times in each of four steps. The first argument chooses how the program behaves. */
#include <caliper/cali-manager.h>
#include <caliper/cali-mpi.h>
#include <caliper/cali.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifndef CALIPER_HAVE_MPI
#error "an MPI compiler gets Caliper's MPI interface"
#endif

static const char *habit = "";

static int has(const char *name) { return strcmp(habit, name) == 0; }

__attribute__((noinline)) static void spin(void) {
    const clock_t end = clock() + CLOCKS_PER_SEC / 10;
    while (clock() < end)
        for (volatile int turn = 0; turn < 100000; turn++) {}
}

static void solve(int rank) {
    cali_set_global_int_byname("written.by", rank);
    CALI_MARK_LOOP_BEGIN(loop, "steps");
    for (int step = 0; step < 4; step++) {
        CALI_MARK_ITERATION_BEGIN(loop, step);
        for (int visit = 0; visit <= rank; visit++) {
            CALI_MARK_BEGIN("work");
            usleep(2000);
            if (has("busy") && step + visit == 0) spin();
            CALI_MARK_END("work");
        }
        CALI_MARK_ITERATION_END(loop);
    }
    CALI_MARK_LOOP_END(loop);
}

int main(int argc, char **argv) {
    habit = argc > 1 ? argv[1] : "";
    if (has("early")) CALI_MARK_BEGIN("main");
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    cali_ConfigManager manager;
    cali_ConfigManager_new(&manager);
    if (argc > 2 && (rank == 1 || !has("one-manager"))) {
        cali_ConfigManager_add(&manager, argv[2]);
        cali_ConfigManager_start(&manager);
    }
    const int is_silent = has("silent") && rank % 2 == 0;
    if (!is_silent && !has("early") && !has("all-silent")) CALI_MARK_BEGIN("main");
    if (!is_silent && !has("all-silent")) solve(rank);
    for (int call = 0; call < 3; call++) MPI_Barrier(MPI_COMM_WORLD);

    if (has("exit") && rank == 1) exit(3);
    if (has("abort") && rank == 1) MPI_Abort(MPI_COMM_WORLD, 3);
    if (has("exit") || has("abort")) sleep(100);
    if (has("flush")) cali_ConfigManager_flush(&manager);
    MPI_Finalize();
    if (!is_silent && !has("all-silent")) CALI_MARK_END("main");
    if (!has("flush")) cali_ConfigManager_flush(&manager);
    cali_ConfigManager_delete(&manager);
    return 0;
}
