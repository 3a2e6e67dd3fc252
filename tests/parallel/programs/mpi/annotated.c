/* Two ranks that use Caliper's annotations. Rank 0 sends 40 and 80 bytes, and rank 1 twice as many. */
#include <caliper/cali.h>

#include "check.h"

int main(void) {
    int out[40] = {0}, in[40];
    MPI_Init(NULL, NULL);
    CALI_MARK_BEGIN("main");
    find_neighbours();
    for (int step = 1; step <= 2; step++) {
        MPI_Request request;
        CALI_MARK_COMM_REGION_BEGIN("halo");
        MPI_Irecv(in, 40, MPI_INT, left, step, WORLD, &request);
        MPI_Send(out, 10 * step * (rank + 1), MPI_INT, right, step, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CALI_MARK_COMM_REGION_END("halo");
    }
    MPI_Allreduce(out, in, 3, MPI_INT, MPI_SUM, WORLD);
    MPI_Get_version(&in[0], &in[1]);
    CALI_MARK_END("main");
    return MPI_Finalize();
}
