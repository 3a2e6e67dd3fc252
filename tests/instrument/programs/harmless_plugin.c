// As a library, its constructor starts threads that run while they are patched. As a program, it loads that library.
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>

#include "harmless.h"

#ifdef LIBRARY
static atomic_int stops;
static atomic_long rounds;
static pthread_t threads[2];

APART static long t_step(long x) { EFFECT(); return x + 1; }
APART long t_called(long x) { return t_step(x) + 1; }

static void *spin(void *unused) {
    for (long x = 0; !stops; x++, rounds++) CHECK(t_step(x) == x + 1);
    return unused;
}

__attribute__((constructor)) static void start(void) {
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, spin, NULL);
    while (rounds < 1000) {}
}

__attribute__((destructor)) static void stop(void) {
    stops = 1;
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}
#else
static atomic_int is_busy;

// Stands for hodo's sampler while that has much to do.
static void *sample(void *unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_NAME, "hodo-busy");
    for (is_busy = 1; is_busy;) {}
    return unused;
}

int main(void) {
    pthread_t sampler;
    pthread_create(&sampler, NULL, sample, NULL);
    while (!is_busy) {}
    for (int i = 0; i < 10; i++) {
        void *library = dlopen("./plugin.so", RTLD_NOW);
        long (*called)(long) = (long (*)(long))dlsym(library, "t_called");
        CHECK(called(i) == i + 2);
        dlclose(library);
        free(aligned_alloc(64, 64 + effect));
    }
    is_busy = 0;
    return pthread_join(sampler, NULL);
}
#endif
