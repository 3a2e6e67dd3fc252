/* OpenMP constructs of three threads, with known visits and waits. */
#include <hodo.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static void visit(const char *name) {
    hodo_begin(name);
    hodo_end(name);
}

/* The last thread works for 0.1 s after the others have finished. */
APART static void uneven(void) {
    int finished = 0;
#pragma omp parallel num_threads(3)
    {
        visit("work");
        __atomic_add_fetch(&finished, 1, __ATOMIC_SEQ_CST);
        if (omp_get_thread_num() == 2) {
            while (__atomic_load_n(&finished, __ATOMIC_SEQ_CST) < 3) usleep(1000);
            usleep(100000);
        }
    }
}

APART static long shared_out(void) {
    long sum = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(3)
    {
#pragma omp for schedule(dynamic) reduction(+ : sum)
        for (int i = 0; i < 100; i++) sum += i;
#pragma omp critical
        sum += 1000;
#pragma omp barrier
        omp_set_lock(&lock);
        if (!omp_test_lock(&lock)) sum += 10000;
        omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
    return sum;
}

/* Far more shared variables than registers. */
#define EACH(DO) DO(a) DO(b) DO(c) DO(d) DO(e) DO(f) DO(g) DO(h) DO(i) DO(j) DO(k) DO(l) DO(m)
#define DECLARE(name) long name = ++next;
#define FOLD(name) sum = 3 * sum + name;
APART static long wide(long next) {
    long sum = 0;
    EACH(DECLARE)
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == 1) {
        EACH(FOLD)
    }
    return sum;
}

APART static void tasks(void) {
#pragma omp parallel num_threads(3)
#pragma omp single nowait
    for (int i = 0; i < 12; i++) {
#pragma omp task
        {
            visit("job");
            usleep(2000);
        }
    }
}

APART static void nested(void) {
#pragma omp parallel num_threads(2)
    {
        hodo_begin("outer");
#pragma omp parallel for num_threads(2) schedule(dynamic)
        for (int i = 0; i < 5; i++) visit("inner");
        hodo_end("outer");
    }
}

APART static void serial(int wanted) {
#pragma omp parallel if (wanted)
    visit("alone");
}

APART static void across(void) {
#pragma omp parallel num_threads(3)
    hodo_begin("span");
#pragma omp parallel num_threads(3)
    hodo_end("span");
}

int main(int count, char **arguments) {
    omp_set_max_active_levels(2);
    hodo_begin("first");
    uneven();
    hodo_end("first");
    usleep(50000);
    hodo_begin("second");
    long sum = shared_out(), folded = wide(0);
    tasks();
    nested();
    serial(count > 9);
    if (count > 1 && !strcmp(arguments[1], "across")) across();
    hodo_end("second");
#pragma omp parallel num_threads(3)
    visit("outside");
    printf("%ld %ld\n", sum, folded);
    return 0;
}
