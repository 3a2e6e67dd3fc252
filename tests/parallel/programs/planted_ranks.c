/* An MPI program with the fault that its argument names. It sleeps, so that a busy machine changes little. */
#include <hodo.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>

static void work(const char *region, int milliseconds) {
    hodo_begin(region);
    usleep(1000 * milliseconds);
    hodo_end(region);
}

static void exchange_bytes(int rank) {
    char byte = 0;
    hodo_begin("halo");
    for (int count = 0; count < 20000; count++)
        MPI_Sendrecv_replace(&byte, 1, MPI_CHAR, rank, 0, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    hodo_end("halo");
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *fault = argv[1];
    MPI_Barrier(MPI_COMM_WORLD);
    hodo_begin("main");
    if (strcmp(fault, "tiny") == 0) {
        exchange_bytes(rank);
    } else if (strcmp(fault, "different jobs") == 0) {
        work(rank == 0 ? "ocean" : "atmosphere", 900);
    } else {
        for (int step = 0; step < 2; step++) {
            hodo_begin("solve");
            work("assemble", 100);
            work("smooth", strcmp(fault, "none") == 0 || rank == 2 ? 350 : 20);
            MPI_Barrier(MPI_COMM_WORLD);
            hodo_end("solve");
        }
    }
    hodo_end("main");
    return MPI_Finalize();
}
