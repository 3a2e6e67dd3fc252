/* A ROCTx library, an NVTX tool and an ITT collector that do nothing. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

static struct {
    int is_on;
    void *rest[5];
} domain = {.is_on = 1};

int roctxRangePushA(void) { return 0; }
int roctxRangePop(void) { return 0; }
uint64_t roctxRangeStartA(void) { return 0; }
void roctxRangeStop(void) {}

void *__itt_domain_create(void) { return &domain; }
void *__itt_string_handle_create(void) { return &domain; }
void __itt_task_begin(void) {}
void __itt_task_end(void) {}

static void ignore(void) {}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, NULL)) return 0;
    *table[NVTX_CBID_CORE_RangePushEx] = *table[NVTX_CBID_CORE_RangePop] = ignore;
    return 1;
}
