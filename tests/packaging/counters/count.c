/* count COMPONENT SKIPS: counts one of the component's events on this machine.
 * An inactive component adds its reason to the file SKIPS, and exits with 77. */
#include <fcntl.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SKIPPED = 77, WRITES = 100, BLOCK = 4096 };

/* Events that work() gives a known least value. For other components, any event will do. */
static const struct {
    const char *component, *event;
    long long least;
} KNOWN[] = {
    {"perf_event", "perf::TASK-CLOCK", 1000},
    {"io", "io:::wchar", WRITES * BLOCK},
    {"appio", "appio:::WRITE_BYTES", WRITES * BLOCK},
};

static void require(int holds, const char *what) {
    if (holds) return;
    printf("failed: %s\n", what);
    exit(1);
}

static void check(int status, const char *call) {
    if (status < 0) printf("%s\n", PAPI_strerror(status));
    require(status >= 0, call);
}
#define CHECK(call) check(call, #call)

static void work(void) {
    static const char block[BLOCK];
    int sink = open("/dev/null", O_WRONLY);
    require(sink >= 0, "open");
    for (int round = 0; round < WRITES; round++) require(write(sink, block, BLOCK) == BLOCK, "write");
    close(sink);
}

static int skip(const PAPI_component_info_t *info, const char *skips) {
    require(info->disabled_reason[0] != '\0', "an inactive component gives its reason");
    FILE *file = fopen(skips, "a");
    require(file != NULL, skips);
    fprintf(file, "%s was skipped: %s\n", info->name, info->disabled_reason);
    fclose(file);
    printf("skipped: %s\n", info->disabled_reason);
    return SKIPPED;
}

/* Adds an event to the set, and gives the least value that it may have. */
static long long add_event(int set, const PAPI_component_info_t *info) {
    for (size_t row = 0; row < sizeof KNOWN / sizeof *KNOWN; row++) {
        if (strcmp(KNOWN[row].component, info->name) != 0) continue;
        CHECK(PAPI_add_named_event(set, KNOWN[row].event));
        return KNOWN[row].least;
    }
    int code = PAPI_NATIVE_MASK;
    CHECK(PAPI_enum_cmp_event(&code, PAPI_ENUM_FIRST, info->CmpIdx));
    while (PAPI_add_event(set, code) != PAPI_OK) {
        require(PAPI_enum_cmp_event(&code, PAPI_ENUM_EVENTS, info->CmpIdx) == PAPI_OK, "one of its events opens");
    }
    return 0;
}

int main(int argc, char **argv) {
    require(argc == 3, "usage: count COMPONENT SKIPS");
    require(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT, "PAPI_library_init");
    const PAPI_component_info_t *info = PAPI_get_component_info(PAPI_get_component_index(argv[1]));
    require(info != NULL, "the library has the component");
    /* Listing its events starts a component that waits for its first use. */
    int first = PAPI_NATIVE_MASK;
    if (info->disabled == PAPI_EDELAY_INIT) PAPI_enum_cmp_event(&first, PAPI_ENUM_FIRST, info->CmpIdx);
    if (info->disabled) return skip(info, argv[2]);
    if (strcmp(info->name, "sysdetect") == 0) {
        /* It describes the machine, and has no events. */
        const PAPI_hw_info_t *machine = PAPI_get_hardware_info();
        require(machine && machine->totalcpus >= sysconf(_SC_NPROCESSORS_ONLN), "it sees every CPU");
        return 0;
    }

    int set = PAPI_NULL, code, events = 1;
    char name[PAPI_MAX_STR_LEN];
    long long value = -1;
    CHECK(PAPI_create_eventset(&set));
    long long least = add_event(set, info);
    CHECK(PAPI_list_events(set, &code, &events));
    CHECK(PAPI_event_code_to_name(code, name));
    CHECK(PAPI_start(set));
    work();
    CHECK(PAPI_stop(set, &value));
    printf("%s: %lld, of at least %lld\n", name, value, least);
    return value < least;
}
