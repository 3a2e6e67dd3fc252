/* Starts threads in the way that its argument names. */
#define _GNU_SOURCE
#include <caliper/cali.h>
#include <hodo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

static void *run(void *(*routine)(void *), void *argument) {
    pthread_t thread;
    void *result;
    if (pthread_create(&thread, NULL, routine, argument) || pthread_join(thread, &result)) abort();
    return result;
}

static void *visit(void *name) {
    hodo_begin(name);
    hodo_end(name);
    return name;
}

static int visit_c11(void *name) { return visit(name) ? -7 : 0; }
static void *idle(void *argument) { return argument; }
static void *hand_on(void *name) { return run(visit, name); }
static void *leave(void *name) { pthread_exit(visit(name)); }

static void *lead(void *name) {
    hodo_begin("lead");
    run(hand_on, name);
    hodo_end("lead");
    return name;
}

static void *cancel(void *name) {
    visit(name);
    pthread_cancel(pthread_self());
    pause();
    return name;
}

static void *look(void *name) {
    puts(cali_get_current_region_or("none"));
    hodo_end(name);
    return visit("looked");
}

static void *split(void *name) {
    pid_t child = fork();
    if (child == 0) {
        visit(name);
        _exit(0);
    }
    waitpid(child, NULL, 0);
    return name;
}

static void *burn(void *argument) {
    struct timespec used = {0, 0};
    pthread_setname_np(pthread_self(), "burner");
    while (used.tv_nsec < 100000000) {
        for (volatile int i = 0; i < 100000; i++) continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    return argument;
}

int main(int count, char **arguments) {
    const char *way = count > 1 ? arguments[1] : "";
    if (!strcmp(way, "bare")) return run(idle, NULL) != NULL;
    cali_init();
    visit("before");
    hodo_begin("main");
    hodo_begin("solve");
    if (!strcmp(way, "family")) {
        thrd_t thread;
        int result;
        if (strcmp(run(visit, "work"), "work") || strcmp(run(hand_on, "work"), "work")) abort();
        if (strcmp(run(leave, "left"), "left") || run(cancel, "cancelled") != PTHREAD_CANCELED) abort();
        if (thrd_create(&thread, visit_c11, "work") || thrd_join(thread, &result) || result != -7) abort();
        run(lead, "led");
        run(idle, NULL);
    }
    if (!strcmp(way, "look")) run(look, "solve");
    if (!strcmp(way, "fork")) run(split, "forked");
    if (!strcmp(way, "burn")) run(burn, NULL);
    for (int i = 0; !strcmp(way, "many") && i < 2000; i++) run(visit, "work");
    hodo_end("solve");
    hodo_end("main");
    return run(visit, "after") == NULL;
}
