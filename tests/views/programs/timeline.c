/* Runs with known timelines. The first argument chooses one. */
#define _GNU_SOURCE
#include <caliper/cali.h>
#include <hodo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void visit(const char *name, int milliseconds) {
    hodo_begin(name);
    if (milliseconds) usleep(1000 * milliseconds);
    hodo_end(name);
}

static void *work(void *unused) {
    pthread_setname_np(pthread_self(), "helper");
    visit("work", 1);
    visit("work", 1);
    return unused;
}

static void fault_in(size_t pages) {
    size_t page = sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) abort();
    for (size_t i = 0; i < pages; i++) memory[i * page] = 1;
}

static void steps(const char *name) {
    cali_id_t iteration = cali_create_attribute("iteration", CALI_TYPE_INT, CALI_ATTR_ASVALUE);
    cali_id_t note = cali_create_attribute("note", CALI_TYPE_STRING, CALI_ATTR_ASVALUE);
    for (int step = 0; step < 3; step++) {
        cali_begin_int(iteration, step);
        hodo_begin("step");
        visit("solve", 20);
        visit(name, 0);
        fault_in(100);
        hodo_end("step");
        cali_end(iteration);
    }
    cali_variant_t text = cali_make_variant_from_string("converged");
    cali_push_snapshot(CALI_SCOPE_THREAD, 1, &note, &text);
    pthread_t helper;
    pthread_create(&helper, NULL, work, NULL);
    pthread_join(helper, NULL);
}

__attribute__((noinline)) static void spin(void) {
    for (clock_t until = clock() + CLOCKS_PER_SEC / 10; clock() < until;) {
        for (volatile int i = 0; i < 100000; i++) {}
    }
}

int main(int count, char **words) {
    if (count < 2) return 2;
    const char *mode = words[1], *argument = count > 2 ? words[2] : "halo";
    if (!strcmp(mode, "spin")) {
        spin();
        return 0;
    }
    hodo_begin("main");
    if (!strcmp(mode, "steps")) steps(argument);
    if (!strcmp(mode, "many")) {
        for (long left = atol(argument); left > 0; left--) visit(left % 2 ? "odd" : "even", 0);
    }
    if (!strcmp(mode, "deep")) {
        for (int depth = 0; depth < 600; depth++) hodo_begin("level");
        for (int depth = 0; depth < 600; depth++) hodo_end("level");
    }
    if (!strcmp(mode, "fork")) {
        if (fork() == 0) {
            visit("child", 1);
            hodo_begin("left");
            _exit(0);
        }
        wait(NULL);
    }
    if (!strcmp(mode, "exec")) {
        visit("before", 1);
        execl(argument, argument, "many", "1", NULL);
    }
    if (!strcmp(mode, "killed") || !strcmp(mode, "waiting")) {
        visit("done", 2);
        hodo_begin("stuck");
        usleep(20000);
        if (!strcmp(mode, "killed")) raise(SIGKILL);
        puts("ready");
        fflush(stdout);
        getchar();
        hodo_end("stuck");
    }
    hodo_end("main");
    return 0;
}
