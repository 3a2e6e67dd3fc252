/* A double of the driver, of CUPTI's profiler, and of the three functions of PerfWorks that read what a GPU wrote. The
 * rest of PerfWorks is the real library. It aborts at a wrong struct size or order of calls.
 *
 * There are two GH100s. launch(n) does n units of work in the current context. A counter's sum is 32 times the work, and
 * any other metric 50.4 if there was work. DOUBLE_REFUSAL is what a session's begin returns, DOUBLE_VERSION is CUPTI's
 * version, and launch(-1) makes the next flush drop its range. */
#include <cuda.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <cupti_version.h>
#include <math.h>
#include <nvperf_host.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum stage { IDLE, BEGUN, CONFIGURED, IN_PASS, ENABLED, IN_RANGE, ENDED };
struct data {
    long work, is_cleared;
};
static struct CUctx_st {
    int device, is_primary, drops;
    enum stage stage;
    long work;
    struct data *data;
} contexts[] = {{.device = 0, .is_primary = 1}, {.device = 1, .is_primary = 1}, {.device = 0}, {.device = 1}};
static _Thread_local CUcontext current;
static int has_driver, has_profiler;

static void require(int holds, const char *function, const char *what) {
    if (!holds) fprintf(stderr, "%s: %s\n", function, what), abort();
}
#define REQUIRE(condition) require(condition, __func__, #condition)
#define SIZED(type) REQUIRE(p->structSize == type##_Params_STRUCT_SIZE && !p->pPriv)

static int number(const char *variable, int otherwise) {
    const char *text = getenv(variable);
    return text ? atoi(text) : otherwise;
}

/* The real driver stops working in an exit handler too. */
static void shut_down(void) {
    for (int index = 0; index < 4; index++) REQUIRE(contexts[index].stage == IDLE);
    has_driver = 0;
}

CUresult cuInit(unsigned flags) {
    FILE *log = fopen("starts", "a");
    if (log) fputs("cuda\n", log), fclose(log);
    if (!has_driver++) atexit(shut_down);
    return flags ? CUDA_ERROR_INVALID_VALUE : (CUresult)number("DOUBLE_START", 0);
}

#define GIVE(place, value) return has_driver ? (*(place) = (value), CUDA_SUCCESS) : CUDA_ERROR_DEINITIALIZED
CUresult cuDeviceGetCount(int *count) { GIVE(count, 2); }
CUresult cuDeviceGet(CUdevice *device, int index) { GIVE(device, index); }
CUresult cuCtxGetCurrent(CUcontext *context) { GIVE(context, current); }
CUresult cuCtxSetCurrent(CUcontext context) { GIVE(&current, context); }
CUresult cuCtxGetDevice(CUdevice *device) { GIVE(device, current->device); }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { GIVE(context, &contexts[device]); }
CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
    snprintf(name, (size_t)length, "H100 number %d", device);
    return CUDA_SUCCESS;
}
#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) { GIVE(uuid, ((CUuuid){{[11] = 1, [15] = (char)device}})); }
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    GIVE(value, attribute == CU_DEVICE_ATTRIBUTE_WARP_SIZE                       ? 32
                : attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT          ? 114 + device
                : attribute == CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR ? 24
                                                                                 : 0);
}

void use(int device, int is_primary) { current = &contexts[device + 2 * !is_primary]; }
int device_in_use(void) { return current ? current->device : -1; }
void launch(long work) {
    if (work < 0) current->drops = 1;
    else if (current->stage == IN_RANGE) current->work += work;
}

CUptiResult cuptiGetVersion(uint32_t *version) { return *version = (uint32_t)number("DOUBLE_VERSION", CUPTI_API_VERSION), CUPTI_SUCCESS; }

#define CALL(function, type, body)               \
    CUptiResult function(type##_Params *p) {     \
        SIZED(type);                             \
        REQUIRE(has_driver);                     \
        body;                                    \
        return CUPTI_SUCCESS;                    \
    }
#define STEP(name, from, to, body)                                                      \
    CALL(cuptiProfiler##name, CUpti_Profiler_##name, {                                  \
        REQUIRE(has_profiler && !p->ctx && current && current->stage == (from));        \
        body;                                                                           \
        current->stage = (to);                                                          \
    })
#define OPTIONS_HOLD                                                                                    \
    REQUIRE(p->sizeofCounterDataImageOptions == CUpti_Profiler_CounterDataImageOptions_STRUCT_SIZE &&   \
            p->pOptions->structSize == p->sizeofCounterDataImageOptions && p->pOptions->counterDataPrefixSize > 64 && \
            p->pOptions->maxNumRanges == 1 && p->pOptions->maxRangeNameLength > 4)

CALL(cuptiProfilerInitialize, CUpti_Profiler_Initialize, has_profiler = 1)
CALL(cuptiDeviceGetChipName, CUpti_Device_GetChipName, REQUIRE(has_profiler && p->deviceIndex < 2); p->pChipName = "GH100")
CALL(cuptiProfilerCounterDataImageCalculateSize, CUpti_Profiler_CounterDataImage_CalculateSize, OPTIONS_HOLD;
     p->counterDataImageSize = sizeof(struct data))
CALL(cuptiProfilerCounterDataImageInitialize, CUpti_Profiler_CounterDataImage_Initialize, OPTIONS_HOLD;
     REQUIRE(p->counterDataImageSize == sizeof(struct data)); ((struct data *)p->pCounterDataImage)->is_cleared = 1)
CALL(cuptiProfilerCounterDataImageCalculateScratchBufferSize, CUpti_Profiler_CounterDataImage_CalculateScratchBufferSize,
     REQUIRE(((struct data *)p->pCounterDataImage)->is_cleared); p->counterDataScratchBufferSize = 100)
CALL(cuptiProfilerCounterDataImageInitializeScratchBuffer, CUpti_Profiler_CounterDataImage_InitializeScratchBuffer,
     REQUIRE(p->counterDataScratchBufferSize == 100 && p->pCounterDataScratchBuffer))

CUptiResult cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params *p) {
    if (p->structSize != CUpti_Profiler_GetCounterAvailability_Params_STRUCT_SIZE) return CUPTI_ERROR_INVALID_PARAMETER;
    REQUIRE(current && (!p->pCounterAvailabilityImage || p->counterAvailabilityImageSize == 8));
    if (p->pCounterAvailabilityImage) p->pCounterAvailabilityImage[0] = 'A';
    p->counterAvailabilityImageSize = 8;
    return CUPTI_SUCCESS;
}

STEP(BeginSession, IDLE, BEGUN, {
    if (number("DOUBLE_REFUSAL", 0)) return (CUptiResult)number("DOUBLE_REFUSAL", 0);
    REQUIRE(contexts[current->device + 2 * current->is_primary].stage == IDLE && p->counterDataScratchBufferSize == 100);
    REQUIRE(p->range == CUPTI_UserRange && p->replayMode == CUPTI_UserReplay && p->maxRangesPerPass == 1);
    current->data = (struct data *)p->pCounterDataImage;
})
STEP(SetConfig, BEGUN, CONFIGURED, REQUIRE(p->configSize > 100 && p->minNestingLevel == 1 && p->targetNestingLevel == 1))
STEP(BeginPass, CONFIGURED, IN_PASS, REQUIRE(current->data->is_cleared); current->work = 0)
STEP(EnableProfiling, IN_PASS, ENABLED, )
STEP(PushRange, ENABLED, IN_RANGE, REQUIRE(strlen(p->pRangeName) == p->rangeNameLength))
STEP(PopRange, IN_RANGE, ENABLED, )
STEP(DisableProfiling, ENABLED, IN_PASS, )
STEP(EndPass, IN_PASS, ENDED, p->allPassesSubmitted = 1)
STEP(FlushCounterData, ENDED, CONFIGURED, {
    *current->data = (struct data){.work = current->work};
    p->numRangesDropped = (size_t)current->drops;
    current->drops = 0;
})
STEP(UnsetConfig, CONFIGURED, BEGUN, )
STEP(EndSession, BEGUN, IDLE, )

NVPA_Status NVPW_RawMetricsConfig_SetCounterAvailability(NVPW_RawMetricsConfig_SetCounterAvailability_Params *p) {
    SIZED(NVPW_RawMetricsConfig_SetCounterAvailability);
    REQUIRE(p->pRawMetricsConfig && p->pCounterAvailabilityImage[0] == 'A');
    return NVPA_STATUS_SUCCESS;
}

NVPA_Status NVPW_MetricsEvaluator_SetDeviceAttributes(NVPW_MetricsEvaluator_SetDeviceAttributes_Params *p) {
    SIZED(NVPW_MetricsEvaluator_SetDeviceAttributes);
    REQUIRE(p->pMetricsEvaluator && p->counterDataImageSize == sizeof(struct data));
    return NVPA_STATUS_SUCCESS;
}

NVPA_Status NVPW_MetricsEvaluator_EvaluateToGpuValues(NVPW_MetricsEvaluator_EvaluateToGpuValues_Params *p) {
    SIZED(NVPW_MetricsEvaluator_EvaluateToGpuValues);
    const struct data *data = (const struct data *)p->pCounterDataImage;
    REQUIRE(p->metricEvalRequestStructSize == NVPW_MetricEvalRequest_STRUCT_SIZE && !data->is_cleared);
    REQUIRE(p->metricEvalRequestStrideSize == sizeof(NVPW_MetricEvalRequest) && p->rangeIndex == 0 && p->isolated);
    for (size_t index = 0; index < p->numMetricEvalRequests; index++) {
        NVPW_MetricEvalRequest request = p->pMetricEvalRequests[index];
        int is_sum = request.metricType == NVPW_METRIC_TYPE_COUNTER && request.rollupOp == NVPW_ROLLUP_OP_SUM &&
                     request.submetric == NVPW_SUBMETRIC_NONE;
        p->pMetricValues[index] = is_sum ? 32.0 * (double)data->work : data->work ? 50.4 : NAN;
    }
    return NVPA_STATUS_SUCCESS;
}
