/* Rank r visits "work" r + 1 times, and all meet in barriers. The argument says how the job ends. */
#include <hodo.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) static void burn(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
        for (volatile int i = 0; i < 100000; i++) {}
}

int main(int argc, char **argv) {
    const char *ending = argc > 1 ? argv[1] : "";
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    burn();
    for (int visit = 0; visit <= rank; visit++) {
        hodo_begin("work");
        hodo_end("work");
    }
    for (int barrier = 0; barrier < 5; barrier++) MPI_Barrier(MPI_COMM_WORLD);

    int is_last = rank == size - 1;
    if (strcmp(ending, "abort") == 0) {
        if (rank > 0) MPI_Abort(MPI_COMM_WORLD, 7);
        sleep(100);
    }
    if (strncmp(ending, "kill", 4) == 0) {
        /* Lets the others leave the barrier. */
        usleep(100000);
        if (is_last && strcmp(ending, "kill-launcher") == 0) kill(getppid(), SIGKILL);
        if (is_last && strcmp(ending, "kill-job") == 0) {
            puts("ready");
            fflush(stdout);
        } else if (is_last) {
            raise(SIGKILL);
        }
        sleep(100);
    }
    MPI_Finalize();
    if (is_last && strcmp(ending, "linger") == 0) {
        usleep(300000);
        hodo_begin("late");
        hodo_end("late");
    }
    return strcmp(ending, "fail") == 0 ? 3 : 0;
}
