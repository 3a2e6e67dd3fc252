/* The main thread holds a region while a worker without annotations computes. */
#include <caliper/cali.h>
#include <pthread.h>
#include <time.h>

static volatile long sink;

static void *work(void *unused) {
    while (clock() < CLOCKS_PER_SEC / 3) {
        for (int i = 0; i < 1000000; i++) sink += i;
    }
    return unused;
}

int main(void) {
    pthread_t worker;
    CALI_MARK_BEGIN("solve");
    pthread_create(&worker, NULL, work, NULL);
    pthread_join(worker, NULL);
    CALI_MARK_END("solve");
    return 0;
}
