/* Passes a message round the ranks three times, each time a longer one. */
#include <hodo.h>
#include <mpi.h>

int main(int count, char **words) {
    int rank, size;
    char data[24] = {0};
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    hodo_begin("relay");
    for (int bytes = 8; bytes <= 24; bytes += 8) {
        if (rank == 0) MPI_Send(data, bytes, MPI_BYTE, 1, 7, MPI_COMM_WORLD);
        MPI_Recv(data, sizeof data, MPI_BYTE, (rank + size - 1) % size, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank > 0) MPI_Send(data, bytes, MPI_BYTE, (rank + 1) % size, 7, MPI_COMM_WORLD);
    }
    hodo_end("relay");
    MPI_Finalize();
    return 0;
}
