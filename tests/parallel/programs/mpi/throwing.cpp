// An error handler throws through the hook, and later calls still count.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

static void raise_it(MPI_Comm *, int *code, ...) { throw *code; }

int main() {
    MPI_Errhandler handler;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_create_errhandler(raise_it, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    try {
        MPI_Send(&handler, 1, MPI_BYTE, 77, 0, MPI_COMM_WORLD);
        return 1;
    } catch (int) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
