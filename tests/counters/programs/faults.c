/* Regions with known numbers of page faults, bytes and microjoules. The argument names a scenario. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <hodo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void fault(long pages) {
    long size = sysconf(_SC_PAGESIZE);
    volatile char *memory = mmap(NULL, pages * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages * size, MADV_NOHUGEPAGE);
    for (long page = 0; page < pages; page++) memory[page * size] = 1;
    munmap((void *)memory, pages * size);
}

static void region(const char *name, long pages) {
    hodo_begin(name);
    fault(pages);
    hodo_end(name);
}

/* Code and stack fault in too, the first time that they are used. */
static void warm_up(void) {
    for (int round = 0; round < 3; round++) region("warm-up", 1);
}

static void *worker(void *unused) {
    warm_up();
    region("task", 300);
    return unused;
}

static void tree(void) {
    pthread_t threads[2];
    for (int index = 0; index < 2; index++) pthread_create(&threads[index], NULL, worker, NULL);
    for (int index = 0; index < 2; index++) pthread_join(threads[index], NULL);
    hodo_begin("outer");
    fault(1000);
    for (int round = 0; round < 5; round++) region("inner", 200);
    region("idle", 0);
    hodo_end("outer");
}

static void set_energy(long microjoules) {
    FILE *file = fopen("energy.new", "w");
    fprintf(file, "%ld\n", microjoules);
    fclose(file);
    rename("energy.new", "root/sys/class/powercap/intel-rapl:0/energy_uj");
}

static pthread_barrier_t barrier;

static void *watch_heating(void *unused) {
    hodo_begin("heat");
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    hodo_end("heat");
    return unused;
}

/* Two threads are in the region while the machine uses 5 J, across a wrap of its counter. */
static void energy(void) {
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, watch_heating, NULL);
    hodo_begin("heat");
    pthread_barrier_wait(&barrier);
    set_energy(2000000);
    pthread_barrier_wait(&barrier);
    hodo_end("heat");
    pthread_join(thread, NULL);
    region("rest", 0);
}

/* Closes every descriptor and opens its own. Fails if anybody else reads from one or closes it. */
static int take_descriptors(void) {
    enum { TAKEN = 64 };
    int ends[2], intact = 0;
    closefrom(3);
    if (pipe2(ends, O_NONBLOCK) != 0 || write(ends[1], "mine", 4) != 4) return 1;
    for (int copy = 0; copy < TAKEN; copy++)
        if (dup(ends[0]) < 0) return 1;
    region("unsure", 0);
    warm_up();
    region("after", 100);
    for (int copy = 1; copy <= TAKEN; copy++) intact += fcntl(ends[1] + copy, F_GETFD) == 0;
    char text[8];
    return intact != TAKEN || read(ends[0], text, sizeof text) != 4;
}

static void *wait_in_crowd(void *unused) {
    region("crowd", 10);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

/* Fails unless files can still be opened while many threads have counters. */
static int crowd(void) {
    enum { THREADS = 100 };
    pthread_t threads[THREADS];
    struct rlimit limit = {128, 128};
    setrlimit(RLIMIT_NOFILE, &limit);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int index = 0; index < THREADS; index++) pthread_create(&threads[index], NULL, wait_in_crowd, NULL);
    pthread_barrier_wait(&barrier);
    int opened = 0;
    while (opened < 16 && open("/dev/null", O_RDONLY) >= 0) opened++;
    pthread_barrier_wait(&barrier);
    for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
    return opened != 16;
}

int main(int argc, char **argv) {
    const char *scenario = argc > 1 ? argv[1] : "";
    warm_up();
    if (strcmp(scenario, "tree") == 0) tree();
    if (strcmp(scenario, "energy") == 0) energy();
    if (strcmp(scenario, "descriptors") == 0) return take_descriptors();
    if (strcmp(scenario, "crowd") == 0) return crowd();
    if (strcmp(scenario, "vanish") == 0) {
        unlink("root/sys/class/powercap/intel-rapl:0/energy_uj");
        warm_up();
        region("blind", 400);
    }
    if (strcmp(scenario, "fork") == 0) {
        if (fork() == 0) {
            warm_up();
            region("child", 500);
            exit(0);
        }
        wait(NULL);
        warm_up();
        region("parent", 100);
    }
    if (strcmp(scenario, "exit") == 0 || strcmp(scenario, "kill") == 0) {
        region("done", 100);
        hodo_begin("open");
        fault(2000);
        if (scenario[0] == 'k') raise(SIGKILL);
        exit(0);
    }
    if (strcmp(scenario, "write") == 0) {
        static char block[1000];
        int file = open("written", O_WRONLY | O_CREAT, 0600);
        hodo_begin("write");
        for (int round = 0; round < 7; round++)
            if (write(file, block, sizeof block) != sizeof block) return 1;
        hodo_end("write");
    }
    return 0;
}
