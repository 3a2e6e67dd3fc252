/* What real programs do to a profiler. Its argument chooses the habit. */
#include <caliper/cali.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void visit(const char *region) {
    CALI_MARK_BEGIN(region);
    CALI_MARK_END(region);
}

static void *work(void *argument) {
    visit("worker");
    return argument;
}

static void in_child(const char *region) {
    if (fork() == 0) {
        if (region) {
            visit(region);
            CALI_MARK_END("main");
        }
        exit(0);
    }
    wait(NULL);
}

static void late(void) { visit("late"); }

int main(int argc, char **argv) {
    const char *habit = argc > 1 ? argv[1] : "";
    if (!strcmp(habit, "late")) atexit(late);
    if (!strcmp(habit, "wait")) printf("loaded\n"), fflush(stdout), getchar();
    errno = EDOM;
    CALI_MARK_BEGIN("main");
    if (errno != EDOM) return 3;
    visit("before");
    if (!strcmp(habit, "exit")) {
        CALI_MARK_BEGIN("open");
        usleep(20000);
        exit(7);
    }
    if (!strcmp(habit, "mismatch")) CALI_MARK_END("other");
    if (!strcmp(habit, "fork")) in_child(NULL), in_child("child");
    if (!strcmp(habit, "names")) visit("größe"), visit("grüße"), visit("a=1,b\\2"), visit("two words");
    if (!strcmp(habit, "names")) cali_set_global_double_byname("tolerance", 0.1234567890123);
    if (!strcmp(habit, "many"))
        for (int turn = 0; turn < 20000; ++turn) visit("often");
    if (!strcmp(habit, "threads")) {
        pthread_t threads[3];
        for (int index = 0; index < 3; ++index) pthread_create(&threads[index], NULL, work, NULL);
        for (int index = 0; index < 3; ++index) pthread_join(threads[index], NULL);
    }
    visit("after");
    CALI_MARK_END("main");
    return 0;
}
