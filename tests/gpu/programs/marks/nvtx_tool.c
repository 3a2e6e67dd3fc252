/* A tool on NVTX's own headers, which prints what it gets. Like Nsight, it fills the slots of every module. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <string.h>

#include "check.h"

static _Thread_local int depth;

static int push_in(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    CHECK(event->version == NVTX_VERSION && event->size == NVTX_EVENT_ATTRIB_STRUCT_SIZE);
    CHECK(event->messageType == NVTX_MESSAGE_TYPE_ASCII && event->colorType == NVTX_COLOR_ARGB);
    CHECK(event->payloadType == NVTX_PAYLOAD_UNKNOWN);
    printf("nvtx +%s%s%s\n", event->message.ascii, domain ? "@" : "", domain ? (char *)domain : "");
    if (getenv("SHOW_COLOURS")) printf("colour %x\n", event->color);
    fflush(stdout);
    return depth++;
}

static int pop_in(nvtxDomainHandle_t domain) {
    CHECK(depth > 0);
    printf("nvtx -%s%s\n", domain ? "@" : "", domain ? (char *)domain : "");
    fflush(stdout);
    return --depth;
}

static int push(const nvtxEventAttributes_t *event) { return push_in(NULL, event); }
static int pop(void) { return pop_in(NULL); }
static char *create_domain(const char *name) { return strdup(name); }
static void ignore(void) {}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const unsigned sizes[NVTX_CB_MODULE_SIZE] = {0, NVTX_CBID_CORE_SIZE, NVTX_CBID_CUDA_SIZE, NVTX_CBID_OPENCL_SIZE,
                                                 NVTX_CBID_CUDART_SIZE, NVTX_CBID_CORE2_SIZE, NVTX_CBID_SYNC_SIZE};
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    const NvtxExportTableVersionInfo *version = get_table(NVTX_ETID_VERSIONINFO);
    NvtxFunctionTable tables[NVTX_CB_MODULE_SIZE];
    CHECK(callbacks->struct_size == sizeof *callbacks && version->struct_size == sizeof *version);
    CHECK(version->version == NVTX_VERSION && !get_table(NVTX_ETID_SIZE));
    CHECK(!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_SIZE, NULL, NULL));
    version->SetInjectionNvtxVersion(NVTX_VERSION);
    for (int module = 1; module < NVTX_CB_MODULE_SIZE; module++) {
        unsigned size = 0;
        CHECK(callbacks->GetModuleFunctionTable(module, &tables[module], &size) && size == sizes[module]);
        CHECK(!tables[module][0] && !tables[module][size]);
        for (unsigned i = 1; i < size; i++) *tables[module][i] = ignore;
    }
    *tables[NVTX_CB_MODULE_CORE][NVTX_CBID_CORE_RangePushEx] = (NvtxFunctionPointer)push;
    *tables[NVTX_CB_MODULE_CORE][NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    *tables[NVTX_CB_MODULE_CORE2][NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push_in;
    *tables[NVTX_CB_MODULE_CORE2][NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop_in;
    *tables[NVTX_CB_MODULE_CORE2][NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
    return 1;
}
