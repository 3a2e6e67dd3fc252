/* Uses all interfaces from many threads at once, while channels come and go. `cargo xtask race` runs it too.
 *
 * Its argument is an option for `runtime-report`. It visits `shared` WAVES * THREADS * ROUNDS times. */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <fcntl.h>
#include <hodo.h>
#include <papi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { WAVES = 5, THREADS = 4, ROUNDS = 200 };

static atomic_bool is_over;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void annotate(int round) {
    char name[32];
    snprintf(name, sizeof name, "name %d", round % 50);
    cali_begin_region(name);
    cali_id_t own = cali_create_attribute(name, CALI_TYPE_INT, CALI_ATTR_ASVALUE);
    cali_begin_int(own, round);
    cali_set_int(cali_create_attribute("stage", CALI_TYPE_INT, CALI_ATTR_SCOPE_PROCESS), round % 3);
    cali_push_snapshot(CALI_SCOPE_THREAD | CALI_SCOPE_PROCESS, 0, NULL, NULL);
    cali_end(own);
    cali_end_region(name);
    hodo_set_metadata_int("round", round % 2);
}

static void use_libc(int round) {
    char *volatile block = calloc(1, 1 + round);
    int sink = open("/dev/null", O_WRONLY);
    pthread_mutex_lock(&turn);
    if (write(sink, block, 1) != 1)
        abort();
    pthread_mutex_unlock(&turn);
    close(sink);
    free(block);
}

static void *work(void *unused) {
    int set = PAPI_NULL;
    long long count;
    /* Where perf_event is forbidden, the calls fail, and that must be safe too. */
    PAPI_create_eventset(&set);
    PAPI_add_named_event(set, "perf::TASK-CLOCK");
    PAPI_start(set);
    for (int round = 0; round < ROUNDS; round++) {
        hodo_begin("shared");
        annotate(round);
        use_libc(round);
        PAPI_read(set, &count);
        hodo_end("shared");
    }
    PAPI_stop(set, &count);
    PAPI_cleanup_eventset(set);
    PAPI_destroy_eventset(&set);
    PAPI_hl_region_begin("last");
    PAPI_hl_region_end("last");
    return unused;
}

static void *cycle_channels(void *config) {
    while (!is_over) {
        cali_ConfigManager manager;
        cali_ConfigManager_new(&manager);
        cali_ConfigManager_add(&manager, config);
        if (cali_ConfigManager_error(&manager))
            abort();
        cali_ConfigManager_start(&manager);
        usleep(3000);
        cali_ConfigManager_flush(&manager);
        cali_ConfigManager_stop(&manager);
        cali_ConfigManager_delete(&manager);
    }
    return NULL;
}

static unsigned long own_id(void) { return (unsigned long)pthread_self(); }

int main(int count, char **words) {
    char report[128];
    snprintf(report, sizeof report, "runtime-report(output=report.txt,io.bytes,%s)", words[count - 1]);
    char *configs[] = {report, "event-trace(output=trace.cali)"};
    pthread_t channels[2], workers[THREADS];
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_thread_init(own_id) != PAPI_OK)
        return 1;
    for (int index = 0; index < 2; index++)
        pthread_create(&channels[index], NULL, cycle_channels, configs[index]);
    for (int wave = 0; wave < WAVES; wave++) {
        for (int index = 0; index < THREADS; index++)
            pthread_create(&workers[index], NULL, work, NULL);
        for (int index = 0; index < THREADS; index++)
            pthread_join(workers[index], NULL);
    }
    is_over = 1;
    for (int index = 0; index < 2; index++)
        pthread_join(channels[index], NULL);
    return 0;
}
