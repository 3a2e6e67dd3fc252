#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

void probe_install(int table);
int probe_own_call(int argument);
int probe_misses(void);

#define EXPECT(value, expected)                                                                         \
    do {                                                                                                \
        long got = (value);                                                                             \
        if (got != (expected)) {                                                                        \
            fprintf(stderr, "line %d: %s is %ld, not %ld\n", __LINE__, #value, got, (long)(expected));  \
            exit(1);                                                                                    \
        }                                                                                               \
    } while (0)

static inline int call(void *library, const char *name)
{
    int (*function)(int) = library ? (int (*)(int))dlsym(library, name) : NULL;
    if (!function) {
        fprintf(stderr, "%s: %s\n", name, dlerror());
        exit(1);
    }
    return function(0);
}
