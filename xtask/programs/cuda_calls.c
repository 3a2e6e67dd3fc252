/* Times hodo's CUDA adapter on the tests' doubles, whose own work it leaves out.
 *
 * Usage: cuda_calls ROUNDS
 * Prints nanoseconds of thread CPU time, the best of the rounds: for the two callbacks of a launch, for two readings
 * of the clock, for decoding a record, and for a plain walk that adds up the same records' lengths.
 */
#include "../../tests/gpu/programs/cuda/double.h"

#include <hodo.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "ticks.h"

enum { LAUNCHES = 4000, NAMES = 16, STREAMS = 4 };

static void keep_best(double *best, double ns) {
    if (*best == 0 || ns / LAUNCHES < *best) *best = ns / LAUNCHES;
}

/* Returns how long the callbacks took, with the double's way to them. */
static double launch_all(uint32_t first) {
    CUpti_CallbackId id = CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel;
    uint64_t start = double_cpu_ns();
    for (uint32_t index = 0; index < LAUNCHES; index++) {
        struct double_call call = {CUPTI_CB_DOMAIN_DRIVER_API, id, "cuLaunchKernel", first + index, 0, 0};
        double_tool->call(&call, CUPTI_API_ENTER);
        double_tool->call(&call, CUPTI_API_EXIT);
    }
    return double_cpu_ns() - start;
}

static double read_clocks(void) {
    uint64_t start = double_cpu_ns();
    for (int index = 0; index < LAUNCHES; index++) {
        uint64_t before = ticks();
        __asm__ volatile("" : : "r"(ticks() - before));
    }
    return double_cpu_ns() - start;
}

int main(int count, char **words) {
    static char names[NAMES][80];
    double best[4] = {0};
    if (count != 2 || cuInit(0) || !double_tool) return 2;
    for (int index = 0; index < NAMES; index++)
        snprintf(names[index], sizeof *names, "_ZN6solver7stencilILi%dEdEEvPKT0_PS1_mmm", index);

    /* The operations lie in the past, so a flush finds them complete. */
    uint64_t time = double_now() - 10000000000;
    hodo_begin("main");
    for (int round = 0; round < atoi(words[1]); round++) {
        uint32_t first = 1 + round * LAUNCHES;
        keep_best(&best[0], launch_all(first));
        keep_best(&best[1], read_clocks());
        for (uint32_t index = 0; index < LAUNCHES; index++) {
            /* The double delivers backwards, so this is the usual order. */
            uint32_t place = LAUNCHES - 1 - index;
            uint64_t start = time + 1000 * place;
            double_tool->work(&(struct double_work){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                    .name = names[place % NAMES],
                                                    .start = start,
                                                    .end = start + 700,
                                                    .stream = place % STREAMS,
                                                    .correlation = first + place});
        }
        time += 1000 * LAUNCHES;
        struct double_costs costs = double_tool->time_delivery();
        /* hodo's own flush may have taken some. */
        if (costs.records < LAUNCHES) continue;
        keep_best(&best[2], costs.client_ns);
        keep_best(&best[3], costs.walk_ns);
    }
    hodo_end("main");
    printf("%f %f %f %f\n", best[0], best[1], best[2], best[3]);
    return 0;
}
