/* Work of known length for HIP's double. */
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <stdint.h>

static inline hipFunction_t kernel(const char *name) {
    hipFunction_t function = NULL;
    hipModuleGetFunction(&function, NULL, name);
    return function;
}

static inline void launch(hipFunction_t function, unsigned groups, uint64_t ns, hipStream_t stream) {
    void *arguments[] = {&ns};
    hipModuleLaunchKernel(function, groups, 1, 1, 64, 1, 1, 0, stream, arguments, NULL);
}
