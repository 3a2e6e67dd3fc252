/* librocprofiler-register: loads the SDK if there is any sign of a tool, and aborts if that fails. */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "double.h"

struct sdk *double_register(void) {
    if (!getenv("ROCP_TOOL_LIBRARIES") && !getenv("ROCPROFILER_REGISTER_FORCE_LOAD") &&
        !dlsym(RTLD_DEFAULT, "rocprofiler_configure"))
        return NULL;
    struct sdk *(*start)(void) = dlsym(RTLD_DEFAULT, "double_start_sdk");
    void *library = start ? NULL : dlopen("librocprofiler-sdk.so", RTLD_GLOBAL | RTLD_LAZY);
    if (library) start = dlsym(library, "double_start_sdk");
    REQUIRE(start);
    return start();
}
