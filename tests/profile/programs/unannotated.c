/* Spends its time in an inlined function, and knows nothing of hodo. */
#include <time.h>

static volatile double sink;

static inline __attribute__((always_inline)) void inlined_kernel(void) {
    for (int i = 0; i < 1000000; i++) sink = sink * 0.5 + 1;
}

__attribute__((noipa)) static void caller(void) {
    while (clock() < CLOCKS_PER_SEC / 2) inlined_kernel();
}

int main(void) {
    caller();
    return sink < 0;
}
