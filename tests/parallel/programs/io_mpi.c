/* Writes 4000 bytes through MPI, and 10 beside it. */
#include <hodo.h>
#include <mpi.h>
#include <stdio.h>

int main(int count, char **words) {
    static char data[4000];
    MPI_File file;
    MPI_Init(&count, &words);
    hodo_begin("save");
    MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, 0, data, sizeof data, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    FILE *own = fopen("own", "w");
    if (!own) return 1;
    fwrite(data, 1, 10, own);
    fclose(own);
    hodo_end("save");
    return MPI_Finalize();
}
