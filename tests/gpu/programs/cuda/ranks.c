/* Rank N runs one kernel of N + 1 ms. */
#include <cuda_runtime_api.h>
#include <hodo.h>
#include <mpi.h>
#include <stdint.h>

int main(void) {
    int rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    uint64_t ns = 1000000 * (uint64_t)(rank + 1);
    dim3 one = {1, 1, 1};
    cudaSetDevice(0);
    hodo_begin("step");
    cudaLaunchKernel("scale", one, one, (void *[]){&ns}, 0, NULL);
    cudaDeviceSynchronize();
    hodo_end("step");
    MPI_Finalize();
    return 0;
}
