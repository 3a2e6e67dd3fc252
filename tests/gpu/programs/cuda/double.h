/* What the doubles of NVIDIA's driver, runtime and CUPTI share, and what a test program may ask of them.
 *
 * Their GPU computes nothing. A kernel's handle is its name, and it lasts as many nanoseconds as its first argument
 * says; a copy or a fill lasts one per byte. Each stream does its work in order and in real time.
 *
 * A client that breaks one of NVIDIA's documented rules ends the process with status 70.
 */
#include <cuda.h>
#include <cupti.h>
#include <stdbool.h>

#define DOUBLE_DEVICES 2

#define DRIVER_CALLS(X)                                                                                                \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceTotalMem_v2) X(cuDevicePrimaryCtxRetain)           \
    X(cuDevicePrimaryCtxReset_v2) X(cuCtxSetCurrent) X(cuCtxGetCurrent) X(cuCtxSynchronize) X(cuModuleLoadData)        \
    X(cuModuleGetFunction) X(cuStreamCreate) X(cuMemAlloc_v2) X(cuMemAllocHost_v2) X(cuMemcpyHtoD_v2)                  \
    X(cuMemcpyDtoH_v2) X(cuMemcpyPeer) X(cuMemsetD8_v2) X(cuLaunchKernel) X(cuStreamBeginCapture_v2)                   \
    X(cuStreamEndCapture) X(cuGraphInstantiateWithFlags) X(cuGraphLaunch)

#define RUNTIME_CALLS(X)                                                                                               \
    X(cudaSetDevice_v3020) X(cudaGetLastError_v3020) X(cudaStreamCreate_v3020) X(cudaMemcpy_v3020)                     \
    X(cudaMemcpyPeer_v4000) X(cudaMemset_v3020) X(cudaLaunchKernel_v7000) X(cudaGraphLaunch_v10000)                    \
    X(cudaDeviceSynchronize_v3020) X(cudaDeviceReset_v3020)

/* A graph is an array of these that ends in a null name. */
struct double_node {
    const char *name;
    uint64_t ns;
};

struct double_work {
    CUpti_ActivityKind kind;
    CUpti_ActivityMemcpyKind direction;
    const char *name;
    uint64_t bytes, start, end;
    uint32_t device, stream, correlation;
    /* CUPTI could not time it; CUPTI had no room for it. */
    bool untimed, dropped;
};

struct double_call {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    const char *name;
    uint32_t correlation, outer;
    uint64_t data;
};

/* The thread CPU time that a flush spent in the client, and in a plain walk over the same buffers. */
struct double_costs {
    uint64_t records, client_ns, walk_ns;
};

/* How CUPTI listens to the driver. */
struct double_tool {
    void (*call)(struct double_call *call, CUpti_ApiCallbackSite site);
    void (*work)(const struct double_work *work);
    /* For test programs: how many records it holds. */
    size_t (*pending)(void);
    /* For test programs: it gives up, and detaches itself. */
    void (*fail)(void);
    /* For the benchmark: it flushes. */
    struct double_costs (*time_delivery)(void);
};

/* Reports a call from here to the end of the block. */
#define DOUBLE_CALL(domain, id, name)                                                                                  \
    struct double_call call __attribute__((cleanup(double_leave))) = {domain, id, name, 0, 0, 0};                      \
    double_enter(&call)

/* For the doubles; all in the driver. */
extern const struct double_tool *_Atomic double_tool;
extern __thread bool double_in_callback;
void double_enter(struct double_call *call);
void double_leave(struct double_call *call);
void double_require(bool holds, const char *rule);
void double_require_driver(void);
uint64_t double_now(void);
uint64_t double_cpu_ns(void);

/* For test programs: what happens to the calling thread's next operation. */
void double_leave_untimed(void);
void double_drop(void);
