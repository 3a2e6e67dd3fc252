/* Another client of CUPTI, like a framework's own profiler. It prints the kernels that it gets. */
#include "double.h"
#include "records.h"

#include <dlfcn.h>
#include <stdio.h>

static void on_callback(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *details) {}

static void lend(uint8_t **buffer, size_t *size, size_t *most_records) {
    static uint64_t memory[1024];
    *buffer = (uint8_t *)memory;
    *size = sizeof memory;
    *most_records = 0;
}

static void take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    for (CUpti_Activity *record = NULL; cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) printf("rival: %s\n", ((Kernel *)record)->name);
}

/* Many clients do no more than this. */
void rival_record(void) {
    cuptiActivityRegisterCallbacks(lend, take_back);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

void rival_start(void) {
    CUpti_SubscriberHandle subscriber;
    double_require(cuptiSubscribe(&subscriber, on_callback, NULL) == CUPTI_SUCCESS, "the rival gets CUPTI");
    rival_record();
}

void rival_look_up(void) {
    CUpti_SubscriberHandle subscriber;
    __typeof__(cuptiSubscribe) *subscribe = dlsym(dlopen("libcupti.so.12", RTLD_NOW), "cuptiSubscribe");
    double_require(subscribe(&subscriber, on_callback, NULL) == CUPTI_SUCCESS, "the rival gets CUPTI");
    rival_record();
}

void rival_stop(void) { cuptiActivityFlushAll(0); }
