/* Has only hodo's and Caliper's annotations. */
#include <caliper/cali.h>
#include <errno.h>
#include <hodo.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static void *visit(void *name) {
    hodo_begin(name);
    hodo_end(name);
    return NULL;
}

static void at_exit(void) { visit("late"); }

static void native(void) {
    pthread_t thread;
    errno = EDOM;
    hodo_begin("main");
    for (int i = 0; i < 3; i++) visit("step");
    CHECK(errno == EDOM);
    pthread_create(&thread, NULL, visit, "thread");
    pthread_join(thread, NULL);
    hodo_end("main");
}

static void caliper(void) {
    CALI_MARK_BEGIN("main");
    cali_begin_int_byname("size", 42);
    cali_begin_phase("setup");
    cali_end_byname("size");
    cali_end_phase("setup");
    CALI_MARK_BEGIN("solve");
    CALI_MARK_END("solve");
    CALI_MARK_END("main");
}

/* Forwarding starts inside one region, and stops inside another. */
static void switched(void) {
    const char *config[][2] = {{"CALI_SERVICES_ENABLE", "nvtx"}, {NULL, NULL}};
    cali_configset_t settings = cali_create_configset(config);
    CALI_MARK_BEGIN("before");
    cali_id_t channel = cali_create_channel("forwarding", 0, settings);
    cali_delete_configset(settings);
    visit("on");
    CALI_MARK_END("before");
    CALI_MARK_BEGIN("across");
    cali_deactivate_channel(channel);
    visit("off");
    CALI_MARK_END("across");
    visit("off");
    cali_activate_channel(channel);
    visit("again");
}

static void odd(void) {
    hodo_end("never begun");
    hodo_begin("outer");
    hodo_begin("forgotten");
    hodo_end("outer");
    hodo_begin("both");
    pid_t child = fork();
    int status = 0;
    CHECK(!child || (waitpid(child, &status, 0) == child && status == 0));
    visit(child ? "parent" : "child");
    hodo_end("both");
}

int main(int count, char **words) {
    CHECK(count == 2);
    if (!strcmp(words[1], "late")) atexit(at_exit);
    if (!strcmp(words[1], "native") || !strcmp(words[1], "late")) native();
    if (!strcmp(words[1], "caliper")) caliper();
    if (!strcmp(words[1], "switched")) switched();
    if (!strcmp(words[1], "odd")) odd();
}
