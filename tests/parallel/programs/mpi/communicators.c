/* Three ranks send through communicators that number them otherwise. The sizes tell the messages apart. */
#include "check.h"

static char out[1000], in[1000];

/* From the communicator's first rank to its second, which has freed it by the time that the message is seen. */
static void pass_and_free(MPI_Comm communicator, int bytes) {
    MPI_Request request = MPI_REQUEST_NULL;
    int place;
    MPI_Comm_rank(communicator, &place);
    if (place == 0) MPI_Isend(out, bytes, MPI_BYTE, 1, 7, communicator, &request);
    if (place == 1) MPI_Irecv(in, 1000, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, communicator, &request);
    MPI_Comm_free(&communicator);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(void) {
    MPI_Comm other, side;
    MPI_Init(NULL, NULL);
    find_neighbours();
    MPI_Sendrecv(out, 1, MPI_BYTE, right, 7, in, 1, MPI_BYTE, left, 7, WORLD, MPI_STATUS_IGNORE);

    /* The second gets the handle of the first. */
    MPI_Comm_split(WORLD, 0, -rank, &other);
    pass_and_free(other, 10);
    MPI_Comm_split(WORLD, 0, rank == 1 ? 9 : rank, &other);
    pass_and_free(other, 20);

    /* Rank 0 faces ranks 1 and 2. */
    MPI_Comm_split(WORLD, rank > 0, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 0, 0, &other);
    if (rank == 0) MPI_Send(out, 300, MPI_BYTE, 1, 7, other);
    if (rank == 2) MPI_Recv(in, 1000, MPI_BYTE, 0, 7, other, MPI_STATUS_IGNORE);
    MPI_Bcast(out, 50, MPI_BYTE, rank == 0 ? 1 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL, other);
    return MPI_Finalize();
}
