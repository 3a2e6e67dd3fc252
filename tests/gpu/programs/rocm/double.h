/* What the doubles of ROCm's libraries say to each other. Each aborts when its client breaks one of ROCm's rules. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "ROCm requires %s\n", #condition), abort()))

enum { DEVICES = 2 };
enum work_kind { KERNEL, COPY, FILL };

struct work {
    enum work_kind kind;
    int device, queue;
    /* For a kernel, or for a copy or fill that a kernel does. */
    uint64_t kernel;
    const char *name;
    unsigned groups;
    /* A hipMemcpyKind. */
    int direction;
    uint64_t bytes, start, end;
    /* Whether the SDK wants it, and what it keeps with it. */
    int is_traced;
    uint64_t correlation, word;
};

struct sdk {
    void (*call)(int operation, const char *name, int is_entry, void *payload);
    void (*load)(uint64_t kernel, const char *name);
    void (*queue)(struct work *);
    void (*done)(const struct work *);
    /* The runtime's function that waits for all work. */
    void (*settle)(void);
};

/* In librocprofiler-register: the SDK, if a tool wants it. */
struct sdk *double_register(void);
/* In libhsa-runtime64: what that gave when HSA started. */
struct sdk *double_sdk(void);

static inline int setting(const char *variable, int otherwise) {
    const char *value = getenv(variable);
    return value ? atoi(value) : otherwise;
}

/* As on a machine that has been suspended for an hour. */
static inline uint64_t device_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec + 3600) * UINT64_C(1000000000) + now.tv_nsec;
}

#ifdef __cplusplus
}

/* Runs a tool's callback for a buffer. With DOUBLE_TIME, it prints the records and the CPU's nanoseconds for them. */
template <typename Callback> void timed(size_t records, Callback callback) {
    timespec before, after;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &before);
    callback();
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &after);
    long ns = (after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec;
    if (getenv("DOUBLE_TIME")) dprintf(1, "%zu %ld\n", records, ns);
}
#endif
