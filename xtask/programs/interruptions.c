/* Spins for a second, and prints the microseconds that short interruptions took from each millisecond. */
#include <stdio.h>
#include <time.h>

static double now_us(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e6 * time.tv_sec + 1e-3 * time.tv_nsec;
}

int main(void) {
    double start = now_us(), previous = start, lost = 0;
    while (previous - start < 1e6) {
        double now = now_us(), gap = now - previous;
        /* Longer gaps are other programs' turns. */
        if (gap > 0.5 && gap < 500) lost += gap;
        previous = now;
    }
    printf("%f\n", lost / 1000);
    return 0;
}
