/* Sleeps through a few regions, so that its times hardly depend on the machine's load.
 *
 * SWEEP_MS is the time in main/solve/sweep, and EXTRA names a further region. */
#include <hodo.h>
#include <stdlib.h>
#include <time.h>

static void rest(const char *region, long ms) {
    struct timespec time = {ms / 1000, ms % 1000 * 1000000};
    hodo_begin(region);
    nanosleep(&time, NULL);
    hodo_end(region);
}

int main(void) {
    const char *sweep = getenv("SWEEP_MS"), *extra = getenv("EXTRA");
    hodo_begin("main");
    rest("setup", 20);
    hodo_begin("solve");
    rest("sweep", sweep ? strtol(sweep, NULL, 10) : 1);
    for (int round = 0; extra && round < 3; round++) {
        hodo_begin("tiny");
        hodo_end("tiny");
    }
    hodo_begin("tiny");
    hodo_end("tiny");
    if (extra) {
        rest(extra, 0);
    }
    hodo_end("solve");
    hodo_end("main");
    return 0;
}
