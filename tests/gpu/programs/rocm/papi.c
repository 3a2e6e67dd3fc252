/* Counts the events of its arguments around kernels, twice, and prints the counts or why there are none.
 * Without arguments it counts only the CPU. With EARLY, it looks up that event before HIP starts. */
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

#include "workload.h"

static void work(unsigned groups) {
    launch(kernel("work"), groups, 1000, NULL);
    hipStreamSynchronize(NULL);
}

int main(int count, char **words) {
    int set = PAPI_NULL, added = 0;
    long long values[16];
    if (count > 16 || PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set)) return 1;
    const char *early = getenv("EARLY");
    if (early && PAPI_event_name_to_code(early, &(int){0})) return 4;
    if (count == 1 && PAPI_add_named_event(set, "perf::TASK-CLOCK") == PAPI_ENOINIT) return 5;
    work(1000);
    for (int index = 1; index < count; index++) {
        int status = PAPI_add_named_event(set, words[index]);
        if (status == PAPI_OK) added++;
        else printf("%s: %d\n", words[index], status);
    }
    for (unsigned groups = 20; added && groups <= 40; groups += 20) {
        if (PAPI_start(set)) return 2;
        work(groups);
        if (PAPI_stop(set, values)) return 3;
        for (int index = 0; index < added; index++) printf("%lld%c", values[index], index + 1 < added ? ' ' : '\n');
        work(1000);
    }
    return 0;
}
