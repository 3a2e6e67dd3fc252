/* Has hodo's regions, and the vendors' ranges across them. */
#include <hodo.h>
#include <nvtx3/nvToolsExt.h>
#include <roctracer/roctx.h>
#include <string.h>

#include "check.h"

static void push_in(nvtxDomainHandle_t domain, const char *name) {
    nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    event.colorType = NVTX_COLOR_ARGB;
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = name;
    nvtxDomainRangePushEx(domain, &event);
}

/* Each of three ends inside the next. Each lasts 20 ms, and all together 40. */
static void staggered(void) {
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxRangePushA("first");
    nap(10);
    hodo_scope own = hodo_begin_scope("own");
    nap(10);
    nvtxRangePop();
    push_in(domain, "last");
    nap(10);
    hodo_end_scope(own);
    nap(10);
    nvtxDomainRangePop(domain);
}

int main(int count, char **words) {
    hodo_begin("main");
    if (count == 2 && !strcmp(words[1], "staggered")) {
        staggered();
    } else {
        roctxRangePush("amd");
        push_in(NULL, "nvidia");
        hodo_begin("own");
        roctxRangePop();
        hodo_end("own");
        nvtxRangePop();
    }
    hodo_end("main");
}
