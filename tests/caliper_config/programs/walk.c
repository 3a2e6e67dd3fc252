/* Annotates at random on three threads, from the seed in its argument, and prints how many visits that made. */
#include <caliper/cali.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    unsigned seed;
    int visits;
} Walk;

static void wander(Walk *walk, int depth) {
    static const char *const names[] = {"a", "b", "c,d", "é"};
    for (int steps = 1 + rand_r(&walk->seed) % 5; steps > 0 && depth < 4; --steps) {
        const char *name = names[rand_r(&walk->seed) % 4];
        const int kind = rand_r(&walk->seed) % 6;
        if (kind == 0) cali_set_int_byname("k", steps);
        if (kind == 1) cali_begin_string_byname("label", name);
        kind == 2 ? cali_begin_phase(name) : cali_begin_region(name);
        ++walk->visits;
        wander(walk, depth + 1);
        kind == 2 ? cali_end_phase(name) : cali_end_region(name);
        if (kind == 1) cali_end_byname("label");
    }
}

static void *start(void *walk) {
    wander(walk, 0);
    return NULL;
}

int main(int argc, char **argv) {
    const unsigned seed = argc > 1 ? atoi(argv[1]) : 0;
    Walk walks[] = {{3 * seed, 0}, {3 * seed + 1, 0}, {3 * seed + 2, 0}};
    pthread_t threads[2];
    cali_set_global_int_byname("seed", seed);
    for (int index = 0; index < 2; ++index) pthread_create(&threads[index], NULL, start, &walks[index]);
    start(&walks[2]);
    for (int index = 0; index < 2; ++index) pthread_join(threads[index], NULL);
    printf("%d", walks[0].visits + walks[1].visits + walks[2].visits);
    return 0;
}
