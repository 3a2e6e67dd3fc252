/* Starts a Caliper channel `before` or `after` the driver, and has it report one kernel of 12.345 ms. */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <cuda_runtime_api.h>
#include <stdint.h>
#include <string.h>

int main(int count, char **words) {
    cali_ConfigManager manager;
    dim3 one = {1, 1, 1};
    if (count != 2) return 2;
    if (!strcmp(words[1], "after")) cudaSetDevice(0);
    cali_ConfigManager_new(&manager);
    cali_ConfigManager_add(&manager, "cuda-activity-report,output=stdout");
    cali_ConfigManager_start(&manager);
    cudaSetDevice(0);
    CALI_MARK_BEGIN("solve");
    cudaLaunchKernel("kernel", one, one, (void *[]){&(uint64_t){12345000}}, 0, NULL);
    cudaDeviceSynchronize();
    CALI_MARK_END("solve");
    cali_ConfigManager_flush(&manager);
    cali_ConfigManager_delete(&manager);
    return 0;
}
