/* Works until its input ends, and then says how many signals it got.
 *
 * It first touches 20,000 pages and gives them back, and starts a thread that is busy in `steady_work` a third of the
 * time. Each line of input starts a thread that touches 1,000 pages and spends 100 ms in `late_work`. */
#define _GNU_SOURCE
#include <hodo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t signals;
static volatile unsigned steady_sum, late_sum;

static void note(int number) { signals += number > 0; }

static long cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void touch(size_t pages) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    volatile char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        abort();
    }
    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t index = 0; index < pages; index++) {
        memory[index * page] = 1;
    }
    munmap((void *)memory, pages * page);
}

static void *steady_work(void *region) {
    for (;;) {
        hodo_begin(region);
        for (long end = cpu_us() + 5000; cpu_us() < end;) {
            for (unsigned step = 0; step < 50000; step++) {
                steady_sum += step;
            }
        }
        hodo_end(region);
        usleep(10000);
    }
    return NULL;
}

static void *late_work(void *unused) {
    hodo_begin("late");
    touch(1000);
    for (long end = cpu_us() + 100000; cpu_us() < end;) {
        for (unsigned step = 0; step < 50000; step++) {
            late_sum += step;
        }
    }
    hodo_end("late");
    return unused;
}

int main(int count, char **words) {
    pthread_t thread;
    for (int number = 1; number < SIGSYS; number++) {
        if (number != SIGURG && number != SIGTERM) { /* The timers of --sampler timer need the first. */
            signal(number, note);
        }
    }
    touch(20000);
    hodo_begin("serve");
    pthread_create(&thread, NULL, steady_work, count > 1 ? words[1] : "steady");
    hodo_begin("listen");
    for (char line[8]; puts("ready") >= 0 && !fflush(stdout) && fgets(line, sizeof line, stdin);) {
        pthread_create(&thread, NULL, late_work, NULL);
        pthread_join(thread, NULL);
    }
    hodo_end("listen");
    hodo_end("serve");
    printf("%d signals\n", (int)signals);
    return 7;
}
