/* Has wrappers of its own for MPI_Send and MPI_Finalize, and is linked with a tool that wraps MPI_Barrier.
 * With -DTOOL it is that tool. */
#include "check.h"

#ifdef TOOL
int barriers;

int MPI_Barrier(MPI_Comm communicator) {
    int one = 1;
    PMPI_Allreduce(&one, &barriers, 1, MPI_INT, MPI_SUM, communicator);
    return PMPI_Barrier(communicator);
}
#else
extern int barriers;
static int sends;

int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm communicator) {
    sends++;
    return PMPI_Send(data, count, type, to, tag, communicator);
}

int MPI_Finalize(void) {
    CHECK(sends == 1 && barriers == size);
    return PMPI_Finalize();
}

int main(void) {
    MPI_Request request;
    int value;
    MPI_Init(NULL, NULL);
    find_neighbours();
    MPI_Irecv(&value, 1, MPI_INT, left, 0, WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, right, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    return MPI_Finalize();
}
#endif
