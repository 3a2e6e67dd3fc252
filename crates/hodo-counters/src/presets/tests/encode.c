// Prints how libpfm4 encodes each argument: "pmu::EVENT 0x...", or "pmu::EVENT no-pmu" or "... no-event".
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <string.h>

static int knows_pmu(const char *event) {
    for (int pmu = 0; pmu < 4096; pmu++) {
        pfm_pmu_info_t info = {.size = sizeof info};
        size_t length = strcspn(event, ":");
        if (pfm_get_pmu_info(pmu, &info) == PFM_SUCCESS && strlen(info.name) == length &&
            !strncmp(info.name, event, length))
            return 1;
    }
    return 0;
}

int main(int count, char **events) {
    if (pfm_initialize() != PFM_SUCCESS)
        return 1;
    for (int at = 1; at < count; at++) {
        uint64_t codes[4];
        pfm_pmu_encode_arg_t encoding = {.codes = codes, .count = 4, .size = sizeof encoding};
        if (pfm_get_os_event_encoding(events[at], PFM_PLM3, PFM_OS_NONE, &encoding) == PFM_SUCCESS)
            printf("%s %#llx\n", events[at], (unsigned long long)codes[0]);
        else
            printf("%s %s\n", events[at], knows_pmu(events[at]) ? "no-event" : "no-pmu");
    }
    return 0;
}
