/* Threads with the least stack that is allowed: one from the C library, and one in the program's memory. */
#define _GNU_SOURCE
#include <hodo.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Takes half of the least stack for itself. */
static void *touch_file(void *result) {
    volatile char own[8192];
    own[0] = 0;
    FILE *file = fopen("/dev/null", "w");
    return file && !fclose(file) && !own[0] ? result : NULL;
}

static void *find_stack(void *unused) {
    (void)unused;
    return __builtin_frame_address(0);
}

static char *run(pthread_attr_t *attributes, void *(*routine)(void *)) {
    pthread_t thread;
    void *result = NULL;
    return pthread_create(&thread, attributes, routine, "done") || pthread_join(thread, &result) ? NULL : result;
}

int main(void) {
    size_t least = PTHREAD_STACK_MIN, page = sysconf(_SC_PAGESIZE), kept = 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, least);
    hodo_begin("main");
    if (!run(&attributes, touch_file)) return 1;
    if (pthread_attr_getstacksize(&attributes, &kept) || kept != least) return 2;

    char *guard = mmap(NULL, page + least, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (guard == MAP_FAILED || mprotect(guard, page, PROT_NONE)) return 3;
    pthread_attr_setstack(&attributes, guard + page, least);
    char *frame = run(&attributes, find_stack);
    hodo_end("main");
    return frame > guard && frame < guard + page + least ? 0 : 4;
}
