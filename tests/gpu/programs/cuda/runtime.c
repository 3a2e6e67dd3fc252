/* Stands in for libcudart. Like the real one, it starts the driver inside the program's first call. */
#include "double.h"

#include <cuda_runtime_api.h>

#define CALL(name, version)                                                                                            \
    DOUBLE_CALL(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name##_##version, #name);                      \
    CUcontext context;                                                                                                 \
    if (cuInit(0) || cuCtxGetCurrent(&context)) return cudaErrorInitializationError

cudaError_t cudaSetDevice(int device) {
    CALL(cudaSetDevice, v3020);
    cuDevicePrimaryCtxRetain(&context, device);
    return (cudaError_t)cuCtxSetCurrent(context);
}

cudaError_t cudaGetLastError(void) {
    CALL(cudaGetLastError, v3020);
    return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    CALL(cudaStreamCreate, v3020);
    return (cudaError_t)cuStreamCreate(stream, 0);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    CALL(cudaMemcpy, v3020);
    if (kind == cudaMemcpyHostToDevice) return (cudaError_t)cuMemcpyHtoD((CUdeviceptr)to, from, bytes);
    return (cudaError_t)cuMemcpyDtoH(to, (CUdeviceptr)from, bytes);
}

cudaError_t cudaMemcpyPeer(void *to, int target, const void *from, int source, size_t bytes) {
    CALL(cudaMemcpyPeer, v4000);
    return (cudaError_t)cuMemcpyPeer((CUdeviceptr)to, NULL, (CUdeviceptr)from, context, bytes);
}

cudaError_t cudaMemset(void *to, int value, size_t bytes) {
    CALL(cudaMemset, v3020);
    return (cudaError_t)cuMemsetD8((CUdeviceptr)to, value, bytes);
}

cudaError_t cudaLaunchKernel(const void *name, dim3 grid, dim3 block, void **arguments, size_t shared,
                             cudaStream_t stream) {
    CALL(cudaLaunchKernel, v7000);
    return (cudaError_t)cuLaunchKernel((CUfunction)name, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
    CALL(cudaGraphLaunch, v10000);
    return (cudaError_t)cuGraphLaunch(graph, stream);
}

cudaError_t cudaDeviceSynchronize(void) {
    CALL(cudaDeviceSynchronize, v3020);
    return (cudaError_t)cuCtxSynchronize();
}

cudaError_t cudaDeviceReset(void) {
    CALL(cudaDeviceReset, v3020);
    return (cudaError_t)cuDevicePrimaryCtxReset(0);
}
