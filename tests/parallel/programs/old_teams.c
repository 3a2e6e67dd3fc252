/* What GCC made of a parallel construct before version 4.9, and a construct with task reductions. */
#include <hodo.h>
#include <stdio.h>

void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);

static void old_body(void *name) {
    hodo_begin(name);
    hodo_end(name);
}

int main(void) {
    int sum = 0;
    hodo_begin("main");
    GOMP_parallel_start(old_body, "work", 3);
    old_body("work");
    GOMP_parallel_end();
#pragma omp parallel num_threads(3) reduction(task, + : sum)
#pragma omp task in_reduction(+ : sum)
    sum += 5;
#pragma omp parallel num_threads(3)
    {
#pragma omp cancel parallel
    }
    hodo_end("main");
    printf("%d\n", sum);
    return 0;
}
