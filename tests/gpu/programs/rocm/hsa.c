/* libhsa-runtime64: it meets the SDK when it starts, or never. */
#include <hsa/hsa.h>
#include <pthread.h>

#include "double.h"

_Static_assert(HSA_SYSTEM_INFO_VERSION_MAJOR == 0 && HSA_STATUS_SUCCESS == 0, "hodo's numbers");

static _Atomic int is_running;
static struct sdk *sdk;

static void start(void) {
    sdk = double_register();
    is_running = 1;
}

hsa_status_t hsa_init(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value) {
    REQUIRE(attribute == HSA_SYSTEM_INFO_VERSION_MAJOR);
    if (!is_running) return HSA_STATUS_ERROR_NOT_INITIALIZED;
    *(uint16_t *)value = 1;
    return HSA_STATUS_SUCCESS;
}

struct sdk *double_sdk(void) { return sdk; }
