/* The high-level interface. */
#include "check.h"

#include <sys/resource.h>

static void visit(const char *name, int pages) {
    OK(PAPI_hl_region_begin(name));
    fault(pages);
    OK(PAPI_hl_region_end(name));
}

static void one(void) {
    visit("one", 1);
}

static void *visit_own(void *index) {
    visit("worker", 10 + (int)(long)index);
    return NULL;
}

static void nested(void) {
    IS(PAPI_hl_region_end("outer"), PAPI_EMISC);
    OK(PAPI_hl_region_begin("outer"));
    fault(5);
    OK(PAPI_hl_read("outer"));
    visit("inner", 20);
    visit("inner", 30);
    OK(PAPI_hl_region_end("outer"));
    IS(PAPI_hl_region_end("outer"), PAPI_EINVAL);
    OK(PAPI_hl_stop());
    visit("again", 7);
    in_threads(1, visit_own);
}

static void awkward(void) {
    visit("a \"quoted\"\\\n\t\xc3\xa9\xff name", 0);
    OK(PAPI_hl_region_begin("first"));
    OK(PAPI_hl_region_begin("second"));
    OK(PAPI_hl_region_end("first"));
    OK(PAPI_hl_region_end("second"));
    for (int depth = 0; depth < 1000; depth++) OK(PAPI_hl_region_begin("unclosed"));
}

static void forking(void) {
    visit("before", 1);
    OK(PAPI_hl_region_begin("both"));
    pid_t child = fork();
    if (child == 0) visit("child", 3);
    else reap(child);
    OK(PAPI_hl_region_end("both"));
}

/* The hypervisor takes none of these faults, and anybody may count there. */
static void elsewhere(void) {
    init();
    OK(PAPI_set_domain(PAPI_DOM_SUPERVISOR));
    float real_s, cpu_s, rate;
    long long reference, cycles, count;
    visit("elsewhere", 100);
    if (PAPI_epc(code_of(FAULTS), &real_s, &cpu_s, &reference, &cycles, &count, &rate) != PAPI_OK) return;
    fault(100);
    OK(PAPI_epc(code_of(FAULTS), &real_s, &cpu_s, &reference, &cycles, &count, &rate));
    IS(count, 0);
}

static long resident_kib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void many(void) {
    long early = 0;
    OK(PAPI_hl_region_begin("all"));
    for (int index = 0; index < 100000; index++) {
        if (index == 20000) early = resident_kib();
        if (index == 50000) closefrom(3), OK(chdir("/"));
        OK(PAPI_hl_region_begin("a step with a name that is long enough to fill memory"));
        if (index % 1000 == 0) visit("inside", 2);
        OK(PAPI_hl_region_end("a step with a name that is long enough to fill memory"));
    }
    OK(PAPI_hl_region_end("all"));
    HOLDS(resident_kib() - early < 1024);
}

int main(int argc, char **argv) {
    fault(0);
    SCENARIO(one);
    SCENARIO(nested);
    SCENARIO(awkward);
    SCENARIO(forking);
    SCENARIO(elsewhere);
    SCENARIO(many);
    return 2;
}
