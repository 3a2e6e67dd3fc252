/* Uses 0.4 s of CPU time in one function and region. */
#include <caliper/cali.h>
#include <time.h>

__attribute__((noinline)) void spin(void) {
    const clock_t end = clock() + 2 * CLOCKS_PER_SEC / 5;
    while (clock() < end)
        for (volatile int turn = 0; turn < 1000000; ++turn) continue;
}

int main(void) {
    CALI_MARK_BEGIN("hot");
    spin();
    CALI_MARK_END("hot");
    return 0;
}
