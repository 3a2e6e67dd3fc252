/* Known page faults, counted through the low-level interface. */
#include "check.h"

#include <fcntl.h>

static long long count_of(int set, int pages) {
    long long values[2];
    OK(PAPI_start(set));
    fault(pages);
    OK(PAPI_stop(set, values));
    return values[0];
}

/* Each function has its first call while the set runs. */
static void exactly(void) {
    int set = set_of(FAULTS);
    long long values[2], sums[2] = {1000, 0}, cycles = 0;
    OK(PAPI_add_named_event(set, "minor-faults:pinned=1:period=100"));
    errno = EDOM;
    OK(PAPI_start(set));
    fault(100);
    OK(PAPI_read(set, values));
    IS(values[0], 100);
    fault(20);
    OK(PAPI_accum(set, sums));
    HOLDS(sums[0] == 1120 && sums[1] == 120);
    fault(3);
    OK(PAPI_read_ts(set, values, &cycles));
    HOLDS(values[0] == 3 && cycles > 0 && PAPI_get_real_nsec() > 0 && PAPI_get_virt_usec() > 0);
    OK(PAPI_read(set, values));
    IS(values[0], 3);
    OK(PAPI_reset(set));
    fault(7);
    OK(PAPI_stop(set, values));
    HOLDS(values[0] == 7 && values[1] == 7);
    IS(errno, EDOM);

    fault(500);
    int other = set_of(FAULTS);
    for (int pages = 0; pages < 20; pages++) IS(count_of(pages % 3 ? set : other, pages), pages);
    OK(PAPI_write(set, sums));
    OK(PAPI_read(set, values));
    IS(values[0], 1120);
    OK(PAPI_set_multiplex(set));
    OK(PAPI_remove_named_event(set, FAULTS));
    OK(PAPI_add_named_event(set, CLOCK));
    IS(count_of(set, 33), 33);
}

static int turns;

static void *count_own(void *index) {
    OK(PAPI_thread_init(pthread_self));
    OK(PAPI_set_thr_specific(PAPI_USR1_TLS, index));
    int set = set_of(FAULTS);
    IS(count_of(set, (int)(long)index), (long)index);
    for (int turn = 0; turn < 100; turn++) {
        OK(PAPI_lock(PAPI_USR1_LOCK));
        int seen = turns;
        if (turn == 0) sched_yield();
        turns = seen + 1;
        OK(PAPI_unlock(PAPI_USR1_LOCK));
    }
    void *kept = NULL;
    OK(PAPI_get_thr_specific(PAPI_USR1_TLS, &kept));
    IS(kept, index);
    OK(PAPI_unregister_thread());
    return NULL;
}

static void *count_in_first_set(void *unused) {
    IS(count_of(0, 12), 12);
    OK(PAPI_set_thr_specific(PAPI_USR2_TLS, &turns));
    return unused;
}

static void threads(void) {
    in_threads(200, count_own);
    IS(turns, 200 * 100);
    IS(set_of(FAULTS), 0);
    in_threads(1, count_in_first_set);
    PAPI_thread_id_t ids[4];
    void *data[4];
    PAPI_all_thr_spec_t all = {4, ids, data};
    OK(PAPI_get_thr_specific(PAPI_USR2_TLS | PAPI_TLS_ALL_THREADS, (void **)&all));
    HOLDS(all.num == 2 && (data[0] == &turns) != (data[1] == &turns));
    OK(PAPI_list_threads(NULL, &all.num));
    IS(all.num, 2);
    for (int handle = 1; handle < 5000; handle++) IS(set_of(NULL), handle);
}

static void forking(void) {
    int set = set_of(FAULTS);
    long long before, after;
    OK(PAPI_start(set));
    pid_t child = fork();
    if (child == 0) {
        IS(PAPI_read(set, &after), PAPI_ECLOST);
        OK(PAPI_stop(set, NULL));
        count_of(set, 1);
        IS(count_of(set, 40), 40);
        init();
        IS(PAPI_start(set), PAPI_ENOEVST);
        IS(count_of(set_of(FAULTS), 5000), 5000);
        PAPI_shutdown();
        _exit(0);
    }
    reap(child);
    OK(PAPI_read(set, &before));
    HOLDS(before < 5000);
    /* After a fork, the first write to any page faults. */
    for (int round = 0; round < 2; round++) {
        OK(PAPI_reset(set));
        fault(64);
        OK(PAPI_read(set, &after));
    }
    IS(after, 64);
}

static void *fault_much(void *unused) {
    fault(1000);
    return unused;
}

static void targets(void) {
    int set = set_of(FAULTS), go[2], done[2];
    long long count;
    PAPI_option_t option = {.inherit = {set, PAPI_INHERIT_ALL}};
    OK(PAPI_set_opt(PAPI_INHERIT, &option));
    OK(PAPI_start(set));
    in_threads(3, fault_much);
    OK(PAPI_stop(set, &count));
    HOLDS(count >= 3000 && count < 3200);

    HOLDS(!pipe(go) && !pipe(done));
    pid_t child = fork();
    for (int pages; child == 0; IS(write(done[1], "", 1), 1)) {
        close(go[1]);
        if (read(go[0], &pages, sizeof pages) <= 0) _exit(0);
        fault(pages);
    }
    int attached = set_of(FAULTS);
    IS(PAPI_attach(attached, 0x7fffffff), PAPI_EINVAL);
    OK(PAPI_attach(attached, (unsigned long)child));
    OK(PAPI_start(set));
    for (int pages = 76; pages <= 77; pages++) {
        OK(PAPI_start(attached));
        HOLDS(write(go[1], &pages, sizeof pages) > 0 && read(done[0], &count, 1) == 1);
        OK(PAPI_stop(attached, &count));
    }
    IS(count, 77);
    close(go[1]);
    reap(child);
    OK(PAPI_stop(set, NULL));
    OK(PAPI_detach(attached));
    count_of(attached, 1);
    IS(count_of(attached, 9), 9);
}

/* These need rights, without which they must be refused. */
static void privileges(void) {
    int set = set_of(FAULTS), zero = open("/dev/zero", O_RDONLY);
    long long count;
    PAPI_option_t option = {.domain = {0, set, PAPI_DOM_KERNEL}};
    if (PAPI_get_component_info(0)->available_domains & PAPI_DOM_KERNEL) {
        OK(PAPI_set_opt(PAPI_DOMAIN, &option));
        char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        OK(PAPI_start(set));
        fault(30);
        IS(read(zero, page, 1), 1);
        OK(PAPI_stop(set, &count));
        IS(count, 1);
    } else {
        IS(PAPI_set_opt(PAPI_DOMAIN, &option), PAPI_EINVAL_DOM);
    }
    OK(PAPI_set_domain(PAPI_DOM_ALL));
    IS(PAPI_get_opt(PAPI_DEFDOM, NULL), PAPI_get_component_info(0)->available_domains);

    cpu_set_t cpus;
    option.cpu = (PAPI_cpu_option_t){set = set_of(FAULTS), (unsigned)sched_getcpu()};
    CPU_ZERO(&cpus);
    CPU_SET(option.cpu.cpu_num, &cpus);
    OK(sched_setaffinity(0, sizeof cpus, &cpus));
    int status = PAPI_set_opt(PAPI_CPU_ATTACH, &option);
    if (status == PAPI_OK) HOLDS(count_of(set, 50) >= 50);
    else IS(status, PAPI_EPERM);
}

static volatile int overflows, overflow_place;
static volatile long long latest;

static void on_overflow(int set, void *address, long long vector, void *context) {
    long long values[2];
    int places[2], count = 2;
    OK(PAPI_read(set, values));
    OK(PAPI_get_overflow_event_index(set, vector, places, &count));
    HOLDS(count == 1 && address && context);
    overflows++, overflow_place = places[0], latest = values[places[0]];
}

static void overflow(void) {
    int set = set_of(CLOCK);
    long long values[2];
    OK(PAPI_add_named_event(set, FAULTS));
    OK(PAPI_overflow(set, code_of(FAULTS), 100, 0, on_overflow));
    for (int round = 0; round < 3; round++) {
        count_of(set, 1070);
        fault(300);
        /* What a run has counted towards the threshold goes on to the next. */
        IS(overflows, 1070 * (round + 1) / 100);
        long long early = 100 * overflows - (1070 * round + latest);
        HOLDS(overflow_place == 1 && early >= 0 && early < 10);
    }
    OK(PAPI_overflow(set, code_of(FAULTS), 0, 0, NULL));

    /* Most of these signals arrive within PAPI_read. */
    for (int flags = 0; flags <= PAPI_OVERFLOW_FORCE_SW; flags += PAPI_OVERFLOW_FORCE_SW) {
        OK(PAPI_overflow(set, code_of(CLOCK), 500000, flags, on_overflow));
        overflows = 0;
        OK(PAPI_start(set));
        do OK(PAPI_read(set, values));
        while (overflows < 8 && values[0] < 5000000000);
        OK(PAPI_stop(set, values));
        HOLDS(overflows >= 8 && overflow_place == 0 && values[0] >= 8 * 500000);
    }
}

static void fault_in_handler(int set, void *address, long long vector, void *context) {
    (void)set, (void)address, (void)vector, (void)context;
    overflows++;
    fault(10);
}

static void stop_in_handler(int set, void *address, long long vector, void *context) {
    (void)address, (void)vector, (void)context;
    overflows++;
    OK(PAPI_stop(set, NULL));
}

/* Takes longer than the threshold, and than the timer's period. */
static void dawdle(int set, void *address, long long vector, void *context) {
    (void)set, (void)address, (void)vector, (void)context;
    for (long long end = PAPI_get_virt_usec() + 25000; PAPI_get_virt_usec() < end;) continue;
    overflows++;
}

static void handlers(void) {
    int set = set_of(FAULTS), faults = code_of(FAULTS);
    alarm(60);
    OK(PAPI_overflow(set, faults, 1, 0, fault_in_handler));
    count_of(set, 1);
    overflows = 0;
    IS(count_of(set, 100), 100);
    IS(overflows, 100);

    OK(PAPI_overflow(set, faults, 100, 0, fault_in_handler));
    overflows = 0;
    for (int run = 0; run < 51; run++) IS(count_of(set, 60), 60);
    IS(overflows, 30);

    OK(PAPI_overflow(set, faults, 100, 0, stop_in_handler));
    overflows = 0;
    OK(PAPI_start(set));
    fault(350);
    IS(PAPI_stop(set, NULL), PAPI_ENOTRUN);
    IS(overflows, 1);

    /* The program must get on between two calls, and runs shorter than the timer's period must add up. */
    set = set_of(CLOCK);
    for (int flags = 0; flags <= PAPI_OVERFLOW_FORCE_SW; flags += PAPI_OVERFLOW_FORCE_SW) {
        OK(PAPI_overflow(set, code_of(CLOCK), 2000000, flags, dawdle));
        for (overflows = 0; overflows < 3;) {
            OK(PAPI_start(set));
            for (volatile int step = 0; step < 100000; step++) continue;
            OK(PAPI_stop(set, NULL));
        }
    }
}

static pthread_barrier_t gate;

static void *fault_after_gate(void *unused) {
    pthread_barrier_wait(&gate);
    return fault_much(unused);
}

static int inherit(int set) {
    PAPI_option_t option = {.inherit = {set, PAPI_INHERIT_ALL}};
    return PAPI_set_opt(PAPI_INHERIT, &option);
}

/* A thread is created after the last change to the set, and before its start. */
static void inheriting(void) {
    enum { MULTIPLEXED, REMOVED, REFUSED };
    OK(pthread_barrier_init(&gate, NULL, 2));
    for (int way = MULTIPLEXED; way <= REFUSED; way++) {
        int set = set_of(FAULTS);
        long long values[2];
        pthread_t thread;
        OK(inherit(set));
        if (way == MULTIPLEXED) OK(PAPI_set_multiplex(set));
        OK(PAPI_add_named_event(set, CLOCK));
        if (way == REMOVED) OK(PAPI_remove_named_event(set, CLOCK));
        OK(pthread_create(&thread, NULL, fault_after_gate, NULL));
        if (way == REFUSED) HOLDS(PAPI_add_event(set, code_of("perf::MINOR-FAULTS:u=0")) < 0);
        OK(PAPI_start(set));
        pthread_barrier_wait(&gate);
        OK(pthread_join(thread, NULL));
        OK(PAPI_stop(set, values));
        HOLDS(values[0] >= 1000 && values[0] < 1100);
    }

    int set = set_of(FAULTS), faults = code_of(FAULTS);
    unsigned short bucket;
    OK(PAPI_overflow(set, faults, 100, 0, on_overflow));
    IS(inherit(set), PAPI_EINVAL);
    IS(PAPI_attach(set, (unsigned long)getpid()), PAPI_EINVAL);
    OK(PAPI_overflow(set, faults, 0, 0, NULL));
    OK(inherit(set));
    IS(PAPI_overflow(set, faults, 100, 0, on_overflow), PAPI_EINVAL);
    IS(PAPI_profil(&bucket, sizeof bucket, NULL, 2, set, faults, 100, 0), PAPI_EINVAL);
}

/* What the kernel gives for a group of one. */
struct reading {
    unsigned long long members, enabled_ns, running_ns, count, id;
};

static struct reading reading_of(int descriptor) {
    struct reading reading;
    IS(read(descriptor, &reading, sizeof reading), sizeof reading);
    return reading;
}

static int only_counter(void) {
    for (int descriptor = 3;; descriptor++) {
        char path[32], target[32] = "";
        HOLDS(descriptor < 4096);
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "[perf_event]")) return descriptor;
    }
}

static int counts_when_stopped(int set, int descriptor) {
    count_of(set, 1);
    unsigned long long before = reading_of(descriptor).enabled_ns;
    fault(10);
    return reading_of(descriptor).enabled_ns > before;
}

/* Only the events of a PMU are switched off at a stop, so the test describes one. */
static void yielding(void) {
    int set = set_of("mock::faults");
    int descriptor = only_counter(), is_alone = !getenv("HODO_COUNTERS");
    IS(counts_when_stopped(set, descriptor), is_alone);
    OK(PAPI_hl_region_begin("region"));
    IS(counts_when_stopped(set, descriptor), 0);
    OK(PAPI_hl_region_end("region"));
    OK(PAPI_hl_stop());
    IS(counts_when_stopped(set, descriptor), is_alone);
}

/* A pipe stands in for a counter that ran for a quarter of the time. */
static void scaling(void) {
    int set = set_of(FAULTS), ends[2];
    long long count;
    if (getenv("MULTIPLEX")) OK(PAPI_set_multiplex(set));
    count_of(set, 1);
    int descriptor = only_counter();
    struct reading reading = reading_of(descriptor);
    HOLDS(!pipe(ends) && dup2(ends[0], descriptor) == descriptor);
    for (int step = 0; step < 3; step++) {
        IS(write(ends[1], &reading, sizeof reading), sizeof reading);
        OK(step ? PAPI_read(set, &count) : PAPI_start(set));
        if (step) IS(count, 40 * step);
        reading.enabled_ns += 4000, reading.running_ns += 1000, reading.count += 10;
    }
}

static void profile(void) {
    const PAPI_address_map_t *map = &PAPI_get_executable_info()->address_info;
    size_t length = (size_t)((char *)map->text_end - (char *)map->text_start), total = 0;
    unsigned *buckets = malloc(length * sizeof *buckets), scale = 0x20000;
    int set = set_of(FAULTS), faults = code_of(FAULTS);
    memset(buckets, 0, length * sizeof *buckets);
    OK(PAPI_profil(buckets, (unsigned)(length * sizeof *buckets), map->text_start, scale, set, faults, 50, PAPI_PROFIL_BUCKET_32));
    count_of(set, 1025);
    OK(PAPI_profil(NULL, 0, NULL, scale, set, faults, 0, 0));
    count_of(set, 1000);
    unsigned *within_fault = buckets + ((char *)(size_t)fault - (char *)map->text_start);
    for (int offset = 0; offset < 256 && within_fault + offset < buckets + length; offset++) total += within_fault[offset];
    IS(total, 20);
}

static void closing(void) {
    int set = set_of(FAULTS);
    long long count;
    OK(PAPI_start(set));
    closefrom(3);
    IS(PAPI_stop(set, &count), PAPI_ESYS);
    IS(count_of(set, 5), 5);
    closefrom(3);
    IS(count_of(set, 6), 6);
}

/* With no hardware counters, events per cycle cannot be had. */
static void rates(void) {
    float real_s = -1, cpu_s, rate;
    long long reference, cycles, count;
    IS(PAPI_flops_rate(PAPI_TOT_INS, &real_s, &cpu_s, &count, &rate), PAPI_ENOEVNT);
    IS(PAPI_ipc(NULL, &cpu_s, &count, &rate), PAPI_EINVAL);
    int status = PAPI_query_event(PAPI_TOT_CYC), faults = code_of(FAULTS);
    IS(PAPI_epc(faults, &real_s, &cpu_s, &reference, &cycles, &count, &rate), status);
    if (status == PAPI_OK) {
        HOLDS(real_s == 0 && count == 0);
        fault(300);
        OK(PAPI_epc(faults, &real_s, &cpu_s, &reference, &cycles, &count, &rate));
        HOLDS(count == 300 && real_s > 0 && cpu_s > 0 && rate > 0 && cycles > 0);
    }
    IS(PAPI_rate_stop(), status == PAPI_OK ? PAPI_OK : PAPI_ENOEVNT);
}

int main(int argc, char **argv) {
    init();
    SCENARIO(exactly);
    SCENARIO(threads);
    SCENARIO(forking);
    SCENARIO(targets);
    SCENARIO(privileges);
    SCENARIO(overflow);
    SCENARIO(handlers);
    SCENARIO(inheriting);
    SCENARIO(yielding);
    SCENARIO(scaling);
    SCENARIO(profile);
    SCENARIO(closing);
    SCENARIO(rates);
    return 2;
}
