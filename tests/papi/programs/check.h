/* What the test programs share. */
#define _GNU_SOURCE
#include <errno.h>
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAULTS "perf::PAGE-FAULTS"
#define CLOCK "perf::TASK-CLOCK"

#define IS(value, wanted) is((long long)(value), (long long)(wanted), #value, __LINE__)
#define OK(call) IS(call, PAPI_OK)
#define HOLDS(condition) IS(!!(condition), 1)

static inline void is(long long value, long long wanted, const char *text, int line) {
    if (value == wanted) return;
    fprintf(stderr, "line %d: %s is %lld, not %lld\n", line, text, value, wanted);
    PAPI_perror("the latest error");
    _exit(1);
}

/* Takes exactly so many page faults, once its own code is in memory. */
__attribute__((noinline, unused)) static void fault(int pages) {
    size_t size = (size_t)sysconf(_SC_PAGESIZE), length = size * (size_t)(pages + 1);
    char *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, length, MADV_NOHUGEPAGE);
    for (int page = 0; page < pages; page++) ((volatile char *)memory)[size * (size_t)page] = 1;
    munmap(memory, length);
}

static inline void init(void) {
    IS(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    fault(0);
}

static inline int code_of(const char *name) {
    int code = 0;
    OK(PAPI_event_name_to_code(name, &code));
    return code;
}

static inline int set_of(const char *name) {
    int set = PAPI_NULL;
    OK(PAPI_create_eventset(&set));
    OK(name ? PAPI_add_named_event(set, name) : PAPI_assign_eventset_component(set, 0));
    return set;
}

static inline void reap(pid_t child) {
    int status = -1;
    IS(waitpid(child, &status, 0), child);
    IS(status, 0);
}

static inline void in_threads(int count, void *(*work)(void *)) {
    pthread_t threads[count];
    for (long index = 0; index < count; index++) OK(pthread_create(&threads[index], NULL, work, (void *)index));
    for (int index = 0; index < count; index++) OK(pthread_join(threads[index], NULL));
}

/* In main: runs the function if the first argument names it. */
#define SCENARIO(name) if (argc > 1 && !strcmp(argv[1], #name)) return name(), 0
