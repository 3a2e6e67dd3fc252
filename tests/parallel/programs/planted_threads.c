/* An OpenMP program with the fault that its argument names. */
#include <fcntl.h>
#include <hodo.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void work(const char *region, int milliseconds) {
    hodo_begin(region);
    usleep(1000 * milliseconds);
    hodo_end(region);
}

static void compute(long milliseconds) {
    struct timespec used;
    do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds);
}

static int save(void) {
    static char block[1 << 16];
    hodo_begin("save");
    int file = open("checkpoint", O_WRONLY | O_CREAT, 0600), failures = 0;
    for (double start = omp_get_wtime(); omp_get_wtime() < start + 0.3;)
        failures += pwrite(file, block, sizeof block, 0) < 0;
    hodo_end("save");
    return failures;
}

static void in_each_thread(const char *fault) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (strcmp(fault, "lock") == 0) {
        hodo_begin("update");
        pthread_mutex_lock(&lock);
        usleep(150000);
        pthread_mutex_unlock(&lock);
        hodo_end("update");
    } else if (strcmp(fault, "crowd") == 0) {
        compute(200);
    } else if (strcmp(fault, "tasks") == 0) {
        work("long and short", omp_get_thread_num() == 0 ? 500 : 100);
        work("short and long", omp_get_thread_num() == 0 ? 100 : 500);
    } else {
        work("rows", strcmp(fault, "imbalance") != 0 || omp_get_thread_num() == 1 ? 500 : 50);
    }
}

int main(int argc, char **argv) {
    const char *fault = argv[argc - 1];
    if (strcmp(fault, "io") == 0) return save();
    if (strcmp(fault, "short") == 0) {
        for (int count = 0; count < 3000000; count++) {
            hodo_begin("point");
            hodo_end("point");
        }
        return 0;
    }
    hodo_begin("main");
    work("setup", strcmp(fault, "serial") == 0 ? 500 : 1);
    hodo_begin("solve");
    if (strcmp(fault, "two teams") == 0) {
#pragma omp parallel if (0)
        usleep(400000);
    }
#pragma omp parallel num_threads(3)
    in_each_thread(fault);
    hodo_end("solve");
    hodo_end("main");
    return 0;
}
