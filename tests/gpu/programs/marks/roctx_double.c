/* Stands in for a ROCTx library, on its real header, and prints what it gets. */
#include <roctracer/roctx.h>
#include <string.h>

#include "check.h"

enum { FIRST_ID = 1000, MOST = 100 };

static _Thread_local int depth;
static char started[MOST][32];
static int count;

static void say(const char *sign, const char *text) {
    printf("roctx %s%s\n", sign, text);
    fflush(stdout);
}

int roctxRangePushA(const char *message) {
    say("+", message);
    return depth++;
}

int roctxRangePop(void) {
    say("-", "");
    return depth ? --depth : -1;
}

roctx_range_id_t roctxRangeStartA(const char *message) {
    CHECK(count < MOST);
    say("<", message);
    snprintf(started[count], sizeof started[count], "%s", message);
    return FIRST_ID + count++;
}

void roctxRangeStop(roctx_range_id_t id) {
    CHECK(id - FIRST_ID < (unsigned)count);
    say(">", started[id - FIRST_ID]);
}

void roctxMarkA(const char *message) { say("!", message); }
